//! The stack. `$at` is never allocated, so every sequence here may use it.

use dagsmith_desc::{Address, Code, Frame, Inst, Reg, ReturnAddress};

use crate::instructions::*;
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: FP,
    base_pointer: S7,
    return_address: ReturnAddress::Register(RA),
    reserved: &[AT, K0, K1, GP],
    reach: i16::MAX as i64,
    jump_reach: 1 << 28,
    scratch: &[AT],
    jump: &J,
    far_jump: None,
    copy: |code, _, to, from| copy(code, to, from),
    load: |code, _, reg, at| {
        access(code, &LW, general(reg), at);
        copy(code, reg, general(reg));
    },
    store: |code, _, reg, at| {
        copy(code, general(reg), reg);
        access(code, &SW, general(reg), at);
    },
    add_immediate: |code, reg, Address { base, offset }| {
        if SIMM16.fits(offset) {
            return code.emit(&ADDIU, &[reg.into(), base.into(), offset.into()]);
        }
        let temporary = if reg == base || reg == SP { code.scratch() } else { reg };
        code.emit(&LI, &[temporary.into(), i64::from(offset as i32).into()]);
        code.emit(&ADDU, &[reg.into(), base.into(), temporary.into()]);
    },
    align_down: |code, reg, align| {
        code.emit(&LI, &[AT.into(), (-i64::from(align)).into()]);
        code.emit(&AND, &[reg.into(), reg.into(), AT.into()]);
    },
};

/// The register through which `reg` reaches memory.
fn general(reg: Reg) -> Reg {
    if HILO.members.contains(reg) { AT } else { reg }
}

fn copy(code: &mut Code, to: Reg, from: Reg) {
    match (to, from) {
        _ if to == from => {}
        (HI | LO, HI | LO) => {
            copy(code, AT, from);
            copy(code, to, AT);
        }
        (HI | LO, _) => code.emit(if to == HI { &MTHI } else { &MTLO }, &[to.into(), from.into()]),
        (_, HI | LO) => {
            code.emit(if from == HI { &MFHI } else { &MFLO }, &[to.into(), from.into()])
        }
        _ => code.emit(&OR, &[to.into(), from.into(), ZERO.into()]),
    }
}

fn access(code: &mut Code, inst: &'static Inst, reg: Reg, at: Address) {
    code.emit(inst, &[reg.into(), at.base.into(), at.offset.into()]);
}
