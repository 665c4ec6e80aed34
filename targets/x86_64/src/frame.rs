//! The stack, and the sequences that move registers and address it after allocation.

use dagsmith_desc::{
    Address, Code, Frame, Inst, McInst, Operand, Reg, ReturnAddress, StackProbes, Ty,
};

use crate::AVX;
use crate::instructions::*;
use crate::registers::*;

pub(crate) static FRAME: Frame = Frame {
    stack_pointer: RSP,
    frame_pointer: RBP,
    base_pointer: RBX,
    return_address: ReturnAddress::Pushed,
    reserved: &[ST0, ST1],
    reach: i32::MAX as i64,
    jump_reach: i32::MAX as i64,
    scratch: &[R11, R10],
    jump: &JMP,
    far_jump: None,
    copy,
    load: |code, ty, reg, at| {
        let [base, index, scale, offset] = operands(at);
        code.emit(accesses(code, ty, reg)[0], &[reg.into(), base, index, scale, offset]);
    },
    store: |code, ty, reg, at| {
        let [base, index, scale, offset] = operands(at);
        code.emit(accesses(code, ty, reg)[1], &[base, index, scale, offset, reg.into()]);
    },
    add_immediate,
    align_down,
};

pub(crate) const PUSH_AND_POP: [fn(&mut Code, Reg); 2] = [
    |code, reg| code.emit(&PUSH, &[RSP, reg, RSP].map(Operand::from)),
    |code, reg| code.emit(&POP, &[RSP, reg, RSP].map(Operand::from)),
];

/// A call pushes, and so probes. What is left untouched must also leave room for the red zone.
pub(crate) static STACK_PROBES: StackProbes = StackProbes {
    touch: |code| {
        let [base, index, scale, offset] = operands(Address { base: RSP, offset: 0 });
        code.emit(&OR64_MI, &[EFLAGS.into(), base, index, scale, offset, 0.into()]);
    },
    branch_unless_at: |code, end, head| {
        code.emit(&CMP64_RR, &[EFLAGS, RSP, end].map(Operand::from));
        code.emit(&JNE, &[EFLAGS.into(), head]);
    },
    max_step: 1 << 30,
    unprobed_at_call: |interval| (interval - 128).max(0),
};

fn operands(at: Address) -> [Operand; 4] {
    [at.base.into(), NONE.into(), 1.into(), at.offset.into()]
}

fn is_sse(reg: Reg) -> bool {
    VR.members.contains(reg)
}

fn is_x87(reg: Reg) -> bool {
    RFP80.members.contains(reg)
}

fn copy(code: &mut Code, ty: Ty, to: Reg, from: Reg) {
    let has_vex = code.machine().has(AVX);
    let [narrow, wide] = match (is_sse(to), is_sse(from)) {
        _ if is_x87(to) && is_x87(from) => [&COPY_FP; 2],
        _ if is_x87(to) => [&SSE_TO_FP; 2],
        _ if is_x87(from) => [&FP_TO_SSE; 2],
        (false, false) => [&MOV32_RR, &MOV64_RR],
        (true, true) if ty == Ty::v256 => [&VMOVAPS_Y_RR; 2],
        (true, true) if has_vex => [&VMOVAPS_RR; 2],
        (true, false) if has_vex => [&VFROM_BITS_SS, &VFROM_BITS_SD],
        (false, true) if has_vex => [&VTO_BITS_SS, &VTO_BITS_SD],
        (true, true) => [&MOVAPS_RR; 2],
        (true, false) => [&FROM_BITS_SS, &FROM_BITS_SD],
        (false, true) => [&TO_BITS_SS, &TO_BITS_SD],
    };
    code.emit(if ty.bits() <= 32 { narrow } else { wide }, &[to.into(), from.into()]);
}

/// The load and the store of a `ty` in `reg`.
fn accesses(code: &Code, ty: Ty, reg: Reg) -> [&'static Inst; 2] {
    let has_vex = code.machine().has(AVX);
    match (is_sse(reg), ty.bits()) {
        _ if is_x87(reg) => [&LOAD_FP, &STORE_FP],
        (false, ..=32) => [&MOV32_RM, &MOV32_MR],
        (false, _) => [&MOV64_RM, &MOV64_MR],
        (true, 256) => [&VMOVUPS_Y_RM, &VMOVUPS_Y_MR],
        (true, ..=32) if has_vex => [&VMOVSS_RM, &VMOVSS_MR],
        (true, ..=64) if has_vex => [&VMOVSD_RM, &VMOVSD_MR],
        (true, _) if has_vex => [&VMOVUPS_RM, &VMOVUPS_MR],
        (true, ..=32) => [&MOVSS_RM, &MOVSS_MR],
        (true, ..=64) => [&MOVSD_RM, &MOVSD_MR],
        (true, _) => [&MOVUPS_RM, &MOVUPS_MR],
    }
}

fn add_immediate(code: &mut Code, reg: Reg, at: Address) {
    let [base, mut index, scale, mut offset] = operands(at);
    if !SIMM32.fits(at.offset) {
        index = if reg == at.base || reg == RSP { code.scratch() } else { reg }.into();
        code.emit(&MOVABS, &[index, std::mem::replace(&mut offset, 0.into())]);
    }
    code.emit(&LEA64, &[reg.into(), base, index, scale, offset]);
}

fn align_down(code: &mut Code, reg: Reg, align: u32) {
    code.emit(&AND64_RI, &[reg.into(), EFLAGS.into(), reg.into(), (-i64::from(align)).into()]);
}

/// `xor` for a zero, and `add`, `sub` or `shl` for a `lea` onto one of its own registers.
pub(crate) fn shorten_with_flags(inst: &'static Inst, operands: &[Operand]) -> Option<McInst> {
    let updated = |inst, by: Operand| {
        Some(McInst { inst, operands: [operands[0], EFLAGS.into(), operands[0], by].into() })
    };
    let [add, step, shift] = match inst {
        _ if *inst == LEA64 => [&ADD64_RR, &ADD64_RI, &SHL64_RI],
        _ if *inst == LEA32 => [&ADD32_RR, &ADD32_RI, &SHL32_RI],
        _ if *inst == MOV32_RI && operands[1] == 0.into() => {
            return updated(&XOR32_RR, operands[0]);
        }
        _ => return None,
    };
    let [out, base, index] = [0, 1, 2].map(|at| operands[at].reg()?.physical());
    let out = out?;
    let scale = operands[3].imm()?;
    match (base?, index?, operands[4].imm()?) {
        (RSP, NONE, offset @ -0x7fff_ffff..0) if out == RSP => updated(&SUB64_RI, (-offset).into()),
        (base, NONE, offset) if base == out => updated(step, offset.into()),
        (NONE, index, 0) if index == out => {
            let amount = i64::from(scale.ilog2()).into();
            Some(McInst { inst: shift, operands: [operands[0], operands[0], amount][..].into() })
        }
        (base, index, 0) if scale == 1 && base == out => updated(add, index.into()),
        (base, index, 0) if scale == 1 && index == out => updated(add, base.into()),
        _ => None,
    }
}
