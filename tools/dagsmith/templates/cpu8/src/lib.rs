//! An 8-bit accumulator machine, described for dagsmith. `README.md` says where to start.

mod instructions;
mod registers;

use dagsmith::desc::accumulator::{self, Accumulator};
use dagsmith::desc::{Extension, Hooks, Target};

static ACCUMULATOR: Accumulator = Accumulator {
    // Compiled code keeps its values and its own stack pointer here. The rest of page zero is yours.
    cells: 0..64,
    stack: 0x100..0x200,
    ..Accumulator::new(registers::A)
};

/// Everything that dagsmith knows about the CPU.
pub static TARGET: Target = Target {
    name: env!("CARGO_PKG_NAME"),
    about: "An 8-bit accumulator machine with one index register",
    registers: registers::REGISTERS,
    classes: registers::CLASSES,
    extensions: &[
        &Extension { instructions: &[instructions::ALL], ..Extension::EMPTY },
        &accumulator::EXTENSION,
    ],
    hooks: Hooks { accumulator: Some(&ACCUMULATOR), ..accumulator::HOOKS },
    ..accumulator::TARGET
};
