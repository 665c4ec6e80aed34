//! Each intrinsic and atomic operation, on scalars and vectors, gives what it gives under llc.
//!
//! A case is a template that makes a result `%r` of the type `{T}` from `%a`, `%b`, `%c` and a mask
//! `%m`, and may write more at `%q`. `OP` stands for each of its operators in turn.

use std::fmt::Write;
use std::fs;

use dagsmith_harness::{Backend, Failure, Machine, Result, scratch};
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};

use crate::dagsmith;

/// The types, the operators and the template.
type Family = (&'static [Type], &'static str, &'static str);

/// The type of a lane, and the number of lanes of a vector or 0.
type Type = (&'static str, u32);

const SCALARS: &[Type] = &[("i8", 0), ("i16", 0), ("i32", 0), ("i64", 0)];
const VECTORS: &[Type] = &[("i8", 8), ("i16", 3), ("i32", 4), ("i64", 2)];
const EVEN_VECTORS: &[Type] = &[("i8", 8), ("i32", 4), ("i64", 2)];
const INTEGERS: &[Type] =
    &[("i16", 0), ("i32", 0), ("i64", 0), ("i128", 0), ("i16", 3), ("i32", 4)];
const FLOATS: &[Type] = &[("float", 0), ("double", 0), ("float", 3), ("double", 2)];
const ALL_FLOATS: &[Type] = &[("float", 0), ("double", 0), ("fp128", 0), ("float", 4)];
const FLOAT_VECTORS: &[Type] = &[("float", 4), ("double", 3)];

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    (INTEGERS, "bitreverse bswap ctpop", "%r = call {T} @llvm.OP({T} %a)"),
    (INTEGERS, "abs ctlz cttz", "%r = call {T} @llvm.OP({T} %a, i1 false)"),
    (INTEGERS, "smax smin umax umin scmp ucmp sadd.sat uadd.sat ssub.sat usub.sat", "%r = call {T} @llvm.OP({T} %a, {T} %b)"),
    (SCALARS,  "clmul", "%r = call {T} @llvm.OP({T} %a, {T} %b)"),
    (INTEGERS, "fshl fshr", "%r = call {T} @llvm.OP({T} %a, {T} %b, {T} %c)"),
    (INTEGERS, "sshl.sat ushl.sat", "%n = and {T} %b, {15}; %r = call {T} @llvm.OP({T} %a, {T} %n)"),
    (INTEGERS, "sadd uadd ssub usub smul umul",
        "%p = call {{T}, {i1}} @llvm.OP.with.overflow({T} %a, {T} %b); %r = extractvalue {{T}, {i1}} %p, 0;
         %o = extractvalue {{T}, {i1}} %p, 1; %z = zext {i1} %o to {i8}; store {i8} %z, ptr %q"),
    (SCALARS,  "smul.fix.sat umul.fix.sat", "%r = call {T} @llvm.OP({T} %a, {T} %b, i32 7)"),
    (SCALARS,  "smul.fix umul.fix", "%x = and {T} %a, 127; %y = lshr {T} %b, 1; %r = call {T} @llvm.OP({T} %x, {T} %y, i32 7)"),
    (SCALARS.split_at(2).0, "sdiv.fix.sat udiv.fix.sat", "%y = or {T} %b, 1; %r = call {T} @llvm.OP({T} %a, {T} %y, i32 5)"),
    (SCALARS.split_at(3).0, "sdiv.fix udiv.fix", "%x = lshr {T} %a, 6; %y = or {T} %b, 1; %r = call {T} @llvm.OP({T} %x, {T} %y, i32 5)"),

    (VECTORS, "add mul and or xor smax smin umax umin",
        "%e = call {E} @llvm.vector.reduce.OP({T} %a); %r = insertelement {T} %b, {E} %e, i32 1"),
    (VECTORS, "vector.reverse", "%r = call {T} @llvm.OP({T} %a)"),
    (VECTORS, "stepvector", "%r = call {T} @llvm.OP()"),
    (VECTORS, "masked.load masked.expandload", "%r = call {T} @llvm.OP(ptr align 8 %bytes, {i1} %m, {T} %c)"),
    (VECTORS, "masked.store masked.compressstore", "call void @llvm.OP({T} %a, ptr align 8 %q, {i1} %m); %r = freeze {T} %b"),
    (VECTORS, "masked.gather",
        "%i = and {T} %b, {7}; %p = getelementptr {E}, ptr %bytes, {T} %i; %r = call {T} @llvm.OP({ptr} align 1 %p, {i1} %m, {T} %c)"),
    (VECTORS, "masked.scatter",
        "%r = and {T} %b, {7}; %p = getelementptr {E}, ptr %q, {T} %r; call void @llvm.OP({T} %a, {ptr} align 1 %p, {i1} %m)"),
    (VECTORS, "get.active.lane.mask",
        "%x = load i32, ptr %bytes; %i = and i32 %x, 7; %l = call {i1} @llvm.OP(i32 %i, i32 6); %r = sext {i1} %l to {T}"),
    (EVEN_VECTORS, "experimental.vector.compress", "%r = call {T} @llvm.OP({T} %a, {i1} %m, {T} %b)"),
    (EVEN_VECTORS, "experimental.cttz.elts", "%e = call {E} @llvm.OP({i1} %m, i1 false); %r = insertelement {T} %b, {E} %e, i32 0"),
    (EVEN_VECTORS, "vector.insert",
        "%p = call <1 x {E}> @llvm.vector.extract({T} %a, i64 1); %r = call {T} @llvm.OP({T} %b, <1 x {E}> %p, i64 0)"),

    (ALL_FLOATS, "fabs", "%r = call {T} @llvm.OP({T} %a)"),
    (FLOATS, "sqrt floor ceil trunc rint nearbyint round canonicalize sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10",
        "%r = call {T} @llvm.OP({T} %a)"),
    (FLOATS, "pow atan2", "%r = call {T} @llvm.OP({T} %a, {T} %b)"),
    (FLOATS, "minnum maxnum", "%x = call {T} @llvm.OP({T} %a, {T} %b); %r = fadd {T} %x, zeroinitializer"),
    (FLOATS, "fma", "%r = call {T} @llvm.OP({T} %a, {T} %b, {T} %c)"),
    (ALL_FLOATS, "copysign", "%r = call {T} @llvm.OP({T} %a, {T} %b)"),
    (ALL_FLOATS, "powi", "%x = load i8, ptr %bytes; %n = sext i8 %x to i32; %r = call {T} @llvm.OP({T} %a, i32 %n)"),
    (FLOATS, "ldexp", "%n = load {i32}, ptr %bytes; %r = call {T} @llvm.OP({T} %a, {i32} %n)"),
    (FLOATS, "frexp",
        "%p = call {{T}, {i32}} @llvm.OP({T} %small); %r = extractvalue {{T}, {i32}} %p, 0; %e = extractvalue {{T}, {i32}} %p, 1; store {i32} %e, ptr %q"),
    (FLOATS, "modf sincos",
        "%p = call {{T}, {T}} @llvm.OP({T} %small); %r = extractvalue {{T}, {T}} %p, 0; %e = extractvalue {{T}, {T}} %p, 1; store {T} %e, ptr %q"),
    (FLOATS.split_at(2).0, "llround llrint", "%n = call {i64} @llvm.OP({T} %small); %r = sitofp {i64} %n to {T}"),
    (ALL_FLOATS, "fptosi.sat fptoui.sat",
        "%n = call {i64} @llvm.OP({T} %a); store {i64} %n, ptr %q; %x = call {i8} @llvm.OP({T} %b); %r = sitofp {i8} %x to {T}"),
    (ALL_FLOATS, "3 516 504 96 144 60 265 1020", "%l = call {i1} @llvm.is.fpclass({T} %a, i32 OP); %r = uitofp {i1} %l to {T}"),
    (ALL_FLOATS.split_at(3).0, "oeq ogt ole one ord uno ueq ult uge une",
        "%l = call {i1} @llvm.experimental.constrained.fcmps({T} %a, {T} %b, metadata !\"OP\", metadata !\"fpexcept.strict\"); %r = select {i1} %l, {T} %a, {T} %c"),
    (FLOAT_VECTORS, "fadd fmul", "%e = call {E} @llvm.vector.reduce.OP({E} 1.5, {T} %a); %r = insertelement {T} %b, {E} %e, i32 1"),
    (FLOAT_VECTORS, "fmax fmin",
        "%x = call {E} @llvm.vector.reduce.OP({T} %a); %e = fadd {E} %x, 0.0; %r = insertelement {T} %b, {E} %e, i32 1"),
];

/// These need libatomic, or functions that picolibc lacks.
#[rustfmt::skip]
const HOSTED_FAMILIES: &[Family] = &[
    (&[("i8", 0), ("i16", 0), ("i32", 0), ("i64", 0), ("i128", 0)],
        "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat",
        "%p = getelementptr {T}, ptr %q, i32 1; store {T} %a, ptr %p; %r = atomicrmw OP ptr %p, {T} %b seq_cst"),
    (&[("i8", 0), ("i16", 0), ("i32", 0), ("i64", 0), ("i128", 0)], "cmpxchg",
        "%p = getelementptr {T}, ptr %q, i32 1; store {T} %a, ptr %p; %x = select i1 %m, {T} %a, {T} %c;
         %s = OP ptr %p, {T} %x, {T} %b seq_cst acquire; %r = extractvalue {{T}, i1} %s, 0; %o = extractvalue {{T}, i1} %s, 1;
         %z = zext i1 %o to i8; store i8 %z, ptr %q"),
    (ALL_FLOATS.split_at(3).0, "xchg fadd fsub fmaximum fminimum",
        "store {T} %a, ptr %q; %x = atomicrmw OP ptr %q, {T} %b acq_rel; %r = load {T}, ptr %q; store {T} %x, ptr %q"),
    (&[("fp128", 0)], "sqrt floor ceil trunc rint round sin exp log2", "%r = call {T} @llvm.OP({T} %a)"),
    (ALL_FLOATS, "minimum maximum", "%r = call {T} @llvm.OP({T} %a, {T} %b)"),
    (FLOAT_VECTORS, "fmaximum fminimum", "%e = call {E} @llvm.vector.reduce.OP({T} %a); %r = insertelement {T} %b, {E} %e, i32 1"),
    (ALL_FLOATS, "roundeven", "%r = call {T} @llvm.OP({T} %a)"),
    (ALL_FLOATS, "minimumnum maximumnum", "%r = call {T} @llvm.OP({T} %a, {T} %b)"),
];

const INTEGER_OPERAND: &str = "%NAME = load {T}, ptr %NAME.bytes";
const FLOAT_OPERAND: &str =
    "%NAME.real = load {double}, ptr %NAME.reals; %NAME = CONVERT {double} %NAME.real to {T}";
const INTEGER_FRAME: &str = "%m = icmp slt {T} %b, %c; BODY; store {T} %r, ptr %out";
/// `%small` is `%a` where that is moderate. The bits of a NaN are not specified.
const FLOAT_FRAME: &str = "%size = call {double} @llvm.fabs({double} %a.real); %fits = fcmp olt {double} %size, {1.0e15};
    %small = select {i1} %fits, {T} %a, {T} zeroinitializer; BODY; %nan = fcmp uno {T} %r, %r;
    %plain = select {i1} %nan, {T} zeroinitializer, {T} %r; store {T} %plain, ptr %out;
    %flag = zext {i1} %nan to {i8}; %flags = getelementptr i8, ptr %out, i32 48; store {i8} %flag, ptr %flags";

/// The statements of one case, a line each.
fn statements((lane, count): Type, template: &str) -> String {
    let is_integer = lane.starts_with('i');
    let mut text = String::from("%q = getelementptr i8, ptr %out, i32 64;");
    for (name, offset) in [("a", 0), ("b", 64), ("c", 128)] {
        let (operand, source) =
            if is_integer { (INTEGER_OPERAND, "bytes") } else { (FLOAT_OPERAND, "reals") };
        let operand = operand.replace("NAME", name);
        write!(
            text,
            "%{name}.{source} = getelementptr i8, ptr %{source}, i32 {offset}; {operand};"
        )
        .unwrap();
    }
    text += &if is_integer { INTEGER_FRAME } else { FLOAT_FRAME }.replace("BODY", template);
    let convert = match lane {
        "float" => "fptrunc",
        "fp128" => "fpext",
        _ => "bitcast",
    };
    text = text
        .replace("CONVERT", convert)
        .replace("{E}", lane)
        .replace("{T}", &format!("{{{lane}}}"));
    for element in [lane, "i1", "i8", "i32", "i64", "double", "ptr"] {
        let whole = if count == 0 { element.into() } else { format!("<{count} x {element}>") };
        text = text.replace(&format!("{{{element}}}"), &whole);
    }
    for (element, number) in [(lane, "7"), (lane, "15"), ("double", "1.0e15")] {
        let whole = if count == 0 { number.into() } else { format!("splat ({element} {number})") };
        text = text.replace(&format!("{{{number}}}"), &whole);
    }
    text.replace(';', "\n")
}

fn module(machine: Machine, families: &[Family]) -> String {
    let mut text = format!("target triple = \"{}\"\n", machine.triple);
    let mut rows = Vec::new();
    for &(types, operators, template) in families {
        for (operator, &ty) in
            operators.split(' ').flat_map(|word| types.iter().map(move |ty| (word, ty)))
        {
            let index = rows.len();
            let name = format!("{operator} of {ty:?}").replace('"', "");
            let body = statements(ty, &template.replace("OP", operator));
            writeln!(
                text,
                "@name{index} = private constant [{} x i8] c\"{name}\\00\"",
                name.len() + 1
            )
            .unwrap();
            writeln!(text, "define void @case{index}(ptr %bytes, ptr %reals, ptr %out) {{\n{body}\nret void\n}}").unwrap();
            rows.push(format!("[2 x ptr] [ptr @name{index}, ptr @case{index}]"));
        }
    }
    rows.push("[2 x ptr] zeroinitializer".into());
    text + &format!("@cases = constant [{} x [2 x ptr]] [{}]\n", rows.len(), rows.join(", "))
}

fn agree(machine: Machine, families: &[Family], settings: &[&str]) -> Result {
    let folder = scratch()?;
    let driver = fixture("c/intrinsics.c");
    let path = folder.path().join("intrinsics.ll");
    fs::write(&path, module(machine, families))?;
    let expected = Backend::llc(machine).with(&["-O0"]).run(&path, &[&driver], 300)?;
    check_all(settings, |&flag| {
        let found = dagsmith(machine).with(&[flag]).run(&path, &[&driver], 300)?;
        let differing = expected.lines().zip(found.lines()).filter(|(theirs, ours)| theirs != ours);
        let names: Vec<_> = differing.map(|(theirs, _)| theirs).collect();
        if found == expected { Ok(Verdict::Passed) } else { Err(Failure(names.join("\n"))) }
    })
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn on_64_bits_with_floats() -> Result {
    agree(
        Machine::RV64GC,
        FAMILIES,
        quick_or_full(&["-O2"], &["-O2", "-O0", "-mattr=+zba,+zbb,+zbs"]),
    )
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn on_32_bits_without_floats() -> Result {
    agree(Machine::RV32IMAC, FAMILIES, quick_or_full(&["-O2"], &["-O2", "-O0"]))
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn with_libatomic_and_glibc() -> Result {
    agree(Machine::RV64GC, HOSTED_FAMILIES, &["-O2", "-mattr=-a"])
}

#[test]
#[ignore = "needs llc-22, the cross gcc and qemu-user"]
fn atomics_of_other_machines() -> Result {
    // Only those on integers: llc crashes on `atomicrmw` of `fp128` for AArch64.
    let atomics = &HOSTED_FAMILIES[..2];
    agree(Machine::AARCH64, atomics, &["-O2"])?;
    agree(Machine::X86_64, atomics, &["-O2", "-mattr=+cx16"])
}
