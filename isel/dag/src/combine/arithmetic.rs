//! Rules for sums and differences. Constants move outwards, where an address takes them for nothing.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule};
use crate::{NodeFlags, Value};

impl Combiner<'_, '_> {
    /// `x` and `c`, if `value` is their sum.
    #[inline]
    pub(super) fn as_offset(&self, value: Value) -> Option<(Value, i64)> {
        let disjoint = self.dag[value].flags.contains(NodeFlags::DISJOINT);
        self.as_immediate(if disjoint { Op::or } else { Op::add }, value)
    }

    /// The same for a sum that dies with its user.
    #[inline]
    fn as_own_offset(&self, value: Value) -> Option<(Value, i64)> {
        self.as_immediate(Op::add, value).filter(|_| self.has_one_use(value))
    }

    pub(super) fn combine_add(&mut self, ty: Ty, x: Value, y: Value) -> Option<Value> {
        self.require(Combines::ALGEBRA)?;
        if let Some(c) = self.dag.as_constant(y) {
            return self.add_constant(ty, x, c);
        }
        for (x, y) in [(x, y), (y, x)] {
            if let Some(negated) = self.as_negation(y) {
                rule!(self, "add-negation", (sub x negated));
            } else if let Some((a, b)) = self.as_binary(Op::sub, x)
                && b == y
            {
                rule!(self, "add-cancels", a);
            } else if let Some((a, c)) = self.as_own_offset(x)
                && self.immediate_cost(Op::add, ty, c) == 0
            {
                rule!(self, "constant-outwards", (add (add a y) c));
            }
        }
        None
    }

    fn add_constant(&mut self, ty: Ty, x: Value, c: i64) -> Option<Value> {
        if let Some((a, inner)) = self.as_offset(x) {
            // A shared base with small offsets is better than one large offset for each.
            let sum = inner.wrapping_add(c);
            if self.has_one_use(x)
                || self.immediate_cost(Op::add, ty, sum) <= self.immediate_cost(Op::add, ty, c)
            {
                rule!(self, "add-constants", (add a sum));
            }
        } else if !self.has_one_use(x) {
            return None;
        } else if let Some((a, b)) = self.as_binary(Op::sub, x)
            && let Some(inner) = self.dag.as_constant(a)
        {
            rule!(self, "add-constants", (sub {self.constant(ty, inner.wrapping_add(c))} b));
        } else if let Some((a, -1)) = self.as_immediate(Op::xor, x) {
            rule!(self, "add-to-not", (sub {self.constant(ty, c.wrapping_sub(1))} a));
        } else if let Some((truth, 1)) = self.as_immediate(Op::xor, x)
            && c == -1
            && self.is_truth(truth)
        {
            rule!(self, "mask-of-not", (neg truth));
        }
        None
    }

    pub(super) fn combine_sub(&mut self, ty: Ty, x: Value, y: Value) -> Option<Value> {
        self.require(Combines::ALGEBRA)?;
        let minuend = self.dag.as_constant(x);
        if let Some(c) = self.dag.as_constant(y) {
            rule!(self, "subtract-constant", (add x {c.wrapping_neg()}));
        } else if minuend == Some(-1) {
            rule!(self, "subtract-from-ones", (not y));
        } else if let Some(negated) = self.as_negation(y) {
            rule!(self, "subtract-negation", (add x negated));
        } else if let Some((a, b)) = self.as_binary(Op::add, x)
            && (a == y || b == y)
        {
            rule!(self, "subtract-cancels", { if a == y { b } else { a } });
        } else if let Some((a, c)) =
            self.as_own_offset(y).filter(|_| minuend.is_some_and(|c| c != 0))
        {
            rule!(self, "add-constants", (sub (sub x c) a));
        } else if let Some(c) = minuend.filter(|_| self.has_one_use(y)) {
            if let Some((truth, 1)) = self.as_immediate(Op::xor, y)
                && self.is_truth(truth)
            {
                rule!(self, "subtract-not", (add truth {c.wrapping_sub(1)}));
            } else if let Some((a, amount)) = self.as_immediate(Op::srl, y)
                && c == 0
                && amount == i64::from(ty.bits()) - 1
            {
                rule!(self, "negate-sign", (sra a amount));
            } else if c > 0 && (c as u64 + 1).is_power_of_two() && self.known(y).max(ty) <= c as u64
            {
                rule!(self, "subtract-from-mask", (xor y c));
            }
        }
        None
    }

    pub(super) fn combine_extreme(&mut self, op: Op, ty: Ty, x: Value, y: Value) -> Option<Value> {
        self.require(Combines::BITS)?;
        let order = match op {
            Op::smin => Op::setle,
            Op::smax => Op::setge,
            Op::umin => Op::setule,
            _ => Op::setuge,
        };
        let first = self.decide(order, ty, x, y)?;
        rule!(self, "known-extreme", { if first { x } else { y } })
    }
}
