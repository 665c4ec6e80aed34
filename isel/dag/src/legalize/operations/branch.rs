//! Conditions for a machine that cannot branch on every comparison.
//!
//! Any branch that tests a sign will do, and so will one that tests for zero if there is an `and`.
//! The inverse of a test is free, since a branch can swap its targets and a `select` its arms.
//!
//! ```text
//! setlt x, y       d = sub x, y          the sign of d is the answer, unless it overflowed
//!                  m = majority(x, not y, d)
//!                  branch if m is negative
//! ```
//!
//! Nothing here shifts, or asks for a comparison that is no instruction. The expansions of those may
//! therefore use all of it.

use dagsmith_desc::{Op, OpTraits, Ty};

use crate::combine::{against_neighbour, to_unsigned, tree};
use crate::graph::known_bits::KnownBits;
use crate::graph::legality::{branch_takes, branches};
use crate::graph::{Node, NodeId, Rewrite, Value};
use crate::legalize::{Legalizer, Typed};

/// Something that a branch takes whole.
#[derive(Clone, Copy)]
pub(in crate::legalize) struct Condition {
    pub tested: Value,
    /// Whether it holds exactly when `tested` does not.
    pub inverted: bool,
}

impl Condition {
    fn inverted_if(self, inverts: bool) -> Condition {
        Condition { inverted: self.inverted != inverts, ..self }
    }
}

impl Legalizer<'_, '_> {
    /// If the old node `id` is a branch or becomes one, gives it a condition that it takes whole.
    #[inline]
    pub(in crate::legalize) fn take_branch_condition(
        &mut self,
        rewrite: &Rewrite,
        id: NodeId,
        operands: &mut [Value],
    ) {
        let node = &rewrite.old[id];
        if !branches(self.machine, node) {
            return;
        }
        let compare = &rewrite.old[node.operand(0)];
        if compare.op.is(OpTraits::COMPARES) {
            let [x, y] = [0, 1].map(|index| self.legal(rewrite.get(compare.operand(index))));
            let condition = match x.ty.is_int() {
                true => self.branch_on_comparison(compare.op, x, y),
                false => self
                    .compare_for_branch(compare.op, x.raw, y.raw)
                    .map(|tested| Condition { tested, inverted: false }),
            };
            if let Some(condition) = condition {
                return self.set_condition(node, condition, operands);
            }
        }
        self.take_boolean(node, operands);
    }

    /// If `node` is a branch or becomes one, has it test the boolean that is its first operand.
    pub(in crate::legalize) fn take_boolean(&mut self, node: &Node, operands: &mut [Value]) {
        if branches(self.machine, node) {
            match self.branch_on_boolean(operands[0]) {
                Some(condition) => self.set_condition(node, condition, operands),
                None => {
                    _ = self.lacks(node, "a branch on the sign of a register, or on its being zero")
                }
            }
        }
    }

    fn set_condition(&mut self, node: &Node, condition: Condition, operands: &mut [Value]) {
        operands[0] = condition.tested;
        if condition.inverted && node.op == Op::select {
            operands.swap(1, 2);
        } else if condition.inverted {
            let dag = &mut *self.combiner.dag;
            let taken = dag[operands[1]].block();
            let other = dag.tables.exit.as_mut().and_then(|exit| exit.target.replace(taken));
            operands[1] = dag.block(other.expect("a jump follows every branch"));
        }
    }

    /// Whether one instruction branches on the sign of a `ty`.
    pub(in crate::legalize) fn has_sign_branch(&self, ty: Ty) -> bool {
        let rules = self.machine.rules();
        [Op::setlt, Op::setge].into_iter().any(|op| rules.supports_zero_branch(op, ty))
            || [Op::setlt, Op::setge, Op::setgt, Op::setle]
                .into_iter()
                .any(|op| rules.supports_branch(op, ty))
    }

    /// The comparison `op` or its inverse, if a branch takes one of them.
    pub(in crate::legalize) fn direct_branch(
        &mut self,
        op: Op,
        x: Typed,
        y: Typed,
    ) -> Option<Condition> {
        [(op, false), (op.inverse()?, true)].into_iter().find_map(|(op, inverted)| {
            Some(Condition { tested: self.compare_for_branch(op, x.raw, y.raw)?, inverted })
        })
    }

    fn direct_branch_on_zero(&mut self, op: Op, x: Typed) -> Option<Condition> {
        let zero = self.constant(x.ty, 0);
        self.direct_branch(op, x, zero)
    }

    /// The condition that the word `boolean`, which is 0 or 1, is set.
    pub(in crate::legalize) fn branch_on_boolean(&mut self, boolean: Value) -> Option<Condition> {
        if let Some(condition) = self.as_condition(boolean) {
            return Some(condition);
        } else if self.machine.rules().branches_on_booleans() {
            return Some(Condition { tested: boolean, inverted: false });
        }
        let boolean = self.legal(boolean);
        let mut tests = [Op::setne, Op::setgt, Op::setugt].into_iter();
        tests.find_map(|op| self.direct_branch_on_zero(op, boolean)).or_else(|| {
            let less = self.has_sign_branch(boolean.ty).then(|| tree!(self, (add boolean {-1})))?;
            self.direct_branch_on_zero(Op::setge, less)
        })
    }

    /// The branch that `boolean` is the outcome of, if it was made by one on integers.
    pub(in crate::legalize) fn as_condition(&self, boolean: Value) -> Option<Condition> {
        let dag = &*self.combiner.dag;
        let select = Some(&dag[boolean]).filter(|_| self.combiner.op(boolean) == Op::select)?;
        let tested = select.operand(0);
        let inverted = match [1, 2].map(|arm| dag.as_constant(select.operand(arm))) {
            [Some(1), Some(0)] => false,
            [Some(0), Some(1)] => true,
            _ => return None,
        };
        let compare = &dag[tested];
        let is_taken = compare.op.is(OpTraits::COMPARES)
            && dag.ty(compare.operand(0)).is_int()
            && branch_takes(self.machine, dag, compare.op, compare.operand(0), compare.operand(1));
        is_taken.then_some(Condition { tested, inverted })
    }

    /// One of two numbers. It does not go through the combiner, which would make it a comparison.
    pub(in crate::legalize) fn choose_numbers(
        &mut self,
        condition: Condition,
        ty: Ty,
        yes: i64,
        no: i64,
    ) -> Typed {
        let [yes, no] = [yes, no].map(|number| self.constant(ty, number));
        self.choose(condition, yes, no)
    }

    fn choose(&mut self, condition: Condition, x: Typed, y: Typed) -> Typed {
        let node = Node::new(Op::select, x.ty);
        let mut operands = [condition.tested, x.raw, y.raw];
        self.set_condition(&node, condition, &mut operands);
        self.pool_constants(&node, &mut operands);
        Typed { raw: self.combiner.dag.add(node, &operands).value(), ty: x.ty }
    }

    pub(in crate::legalize) fn branch_on_comparison_with_zero(
        &mut self,
        op: Op,
        x: Typed,
    ) -> Option<Condition> {
        let zero = self.constant(x.ty, 0);
        self.branch_on_comparison(op, x, zero)
    }

    /// The comparison `op` of two integers of a legal type.
    pub(in crate::legalize) fn branch_on_comparison(
        &mut self,
        op: Op,
        x: Typed,
        y: Typed,
    ) -> Option<Condition> {
        use Op::*;
        if let Some(condition) = self.branch_or_value(op, x, y) {
            return Some(condition);
        }
        let neighbour = self.as_constant(y).and_then(|number| against_neighbour(op, x.ty, number));
        let neighbour = neighbour.map(|(op, number)| (op, self.constant(x.ty, number)));
        if let Some(condition) = neighbour.and_then(|(op, y)| self.branch_or_value(op, x, y)) {
            return Some(condition);
        }
        let (op, x, y) = match (op, neighbour) {
            (setgt | setle | setugt | setule, Some((op, y))) => (op, x, y),
            (setgt | setle | setugt | setule, None) => (op.swapped()?, y, x),
            _ => (op, x, y),
        };
        let condition = match op {
            seteq | setne => {
                let xors = self.as_constant(y).is_none() && self.combiner.supports(xor, x.ty);
                let difference = self.binary(if xors { xor } else { sub }, x, y);
                self.is_zero(difference)
            }
            _ => self.is_less(to_unsigned(op) != op, x, y),
        };
        Some(condition?.inverted_if(matches!(op, setne | setge | setuge)))
    }

    /// `op` from one branch, or from one instruction that gives it as a value.
    fn branch_or_value(&mut self, op: Op, x: Typed, y: Typed) -> Option<Condition> {
        self.direct_branch(op, x, y).or_else(|| {
            [(op, false), (op.inverse()?, true)].into_iter().find_map(|(op, inverted)| {
                let boolean = self.compare_directly(op, x, y, false)?;
                Some(self.branch_on_boolean(boolean.raw)?.inverted_if(inverted))
            })
        })
    }

    fn is_zero(&mut self, x: Typed) -> Option<Condition> {
        let zero = self.constant(x.ty, 0);
        let is_non_negative = self.combiner.is_non_negative(x.raw);
        let tests = [Op::seteq, Op::setule, Op::setle].into_iter();
        let mut tests = tests.take(if is_non_negative { 3 } else { 2 });
        tests.find_map(|op| self.branch_or_value(op, x, zero)).or_else(|| {
            let less = tree!(self, (add x {-1}));
            let sign = match () {
                _ if is_non_negative => less,
                _ if self.has_logic(x.ty) => tree!(self, (and (not x) less)),
                _ => {
                    let negative = self.is_negative(x)?;
                    self.choose(negative, zero, less)
                }
            };
            self.is_negative(sign)
        })
    }

    fn is_negative(&mut self, x: Typed) -> Option<Condition> {
        let ty = x.ty;
        let zero = self.constant(ty, 0);
        let sign = self.single_bit(ty, ty.bits() - 1);
        let direct = self.branch_or_value(Op::setlt, x, zero);
        direct.or_else(|| self.branch_or_value(Op::setuge, x, sign)).or_else(|| {
            let bit = self.has_logic(ty).then(|| tree!(self, (and x sign)))?;
            self.branch_or_value(Op::setne, bit, zero).or_else(|| {
                // It is positive but for the sign.
                let marked = tree!(self, (add bit 1));
                self.branch_or_value(Op::setle, marked, zero)
            })
        })
    }

    fn is_less(&mut self, signed: bool, x: Typed, y: Typed) -> Option<Condition> {
        let ty = x.ty;
        let [left, right] = [x, y].map(|operand| self.combiner.known(operand.raw));
        let other = if signed { Op::setult } else { Op::setlt };
        let forms = [Some(other), other.swapped(), other.inverse(), other.inverse()?.swapped()];
        let has =
            |op| self.machine.rules().supports_branch(op, ty) || self.combiner.supports(op, ty);
        if signed && self.as_constant(y) == Some(0) {
            return self.is_negative(x);
        } else if forms.into_iter().flatten().any(has) {
            let bias = self.single_bit(ty, ty.bits() - 1);
            let [x, y] = [x, y].map(|operand| tree!(self, (add operand bias)));
            return self.branch_or_value(other, x, y);
        }
        let difference = tree!(self, (sub x y));
        let both = |fits: fn(KnownBits, Ty, u32) -> bool| {
            [left, right].iter().all(|&known| fits(known, ty, ty.bits() - 1))
        };
        if both(KnownBits::fits_unsigned) || signed && both(KnownBits::fits_signed) {
            return self.is_negative(difference);
        }
        let [a, b] = if signed { [x, tree!(self, (not y))] } else { [y, tree!(self, (not x))] };
        let (a, b) = if self.known_sign(a).is_some() { (a, b) } else { (b, a) };
        let majority = match self.known_sign(a) {
            Some(true) => self.either_sign(b, difference)?,
            Some(false) => self.both_signs(b, difference)?,
            None => {
                let both = self.both_signs(a, b)?;
                let either = self.either_sign(a, b)?;
                let decided = self.both_signs(either, difference)?;
                self.either_sign(both, decided)?
            }
        };
        self.is_negative(majority)
    }

    /// Whether `x` is negative, if that is known.
    fn known_sign(&mut self, x: Typed) -> Option<bool> {
        let known = self.combiner.known(x.raw);
        let top = 1 << (x.ty.bits() - 1);
        ((known.zeros | known.ones) & top != 0).then_some(known.ones & top != 0)
    }

    /// Whether `and`, `or` and a complement need no call.
    fn has_logic(&self, ty: Ty) -> bool {
        let has = |op| self.combiner.supports(op, ty);
        (has(Op::and) || has(Op::or))
            && (has(Op::xor)
                || has(Op::sub)
                || self.machine.rules().fits_immediate(Op::xor, ty, -1))
    }

    /// A number that is negative if both are.
    fn both_signs(&mut self, x: Typed, y: Typed) -> Option<Typed> {
        if self.has_logic(x.ty) {
            return Some(tree!(self, (and x y)));
        }
        let negative = self.is_negative(x)?;
        Some(self.choose(negative, y, x))
    }

    /// A number that is negative if either is.
    fn either_sign(&mut self, x: Typed, y: Typed) -> Option<Typed> {
        if self.has_logic(x.ty) {
            return Some(tree!(self, (or x y)));
        }
        let negative = self.is_negative(x)?;
        Some(self.choose(negative, x, y))
    }
}
