//! A 32-bit CPU with sixteen registers, described for dagsmith. `README.md` says where to start.

mod abi;
mod frame;
mod instructions;
mod patterns;
mod registers;

use dagsmith::desc::object::ObjectFormat;
use dagsmith::desc::{
    Abi, ByteOrder, Cpu, Extension, Features, FrontEnd, Hooks, Requires, Target, Ty,
};

/// The order of bytes in memory, for data and for instructions.
const BYTE_ORDER: ByteOrder = ByteOrder::Little;

/// Clang does not know this CPU, so one with the same sizes and byte order stands in for it.
const STAND_IN: (&str, &str) = match BYTE_ORDER {
    ByteOrder::Little => ("mipsel", "e-m:e-p:32:32-i64:64-n32-S64"),
    ByteOrder::Big => ("mips", "E-m:e-p:32:32-i64:64-n32-S64"),
};

/// Everything that dagsmith knows about the CPU.
pub static TARGET: Target = Target {
    name: env!("CARGO_PKG_NAME"),
    aliases: &[],
    about: "A 32-bit CPU with sixteen registers",
    data_layout: STAND_IN.1,
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[&Extension {
        instructions: &[instructions::ALL],
        aliases: &[instructions::ALIASES],
        patterns: &[patterns::ALL],
        ..Extension::EMPTY
    }],
    cpus: &[Cpu { name: "generic", features: Features::empty() }],
    abis: &[Abi {
        names: &["standard"],
        requires: Requires::NOTHING,
        c: &abi::C,
        fast: &abi::C,
        library: &abi::C,
    }],
    frame: &frame::FRAME,
    object: &ObjectFormat { modifiers: instructions::MODIFIERS, ..ObjectFormat::DEFAULT },
    front_end: FrontEnd {
        clang_triple: STAND_IN.0,
        flags: |_, flags| flags.push("-fno-pic".into()),
    },
    hooks: Hooks { word: Ty::i32, byte_order: BYTE_ORDER, ..Hooks::DEFAULT },
};
