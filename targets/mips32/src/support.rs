//! The rows of the support table that only MIPS can fill.

use dagsmith_desc::support::Kind::{Feature, StringAttribute};
use dagsmith_desc::support::{Row, Scope};

#[rustfmt::skip]
pub(crate) static ROWS: &[Row] = &[
    Row::harmless(Feature, "+mips32, +mips32r3, +mips32r5, +mips3_32, +mips3_32r2, +mips4_32, +mips4_32r2, +mips5_32r2, +p5600",
        "The CPU says which release the code is for"),
    Row::harmless(Feature, "+crc, +dsp, +dspr2, +dspr3, +eva, +ginv, +mt, +virt",
        "The code does without these parts of the architecture. An intrinsic or an instruction that needs one is an error"),
    Row::harmless(Feature, "+abs2008, +fp64, +fpxx, +mips3d, +nomadd4, +nooddspreg, +single-float, +vfpu",
        "They describe an FPU, which the code does not use"),
    Row::harmless(Feature, "+noabicalls, +strict-align, +sym32, +use-compact-branches, +use-tcc-in-div, +xgot",
        "The code is static, has aligned accesses, and does not check its divisors"),
    Row::refused(Feature,
        "+cnmips, +cnmipsp, +gp64, +i6400, +i6500, +micromips, +mips1, +mips16, +mips2, +mips3, +mips32r6, +mips4, +mips5,
         +mips64, +mips64r2, +mips64r3, +mips64r5, +mips64r6, +msa, +ptr64",
        "The target is MIPS32, from release 1 to release 5, in its 32-bit encoding"),
    Row::refused(Feature, "+nan2008", "Objects are marked for the legacy NaNs"),
    Row::refused(Feature, "+long-calls, +use-indirect-jump-hazard", "Calls are `jal` and `jalr`"),
    Row::refused(StringAttribute, "long-call, mips16, micromips", "Calls are `jal` and `jalr`, in the 32-bit encoding")
        .within(Scope::Calls),
];
