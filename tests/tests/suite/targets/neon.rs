//! AArch64's extensions: what ordinary IR selects, what is refused, and assembly as people write it.

use std::sync::LazyLock;

use dagsmith_desc::{Machine, TargetOptions};
use dagsmith_harness::Result;
use dagsmith_tests::{fixture, instructions_in};

use super::encodings::llvm_mc;
use crate::workdir;

/// The mnemonics of a function of these parameters, whose result is `%r`.
fn mnemonics(flags: &str, result: &str, params: &str, body: &str) -> String {
    let ir = format!("define {result} @f({params}) nounwind {{\n{body}\nret {result} %r }}");
    let words =
        format!("-march=aarch64 -verify-machineinstrs -asm-verbose=false a.ll -o - {flags}");
    let text = instructions_in(&workdir().with("a.ll", ir).run(&words).quiet());
    let all = text.split(';').filter_map(|line| line.split_whitespace().next());
    all.filter(|&it| it != "ret").collect::<Vec<_>>().join(" ")
}

#[test]
fn ordinary_ir_selects_the_instructions_that_the_header_means() {
    let upper =
        |x| format!("shufflevector <4 x i32> {x}, <4 x i32> poison, <2 x i32> <i32 2, i32 3>");
    let long_product = format!(
        "%a = {}  %b = {}
         %p = call <2 x i64> @llvm.aarch64.neon.umull.v2i64(<2 x i32> %a, <2 x i32> %b)
         %r = add <2 x i64> %s, %p",
        upper("%x"),
        upper("%y")
    );
    let words = "<4 x i32> %x, <4 x i32> %y";
    #[rustfmt::skip]
    let cases = [
        ("umlal2", "<2 x i64>", "<2 x i64> %s, <4 x i32> %x, <4 x i32> %y", &*long_product),
        ("ssubl", "<8 x i16>", "<8 x i8> %x, <8 x i8> %y",
         "%a = sext <8 x i8> %x to <8 x i16>  %b = sext <8 x i8> %y to <8 x i16>  %r = sub <8 x i16> %a, %b"),
        ("shrn", "<8 x i8>", "<8 x i16> %x", "%a = lshr <8 x i16> %x, splat (i16 4)  %r = trunc <8 x i16> %a to <8 x i8>"),
        ("usra", "<4 x i32>", words, "%a = lshr <4 x i32> %y, splat (i32 4)  %r = add <4 x i32> %x, %a"),
        ("mul", "<4 x i32>", words,
         "%a = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> splat (i32 3)  %r = mul <4 x i32> %x, %a"),
        ("trn2", "<4 x i32>", words, "%r = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 1, i32 5, i32 3, i32 7>"),
        ("umaxv umov", "i32", words, "%r = call i32 @llvm.vector.reduce.umax.v4i32(<4 x i32> %x)"),
        ("uadalp", "<4 x i32>", "<4 x i32> %x, <8 x i16> %y",
         "%a = call <4 x i32> @llvm.aarch64.neon.uaddlp.v4i32.v8i16(<8 x i16> %y)  %r = add <4 x i32> %x, %a"),
    ];
    for (expected, result, params, body) in cases {
        assert_eq!(mnemonics("", result, params, body), expected, "{body}");
    }
}

#[test]
fn lse_updates_in_one_instruction() {
    let cases = [
        ("%r = atomicrmw add ptr %p, i64 %x seq_cst", "ldaddal"),
        ("%r = atomicrmw and ptr %p, i64 %x release", "ldclrl"),
        ("%r = atomicrmw umin ptr %p, i64 %x acquire", "ldumina"),
        ("%r = atomicrmw xchg ptr %p, i64 %x monotonic", "swp"),
        (
            "%both = cmpxchg ptr %p, i64 0, i64 %x acq_rel acquire  %r = extractvalue {i64, i1} %both, 0",
            "casal",
        ),
    ];
    for (body, expected) in cases {
        let [with, without] = ["-mcpu=neoverse-n1", "-mattr=+outline-atomics"]
            .map(|flags| mnemonics(flags, "i64", "ptr %p, i64 %x", body));
        assert!(with.split(' ').any(|it| it == expected) && !with.contains("xr"), "{with}");
        assert!(without.contains("xr") && !without.contains(expected), "{without}");
    }
}

#[test]
fn what_a_function_lacks_is_named() {
    for (ty, name, args, cause) in [
        ("i32", "crc32b", "i32 1, i32 2", "needs -mattr=+crc"),
        ("<16 x i8>", "crypto.aesmc", "<16 x i8> zeroinitializer", "needs -mattr=+aes"),
        ("<16 x i8>", "neon.pmull64", "i64 1, i64 2", "needs -mattr=+aes"),
        ("<4 x half>", "neon.frecpe.v4f16", "<4 x half> zeroinitializer", "floats of 16 bits"),
        (
            "<4 x float>",
            "neon.frint32x.v4f32",
            "<4 x float> zeroinitializer",
            "is not an intrinsic",
        ),
        ("<3 x i32>", "neon.sqabs.v3i32", "<3 x i32> zeroinitializer", "is not an intrinsic"),
        ("i64", "sve.cntb", "i32 31", "is not an intrinsic"),
    ] {
        let ir = format!(
            "define {ty} @f() {{ %r = call {ty} @llvm.aarch64.{name}({args})  ret {ty} %r }}"
        );
        workdir().with("a.ll", ir).run("-march=aarch64 a.ll").fails(&[name, cause]);
    }
}

static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let mut options = TargetOptions::default();
    options.cpu = Some("neoverse-v1".into());
    Machine::new(&dagsmith::aarch64::AARCH64, options).unwrap()
});

fn assembled(line: &str) -> std::result::Result<Vec<u8>, String> {
    let read = super::encodings::read(&MACHINE, line)?;
    let mut bytes = Vec::new();
    MACHINE.write(read.inst, &read.operands, &mut bytes).map_err(|error| error.to_string())?;
    Ok(bytes)
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn other_spellings_are_read_as_llvm_mc_reads_them() -> Result {
    let text = std::fs::read_to_string(fixture("asm/aarch64/spellings.s"))?;
    let lines = text.lines().filter(|line| !line.starts_with("//")).flat_map(|it| it.split(';'));
    let lines: Vec<String> =
        lines.map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect();
    let expected = llvm_mc(&["--triple=aarch64".into(), "--mattr=+all".into()], "", &lines)?;
    let wrong =
        lines.iter().zip(expected).filter(|(line, bytes)| assembled(line).as_ref() != Ok(bytes));
    let wrong: Vec<_> = wrong.map(|(line, _)| (line, assembled(line))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

#[test]
fn arrangements_and_lists_must_agree() {
    for (line, error) in [
        ("shadd v0.8b, v1.8b, v2.16b", "20: expected `vN.8b`"),
        ("ld2 {v0.4s, v2.4s}, [x0]", "12: expected the register with the number 1"),
        ("ld3 {v0.4s-v3.4s}, [x0]", "11: expected the register with the number 2"),
        ("ld2 {v0.4s, v1.4s}, [x0], #16", "27: `16` must be 32"),
        ("casp x1, x2, x4, x5, [x0]", "5: expected a register of the class GPR_EVEN"),
    ] {
        assert_eq!(assembled(line), Err(error.into()), "{line}");
    }
    for line in ["fmov d0, #100", "mrs x0, s3_8_c0_c0_0", "msr cntvct_el0, x0", "dc 5, x0"] {
        assert!(assembled(line).is_err_and(|error| error.contains("must be")), "{line}");
    }
}

#[test]
fn directives_turn_extensions_on_and_off() {
    let run =
        |lines: &str| workdir().with("a.s", format!("{lines}\n")).run("as -march=aarch64 a.s");
    let [crc, aes] = ["crc32b w0, w1, w2", "aese v0.16b, v1.16b"];
    run(&format!(".arch armv8.1-a+crypto+sve\n{crc}\n{aes}")).quiet();
    run(&format!(".cpu cortex-a72\n{aes}\n.arch armv8-a\n.arch_extension crc\n{crc}")).quiet();
    run(crc).fails(&["needs -mattr=+crc"]);
    run(&format!(".cpu cortex-a72+nocrc\n{crc}")).fails(&["needs -mattr=+crc"]);
    run(&format!(".arch_extension aes\n.arch armv8-a+crc\n{aes}")).fails(&["needs -mattr=+aes"]);
    run(".arch armv7-a").fails(&["armv7-a"]);
}
