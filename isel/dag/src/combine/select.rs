//! Rules for `select`. Most make arithmetic of one that would otherwise be a branch.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::{Combiner, Combines, rule, tree};
use crate::graph::legality::branches;
use crate::{Legality, Node, Value};

impl Combiner<'_, '_> {
    pub(super) fn combine_select(
        &mut self,
        ty: Ty,
        condition: Value,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        match self.dag.as_constant(condition) {
            Some(0) => return Some(y),
            Some(_) => return Some(x),
            None if x == y || self.op(y) == Op::undef => return Some(x),
            None if self.op(x) == Op::undef => return Some(y),
            None => {}
        }
        // The rules take the condition for a number, which it is only in a word.
        if self.legality == Legality::Anything || ty.is_vector() {
            return None;
        }
        self.require(Combines::SELECTS)?;
        if let Some((opposite, 1)) = self.as_immediate(Op::xor, condition) {
            rule!(self, "swap-arms", (select opposite y x));
        }
        let node = Node::new(Op::select, ty);
        let is_branch = branches(self.machine, &node);
        if ty.is_int()
            && self.legality == Legality::Types
            && let Some(simpler) = self.select_of_integers(ty, condition, [x, y], is_branch)
        {
            return Some(simpler);
        }
        let cheapest = if is_branch { self.branch_condition(condition) } else { condition };
        (cheapest != condition).then(|| self.plain(node, &[cheapest, x, y]).value())
    }

    fn select_of_integers(
        &mut self,
        ty: Ty,
        condition: Value,
        [x, y]: [Value; 2],
        is_branch: bool,
    ) -> Option<Value> {
        if let Some(extreme) = self.find_extreme(ty, condition, x, y) {
            return Some(extreme);
        }
        let constants = [x, y].map(|arm| self.dag.as_constant(arm));
        if let [Some(a), Some(b)] = constants {
            let step = ty.wrap(a.wrapping_sub(b));
            let is_cheap = step.unsigned_abs() == 1
                || step.unsigned_abs().is_power_of_two() && (a == 0 || b == 0);
            if is_cheap && ty.bits() > 1 {
                let (base, truth) =
                    if step > 0 { (y, condition) } else { (x, tree!(self, (xor condition 1))) };
                let scaled = tree!(self, (shl (zext[ty] truth) {step.unsigned_abs().ilog2()}));
                rule!(self, "select-constants", (add scaled base));
            }
        }
        if self.is_truth(x) && self.is_truth(y) && constants.iter().any(Option::is_some) {
            let truth = tree!(self, (zext[ty] condition));
            match constants {
                [_, Some(0)] => rule!(self, "select-truths", (and truth x)),
                [_, Some(_)] => rule!(self, "select-truths", (or (xor truth 1) x)),
                [Some(0), _] => rule!(self, "select-truths", (and (xor truth 1) y)),
                _ => rule!(self, "select-truths", (or truth y)),
            }
        }
        let (op, other, when) = match constants {
            _ if !is_branch => return None,
            [_, Some(0)] => (Op::and, x, true),
            [Some(0), _] => (Op::and, y, false),
            [Some(-1), _] => (Op::or, y, true),
            [_, Some(-1)] => (Op::or, x, false),
            _ => return None,
        };
        let mask = self.mask_of(ty, condition, when)?;
        rule!(self, "select-mask", ({op} mask other))
    }

    /// All ones if `condition` is `when`, and otherwise zero; `None` if a branch is shorter.
    fn mask_of(&mut self, ty: Ty, condition: Value, when: bool) -> Option<Value> {
        let (mut truth, mut when) = (condition, when);
        if self.op(condition).is(OpTraits::COMPARES) {
            let node = self.dag[condition];
            let (a, b) = (node.operand(0), node.operand(1));
            let is_sign = match (node.op, self.dag.as_constant(b)) {
                (Op::setlt, Some(0)) => when,
                (Op::setge, Some(0)) | (Op::setgt, Some(-1)) => !when,
                _ => false,
            };
            if is_sign && self.dag.ty(a) == ty {
                return Some(tree!(self, (sra a {ty.bits() - 1})));
            }
            match node.op {
                Op::seteq | Op::setne if self.dag.as_constant(b) != Some(0) => return None,
                Op::setle | Op::setge | Op::setule | Op::setuge => {
                    (truth, when) =
                        (self.make(Node::new(node.op.inverse()?, node.ty), &[a, b]), !when);
                }
                _ => {}
            }
        }
        let truth = tree!(self, (zext[ty] truth));
        Some(if when { self.negate(truth) } else { self.binary(Op::add, truth, -1) })
    }

    fn find_extreme(&mut self, ty: Ty, condition: Value, x: Value, y: Value) -> Option<Value> {
        use Op::*;
        let compare = Some(self.op(condition)).filter(|op| op.is(OpTraits::COMPARES))?;
        let operands = self.as_binary(compare, condition)?;
        let op = match compare {
            _ if operands == (x, y) => compare,
            _ if operands == (y, x) => compare.swapped()?,
            _ => return None,
        };
        let extreme = match op {
            seteq => rule!(self, "select-equal", y),
            setne => rule!(self, "select-equal", x),
            setlt | setle => smin,
            setgt | setge => smax,
            setult | setule => umin,
            _ => umax,
        };
        if self.supports(extreme, ty) {
            rule!(self, "select-extreme", ({extreme} x y));
        }
        None
    }
}
