//! The stack, and the few sequences that are written after registers are allocated.

use dagsmith::desc::{Address, Code, Frame, Reg, ReturnAddress};

use crate::instructions::*;
use crate::registers::*;

pub static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: FP,
    base_pointer: S4,
    return_address: ReturnAddress::Register(LR),
    reserved: &[],
    reach: i16::MAX as i64,
    jump_reach: 1 << 25,
    scratch: &[T2],
    jump: &JMP,
    far_jump: None,
    copy: |code, _, to, from| code.emit(&ADDI, &[to.into(), from.into(), 0.into()]),
    load: |code, _, reg, at| code.emit(&LDW, &[reg.into(), at.base.into(), at.offset.into()]),
    store: |code, _, reg, at| code.emit(&STW, &[reg.into(), at.base.into(), at.offset.into()]),
    add_immediate,
    align_down,
};

fn add_immediate(code: &mut Code, reg: Reg, Address { base, offset }: Address) {
    if SIMM16.fits(offset) {
        return code.emit(&ADDI, &[reg.into(), base.into(), offset.into()]);
    }
    let temporary = if reg == base || reg == SP { code.scratch() } else { reg }.into();
    code.emit(&LUI, &[temporary, high(offset).into()]);
    code.emit(&ADDI, &[temporary, temporary, low(offset).into()]);
    code.emit(&ADD, &[reg.into(), base.into(), temporary]);
}

fn align_down(code: &mut Code, reg: Reg, align: u32) {
    let mask = -i64::from(align);
    if SIMM16.fits(mask) {
        return code.emit(&ANDI, &[reg.into(), reg.into(), mask.into()]);
    }
    let temporary = code.scratch().into();
    code.emit(&LUI, &[temporary, high(mask).into()]);
    code.emit(&AND, &[reg.into(), reg.into(), temporary]);
}
