//! Rules for shifts, and for the operators on the low half of a register.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule};
use crate::graph::known_bits::low_bits;
use crate::{Node, Value};

const LOW_HALF: u64 = 0xffff_ffff;

impl Combiner<'_, '_> {
    pub(super) fn combine_shift(&mut self, op: Op, ty: Ty, x: Value, y: Value) -> Option<Value> {
        let amount =
            self.dag.as_constant(y).filter(|amount| (1..ty.bits().into()).contains(amount))? as u32;
        if let Some(merged) = self.merge_shifts(op, ty, x, amount) {
            return Some(merged);
        }
        self.require(Combines::BITS)?;
        let (known, mask) = (self.known(x), ty.mask());
        let read = if op == Op::shl { mask >> amount } else { mask << amount & mask };
        if known.max(ty) & read == 0 {
            rule!(self, "known-value", { self.constant(ty, 0) });
        } else if op == Op::sra && known.sign_bits == ty.bits() {
            rule!(self, "idle-shift", x);
        } else if op == Op::sra && self.is_non_negative(x) {
            rule!(self, "shift-of-positive", (srl x y));
        } else if let Some(shifted) = self.shift_as_load(op, ty, x, amount) {
            return Some(shifted);
        } else if let Some(shifted) = self.shift_of_extension(op, ty, x, amount) {
            return Some(shifted);
        }
        let needed = self.demand(x, read);
        if needed != x {
            rule!(self, "demanded-bits", ({op} needed y));
        }
        None
    }

    fn merge_shifts(&mut self, op: Op, ty: Ty, x: Value, amount: u32) -> Option<Value> {
        use Op::*;
        self.require(Combines::ALGEBRA)?;
        let (inner, bits) = (self.op(x), ty.bits());
        if !matches!(inner, shl | srl | sra | add | mul | and | srl32 | sra32) {
            return None;
        }
        let (a, c) = self.as_immediate(inner, x)?;
        let first = u32::try_from(c).ok().filter(|first| (1..bits).contains(first));
        let own = self.has_one_use(x);
        match (op, inner, first) {
            (sra, sra, Some(first)) => {
                rule!(self, "merge-shifts", (sra a {(first + amount).min(bits - 1)}))
            }
            (shl, shl, Some(first)) | (srl, srl, Some(first)) if first + amount < bits => {
                rule!(self, "merge-shifts", ({op} a {first + amount}))
            }
            (srl, srl32, Some(first)) | (sra, sra32, Some(first)) if first + amount < 32 => {
                rule!(self, "merge-shifts", ({inner} a {first + amount}))
            }
            (srl, sra, Some(_)) if amount == bits - 1 => {
                rule!(self, "sign-of-shift", (srl a amount))
            }
            (sra, shl, Some(first)) if first == amount => {
                let from = Ty::int(bits - amount);
                if self.known(a).fits_signed(ty, from.bits()) {
                    rule!(self, "idle-shifts", a);
                } else if self.machine.rules().supports(sext_inreg, ty, from) {
                    rule!(self, "shifts-extend", (sext_inreg[from] a));
                }
                None
            }
            (sra, shl, Some(32)) if own && amount > 32 && self.has_half_operators(ty) => {
                rule!(self, "half-shift", (sra32 a {amount - 32}))
            }
            (sra, shl, Some(32)) if own && self.has_half_operators(ty) => {
                rule!(self, "shifts-extend", (shl (sext_inreg[Ty::i32] a) {32 - amount}))
            }
            (srl, shl, Some(first)) | (shl, srl | sra, Some(first)) if own => {
                self.shifts_as_mask(op, ty, x, first, amount)
            }
            (shl, add, _) if own && self.immediate_cost(add, ty, c << amount) == 0 => {
                rule!(self, "constant-outwards", (add (shl a amount) {c << amount}))
            }
            (shl, and, _) if own && self.immediate_cost(and, ty, c << amount) == 0 => {
                let (source, down) = self.as_immediate(srl, a).filter(|_| self.has_one_use(a))?;
                let down = u32::try_from(down).ok().filter(|&down| down < bits)?;
                let op = if down > amount { srl } else { shl };
                rule!(self, "merge-shifts", (and ({op} source {down.abs_diff(amount)}) {c << amount}))
            }
            (shl, mul, _) if own => rule!(self, "shift-product", (mul a {c << amount})),
            (srl, and, _) if own && self.immediate_cost(and, ty, c) > 0 => {
                rule!(self, "shift-before-mask", (and (srl a amount) {(c as u64 & ty.mask()) >> amount}))
            }
            _ => None,
        }
    }

    /// A shift one way and then back, where one of them is left, or a cheap mask.
    fn shifts_as_mask(
        &mut self,
        op: Op,
        ty: Ty,
        x: Value,
        first: u32,
        second: u32,
    ) -> Option<Value> {
        let (inner, a) = (self.op(x), self.dag[x].operand(0));
        let (kept, lost) = match op {
            Op::shl => (ty.mask() << second, low_bits(first)),
            _ => (ty.mask() >> second, !(ty.mask() >> first)),
        };
        let exact = self.known(a).max(ty) & lost == 0;
        if first == second && (exact || self.immediate_cost(Op::and, ty, kept as i64) == 0) {
            rule!(self, "shifts-mask", (and a kept));
        } else if exact {
            rule!(self, "merge-shifts", ({if first > second { inner } else { op }} a {first.abs_diff(second)}));
        }
        None
    }

    /// Folds the extension of `x` into the shift.
    fn shift_of_extension(&mut self, op: Op, ty: Ty, x: Value, amount: u32) -> Option<Value> {
        let (a, from) = (self.as_unary(Op::sext_inreg, x)?, self.dag[x].suffix);
        let is_sign = op == Op::srl && amount == ty.bits() - 1;
        if !self.has_one_use(x) || !(op == Op::sra || is_sign) {
            None
        } else if from == Ty::i32 && self.has_half_operators(ty) {
            rule!(self, "half-shift", ({if is_sign { Op::srl32 } else { Op::sra32 }} a {amount.min(31)}))
        } else if self.machine.is_legal(ty) && !self.has_cheap_sign_extension(ty, from) {
            let unused = ty.bits() - from.bits();
            let total = (unused + amount).min(ty.bits() - 1);
            rule!(self, "shift-extension", ({op} (shl a unused) total))
        } else {
            None
        }
    }

    pub(super) fn combine_half_operator(
        &mut self,
        node: &Node,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        use Op::*;
        self.require(Combines::BITS)?;
        let (op, ty) = (node.op, node.ty);
        if let Some(amount) =
            self.dag.as_constant(y).filter(|_| matches!(op, shl32 | srl32 | sra32))
        {
            let known = self.known(x);
            match amount & 31 {
                0 => rule!(self, "idle-shift", (sext_inreg[Ty::i32] x)),
                amount if op == srl32 && known.fits_unsigned(ty, 32) => {
                    rule!(self, "whole-shift", (srl x amount))
                }
                amount if op == sra32 && known.fits_signed(ty, 32) => {
                    rule!(self, "whole-shift", (sra x amount))
                }
                _ => {}
            }
        }
        let divides = matches!(op, sdiv32 | udiv32 | srem32 | urem32);
        let needed =
            [self.demand(x, LOW_HALF), self.demand(y, if divides { LOW_HALF } else { 31 })];
        if needed != [x, y] {
            rule!(self, "demanded-bits", { self.make(Node::new(op, ty), &needed) });
        }
        None
    }
}
