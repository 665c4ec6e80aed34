use dagsmith::desc::control::ControlAction::{Clear, Return, Set, Wait};
use dagsmith::desc::control::Source::Number;
use dagsmith::desc::control::{ControlInstruction, ControlRegister, Exception, Traps, Vector};
use dagsmith::desc::{Extension, Target, extend, instructions};
use dagsmith::tiny16::{TINY16, instructions::SHORT, registers::CC};

instructions! {
    set INSTRUCTIONS;
    form System: SHORT () "" [group = 0, rs = 0, rd = 0] {
        EI   "ei"   [op = 8]  {}
        DI   "di"   [op = 9]  {}
        WAIT "wait" [op = 10] {}
        RETI "reti" [op = 11] effects [OPAQUE, RETURN] {}
    }
}

static STATUS: ControlRegister = ControlRegister::new(0, "status").writable(1);

static INTERRUPTS: Extension = Extension {
    instructions: &[INSTRUCTIONS],
    control_registers: &[&STATUS],
    control_instructions: &[
        ControlInstruction::new(&EI, Set(Number(0), Number(1))),
        ControlInstruction::new(&DI, Clear(Number(0), Number(1))),
        ControlInstruction::new(&WAIT, Wait),
        ControlInstruction::new(&RETI, Return),
    ],
    traps: Some(&Traps {
        pushed: &[CC],
        interrupts: &[("timer", 1), ("uart", 2)],
        exceptions: &[(Exception::Trap, 0)],
        ..Traps::new(Vector::Table(0x8000), (&STATUS, 1))
    }),
    ..Extension::EMPTY
};
pub static MY_CORE: Target = extend!(TINY16, INTERRUPTS);

fn main() -> std::process::ExitCode {
    dagsmith::main(&[&MY_CORE])
}
