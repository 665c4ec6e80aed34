//! The stack. An offset spans all of memory, so no frame and no jump needs a scratch register.

use dagsmith_desc::{Frame, ReturnAddress};

use crate::instructions::*;
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: R6,
    base_pointer: R5,
    return_address: ReturnAddress::Pushed,
    reserved: &[],
    reach: i16::MAX as i64,
    jump_reach: u16::MAX as i64,
    scratch: &[],
    jump: &JMP,
    far_jump: None,
    copy: |code, _, to, from| code.emit(&MOV, &[to.into(), from.into()]),
    load: |code, _, reg, at| code.emit(&LD, &[reg.into(), at.base.into(), at.offset.into()]),
    store: |code, _, reg, at| code.emit(&ST, &[reg.into(), at.base.into(), at.offset.into()]),
    add_immediate: |code, reg, at| code.emit(&LEA, &[reg.into(), at.base.into(), at.offset.into()]),
    align_down: |code, reg, align| {
        code.emit(&ANDI, &[reg.into(), CC.into(), reg.into(), (-i64::from(align)).into()])
    },
};
