//! tiny16, a CPU that is unlike RISC-V on purpose: 16 bits, two addresses, eight registers,
//! condition flags, a return address on the stack, and no multiplier.
//!
//! An instruction is one halfword, or two when it carries a 16-bit number. C is compiled with
//! clang's msp430 front end, which has the same sizes and alignments.

mod abi;
mod frame;
pub mod instructions;
mod patterns;
pub mod registers;

use dagsmith_desc::object::ObjectFormat;
use dagsmith_desc::{Abi, Cpu, Extension, Features, FrontEnd, Hooks, Requires, Target, Ty};

/// The target.
pub static TINY16: Target = Target {
    name: "tiny16",
    aliases: &[],
    about: "A 16-bit, two-address CPU with flags and no multiplier",
    data_layout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[&Extension {
        instructions: &[instructions::ALL],
        aliases: &[instructions::ALIASES],
        patterns: patterns::ALL,
        ..Extension::EMPTY
    }],
    cpus: &[Cpu { name: "generic", features: Features::empty() }],
    abis: &[Abi {
        names: &["tiny16"],
        requires: Requires::NOTHING,
        c: &abi::C,
        fast: &abi::C,
        library: &abi::C,
    }],
    frame: &frame::FRAME,
    object: &ObjectFormat { word_directive: 2, comment: ";", ..ObjectFormat::DEFAULT },
    front_end: FrontEnd { clang_triple: "msp430", flags: |_, _| {} },
    hooks: Hooks {
        word: Ty::i16,
        function_align: |_| 2,
        max_stores_per_memcpy: 4,
        max_stores_per_memmove: 4,
        max_stores_per_memset: 4,
        cpu_macros: |_, macros| macros.push("__tiny16__=1".into()),
        ..Hooks::DEFAULT
    },
};
