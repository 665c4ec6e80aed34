//! A: atomic instructions, and the psABI's sequences for fences and compare-and-exchange.

use dagsmith_desc::{Code, ImmKind, Inst, Operand, Ordering, formats, instructions};

use super::*;
use crate::registers::{GPR, ZERO};
use crate::{A, WORD64};

formats! {
    /// Atomic accesses.
    AMO: 32 { funct5[31:27] order[26:25] rs2[24:20] rs1[19:15] funct3[14:12] rd[11:7] opcode[6:0] }
}

const RELAXED: i64 = Ordering::Monotonic as i64;
const ACQUIRE: i64 = Ordering::Acquire as i64;
const RELEASE: i64 = Ordering::Release as i64;
const BOTH: i64 = Ordering::AcqRel as i64;
const SEQUENTIAL: i64 = Ordering::SeqCst as i64;

/// An [`Ordering`], encoded as the bits `aq` and `rl`.
pub static ORDER: ImmKind = ImmKind::unsigned(2)
    .coded(order_bits, |bits| [RELAXED, RELEASE, ACQUIRE, SEQUENTIAL].get(bits as usize).copied())
    .named(&[(0, ""), (1, ".rl"), (2, ".aq"), (3, ".aqrl")]);

fn order_bits(order: i64) -> Option<u64> {
    match order {
        0..=RELAXED => Some(0),
        RELEASE => Some(1),
        ACQUIRE => Some(2),
        BOTH | SEQUENTIAL => Some(3),
        _ => None,
    }
}

instructions! {
    set ATOMIC;
    form UpdateWord: AMO (rs2: GPR, rs1: GPR, order: ORDER) -> (rd: GPR) "{order}\t{rd}, {rs2}, ({rs1})"
            [opcode = 0x2f, funct3 = 2] where [A] {
        AMOSWAP_W "amoswap.w" [funct5 = 0x01] { rd = (atomic_swap.i32 rs2 rs1 order) }
        AMOADD_W  "amoadd.w"  [funct5 = 0x00] { rd = (atomic_add.i32 rs2 rs1 order) }
        AMOXOR_W  "amoxor.w"  [funct5 = 0x04] { rd = (atomic_xor.i32 rs2 rs1 order) }
        AMOAND_W  "amoand.w"  [funct5 = 0x0c] { rd = (atomic_and.i32 rs2 rs1 order) }
        AMOOR_W   "amoor.w"   [funct5 = 0x08] { rd = (atomic_or.i32 rs2 rs1 order) }
        AMOMIN_W  "amomin.w"  [funct5 = 0x10] { rd = (atomic_smin.i32 rs2 rs1 order) }
        AMOMAX_W  "amomax.w"  [funct5 = 0x14] { rd = (atomic_smax.i32 rs2 rs1 order) }
        AMOMINU_W "amominu.w" [funct5 = 0x18] { rd = (atomic_umin.i32 rs2 rs1 order) }
        AMOMAXU_W "amomaxu.w" [funct5 = 0x1c] { rd = (atomic_umax.i32 rs2 rs1 order) }
    }
    form UpdateDouble: AMO (rs2: GPR, rs1: GPR, order: ORDER) -> (rd: GPR) "{order}\t{rd}, {rs2}, ({rs1})"
            [opcode = 0x2f, funct3 = 3] where [A, WORD64] {
        AMOSWAP_D "amoswap.d" [funct5 = 0x01] { rd = (atomic_swap.i64 rs2 rs1 order) }
        AMOADD_D  "amoadd.d"  [funct5 = 0x00] { rd = (atomic_add.i64 rs2 rs1 order) }
        AMOXOR_D  "amoxor.d"  [funct5 = 0x04] { rd = (atomic_xor.i64 rs2 rs1 order) }
        AMOAND_D  "amoand.d"  [funct5 = 0x0c] { rd = (atomic_and.i64 rs2 rs1 order) }
        AMOOR_D   "amoor.d"   [funct5 = 0x08] { rd = (atomic_or.i64 rs2 rs1 order) }
        AMOMIN_D  "amomin.d"  [funct5 = 0x10] { rd = (atomic_smin.i64 rs2 rs1 order) }
        AMOMAX_D  "amomax.d"  [funct5 = 0x14] { rd = (atomic_smax.i64 rs2 rs1 order) }
        AMOMINU_D "amominu.d" [funct5 = 0x18] { rd = (atomic_umin.i64 rs2 rs1 order) }
        AMOMAXU_D "amomaxu.d" [funct5 = 0x1c] { rd = (atomic_umax.i64 rs2 rs1 order) }
    }
    form Reserve: AMO (rs1: GPR, order: ORDER) -> (rd: GPR) "{order}\t{rd}, ({rs1})"
            [opcode = 0x2f, funct5 = 2, rs2 = 0] where [A] {
        LR_W "lr.w" [funct3 = 2]                effects [OPAQUE] { rd = (sextload.i32 rs1) }
        LR_D "lr.d" [funct3 = 3] where [WORD64] effects [OPAQUE] { rd = (load.i64 rs1) }
    }
    // The semantics are those of one thread, whose reservation nothing breaks.
    form Conditional: AMO (rs2: GPR, rs1: GPR, order: ORDER) -> (rd: GPR) "{order}\t{rd}, {rs2}, ({rs1})"
            [opcode = 0x2f, funct5 = 3] where [A] {
        SC_W "sc.w" [funct3 = 2]                effects [OPAQUE] { rd = 0; (store.i32 rs2 rs1) }
        SC_D "sc.d" [funct3 = 3] where [WORD64] effects [OPAQUE] { rd = 0; (store.i64 rs2 rs1) }
    }

    form Exchange: pseudo (old: GPR, new: GPR, p: GPR, order: ORDER) -> (#[early] rd: GPR, #[early] failed: GPR) "" [] where [A] {
        CMPXCHG_W "" []                { rd = (atomic_cmpxchg.i32 old new p order) } => {|code, all| exchange(code, [&LR_W, &SC_W], all)};
        CMPXCHG_D "" [] where [WORD64] { rd = (atomic_cmpxchg.i64 old new p order) } => {|code, all| exchange(code, [&LR_D, &SC_D], all)};
    }
    form OrderedFence: pseudo (order: ORDER) "" [] {
        ATOMIC_FENCE "" [] { (fence order) } => {|code, all| fence(code, order_of(all))};
    }
}

fn order_of(operands: &[Operand]) -> i64 {
    operands.iter().rev().find_map(Operand::imm).unwrap_or(SEQUENTIAL)
}

fn fence(code: &mut Code, order: i64) {
    let write = Operand::Imm(1);
    let read = Operand::Imm(2);
    let any = Operand::Imm(3);
    match order {
        ACQUIRE => code.emit(&FENCE, &[read, any]),
        RELEASE => code.emit(&FENCE, &[any, write]),
        BOTH if code.machine().has_inst(&FENCE_TSO) => code.emit(&FENCE_TSO, &[]),
        BOTH | SEQUENTIAL => code.emit(&FENCE, &[any, any]),
        _ => {}
    }
}

/// The loop is written after allocation, since a spill inside it could break the reservation for ever.
fn exchange(code: &mut Code, [reserve, conditional]: [&'static Inst; 2], operands: &[Operand]) {
    let [rd, failed, old, new, p] = std::array::from_fn(|index| operands[index]);
    let (first, second) = match order_of(operands) {
        ACQUIRE => (ACQUIRE, RELAXED),
        RELEASE => (RELAXED, RELEASE),
        BOTH => (ACQUIRE, RELEASE),
        SEQUENTIAL => (SEQUENTIAL, RELEASE),
        _ => (RELAXED, RELAXED),
    };
    let again = code.new_label();
    let done = code.new_label();
    code.place(again);
    code.emit(reserve, &[rd, p, first.into()]);
    code.emit(&BNE, &[rd, old, done.into()]);
    code.emit(conditional, &[failed, new, p, second.into()]);
    code.emit(&BNE, &[failed, ZERO.into(), again.into()]);
    code.place(done);
}
