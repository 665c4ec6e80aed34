//! The stack, which is reached through `Y`. Its pointer is two ports, and r0 is free for moving it.

use dagsmith_desc::{Address, Code, Frame, Inst, Reg, ReturnAddress, Ty};

use crate::instructions::*;
use crate::memories::{SPH_PORT, SPL_PORT, SREG_PORT};
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: Y,
    base_pointer: Y,
    return_address: ReturnAddress::Pushed,
    reserved: &[R0, R1, W0, RAMPZ],
    reach: 62,
    jump_reach: 4094,
    scratch: &[],
    jump: &RJMP,
    far_jump: Some(|code, target| code.emit(&JMP, &[target])),
    copy,
    load: |code, _, reg, at| access(code, &LDD, reg, at),
    store: |code, _, reg, at| access(code, &STD, reg, at),
    add_immediate,
    align_down: |_, _, _| unreachable!("no frame is realigned without a stack pointer to address"),
};

pub(crate) const PUSH_AND_POP: [fn(&mut Code, Reg); 2] = [
    |code, reg| code.emit(&PUSH, &[SP.into(), reg.into(), SP.into()]),
    |code, reg| code.emit(&POP, &[reg.into(), SP.into(), SP.into()]),
];

pub(crate) const SAVE_FLAGS: [fn(&mut Code); 2] = [
    |code| code.emit(&SAVE_STATUS, &[R0.into(), CC.into()]),
    |code| code.emit(&RESTORE_STATUS, &[CC.into(), R0.into()]),
];

fn bytes(code: &Code, reg: Reg) -> Vec<Reg> {
    code.machine().units(reg).iter().collect()
}

fn access(code: &mut Code, inst: &'static Inst, reg: Reg, at: Address) {
    for (byte, offset) in bytes(code, reg).into_iter().zip(at.offset..) {
        code.emit(inst, &[byte.into(), at.base.into(), offset.into()]);
    }
}

fn copy(code: &mut Code, ty: Ty, to: Reg, from: Reg) {
    if from == SP {
        for (byte, port) in bytes(code, to).into_iter().zip([SPL_PORT, SPH_PORT]) {
            code.emit(&IN, &[byte.into(), port.into()]);
        }
    } else if to == SP {
        // No interrupt is taken until after the instruction that follows the one which allows them.
        let halves = bytes(code, from);
        code.emit(&IN, &[R0.into(), SREG_PORT.into()]);
        code.emit(&CLI, &[]);
        for (byte, port) in [(halves[1], SPH_PORT), (R0, SREG_PORT), (halves[0], SPL_PORT)] {
            code.emit(&OUT, &[byte.into(), port.into()]);
        }
    } else {
        code.emit(if ty == Ty::i8 { &MOV } else { &MOVW }, &[to.into(), from.into()]);
    }
}

fn add_immediate(code: &mut Code, reg: Reg, Address { base, offset }: Address) {
    let tied =
        |reg: Reg, number: i64| [reg.into(), CC.into(), reg.into(), number.into(), CC.into()];
    if reg == SP {
        return (0..offset.abs()).for_each(|_| PUSH_AND_POP[usize::from(offset > 0)](code, R0));
    } else if !UPPER_PAIR.members.contains(reg) {
        add_immediate(code, base, Address { base, offset });
        copy(code, Ty::i16, reg, base);
        return add_immediate(code, base, Address { base, offset: -offset });
    } else if reg != base {
        copy(code, Ty::i16, reg, base);
    }
    if WIDE.members.contains(reg) && offset.abs() < 64 {
        code.emit(if offset < 0 { &SBIW } else { &ADIW }, &tied(reg, offset.abs())[..4]);
    } else {
        let halves = bytes(code, reg);
        code.emit(&SUBI, &tied(halves[0], -offset & 0xff)[..4]);
        code.emit(&SBCI, &tied(halves[1], -offset >> 8 & 0xff));
    }
}
