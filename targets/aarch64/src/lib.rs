//! AArch64, the 64-bit Arm architecture, as a dagsmith target for Linux.
//!
//! The modules are public so that another crate can [`extend!`](dagsmith_desc::extend) the target
//! with instructions of its own.

mod abi;
pub mod arrangements;
mod features;
mod frame;
mod fusion;
mod gdb;
mod hooks;
pub mod immediates;
pub mod instructions;
mod intrinsics;
mod lowering;
pub mod object;
mod patterns;
pub mod registers;
mod support;
mod system_names;
mod tables;

use dagsmith_desc::{Abi, Erratum, Extension, FrontEnd, Requires, Target};

pub use features::*;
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
    cpus: features::CPUS,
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
