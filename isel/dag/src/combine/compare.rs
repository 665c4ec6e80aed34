//! Rules for integer comparisons, as values and as the conditions of branches.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::fold::holds;
use super::{Combiner, Combines, rule, tree};
use crate::graph::known_bits::low_bits;
use crate::graph::legality::is_selectable;
use crate::{Legality, Node, Value};

/// The comparison that orders unsigned integers as `op` orders its own.
pub(crate) fn to_unsigned(op: Op) -> Op {
    match op {
        Op::setlt => Op::setult,
        Op::setle => Op::setule,
        Op::setgt => Op::setugt,
        Op::setge => Op::setuge,
        _ => op,
    }
}

/// The same test of order against the neighbour of `c`, if `c` has one on that side.
pub(crate) fn against_neighbour(op: Op, ty: Ty, c: i64) -> Option<(Op, i64)> {
    use Op::*;
    let (other, step) = match op {
        setlt => (setle, -1),
        setle => (setlt, 1),
        setgt => (setge, 1),
        setge => (setgt, -1),
        setult => (setule, -1),
        setule => (setult, 1),
        setugt => (setuge, 1),
        setuge => (setugt, -1),
        _ => return None,
    };
    let neighbour = ty.wrap(c.wrapping_add(step));
    (holds(op, neighbour, c) != holds(op, c, c)).then_some((other, neighbour))
}

impl Combiner<'_, '_> {
    /// The outcome of comparing `x` and `y` of type `ty`, if their known bits settle it.
    pub(super) fn decide(&mut self, op: Op, ty: Ty, x: Value, y: Value) -> Option<bool> {
        let (left, right) = (self.known(x), self.known(y));
        if matches!(op, Op::seteq | Op::setne) {
            return (left.ones & right.zeros | left.zeros & right.ones != 0)
                .then_some(op == Op::setne);
        }
        let [left, right] = [left, right].map(|known| match to_unsigned(op) == op {
            true => (known.ones as i64, known.max(ty) as i64),
            false => known.signed_range(ty),
        });
        let outcome = holds(op, left.0, right.1);
        (outcome == holds(op, left.1, right.0)).then_some(outcome)
    }

    pub(super) fn combine_compare(
        &mut self,
        op: Op,
        result: Ty,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        // The legalizer has chosen the form that the machine has.
        if self.legality == Legality::Operations {
            return None;
        }
        self.require(Combines::COMPARES)?;
        let ty = self.dag.ty(x);
        if let Some(outcome) = self.decide(op, ty, x, y) {
            rule!(self, "known-order", { self.constant(result, outcome.into()) });
        }
        let Some(c) = self.dag.as_constant(y) else { return self.find_carry(op, result, x, y) };
        let (name, op, x, c) = match (op, c) {
            (Op::setult, 1) | (Op::setule, 0) => ("test-zero", Op::seteq, x, 0),
            (Op::setugt, 0) | (Op::setuge, 1) => ("test-zero", Op::setne, x, 0),
            (Op::seteq | Op::setne, _) => return self.combine_equality(op, result, x, c),
            (Op::setult | Op::setugt, _) => {
                let bound = (c as u64 & ty.mask()).checked_add((op == Op::setugt).into())?;
                if !bound.is_power_of_two() || self.constant_cost(ty, bound as i64) < 2 {
                    return None;
                }
                let high = self.binary(Op::srl, x, bound.ilog2());
                ("test-high-bits", if op == Op::setult { Op::seteq } else { Op::setne }, high, 0)
            }
            (Op::setlt | Op::setge, 0) | (Op::setgt, -1) => {
                ("test-sign", op, self.sign_source(x)?, c)
            }
            _ => return None,
        };
        let y = self.constant(ty, c);
        let compare = self.make(Node::new(op, result), &[x, y]);
        self.fire(name, compare)
    }

    /// A cheaper value with the sign of `x`.
    fn sign_source(&mut self, x: Value) -> Option<Value> {
        let (ty, from) = (self.dag.ty(x), self.dag[x].suffix);
        match self.op(x) {
            Op::sra => Some(self.dag[x].operand(0)),
            Op::sext_inreg if self.has_one_use(x) && !self.has_cheap_sign_extension(ty, from) => {
                Some(tree!(self, (shl {self.dag[x].operand(0)} {ty.bits() - from.bits()})))
            }
            _ => None,
        }
    }

    fn combine_equality(&mut self, op: Op, result: Ty, x: Value, c: i64) -> Option<Value> {
        let (ty, node) = (self.dag.ty(x), self.dag[x]);
        let compare = |b: &mut Self, x, y| b.make(Node::new(op, result), &[x, y]);
        if matches!(c as u64 & ty.mask(), 0 | 1) && self.is_truth(x) {
            let truth = tree!(self, (zext[result] x));
            rule!(self, "test-truth", (xor truth {u32::from((op == Op::seteq) == (c == 0))}));
        } else if !self.has_one_use(x) {
            return None;
        }
        let (a, b) = match self.op(x) {
            Op::xor | Op::sub if c == 0 => (node.operand(0), node.operand(1)),
            Op::add if c != 0 => {
                let (a, offset) = self.as_immediate(Op::add, x)?;
                (a, self.constant(ty, c.wrapping_sub(offset)))
            }
            Op::and if let Some(half) = self.low_half_under_test(ty, x, c) => {
                (half, self.constant(self.dag.ty(half), Ty::i32.wrap(c)))
            }
            Op::and if self.machine.is_legal(ty) => {
                (self.bits_under_test(ty, x, c)?, self.constant(ty, 0))
            }
            Op::sext_inreg if c == 0 && !self.has_cheap_sign_extension(ty, node.suffix) => {
                (tree!(self, (and {node.operand(0)} {node.suffix.mask()})), self.constant(ty, 0))
            }
            _ => return None,
        };
        rule!(self, "compare-operands", { compare(self, a, b) })
    }

    /// Where `x` zero-extends the low half of a value, that half as it is cheapest to compare.
    fn low_half_under_test(&mut self, ty: Ty, x: Value, c: i64) -> Option<Value> {
        let (a, mask) = self.as_immediate(Op::and, x)?;
        if ty != Ty::i64 || mask as u64 != low_bits(32) || c & !mask != 0 {
            None
        } else if self.has_half_operators(ty) {
            Some(tree!(self, (sext_inreg[Ty::i32] a)))
        } else {
            self.machine.is_legal(Ty::i32).then(|| tree!(self, (trunc[Ty::i32] a)))
        }
    }

    /// A cheaper value that is zero exactly when the `and` that gives `x` is `c`.
    fn bits_under_test(&mut self, ty: Ty, x: Value, c: i64) -> Option<Value> {
        let (a, mask) = self.as_immediate(Op::and, x).filter(|_| c == 0)?;
        let bits = mask as u64 & ty.mask();
        if let Some((source, amount)) = self.as_immediate(Op::srl, a)
            && self.has_one_use(a)
            && (1..=i64::from(bits.leading_zeros() + ty.bits() - 64)).contains(&amount)
            && self.immediate_cost(Op::and, ty, mask << amount) == 0
        {
            return Some(tree!(self, (and source {mask << amount})));
        } else if self.immediate_cost(Op::and, ty, mask) == 0 {
            return None;
        }
        let (below, above) = (bits.trailing_zeros(), bits.leading_zeros() + ty.bits() - 64);
        if bits == low_bits(ty.bits() - above) {
            Some(tree!(self, (shl a above)))
        } else if (bits | self.known(a).zeros | low_bits(below)) == ty.mask() {
            Some(tree!(self, (srl a below)))
        } else if bits == ty.mask() >> 32 << below & low_bits(32) && self.has_half_operators(ty) {
            Some(tree!(self, (srl32 a below)))
        } else {
            None
        }
    }

    /// Whether one instruction gives the comparison `node` as a value.
    pub(super) fn is_direct_compare(&self, node: &Node, operands: [Value; 2]) -> bool {
        is_selectable(self.machine, self.dag, node, &operands)
            && self.machine.rules().plain_cost(node.op) == 1
    }

    /// The form of `condition` that is cheapest to branch on.
    pub(crate) fn branch_condition(&mut self, condition: Value) -> Value {
        if self.legality != Legality::Types || !self.is_on(Combines::COMPARES) {
            return condition;
        }
        let node = self.dag[condition];
        let (op, x, y) = match self.op(condition) {
            op if op.is(OpTraits::COMPARES) => (op, node.operand(0), node.operand(1)),
            Op::xor => match self.as_immediate(Op::xor, condition) {
                Some((truth, 1)) if self.op(truth).is(OpTraits::COMPARES) => {
                    let compare = self.dag[truth];
                    (
                        compare.op.inverse().unwrap_or(compare.op),
                        compare.operand(0),
                        compare.operand(1),
                    )
                }
                Some((truth, 1)) => (Op::seteq, truth, self.constant(node.ty, 0)),
                None if self.has_one_use(condition) => {
                    (Op::setne, node.operand(0), node.operand(1))
                }
                _ => return condition,
            },
            _ => return condition,
        };
        let (op, x, y) = self.cheaper_branch(op, x, y).unwrap_or((op, x, y));
        // Not through the rules, which know the forms that are cheapest as values.
        let cheapest = self.dag.add(Node::new(op, node.ty), &[x, y]).value();
        if cheapest != condition {
            self.fire("branch-condition", cheapest);
        }
        cheapest
    }

    fn cheaper_branch(&mut self, op: Op, x: Value, y: Value) -> Option<(Op, Value, Value)> {
        let (ty, c) = (self.dag.ty(x), self.dag.as_constant(y)?);
        if let Some((other, neighbour)) = against_neighbour(op, ty, c) {
            let cheaper = neighbour == 0
                || c != 0 && self.constant_cost(ty, neighbour) < self.constant_cost(ty, c);
            return cheaper.then(|| (other, x, self.constant(ty, neighbour)));
        }
        let (a, mask) = self.as_immediate(Op::and, x).filter(|_| c == 0 && self.has_one_use(x))?;
        let bit = mask as u64 & ty.mask();
        (bit.is_power_of_two() && self.immediate_cost(Op::and, ty, mask) > 0).then(|| {
            let top = self.binary(Op::shl, a, ty.bits() - 1 - bit.ilog2());
            (if op == Op::seteq { Op::setge } else { Op::setlt }, top, y)
        })
    }
}
