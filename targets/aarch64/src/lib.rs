//! AArch64, the 64-bit Arm architecture, as a dagsmith target for Linux.
//!
//! The modules are public so that another crate can [`extend!`](dagsmith_desc::extend) the target
//! with instructions of its own.

mod abi;
mod frame;
mod fusion;
mod gdb;
mod hooks;
pub mod immediates;
pub mod instructions;
mod lowering;
pub mod object;
mod patterns;
pub mod registers;
mod support;
mod tables;

use dagsmith_desc::{Abi, Cpu, Erratum, Extension, Features, FrontEnd, Requires, Target, features};

use instructions::*;

/// The target.
pub static AARCH64: Target = Target {
    name: "aarch64",
    aliases: &["arm64"],
    about: "64-bit Arm",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[&STANDARD],
    cpus: &[
        cpu("generic"),
        cpu("cortex-a53"),
        cpu("cortex-a55"),
        cpu("cortex-a57"),
        cpu("cortex-a72"),
        cpu("cortex-a76"),
        cpu("neoverse-n1"),
        cpu("neoverse-n2"),
        cpu("neoverse-v1"),
        cpu("neoverse-v2"),
    ],
    abis: &[Abi {
        names: &["aapcs"],
        requires: Requires::NOTHING.with(FP),
        c: &abi::AAPCS,
        fast: &abi::AAPCS,
        library: &abi::AAPCS,
    }],
    frame: &frame::FRAME,
    object: &object::OBJECT,
    front_end: FrontEnd { clang_triple: "aarch64-unknown-linux-gnu", flags: |_, _| {} },
    hooks: hooks::HOOKS,
};

features! {
    set FEATURES;
    FP           "fp-armv8"     "floats, which the ABI needs";
    NEON         "neon" [FP]    "vectors of 128 bits";
    STRICT_ALIGN "strict-align" "loads and stores must be aligned to their size";
    FIX_835769   "fix-cortex-a53-835769" "no 64-bit multiply-add, which that erratum of the Cortex-A53 can spoil";
}

#[rustfmt::skip]
static STANDARD: Extension = Extension {
    features: FEATURES,
    instructions: ALL,
    aliases: ALIASES,
    patterns: patterns::PATTERNS,
    support: support::ROWS,
    // A 64-bit multiply-add that directly follows a load or a store can give a wrong sum.
    errata: &[Erratum { feature: FIX_835769, avoids: &[&MADD_X, &MSUB_X, &SMADDL, &SMSUBL, &UMADDL, &UMSUBL] }],
    ..Extension::EMPTY
};

/// Every CPU gets the code of Armv8.0, which reaches symbols only by their distance.
const fn cpu(name: &'static str) -> Cpu {
    Cpu { name, features: FP.union(NEON).union(Features::RELATIVE) }
}
