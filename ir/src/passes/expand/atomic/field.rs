//! An atomic object that is narrower than any compare-and-swap, as some bits of the word around it.

use super::Object;
use crate::IntPredicate::{Eq, Ne};
use crate::passes::Capabilities;
use crate::passes::rewriter::{Rewriter, Turn};
use crate::{CastOp, Intrinsic, MemAccess, Op, RmwOp, Type, Value};

/// Where an object lies in its word.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub word: Object,
    ty: Type,
    /// The position of its lowest bit.
    shift: Value,
    /// Ones in the word's other bits.
    others: Value,
}

impl Field {
    /// `object` in the aligned word of `bits` bits that holds it.
    pub fn new(out: &mut Rewriter, object: &Object, bits: u32) -> Field {
        let align = Rewriter::natural_align(bits);
        let mut word = Object { bits, access: MemAccess { align, ..object.access }, ..*object };
        let mut byte = out.constant(word.ty(), 0);
        if object.access.align < align {
            let size = align.bytes() as i64;
            let number = out.cast(CastOp::PtrToInt, object.address, word.ty());
            let mask = out.constant(out.types.pointer_int(), -size);
            byte = out.and(number, size - 1);
            word.address = out.intrinsic(Intrinsic::PtrMask, 2, &[object.address, mask]);
        }
        if out.module.data_layout().is_big_endian() {
            byte = out.xor(byte, (bits - object.bits) / 8);
        }
        let shift = out.shl(byte, 3);
        let ones = out.low_mask(word.ty(), object.bits);
        let own = out.shl(ones, shift);
        Field { word, ty: object.ty(), shift, others: out.not(own) }
    }

    /// The field of the word `whole`.
    pub fn extract(&self, out: &mut Rewriter, whole: Value) -> Value {
        let low = out.lshr(whole, self.shift);
        out.zext(low, self.ty)
    }

    /// The word `whole` with `value` in the field.
    pub fn insert(&self, out: &mut Rewriter, whole: Value, value: Value) -> Value {
        let kept = out.and(whole, self.others);
        let placed = self.place(out, value);
        out.or(kept, placed)
    }

    /// A word with `value` in the field, and zeros elsewhere.
    fn place(&self, out: &mut Rewriter, value: Value) -> Value {
        let wide = out.zext(value, self.word.ty());
        out.shl(wide, self.shift)
    }

    /// Tries again for as long as the swap fails only because the field's neighbours have changed.
    pub fn compare_and_swap(
        &self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        expected: Value,
        new: Value,
    ) -> Value {
        let first = self.word.guess(out);
        let [seen] = out.do_while([first], |out, [guess]| {
            let expected_word = self.insert(out, guess, expected);
            let new_word = self.insert(out, guess, new);
            let seen = self.word.compare_and_swap(out, machine, expected_word, new_word);
            let failed = out.icmp(Ne, seen, expected_word);
            let own = self.extract(out, seen);
            let matched = out.icmp(Eq, own, expected);
            Turn { next: [seen], repeats: out.and(failed, matched) }
        });
        self.extract(out, seen)
    }

    /// Does a bitwise `op` without a loop, if the machine has it for the word: the neighbours get an
    /// operand that leaves them as they are.
    pub fn update_bitwise(
        &self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        op: RmwOp,
        operand: Value,
    ) -> Option<Value> {
        let is_bitwise = matches!(op, RmwOp::And | RmwOp::Or | RmwOp::Xor);
        if !is_bitwise || !machine.has_atomic_rmw(op, self.word.bits) {
            return None;
        }
        let mut operand = self.place(out, operand);
        if op == RmwOp::And {
            operand = out.or(operand, self.others);
        }
        let op = Op::AtomicRmw(op, self.word.access);
        let old = out.inst(op, self.word.ty(), &[self.word.address, operand]);
        Some(self.extract(out, old))
    }
}
