//! x86-64 with SSE2, for Linux and ELF, in AT&T syntax.
//!
//! `i32` and `i64` are the legal integers, and share sixteen registers with the names of their
//! bytes and words. An `x86_fp80` lives in an SSE register, and visits the x87 stack only for the
//! length of one operation.

mod abi;
mod codec;
mod frame;
mod gdb;
mod hooks;
pub mod instructions;
mod intel;
mod lowering;
mod object;
mod patterns;
pub mod registers;
mod support;
mod tables;

use dagsmith_desc::{Abi, Cpu, Extension, Features, FrontEnd, Requires, Target, features};

/// The target.
pub static X86_64: Target = Target {
    name: "x86-64",
    aliases: &["x86_64", "amd64"],
    about: "64-bit x86 with SSE2",
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[&Extension {
        features: FEATURES,
        instructions: instructions::ALL,
        aliases: instructions::ALIASES,
        patterns: patterns::ALL,
        support: support::ROWS,
        ..Extension::EMPTY
    }],
    cpus: &[
        Cpu { name: "x86-64", features: SSE2 },
        Cpu { name: "generic", features: SSE2 },
        Cpu { name: "x86-64-v2", features: SSE2.union(POPCNT).union(CX16) },
        Cpu { name: "x86-64-v3", features: LEVEL_3 },
        Cpu { name: "x86-64-v4", features: LEVEL_3 },
    ],
    abis: &[Abi {
        names: &["sysv"],
        requires: Requires::NOTHING.with(SSE2),
        c: &abi::C,
        fast: &abi::FAST,
        library: &abi::C,
    }],
    frame: &frame::FRAME,
    object: &object::OBJECT,
    front_end: FrontEnd { clang_triple: "x86_64-unknown-linux-gnu", flags: hooks::front_end_flags },
    hooks: hooks::HOOKS,
};

features! {
    set FEATURES;
    SSE2   "sse2"   "floats and vectors in 128-bit registers, which the ABI needs";
    POPCNT "popcnt" "counting ones";
    CX16   "cx16"   "comparing and swapping 16 bytes";
    LZCNT  "lzcnt"  "counting leading zeros";
    BMI    "bmi"    "counting trailing zeros";
}

const LEVEL_3: Features = SSE2.union(POPCNT).union(CX16).union(LZCNT).union(BMI);
