//! MIPS32 in both byte orders, under the o32 ABI with floats in software, for static programs.
//!
//! Every jump has a delay slot. That is one row of [`PIPELINE`]: no sequence here has a `nop`.

mod abi;
mod frame;
mod hooks;
pub mod instructions;
mod object;
mod patterns;
pub mod registers;
mod support;

use dagsmith_desc::control::{ControlAction, ControlInstruction, Exception};
use dagsmith_desc::pipeline::{Delay, Pipeline};
use dagsmith_desc::{Abi, ByteOrder, Cpu, Extension, FrontEnd, Hooks, Requires, Target, features};

use instructions::*;
use registers::ZERO;

/// The big-endian target.
pub static MIPS32: Target = Target {
    name: "mips32",
    aliases: &["mips"],
    about: "Big-endian MIPS32 with floats in software",
    data_layout: "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[&Extension {
        features: FEATURES,
        instructions: &[ARITHMETIC, ACCESSES, CONTROL, PSEUDO],
        aliases: &[ALIASES],
        patterns: patterns::ALL,
        support: support::ROWS,
        control_instructions: &[ControlInstruction::new(
            &SYSCALL,
            ControlAction::Raise(Exception::SystemCall),
        )],
        ..Extension::EMPTY
    }],
    cpus: &[
        Cpu { name: "mips32r2", features: R2.union(SOFT_FLOAT) },
        Cpu { name: "mips32r3", features: R2.union(SOFT_FLOAT) },
        Cpu { name: "mips32r5", features: R2.union(SOFT_FLOAT) },
        Cpu { name: "mips32", features: SOFT_FLOAT },
        Cpu { name: "generic", features: R2.union(SOFT_FLOAT) },
    ],
    abis: &[Abi {
        names: &["o32", "32"],
        requires: Requires::NOTHING,
        c: &abi::O32,
        fast: &abi::O32,
        library: &abi::O32,
    }],
    frame: &frame::FRAME,
    object: &object::OBJECT,
    front_end: FrontEnd { clang_triple: "mips-unknown-elf", flags: hooks::front_end_flags },
    hooks: Hooks { byte_order: ByteOrder::Big, ..hooks::HOOKS },
};

/// The little-endian target.
pub static MIPS32EL: Target = Target {
    name: "mips32el",
    aliases: &["mipsel"],
    about: "Little-endian MIPS32 with floats in software",
    data_layout: "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
    front_end: FrontEnd { clang_triple: "mipsel-unknown-elf", flags: hooks::front_end_flags },
    hooks: hooks::HOOKS,
    ..MIPS32
};

features! {
    set FEATURES;
    R2         "mips32r2"   "the instructions of release 2";
    SOFT_FLOAT "soft-float" "floats in software and in integer registers, which cannot be turned off";
}

/// Loads and products are interlocked, so only the delay slot shows.
pub static PIPELINE: Pipeline = Pipeline {
    delay_slots: &[Delay::jumps(1)],
    assembler_pads: true,
    ..Pipeline::new(|code| code.emit(&SLL, &[ZERO.into(), ZERO.into(), 0.into()]))
};
