//! The IR interpreter, which other tests take as their reference, agrees with lli.

use std::process::Command;

use dagsmith::ir::{Module, interp};
use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::expressions::{self, Mix};
use dagsmith_tests::{Verdict, check_all, quick_or_full};
use fastrand::Rng;

use super::{pick, wrap};

const MAX_STEPS: u64 = 1 << 24;
const INTEGERS: &[&str] = &["i1", "i7", "i8", "i16", "i32", "i33", "i64", "i100", "i128"];
const BYTES: &[&str] = &["i16", "i32", "i64", "i128"];
const FLOATS: &[&str] = &["float", "double"];

/// The types, the operators, and a template that makes `%r` of the type `{T}` from the operands
/// `{a}`, `{b}` and `{c}`. `OP` stands for each operator in turn.
#[rustfmt::skip]
const FAMILIES: &[(&[&str], &str, &str)] = &[
    (INTEGERS, "add,sub,mul,udiv,sdiv,urem,srem,shl,lshr,ashr,and,or,xor", "%r = OP {T} {a}, {b}"),
    (INTEGERS, "add nsw,sub nuw,mul nsw,shl nsw,shl nuw,sdiv exact,ashr exact,or disjoint", "%r = OP {T} {a}, {b}"),
    (INTEGERS, "eq,ne,ugt,uge,ult,ule,sgt,sge,slt,sle", "%c = icmp OP {T} {a}, {b}; %r = select i1 %c, {T} 1, {T} 0"),
    (INTEGERS, "smax,smin,umax,umin,sadd.sat,uadd.sat,ssub.sat,usub.sat,sshl.sat,ushl.sat", "%r = call {T} @llvm.OP({T} {a}, {T} {b})"),
    (BYTES,    "scmp,ucmp", "%r = call {T} @llvm.OP({T} {a}, {T} {b})"),
    (INTEGERS, "fshl,fshr", "%r = call {T} @llvm.OP({T} {a}, {T} {b}, {T} {c})"),
    (INTEGERS, "abs,ctlz,cttz", "%r = call {T} @llvm.OP({T} {a}, i1 false)"),
    (BYTES,    "bitreverse,bswap,ctpop", "%r = call {T} @llvm.OP({T} {a})"),
    (INTEGERS, "sadd,uadd,ssub,usub,smul,umul",
        "%p = call {{T}, i1} @llvm.OP.with.overflow({T} {a}, {T} {b}); %x = extractvalue {{T}, i1} %p, 0;
         %o = extractvalue {{T}, i1} %p, 1; %n = xor {T} %x, -1; %r = select i1 %o, {T} %n, {T} %x"),
    (BYTES,    "zext,sext", "%x = trunc {T} {a} to i11; %r = OP i11 %x to {T}"),
    (&["i64"], "add,mul,ashr",
        "%x = bitcast i64 {a} to <4 x i16>; %y = bitcast i64 {b} to <4 x i16>; %m = and <4 x i16> %y, splat (i16 15);
         %v = OP <4 x i16> %x, %m; %s = shufflevector <4 x i16> %v, <4 x i16> %y, <4 x i32> <i32 3, i32 4, i32 0, i32 6>;
         %e = extractelement <4 x i16> %v, i32 1; %t = insertelement <4 x i16> %s, i16 %e, i32 3; %r = bitcast <4 x i16> %t to i64"),
    (&["i8", "i32", "i64"], "0,1",
        "%p = getelementptr {i8, [3 x {T}]}, ptr null, {T} {a}, i32 OP; %n = ptrtoint ptr %p to i128; %r = trunc i128 %n to {T}"),
    (BYTES,    "0,3,5",
        "%p = alloca [3 x {T}]; store [3 x {T}] [{T} {a}, {T} {b}, {T} {c}], ptr %p;
         %q = getelementptr i8, ptr %p, i32 1; call void @llvm.memmove(ptr %p, ptr %q, i32 OP, i1 false); %r = load {T}, ptr %q, align 1"),
    (FLOATS,   "fadd,fsub,fmul,fdiv,frem", "%r = OP {T} {a}, {b}"),
    (FLOATS,   "fneg", "%r = OP {T} {a}"),
    (FLOATS,   "oeq,ogt,oge,olt,ole,one,ord,uno,ueq,ugt,uge,ult,ule,une", "%c = fcmp OP {T} {a}, {b}; %r = uitofp i1 %c to {T}"),
    (FLOATS,   "fabs,sqrt,floor,ceil,trunc,round,rint,nearbyint,roundeven", "%r = call {T} @llvm.OP({T} {a})"),
    (FLOATS,   "copysign", "%r = call {T} @llvm.OP({T} {a}, {T} {b})"),
    (FLOATS,   "minnum,maxnum", "%x = call {T} @llvm.OP({T} {a}, {T} {b}); %r = fadd {T} %x, 0.0"),
    (FLOATS,   "fma", "%r = call {T} @llvm.OP({T} {a}, {T} {b}, {T} {c})"),
    (FLOATS,   "i8,i32,i64,i128", "%n = fptosi {T} {a} to OP; %r = uitofp OP %n to {T}"),
    (FLOATS,   "i8,i32,i64,i128", "%n = fptoui {T} {a} to OP; %r = sitofp OP %n to {T}"),
    (&["double"], "fptrunc", "%x = OP double {a} to float; %r = fpext float %x to double"),
];

/// What the 64-bit hosts have in common. With no layout, lli would take the host's and the interpreter LLVM's default.
const LAYOUT: &str = "target datalayout = \"e-i64:64-i128:128\"\n";

/// Prints 128 bits in 32 letters, on a line.
const PRINT: &str = "declare i32 @putchar(i32)
define void @print(i128 %bits) {
entry: br label %digit
digit: %shift = phi i128 [0, %entry], [%next, %digit]
  %shifted = lshr i128 %bits, %shift
  %low = trunc i128 %shifted to i4
  %number = zext i4 %low to i32
  %letter = add i32 %number, 97
  call i32 @putchar(i32 %letter)
  %next = add i128 %shift, 4
  %more = icmp ne i128 %next, 128
  br i1 %more, label %digit, label %end
end: call i32 @putchar(i32 10)
  ret void
}\n";

fn operand(rng: &mut Rng, ty: &str) -> String {
    if let Some(bits) = ty.strip_prefix('i').and_then(|bits| bits.parse::<u32>().ok()) {
        let min = 1i128 << (bits - 1);
        let choices =
            [0, 1, -1, min, !min, bits.into(), rng.i128(0..9), rng.i128(..), rng.i128(..)];
        return wrap(pick(rng, &choices), bits).to_string();
    }
    let random = (rng.f64() - 0.5) * 2f64.powi(rng.i32(-10..130));
    let choices =
        [0.0, -0.0, 0.5, -1.5, 2.5, 1e-40, f64::INFINITY, f64::NAN, random, random, random];
    let number = pick(rng, &choices);
    format!("0x{:016X}", if ty == "float" { f64::from(number as f32) } else { number }.to_bits())
}

/// `@{name}`, which prints the result of `template` on random operands. A NaN's bits are open.
fn function(rng: &mut Rng, name: &str, ty: &str, template: &str) -> String {
    let mut body = template.to_owned();
    for place in ["{a}", "{b}", "{c}"] {
        body = body.replace(place, &operand(rng, ty));
    }
    body += match ty {
        "i128" => "; %bits = add i128 %r, 0",
        "float" | "double" => {
            "; %is_nan = fcmp uno {T} %r, %r; %plain = select i1 %is_nan, {T} 77.0, {T} %r;
             %slot = alloca i128; store i128 0, ptr %slot; store {T} %plain, ptr %slot;
             %bits = load i128, ptr %slot"
        }
        _ => "; %bits = zext {T} %r to i128",
    };
    let body = body.replace("{T}", ty).replace(';', "\n");
    format!("define void @{name}() {{\n{body}\ncall void @print(i128 %bits)\nret void\n}}\n")
}

fn program(functions: &str, names: &[String]) -> String {
    let calls: String = names.iter().map(|name| format!("call void @{name}()\n")).collect();
    format!("{LAYOUT}{PRINT}{functions}define i32 @main() {{\n{calls}ret i32 0\n}}\n")
}

/// What the interpreter prints, or its complaint. The program must exit with 0.
fn interpret(text: &str) -> Result<String> {
    let outcome = Module::read(text.to_owned()).and_then(|module| interp::run(&module, MAX_STEPS));
    match outcome.map_err(|error| Failure(error.to_string()))? {
        outcome if outcome.status == 0 => Ok(String::from_utf8_lossy(&outcome.output).into()),
        outcome => Err(Failure(format!("the interpreter exits with {}", outcome.status))),
    }
}

fn lli(text: &str) -> Result<String> {
    let folder = scratch()?;
    let file = folder.path().join("a.ll");
    std::fs::write(&file, text)?;
    Command::new("lli-22").args(["-O0", "-jit-kind=mcjit"]).arg(file).text()
}

#[test]
#[ignore = "needs lli-22"]
fn on_each_operation() -> Result {
    let tries = quick_or_full(4, 100);
    check_all(FAMILIES.iter().enumerate(), |&(seed, &(types, operators, template))| {
        let mut rng = Rng::with_seed(seed as u64);
        let mut names = Vec::new();
        let mut functions = Vec::new();
        for operator in operators.split(',') {
            let before = names.len();
            for ty in types.iter().cycle().take(tries * types.len().max(4)) {
                let name = format!("case{}", names.len());
                let text = function(&mut rng, &name, ty, &template.replace("OP", operator));
                match interpret(&program(&text, std::slice::from_ref(&name))) {
                    Ok(_) => {
                        names.push(name);
                        functions.push(text);
                    }
                    Err(failure) if failure.0.contains("undefined behaviour") => {}
                    Err(failure) => return Err(Failure(format!("{failure}\n{text}"))),
                }
            }
            if names.len() == before {
                return Err(Failure(format!("the interpreter finds every `{operator}` undefined")));
            }
        }
        let text = program(&functions.concat(), &names);
        let ours = interpret(&text)?;
        let theirs = lli(&text)?;
        match ours.lines().zip(theirs.lines()).position(|(ours, theirs)| ours != theirs) {
            None if ours == theirs => Ok(Verdict::Passed),
            line => Err(Failure(format!("they differ on\n{}", functions[line.unwrap_or(0)]))),
        }
    })
}

#[test]
#[ignore = "needs lli-22"]
fn on_random_programs_with_memory_and_branches() -> Result {
    check_all(quick_or_full(0..3, 0..100), |&seed| {
        let text = expressions::module(seed, Mix::Usual, 40);
        lli(&text)?;
        interpret(&text).map(|_| Verdict::Passed)
    })
}
