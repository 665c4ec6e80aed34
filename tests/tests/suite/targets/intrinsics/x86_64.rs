//! The headers of x86-64, from MMX to AVX2.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Machine, Result};
use dagsmith_tests::check_all;

use super::{Param, Prototype, Subject, header};

const SSE2: &str = "mmintrin xmmintrin emmintrin";
const SSE42: &str = "pmmintrin tmmintrin smmintrin crc32intrin popcntintrin __wmmintrin_aes \
                     __wmmintrin_pclmul shaintrin adcintrin adxintrin";
const AVX: &str = "avxintrin";
const AVX2: &str = "avx2intrin fmaintrin f16cintrin bmiintrin bmi2intrin lzcntintrin";

/// Parts of the names that cannot be compared, each with its reason.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    // Some lanes are undefined.
    "undefined", "128_ps256", "128_pd256", "128_si256",
    // They need privileges, or change how the driver computes.
    "_mm_monitor", "_mm_mwait", "setcsr", "getcsr", "_MM_SET_", "_MM_GET_",
];

const IMMEDIATES: &[i32] = &[0, 1, 2, 3, 4, 7, 8, 13, 17, 31, 0x4e, 0xb1, 0xff];

/// The prototypes in `headers`. A macro's is in the comment above it.
fn prototypes(headers: &str) -> Result<Vec<Prototype>> {
    let mut all = BTreeMap::new();
    for name in headers.split_whitespace() {
        let text = header(&format!("{name}.h"))?;
        let (comments, code): (Vec<_>, Vec<_>) = text.lines().partition(|it| it.starts_with("//"));
        let comments = comments.join(" ").replace("///", " ");
        let code = code.join("\n");
        let documented =
            comments.split("\\code").skip(1).filter_map(|it| parse(it.split_once(';')?.0, true));
        let macros = documented.filter(|it| code.contains(&format!("#define {}(", it.name)));
        let functions =
            code.split("\nstatic ").skip(1).filter_map(|it| parse(it.split_once('{')?.0, false));
        all.extend(functions.chain(macros).map(|it| (it.name.clone(), it)));
    }
    all.retain(|name, _| !LEFT_OUT.iter().any(|part| name.contains(part)));
    Ok(all.into_values().collect())
}

/// Reads `result name(parameters)`. A macro takes its integers as constants.
fn parse(text: &str, is_macro: bool) -> Option<Prototype> {
    let (head, params) = text.trim().strip_suffix(')')?.rsplit_once('(')?;
    let name = head.split_whitespace().last()?.to_owned();
    let is_void = head.split_whitespace().any(|word| word == "void");
    let result = if is_void { "void".into() } else { head.replace(&name, "") };
    let is_gather = name.contains("gather");
    let param = |text: &str| {
        let (ty, own) = text.trim().rsplit_once([' ', '*'])?;
        let ty = ty.replace("const", "");
        Some(match own {
            _ if text.contains('*') => Param::Pointer,
            "i" if is_gather => Param::Masked(ty, if name.contains("i64") { 0 } else { 15 }),
            _ if is_macro && !ty.contains("__m") && !ty.contains("float") => Param::Immediate,
            _ => Param::Value(ty),
        })
    };
    Some(Prototype { params: params.split(',').filter_map(param).collect(), name, result })
}

fn float_bits(ty: &str) -> u32 {
    let has = |names: &[&str]| ty.split_whitespace().any(|word| names.contains(&word));
    if has(&["__m128", "__m256", "float"]) {
        32
    } else if has(&["__m128d", "__m256d", "double"]) {
        64
    } else {
        0
    }
}

/// Runs `program` on this CPU, or under QEMU if it is no x86-64 with AVX2.
fn runner(program: &Path) -> Command {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("adx") {
        return Machine::X86_64.runner(program, 200);
    }
    let mut qemu = Machine::X86_64.emulator(600);
    qemu.args(["-cpu", "max"]).arg(program);
    qemu
}

/// QEMU 7.2 has no SHA.
fn has_sha() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("sha") && is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[test]
#[ignore = "needs clang-22, llc-22 and gcc, and AVX2 or qemu-user"]
fn each_intrinsic_agrees_with_llcs_build() -> Result {
    let cases: [(&[&str], &str, &str, &[&str]); 8] = [
        (&[SSE2], "x86-64", "-O2", &[]),
        (&[SSE2, SSE42], "x86-64-v2", "-O2", &[]),
        (&[SSE2, SSE42], "x86-64-v2", "-O0", &["-O0"]),
        (&[AVX], "sandybridge", "-O2", &[]),
        (&[SSE2, SSE42, AVX, AVX2], "x86-64-v3", "-O2", &[]),
        (&[SSE2, SSE42, AVX, AVX2], "x86-64-v3", "-O0", &["-O0", "-filetype=asm"]),
        (&[AVX, AVX2], "x86-64-v3", "-O2 -Xclang -disable-llvm-passes", &["-optimize"]),
        (&[AVX, AVX2], "x86-64-v3", "-O2", &["-disable-pass=vector-operations"]),
    ];
    if !has_sha() {
        println!("This CPU has no SHA, so those seven intrinsics are not run.");
    }
    check_all(cases, |&(headers, cpu, level, flags)| {
        let mut prototypes = prototypes(&headers.join(" "))?;
        prototypes.retain(|it| has_sha() || !it.name.starts_with("_mm_sha"));
        let march = format!("-march={cpu}");
        let level: Vec<&str> = level.split(' ').collect();
        let more: &[&str] =
            if cpu == "x86-64" { &[] } else { &["-maes", "-mpclmul", "-msha", "-madx"] };
        let subject = Subject {
            machine: Machine::X86_64,
            header: "immintrin.h",
            flags: &[&[&march, "-fPIC"], &level[..], more].concat(),
            prototypes,
            immediates: IMMEDIATES,
            float_bits,
        };
        subject.check(flags, runner)
    })
}
