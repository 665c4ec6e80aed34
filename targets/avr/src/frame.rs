//! The stack, which is reached through `Y`.

use dagsmith_desc::{Frame, ReturnAddress};

use crate::instructions::*;
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: Y,
    base_pointer: Y,
    return_address: ReturnAddress::Pushed,
    reserved: &[R0, R1, W0],
    reach: 62,
    jump_reach: 4094,
    scratch: &[],
    jump: &RJMP,
    far_jump: Some(|code, target| code.emit(&JMP, &[target])),
    copy: |code, _, to, from| code.emit(&MOV, &[to.into(), from.into()]),
    load: |code, _, reg, at| code.emit(&LDD, &[reg.into(), at.base.into(), at.offset.into()]),
    store: |code, _, reg, at| code.emit(&STD, &[reg.into(), at.base.into(), at.offset.into()]),
    add_immediate: |code, reg, at| {
        code.emit(&MOVW, &[reg.into(), at.base.into()]);
        code.emit(&ADIW, &[reg.into(), CC.into(), reg.into(), at.offset.into()]);
    },
    align_down: |code, reg, align| {
        let low = code.machine().reg(reg).parts[0];
        code.emit(&ANDI, &[low.into(), CC.into(), low.into(), (-i64::from(align) & 0xff).into()])
    },
};
