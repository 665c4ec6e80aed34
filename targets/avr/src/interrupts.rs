//! How the CPU enters and leaves the handler of an interrupt, and what the handler must save.

use dagsmith_desc::control::Source::Number;
use dagsmith_desc::control::{ControlAction, ControlInstruction, ControlRegister, Traps, Vector};
use dagsmith_desc::{Extension, HandlerFrame, Machine, family};

use crate::ELPM;
use crate::frame::PUSH_AND_POP;
use crate::instructions::*;
use crate::memories::{RAMPZ_PORT, SREG_PORT};
use crate::registers::*;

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

/// A handler may come between a product and the clearing of r1, so it sets that register itself.
pub(crate) static HANDLER_FRAME: HandlerFrame = HandlerFrame {
    attributes: &[("interrupt", true), ("signal", false)],
    bytes: |machine| 2 + saved_ports(machine).len() as u32,
    enter: |code, nests| {
        let [push, _] = PUSH_AND_POP;
        if nests {
            code.emit(&SEI, &[]);
        }
        push(code, R1);
        push(code, R0);
        for &port in saved_ports(code.machine()) {
            code.emit(&IN, &[R0.into(), port.into()]);
            push(code, R0);
        }
        code.emit(&EOR, &[R1.into(), CC.into(), R1.into(), R1.into()]);
    },
    leave: |code| {
        let [_, pop] = PUSH_AND_POP;
        for &port in saved_ports(code.machine()).iter().rev() {
            pop(code, R0);
            code.emit(&OUT, &[R0.into(), port.into()]);
        }
        pop(code, R0);
        pop(code, R1);
    },
};

fn saved_ports(machine: &Machine) -> &'static [i64] {
    if machine.has(ELPM) { &[SREG_PORT, RAMPZ_PORT] } else { &[SREG_PORT] }
}
