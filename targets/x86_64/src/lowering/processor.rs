//! The intrinsics that save and restore the CPU's state, read its counters, or ask it for a random number.

use dagsmith_desc::lowering::Snippet;

/// The address of an area in memory.
const AREA: &str = "r,~{memory}";
/// The address of an area, and the two halves of the set of what it holds.
const PARTS: &str = "r,{dx},{ax},~{memory}";
/// A number, and whether there was one.
const RANDOM: &str = "=r,=r,~{flags}";

pub(super) fn intrinsic(name: &str) -> Option<Snippet> {
    #[rustfmt::skip]
    let (text, constraints) = match name.strip_prefix("llvm.x86.")? {
        "rdrand.16" | "rdrand.32" | "rdrand.64" => ("rdrand $0\nmovl $$0, $1\nadcl $1, $1", RANDOM),
        "rdseed.16" | "rdseed.32" | "rdseed.64" => ("rdseed $0\nmovl $$0, $1\nadcl $1, $1", RANDOM),
        "rdtscp"      => ("rdtscp\nshlq $$32, %rdx\norq %rdx, %rax", "={ax},={cx},~{dx},~{flags}"),
        "rdpmc"       => ("rdpmc\nshlq $$32, %rdx\norq %rdx, %rax", "={ax},{cx},~{dx},~{flags}"),
        "rdpid"       => ("rdpid ${0:q}", "=r"),
        "rdfsbase.32" | "rdfsbase.64" => ("rdfsbase $0", "=r"),
        "rdgsbase.32" | "rdgsbase.64" => ("rdgsbase $0", "=r"),
        "wrfsbase.32" | "wrfsbase.64" => ("wrfsbase $0", "r,~{memory}"),
        "wrgsbase.32" | "wrgsbase.64" => ("wrgsbase $0", "r,~{memory}"),
        "clflushopt"  => ("clflushopt ($0)", AREA),
        "clwb"        => ("clwb ($0)", AREA),
        "fxsave"      => ("fxsave ($0)", AREA),
        "fxsave64"    => ("fxsave64 ($0)", AREA),
        "fxrstor"     => ("fxrstor ($0)", AREA),
        "fxrstor64"   => ("fxrstor64 ($0)", AREA),
        "xsave"       => ("xsave ($0)", PARTS),
        "xsave64"     => ("xsave64 ($0)", PARTS),
        "xsavec"      => ("xsavec ($0)", PARTS),
        "xsavec64"    => ("xsavec64 ($0)", PARTS),
        "xsaveopt"    => ("xsaveopt ($0)", PARTS),
        "xsaveopt64"  => ("xsaveopt64 ($0)", PARTS),
        "xsaves"      => ("xsaves ($0)", PARTS),
        "xsaves64"    => ("xsaves64 ($0)", PARTS),
        "xrstor"      => ("xrstor ($0)", PARTS),
        "xrstor64"    => ("xrstor64 ($0)", PARTS),
        "xrstors"     => ("xrstors ($0)", PARTS),
        "xrstors64"   => ("xrstors64 ($0)", PARTS),
        "xsetbv"      => ("xsetbv", "{cx},{dx},{ax}"),
        _ => return None,
    };
    Some(Snippet { text, constraints })
}
