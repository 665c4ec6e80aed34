//! The stack, and the few sequences that are written after registers are allocated. The offsets that
//! these get count words.

use dagsmith::desc::{Address, Code, Frame, Reg, ReturnAddress};

use crate::instructions::*;
use crate::registers::*;

pub static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: R6,
    base_pointer: R5,
    return_address: ReturnAddress::Pushed,
    reserved: &[],
    reach: 31,
    jump_reach: 4094,
    scratch: &[R3],
    jump: &JMP,
    far_jump: Some(|code, label| code.emit(&FAR_JUMP, &[label])),
    copy: |code, _, to, from| code.emit(&ADDI, &[to.into(), from.into(), 0.into()]),
    load: |code, _, reg, at| code.emit(&LD, &[reg.into(), at.base.into(), at.offset.into()]),
    store: |code, _, reg, at| code.emit(&ST, &[reg.into(), at.base.into(), at.offset.into()]),
    add_immediate,
    align_down,
};

fn add_immediate(code: &mut Code, reg: Reg, Address { base, offset }: Address) {
    if SIMM6.fits(offset) {
        return code.emit(&ADDI, &[reg.into(), base.into(), offset.into()]);
    }
    let temporary = if reg == base || reg == SP { code.scratch() } else { reg };
    set(code, temporary, offset);
    code.emit(&ADD, &[reg.into(), base.into(), temporary.into()]);
}

fn align_down(code: &mut Code, reg: Reg, align: u32) {
    let mask = -i64::from(align);
    if SIMM6.fits(mask) {
        return code.emit(&ANDI, &[reg.into(), reg.into(), mask.into()]);
    }
    let temporary = code.scratch();
    set(code, temporary, mask);
    code.emit(&AND, &[reg.into(), reg.into(), temporary.into()]);
}

fn set(code: &mut Code, reg: Reg, number: i64) {
    code.emit(if SIMM9.fits(number) { &LI } else { &LITERAL }, &[reg.into(), number.into()]);
}
