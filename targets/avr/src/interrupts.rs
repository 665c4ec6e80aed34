//! How the CPU enters and leaves the handler of an interrupt.

use dagsmith_desc::control::Source::Number;
use dagsmith_desc::control::{ControlAction, ControlInstruction, ControlRegister, Traps, Vector};
use dagsmith_desc::{Extension, family};

use crate::instructions::*;

/// The bit of the status register that allows interrupts.
pub(crate) static ENABLE: ControlRegister = ControlRegister::new(0, "i").writable(1);

pub(crate) static EXTENSION: Extension = Extension {
    control_registers: &[&ENABLE],
    control_instructions: &[
        ControlInstruction::new(&SEI, ControlAction::Write(Number(0), Number(1))),
        ControlInstruction::new(&CLI, ControlAction::Write(Number(0), Number(0))),
        ControlInstruction::new(&RETI, ControlAction::Return),
        ControlInstruction::new(&SLEEP, ControlAction::Wait),
    ],
    traps: Some(&TRAPS),
    ..Extension::EMPTY
};

family! {
    table VECTORS {
        n; 1; 2; 3; 4; 5; 6; 7; 8; 9; 10; 11; 12; 13; 14; 15; 16; 17; 18; 19; 20; 21; 22; 23; 24; 25; 26; 27; 28; 29;
        30; 31; 32; 33; 34;
    }
    // What each number stands for depends on the chip. avr-libc calls its handler `__vector_N`.
    static TRAPS: Traps = Traps {
        interrupts: &[for VECTORS { ("vector$n", $n), }],
        delays_enable: true,
        ..Traps::new(Vector::Fixed { address: 0, stride: 4 }, (&ENABLE, 1))
    };
}
