//! AArch64's `arm_neon.h`, and the parts of `arm_acle.h` that compute.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Machine, Result, Run, scratch};
use dagsmith_tests::{check_all, quick_or_full};

use super::{Param, Prototype, Subject};

const MARCH: &str = "-march=armv8.1-a+aes+sha2+sha3+sm4+dotprod";

/// The extensions that are tried, as the header's functions name them.
const EXTENSIONS: [&str; 7] = ["neon", "aes", "sha2", "sha3", "sm4", "dotprod", "v8.1a"];

/// A macro does not name its extension. These parts of a name are of those that dagsmith lacks.
const OTHER_EXTENSIONS: [&str; 9] =
    ["bf", "mf8", "cmla", "luti", "ldap1", "stl1", "usdot", "sudot", "vduph"];

/// The macros for halves that only move them.
const MOVES: [&str; 8] = ["vld", "vst", "vget", "vset", "vdup", "vmov", "vcreate", "vext"];

/// The second constant of a call is two places after the first.
const IMMEDIATES: &[i32] = &[0, 1, 0, 3, 7, 16, 63];

fn neon_prototypes() -> Result<Vec<Prototype>> {
    let folder = scratch()?;
    let source = folder.path().join("header.c");
    std::fs::write(&source, "#include <arm_neon.h>\n")?;
    let mut clang = Command::new("clang-22");
    let text = clang.args(["--target=aarch64-linux-gnu", "-E", "-dD", "-P"]).arg(source).text()?;
    let found = text.lines().filter_map(|line| function(line).or_else(|| definition(line)));
    let all: BTreeMap<_, _> = found.map(|it| (it.name.clone(), it)).collect();
    let is_own = |it: &Prototype| it.name.starts_with('v') && !it.name.contains("mf8");
    Ok(all.into_values().filter(is_own).collect())
}

/// Reads `… target("extensions"))) result name(parameters) {`.
fn function(line: &str) -> Option<Prototype> {
    let (extensions, rest) = line.split_once("target(\"")?.1.split_once("\"))) ")?;
    extensions.split(',').all(|it| EXTENSIONS.contains(&it)).then_some(())?;
    let (head, params) = rest.strip_suffix(") {")?.split_once('(')?;
    let (result, name) = head.split_once(' ')?;
    let param = |text: &str| Some(Param::Value(text.trim().split_once(' ')?.0.into()));
    let params = params.split(',').map(param).collect::<Option<_>>()?;
    Some(Prototype { name: name.into(), result: result.into(), params })
}

/// Reads a macro, which copies each parameter that is a value into a variable of its type.
fn definition(line: &str) -> Option<Prototype> {
    let (name, rest) = line.strip_prefix("#define ")?.split_once('(')?;
    let (params, body) = rest.split_once(") __extension__ ({")?;
    let computes_halves = name.contains("f16") && !MOVES.iter().any(|it| name.starts_with(it));
    if computes_halves || OTHER_EXTENSIONS.iter().any(|it| name.contains(it)) {
        return None;
    }
    let statements = || body.split(';').map(|it| it.split_whitespace().collect::<Vec<_>>());
    let result = statements().find(|it| it.len() == 2 && it[1].starts_with("__ret"));
    let param = |(index, param): (usize, &str)| {
        let copy = statements().find(|it| it.len() == 4 && it[3] == param.trim());
        match copy {
            Some(words) => Param::Value(words[0].into()),
            None if index == 0 => Param::Pointer,
            None => Param::Immediate,
        }
    };
    Some(Prototype {
        name: name.into(),
        result: result.map_or("void", |words| words[0]).into(),
        params: params.split(',').enumerate().map(param).collect(),
    })
}

fn acle_prototypes() -> Vec<Prototype> {
    let prototype = |name: String, params: &[&str]| Prototype {
        name,
        result: "uint32_t".into(),
        params: params.iter().map(|&ty| Param::Value(ty.into())).collect(),
    };
    let sizes = [("b", "uint8_t"), ("h", "uint16_t"), ("w", "uint32_t"), ("d", "uint64_t")];
    let checksums = ["", "c"].into_iter().flat_map(|kind| {
        sizes.map(|(size, ty)| prototype(format!("__crc32{kind}{size}"), &["uint32_t", ty]))
    });
    let bits = ["cls", "clz", "rbit", "rev", "rev16"].into_iter().flat_map(|op| {
        [("", "uint32_t"), ("ll", "uint64_t")]
            .map(|(size, ty)| prototype(format!("__{op}{size}"), &[ty]))
    });
    checksums.chain(bits).collect()
}

fn float_bits(ty: &str) -> u32 {
    [16, 32, 64].into_iter().find(|bits| ty.starts_with(&format!("float{bits}"))).unwrap_or(0)
}

fn runner(program: &Path) -> Command {
    let mut qemu = Machine::AARCH64.emulator(1200);
    qemu.args(["-cpu", "max"]).arg(program);
    qemu
}

fn subject<'a>(header: &'a str, flags: &'a [&str], prototypes: Vec<Prototype>) -> Subject<'a> {
    Subject {
        machine: Machine::AARCH64,
        header,
        flags,
        prototypes,
        immediates: IMMEDIATES,
        float_bits,
    }
}

#[test]
#[ignore = "needs clang-22, llc-22, the cross gcc and qemu-user"]
fn neon_agrees_with_llcs_build() -> Result {
    let all = neon_prototypes()?;
    assert!(all.len() > 3800, "only {} intrinsics were found", all.len());
    // Each of these takes one intrinsic in so many, and starts at another.
    let cases: [(&str, &[&str], usize, usize); 3] = [
        ("-O2", &[], quick_or_full(11, 1), 0),
        ("-O0", &["-O0", "-filetype=asm"], quick_or_full(47, 3), 1),
        ("-O2", &["-disable-pass=vector-operations"], quick_or_full(53, 5), 2),
    ];
    check_all(cases, |&(level, flags, step, start)| {
        let sample = all.iter().skip(start).step_by(step).cloned().collect();
        subject("arm_neon.h", &[MARCH, level], sample).check(flags, runner)
    })
}

#[test]
#[ignore = "needs clang-22, llc-22, the cross gcc and qemu-user"]
fn acle_agrees_with_llcs_build() -> Result {
    subject("arm_acle.h", &[MARCH, "-O2"], acle_prototypes()).check(&[], runner).map(drop)
}
