//! Vectors compute the same in SSE and NEON registers as lane by lane, cross calls as the ABIs say,
//! and take the instructions that they should.

use dagsmith_harness::{Backend, Failure, Machine, Result, Run, scratch};
use dagsmith_tests::vectors::{DRIVER, module};
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};

use crate::dagsmith;

/// The reference is llc for a machine without vector registers, which does each lane alone.
fn agrees_with_llc(machine: Machine, flags: &[&str], first_seed: u64) -> Result {
    check_all(first_seed..first_seed + quick_or_full(1, 40), |&seed| {
        let folder = scratch()?;
        let [file, driver] = ["random.ll", "driver.c"].map(|name| folder.path().join(name));
        std::fs::write(&file, module(seed, 30))?;
        std::fs::write(&driver, DRIVER)?;
        let run = |backend: Backend| {
            let triple = format!("-mtriple={}", backend.machine.triple);
            backend.with(&[&triple]).run(&file, &[&driver], 60)
        };
        let expected = run(Backend::llc(Machine::RV64GC).with(&["-O0"]))?;
        let problem = match run(dagsmith(machine).with(flags)) {
            Ok(found) if found == expected => return Ok(Verdict::Passed),
            Ok(found) => {
                let wrong = found.lines().filter(|line| !expected.contains(line));
                format!("these differ: {}", wrong.collect::<Vec<_>>().join(", "))
            }
            Err(failure) => failure.to_string(),
        };
        Err(Failure(format!("{problem}\n    the sources are in {}", folder.keep().display())))
    })
}

macro_rules! random {
    ($($name:ident: $machine:ident $flags:tt $first_seed:literal;)*) => {$(
        #[test]
        #[ignore = "needs llc-22, the cross gcc and qemu-user"]
        fn $name() -> Result {
            agrees_with_llc(Machine::$machine, &$flags, $first_seed)
        }
    )*};
}

random! {
    random_lanes:            RV64GC  []                              0;
    random_neon:             AARCH64 []                              100;
    random_sse:              X86_64  []                              200;
    random_neon_as_text:     AARCH64 ["-O0", "-filetype=asm"]        300;
    random_sse_as_text:      X86_64  ["-O0", "-filetype=asm"]        400;
    random_sse_shuffled:     X86_64  ["-shuffle-dags=1"]             600;
    random_sse4:             X86_64  ["-mcpu=x86-64-v2"]             700;
    random_avx:              X86_64  ["-mcpu=sandybridge"]           800;
    random_avx2:             X86_64  ["-mcpu=x86-64-v3"]             900;
    random_avx2_as_text:     X86_64  ["-mcpu=x86-64-v3", "-O0", "-filetype=asm"] 1000;
    random_with_moves_alone: AARCH64 ["-mattr=-neon,+strict-align"]  500;
}

#[test]
#[ignore = "needs clang-22, the cross gcc and qemu-user"]
fn calls_agree_with_gcc() -> Result {
    let source = fixture("c/vector_abi.c");
    let sides = [["-DCALLEE", "-DCALLER"], ["-DCALLER", "-DCALLEE"]];
    let cases =
        [Machine::X86_64, Machine::AARCH64].map(|it| sides.map(|sides| (it.name, sides, it)));
    check_all(cases.into_iter().flatten(), |&(_, [ours, theirs], machine)| {
        let folder = scratch()?;
        let objects = ["ours.o", "theirs.o"].map(|name| folder.path().join(name));
        dagsmith(machine).compile_source(&source, &["-O1", ours], &objects[0])?;
        machine.gcc().args(["-O1", "-c", theirs]).arg(&source).arg("-o").arg(&objects[1]).run()?;
        machine.link_and_run(&objects, 20).map(|_| Verdict::Passed)
    })
}

/// The instructions, without moves, of a function that returns `%r` of type `result`.
fn mnemonics(flags: &str, result: &str, body: &str) -> String {
    let text = format!(
        "define {result} @f(<4 x i32> %a, <4 x i32> %b, <16 x i8> %c, <2 x float> %s, ptr %p) {{\n\
         {body}\nret {result} %r\n}}\n"
    );
    let assembly = crate::workdir().with("f.ll", text).run(&format!("{flags} f.ll -o -")).quiet();
    let words = assembly.lines().filter_map(|line| line.strip_prefix('\t')?.split('\t').next());
    let is_work = |word: &&str| {
        !word.starts_with(['.']) && !["mov", "movaps", "fmov", "ret", "retq"].contains(word)
    };
    words.filter(is_work).collect::<Vec<_>>().join(" ")
}

#[test]
fn operations_take_few_instructions() {
    #[rustfmt::skip]
    let cases = [
        ("<4 x i32>", "%r = sub <4 x i32> %a, %b", "psubd", "sub"),
        ("<4 x i32>", "%r = ashr <4 x i32> %a, splat (i32 3)", "psrad", "sshr"),
        ("<2 x float>", "%r = fmul <2 x float> %s, %s", "mulps", "fmul"),
        ("<4 x i32>", "%r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>", "punpckldq", "zip1"),
        ("<4 x i32>", "%r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 5, i32 4, i32 7, i32 6>", "pshufd", "rev64"),
        ("<4 x i32>", "%m = icmp sgt <4 x i32> %a, %b\n%one = zext <4 x i1> %m to <4 x i32>\n%r = add <4 x i32> %one, %b",
            "pcmpgtd psubd", "cmgt sub"),
        ("<8 x i16>", "%l = load <8 x i8>, ptr %p\n%r = zext <8 x i8> %l to <8 x i16>", "movsd xorps punpcklbw", "ldr uxtl"),
        ("i32", "%r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %a)", "pshufd paddd psrlq paddd movd", "addv umov"),
    ];
    for (result, body, sse, neon) in cases {
        assert_eq!(mnemonics("-march=x86-64", result, body), sse, "{body}");
        assert_eq!(mnemonics("-march=aarch64", result, body), neon, "{body}");
    }
    let signs = "%m = icmp slt <16 x i8> %c, zeroinitializer\n%r = bitcast <16 x i1> %m to i16";
    assert_eq!(mnemonics("-march=x86-64", "i16", signs), "pmovmskb");
    let by_lane =
        mnemonics("-march=x86-64 -disable-pass=vector-operations", cases[0].0, cases[0].1);
    assert_eq!(
        (by_lane.matches("subl").count(), by_lane.contains("psubd")),
        (4, false),
        "{by_lane}"
    );
}

#[test]
fn a_division_by_a_constant_is_one_node_and_becomes_a_product() {
    let body = "%v = load <8 x i16>, ptr %p\n%r = sdiv <8 x i16> %v, splat (i16 10)";
    let code = mnemonics("-march=x86-64", "<8 x i16>", body);
    assert!(code.contains("pmulhw") && code.split(' ').count() <= 8, "{code}");

    let text = format!("define <8 x i16> @f(ptr %p) {{\n{body}\nret <8 x i16> %r\n}}\n");
    let workdir = crate::workdir().with("f.ll", text);
    let dump = workdir.run("-march=x86-64 f.ll -filetype=null -debug-only=isel").err;
    let first = dump.split("\n\n").next().unwrap();
    assert!(first.matches("sdiv").count() == 1 && first.contains("v8i16 = sdiv"), "{first}");
}

#[test]
fn the_simulator_runs_vector_instructions() {
    let text = "@in = global <8 x i16> <i16 1, i16 -2, i16 3, i16 -4, i16 5, i16 -6, i16 7, i16 300>\n\
        define i32 @main() {\n\
          %v = load volatile <8 x i16>, ptr @in\n\
          %w = sext <8 x i16> %v to <8 x i32>\n\
          %f = sitofp <8 x i32> %w to <8 x float>\n\
          %above = fcmp ogt <8 x float> %f, splat (float 2.5)\n\
          %squares = mul <8 x i32> %w, %w\n\
          %kept = select <8 x i1> %above, <8 x i32> %squares, <8 x i32> %w\n\
          %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %kept)\n\
          %wrong = icmp ne i32 %sum, 90072\n\
          %status = zext i1 %wrong to i32\n\
          ret i32 %status\n}\n";
    let workdir = crate::workdir().with("a.ll", text);
    for target in ["x86-64", "aarch64"] {
        assert_eq!(workdir.run(&format!("run -march={target} a.ll")).quiet(), "", "{target}");
    }
}

#[test]
fn a_mask_that_is_too_long_for_an_integer_is_refused() {
    let text = "define void @f(ptr %p) {\n%v = load <65536 x i8>, ptr %p\n\
        %m = icmp eq <65536 x i8> %v, zeroinitializer\n%bits = bitcast <65536 x i1> %m to i65536\n\
        store i65536 %bits, ptr %p\nret void\n}\n";
    crate::workdir().with("a.ll", text).run("-march=aarch64 a.ll").fails(&["`i65536` is too wide"]);
}
