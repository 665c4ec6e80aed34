//! The stack, and the sequences that move registers and address it after allocation.

use dagsmith_desc::{Address, Code, Frame, Inst, Operand, Reg, ReturnAddress, StackProbes, Ty};

use crate::instructions::*;
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: S0,
    base_pointer: S1,
    return_address: ReturnAddress::Register(RA),
    reserved: &[GP, TP],
    reach: 2047,
    jump_reach: (1 << 20) - 2,
    scratch: &[T6, T3],
    jump: &JUMP,
    far_jump: Some(far_jump),
    copy,
    load: |code, ty, reg, address| access(code, accesses(ty, reg)[0], reg, address),
    store: |code, ty, reg, address| access(code, accesses(ty, reg)[1], reg, address),
    add_immediate,
    align_down,
};

/// As in GCC's code, a caller leaves at most 1,024 bytes untouched.
pub(crate) static STACK_PROBES: StackProbes = StackProbes {
    touch: |code| access(code, &LW, ZERO, Address { base: SP, offset: 0 }),
    branch_unless_at: |code, end, head| code.emit(&BNE, &[SP.into(), end.into(), head]),
    max_step: 4096,
    unprobed_at_call: |interval| (interval / 4).min(1024),
};

fn far_jump(code: &mut Code, target: Operand) {
    let temporary = code.scratch();
    code.emit(&FAR_JUMP, &[temporary.into(), target]);
}

fn is_float(reg: Reg) -> bool {
    FPR64.members.contains(reg)
}

fn copy(code: &mut Code, ty: Ty, to: Reg, from: Reg) {
    let single = ty.bits() <= 32 || !code.machine().has(crate::D);
    let rd = to.into();
    let rs = from.into();
    match (is_float(to), is_float(from)) {
        (false, false) => code.emit(&ADDI, &[rd, rs, 0.into()]),
        (true, true) => code.emit(if single { &FSGNJ_S } else { &FSGNJ_D }, &[rd, rs, rs]),
        (true, false) => code.emit(if single { &FMV_W_X } else { &FMV_D_X }, &[rd, rs]),
        (false, true) => code.emit(if single { &FMV_X_W } else { &FMV_X_D }, &[rd, rs]),
    }
}

/// The load and the store of a `ty` in `reg`.
fn accesses(ty: Ty, reg: Reg) -> [&'static Inst; 2] {
    match (is_float(reg), ty.bits() > 32) {
        (false, false) => [&LW, &SW],
        (false, true) => [&LD, &SD],
        (true, false) => [&FLW, &FSW],
        (true, true) => [&FLD, &FSD],
    }
}

fn access(code: &mut Code, inst: &'static Inst, reg: Reg, address: Address) {
    code.emit(inst, &[reg.into(), address.base.into(), address.offset.into()]);
}

/// A signal may come at any time, so the stack pointer stays aligned and below all live data.
fn add_immediate(code: &mut Code, reg: Reg, Address { base, offset }: Address) {
    let rd = Operand::from(reg);
    let rs = Operand::from(base);
    let first = offset.clamp(-2048, 2032);
    if SIMM12.fits(offset) {
        code.emit(&ADDI, &[rd, rs, offset.into()]);
    } else if SIMM12.fits(offset - first) && (reg != SP || base == SP) {
        code.emit(&ADDI, &[rd, rs, first.into()]);
        code.emit(&ADDI, &[rd, rd, (offset - first).into()]);
    } else {
        let temporary = if reg == base || reg == SP { code.scratch().into() } else { rd };
        load_immediate(code, temporary, offset.into());
        code.emit(&ADD, &[rd, rs, temporary]);
    }
}

fn align_down(code: &mut Code, reg: Reg, align: u32) {
    let rd = Operand::from(reg);
    let mask = -i64::from(align);
    if SIMM12.fits(mask) {
        return code.emit(&ANDI, &[rd, rd, mask.into()]);
    }
    let temporary = code.scratch().into();
    load_immediate(code, temporary, mask.into());
    code.emit(&AND, &[rd, rd, temporary]);
}
