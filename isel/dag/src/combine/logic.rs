//! Rules for `and`, `or` and `xor`.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::fold::evaluate;
use super::{Combiner, Combines, rule};
use crate::graph::known_bits::low_bits;
use crate::{Legality, Node, Value};

impl Combiner<'_, '_> {
    pub(super) fn combine_and(&mut self, ty: Ty, x: Value, y: Value) -> Option<Value> {
        if self.is_on(Combines::BITS) {
            let (left, right) = (self.known(x), self.known(y));
            if left.max(ty) & right.max(ty) == 0 {
                rule!(self, "known-value", { self.constant(ty, 0) });
            } else if left.max(ty) & !right.ones == 0 {
                rule!(self, "idle-mask", x);
            } else if right.max(ty) & !left.ones == 0 {
                rule!(self, "idle-mask", y);
            }
        }
        let Some(c) = self.dag.as_constant(y) else { return self.regroup_logic(Op::and, ty, x, y) };
        let mask = c as u64 & ty.mask();
        if let Some(merged) = self.merge_constants(Op::and, ty, x, c) {
            return Some(merged);
        } else if let Some(extended) = self.mask_as_extension(ty, x, mask) {
            return Some(extended);
        }
        let needed = self.demand(x, mask);
        if needed != x {
            rule!(self, "demanded-bits", (and needed y));
        }
        self.require(Combines::BITS)?;
        let free = self.known(x).zeros;
        let cheaper = self.cheapest_constant(Op::and, ty, c, !free);
        if cheaper != c {
            rule!(self, "cheaper-constant", (and x cheaper));
        }
        self.mask_as_half_shift(ty, x, mask)
    }

    /// A field that ends at bit 31 is one shift of the low half.
    fn mask_as_half_shift(&mut self, ty: Ty, x: Value, mask: u64) -> Option<Value> {
        let (a, amount) = self.as_immediate(Op::srl, x)?;
        if (1..32).contains(&amount)
            && mask == low_bits(32 - amount as u32)
            && self.has_half_operators(ty)
        {
            let amount = self.constant(ty, amount);
            rule!(self, "half-shift", {
                self.plain(Node::new(Op::srl32, ty), &[a, amount]).value()
            });
        }
        None
    }

    pub(super) fn combine_or(&mut self, node: &Node, x: Value, y: Value) -> Option<Value> {
        let ty = node.ty;
        if self.is_on(Combines::BITS) {
            let (left, right) = (self.known(x), self.known(y));
            if right.max(ty) & !left.ones == 0 {
                rule!(self, "idle-or", x);
            } else if left.max(ty) & !right.ones == 0 {
                rule!(self, "idle-or", y);
            }
        }
        match self.dag.as_constant(y) {
            Some(c) => self.merge_constants(Op::or, ty, x, c),
            None => self.find_rotation(ty, x, y).or_else(|| self.regroup_logic(Op::or, ty, x, y)),
        }
    }

    pub(super) fn combine_xor(&mut self, ty: Ty, x: Value, y: Value) -> Option<Value> {
        let Some(c) = self.dag.as_constant(y) else { return self.regroup_logic(Op::xor, ty, x, y) };
        let source = self.dag[x];
        if c as u64 & ty.mask() == 1
            && self.op(x).is(OpTraits::COMPARES)
            && self.is_on(Combines::COMPARES)
            && self.has_one_use(x)
        {
            let inverse = Node::new(source.op.inverse()?, ty);
            let operands = [source.operand(0), source.operand(1)];
            // Where the machine has only this one of the two, its legalizer would undo the rule.
            if self.legality < Legality::Operations || self.is_direct_compare(&inverse, operands) {
                rule!(self, "invert-compare", { self.make(inverse, &operands) });
            }
        }
        self.merge_constants(Op::xor, ty, x, c)
    }

    fn merge_constants(&mut self, op: Op, ty: Ty, x: Value, c: i64) -> Option<Value> {
        self.require(Combines::ALGEBRA)?;
        let (a, inner) = self.as_immediate(op, x)?;
        let merged = evaluate(op, ty, inner, c)?;
        if self.has_one_use(x)
            || self.immediate_cost(op, ty, merged) <= self.immediate_cost(op, ty, c)
        {
            rule!(self, "merge-constants", ({op} a merged));
        }
        None
    }

    /// Does once what both operands have done to them.
    fn regroup_logic(&mut self, op: Op, ty: Ty, x: Value, y: Value) -> Option<Value> {
        self.require(Combines::ALGEBRA)?;
        if op == Op::xor {
            for (x, y) in [(x, y), (y, x)] {
                if let Some((a, b)) = self.as_binary(op, x).filter(|&(a, b)| a == y || b == y) {
                    rule!(self, "xor-cancels", { if a == y { b } else { a } });
                }
            }
        }
        let (left, right) = (self.dag[x], self.dag[y]);
        if self.op(x) != self.op(y) || !self.has_one_use(x) || !self.has_one_use(y) {
            return None;
        }
        match self.op(x) {
            Op::shl | Op::srl | Op::sra | Op::and if left.operand(1) == right.operand(1) => {
                rule!(self, "hoist-common", ({left.op} ({op} {left.operand(0)} {right.operand(0)}) {left.operand(1)}))
            }
            Op::seteq | Op::setne if op == if left.op == Op::seteq { Op::and } else { Op::or } => {
                let (a, b, zero) = (left.operand(0), right.operand(0), left.operand(1));
                if right.operand(1) != zero || self.dag.as_constant(zero) != Some(0) {
                    return None;
                }
                let either = self.binary(Op::or, a, b);
                rule!(self, "merge-zero-tests", {
                    self.make(Node::new(left.op, ty), &[either, zero])
                })
            }
            _ => None,
        }
    }

    fn find_rotation(&mut self, ty: Ty, x: Value, y: Value) -> Option<Value> {
        self.require(Combines::ALGEBRA)?;
        let (up, down) = if self.op(x) == Op::shl { (x, y) } else { (y, x) };
        let ((a, left), (b, right)) =
            (self.as_immediate(Op::shl, up)?, self.as_immediate(Op::srl, down)?);
        let rotates =
            self.machine.rules().fits_immediate(Op::rotr, ty, right) || self.supports(Op::rotr, ty);
        if a == b
            && left > 0
            && right > 0
            && left.checked_add(right) == Some(ty.bits().into())
            && rotates
        {
            rule!(self, "rotation", (rotr a right));
        }
        None
    }
}
