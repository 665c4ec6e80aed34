//! CPUs of 16 bits that lack most operations, for the tests of what the compiler makes up for.

pub mod codes;
pub mod menu;

use dagsmith_desc::object::ObjectFormat;
use dagsmith_desc::{Abi, Cpu, Features, FrontEnd, Hooks, Requires, Target, Ty};

dagsmith_desc::registers! {
    R0 = 0, R1 = 1, R2 = 2, R3 = 3, R4 = 4, R5 = 5, SP = 6, LR = 7, CC = 0;
    class GPR: word = [R0, R1, R2, R3, R4, R5, LR, SP];
    class FLAGS: flags = [CC];
}

dagsmith_desc::calling_convention! {
    /// Two words in registers.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[R0, R1]);
            word                 => Stack;
        }
        returns { word => Regs(&[R0, R1]); }
        callee_saved: &[R4, R5],
        stack_align: 2,
    }
}

/// What they have in common.
const fn target(
    name: &'static str,
    extensions: &'static [&'static dagsmith_desc::Extension],
    frame: &'static dagsmith_desc::Frame,
) -> Target {
    static ABIS: [Abi; 1] =
        [Abi { names: &["standard"], requires: Requires::NOTHING, c: &C, fast: &C, library: &C }];
    static OBJECT: ObjectFormat = ObjectFormat { word_directive: 2, ..ObjectFormat::DEFAULT };
    Target {
        name,
        aliases: &[],
        about: "A CPU with few operations",
        data_layout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        registers: REGISTERS,
        classes: CLASSES,
        extensions,
        cpus: const { &[Cpu { name: "generic", features: Features::empty() }] },
        abis: &ABIS,
        frame,
        object: &OBJECT,
        front_end: FrontEnd { clang_triple: "msp430", flags: |_, _| {} },
        hooks: Hooks { word: Ty::i16, function_align: |_| 2, ..Hooks::DEFAULT },
    }
}
