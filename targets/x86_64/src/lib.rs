//! x86-64 up to AVX2, for Linux and ELF, in AT&T syntax.
//!
//! `i32` and `i64` are the legal integers, and share sixteen registers with the names of their
//! bytes and words. An `x86_fp80` lives on the x87 stack.

mod abi;
mod assembly;
mod codec;
mod features;
mod frame;
mod gdb;
mod hooks;
pub mod instructions;
mod intel;
mod intrinsics;
mod lowering;
mod object;
mod patterns;
pub mod registers;
mod relocations;
mod support;
mod tables;

use dagsmith_desc::{Abi, Extension, FrontEnd, Requires, Target};
pub use features::*;

/// The target.
pub static X86_64: Target = Target {
    name: "x86-64",
    aliases: &["x86_64", "amd64"],
    about: "64-bit x86, from SSE2 to AVX2",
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
    cpus: CPUS,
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
