//! The stack, and the sequences that move registers and address it after allocation.
//!
//! `x16` is never allocated. A linker's stub may overwrite it at any call, and with it at hand no
//! offset is out of reach.

use dagsmith_desc::{Address, Code, Frame, Inst, Operand, Reg, ReturnAddress, StackProbes, Ty};

use crate::immediates::SIMM9;
use crate::instructions::*;
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: X29,
    base_pointer: X19,
    return_address: ReturnAddress::Register(X30),
    reserved: &[X16],
    reach: 4095,
    jump_reach: (1 << 27) - 4,
    scratch: &[X16],
    jump: &B,
    far_jump: None,
    copy,
    load: |code, ty, reg, address| access(code, accesses(ty, reg)[0], reg, address),
    store: |code, ty, reg, address| access(code, accesses(ty, reg)[1], reg, address),
    add_immediate,
    align_down,
};

/// Under the System V ABI, a caller leaves at most 1,024 bytes untouched.
pub(crate) static STACK_PROBES: StackProbes = StackProbes {
    touch: |code| code.emit(&LDR_X, &[XZR.into(), SP.into(), 0.into()]),
    branch_unless_at: |code, end, head| {
        code.emit(&CMP_SP_X, &[NZCV, SP, end].map(Operand::from));
        code.emit(&B_NE, &[NZCV.into(), head]);
    },
    max_step: 1 << 23,
    unprobed_at_call: |interval| (interval / 4).min(1024),
};

fn is_float(reg: Reg) -> bool {
    VECTOR.members.contains(reg)
}

fn copy(code: &mut Code, ty: Ty, to: Reg, from: Reg) {
    let rd = to.into();
    let rn = from.into();
    let narrow = ty.bits() <= 32;
    match (is_float(to), is_float(from)) {
        _ if to == SP || from == SP => code.emit(&ADDI_X, &[rd, rn, 0.into()]),
        (false, false) => code.emit(if narrow { &ORR_W } else { &ORR_X }, &[rd, XZR.into(), rn]),
        (true, true) if ty.bits() > 64 => code.emit(&ORR_V, &[rd, rn, rn]),
        (true, true) => code.emit(if narrow { &FMOV_S } else { &FMOV_D }, &[rd, rn]),
        (true, false) => code.emit(if narrow { &FMOV_S_W } else { &FMOV_D_X }, &[rd, rn]),
        (false, true) => code.emit(if narrow { &FMOV_W_S } else { &FMOV_X_D }, &[rd, rn]),
    }
}

/// The loads and the stores of a `ty` in `reg`: with a scaled offset, and with a signed one.
fn accesses(ty: Ty, reg: Reg) -> [[&'static Inst; 2]; 2] {
    match (is_float(reg), ty.bits()) {
        (false, ..=32) => [[&LDR_W, &LDR_W_UNSCALED], [&STR_W, &STR_W_UNSCALED]],
        (false, _) => [[&LDR_X, &LDR_X_UNSCALED], [&STR_X, &STR_X_UNSCALED]],
        (true, 16) => [[&LDR_H, &LDR_H_UNSCALED], [&STR_H, &STR_H_UNSCALED]],
        (true, 32) => [[&LDR_S, &LDR_S_UNSCALED], [&STR_S, &STR_S_UNSCALED]],
        (true, 64) => [[&LDR_D, &LDR_D_UNSCALED], [&STR_D, &STR_D_UNSCALED]],
        (true, _) => [[&LDR_Q, &LDR_Q_UNSCALED], [&STR_Q, &STR_Q_UNSCALED]],
    }
}

fn access(code: &mut Code, [scaled, unscaled]: [&'static Inst; 2], reg: Reg, at: Address) {
    let operands = [reg.into(), at.base.into(), at.offset.into()];
    if code.machine().admits(scaled.form.operands[2].kind, &operands[2]) {
        code.emit(scaled, &operands);
    } else if SIMM9.fits(at.offset) {
        code.emit(unscaled, &operands);
    } else {
        add_immediate(code, X16, at);
        code.emit(scaled, &[reg.into(), X16.into(), 0.into()]);
    }
}

/// A signal may come at any time, so the stack pointer stays aligned and below all live data.
fn add_immediate(code: &mut Code, reg: Reg, Address { base, offset }: Address) {
    let rd = Operand::from(reg);
    let rn = Operand::from(base);
    let [low, upper] = if offset < 0 { [&SUBI_X, &SUBU_X] } else { [&ADDI_X, &ADDU_X] };
    match [offset.unsigned_abs() >> 12, offset.unsigned_abs() & 0xfff].map(u64::cast_signed) {
        [0, bytes] => code.emit(low, &[rd, rn, bytes.into()]),
        [pages @ ..4096, 0] => code.emit(upper, &[rd, rn, pages.into()]),
        [pages @ ..4096, bytes] if reg != SP || base == SP => {
            code.emit(upper, &[rd, rn, pages.into()]);
            code.emit(low, &[rd, rd, bytes.into()]);
        }
        _ => {
            load_immediate(code, 64, X16.into(), offset);
            code.emit(&ADD_UXTX_X, &[rd, rn, X16.into(), 0.into()]);
        }
    }
}

/// Logic can write the stack pointer, but not read it.
fn align_down(code: &mut Code, reg: Reg, align: u32) {
    copy(code, Ty::i64, X16, reg);
    code.emit(&ANDI_X, &[reg.into(), X16.into(), (-i64::from(align)).into()]);
}
