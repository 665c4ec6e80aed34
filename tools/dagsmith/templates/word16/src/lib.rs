//! A 16-bit CPU whose addresses count words, described for dagsmith. `README.md` says where to start.

mod abi;
mod frame;
mod instructions;
mod patterns;
mod registers;

use dagsmith::desc::memories::{Memories, Memory};
use dagsmith::desc::object::ObjectFormat;
use dagsmith::desc::{Abi, Cpu, Extension, Features, FrontEnd, Hooks, Requires, Target, Ty};

/// One memory for code and data, with sixteen bits at each address.
static MEMORIES: Memories =
    Memories { data: Memory::new("memory").of_units(16), ..Memories::SHARED };

/// Everything that dagsmith knows about the CPU.
pub static TARGET: Target = Target {
    name: env!("CARGO_PKG_NAME"),
    aliases: &[],
    about: "A 16-bit CPU with word addresses and literal pools",
    data_layout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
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
    object: &ObjectFormat { word_directive: 2, comment: ";", ..ObjectFormat::DEFAULT },
    // Clang does not know this CPU, so one with the same sizes stands in for it.
    front_end: FrontEnd { clang_triple: "msp430", flags: |_, _| {} },
    hooks: Hooks { word: Ty::i16, memories: &MEMORIES, function_align: |_| 2, ..Hooks::DEFAULT },
};
