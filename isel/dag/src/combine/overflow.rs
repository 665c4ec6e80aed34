//! Rules for arithmetic that reports overflow, and for the comparisons that stand for such a report.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule};
use crate::{Legality, Node, Value};

/// The results of an operator that reports overflow.
#[derive(Clone, Copy)]
pub(crate) struct Checked {
    pub(crate) result: Value,
    pub(crate) overflows: Value,
}

impl Combiner<'_, '_> {
    /// The plain operator, where the known bits of `x` and `y` rule out an overflow.
    pub(crate) fn simplify_pair(&mut self, node: &Node, x: Value, y: Value) -> Option<Checked> {
        use Op::*;
        self.require(Combines::OVERFLOW)?;
        let ty = node.ty;
        if !self.is_scalar(x) || self.legality == Legality::Operations {
            return None;
        }
        let (left, right) = (self.known(x), self.known(y));
        let fits = |most: Option<u64>| most.is_some_and(|most| most <= ty.mask());
        let plain = match node.op {
            uaddo if fits(left.max(ty).checked_add(right.max(ty))) => add,
            umulo if fits(left.max(ty).checked_mul(right.max(ty))) => mul,
            usubo if left.ones >= right.max(ty) => sub,
            saddo if left.sign_bits.min(right.sign_bits) > 1 => add,
            ssubo if left.sign_bits.min(right.sign_bits) > 1 => sub,
            smulo if left.sign_bits + right.sign_bits > ty.bits() + 1 => mul,
            _ => return None,
        };
        let result = self.binary(plain, x, y);
        self.fire("never-overflows", result);
        Some(Checked { result, overflows: self.constant(node.suffix, 0) })
    }

    /// A sum that is compared with one of its terms is asked for its carry.
    pub(super) fn find_carry(&mut self, op: Op, result: Ty, x: Value, y: Value) -> Option<Value> {
        let (sum, term) = match op {
            Op::setult => (x, y),
            Op::setugt => (y, x),
            _ => return None,
        };
        let (a, b) = self.as_binary(Op::add, sum).filter(|&(a, b)| a == term || b == term)?;
        self.require(Combines::OVERFLOW)?;
        let ty = self.dag.ty(sum);
        if self.supports(Op::uaddo, ty) && self.has_one_use(sum) {
            let pair = self.plain(Node::new(Op::uaddo, ty).with_suffix(result), &[a, b]);
            rule!(self, "carry", { pair.second() });
        } else if self.dag.as_constant(b) == Some(1) && term == a {
            // The term then dies at the sum.
            let zero = self.constant(ty, 0);
            rule!(self, "carry-of-increment", {
                self.make(Node::new(Op::seteq, result), &[sum, zero])
            });
        }
        None
    }
}
