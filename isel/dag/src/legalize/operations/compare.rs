//! Comparisons of any type, from the few that a machine has as values or as branches.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::shift::shifts_by;
use crate::combine::{to_unsigned, tree};
use crate::graph::legality::branch_takes;
use crate::graph::{Node, Value};
use crate::legalize::{Legalizer, Typed};

impl Legalizer<'_, '_> {
    /// The comparison `node` of `x` and `y`, as an `i1`.
    pub(in crate::legalize) fn compare(&mut self, node: Node, x: Typed, y: Typed) -> Typed {
        if self.is_legal(x.ty) && !(self.is_narrow && self.splits_pair(&node, &[x.raw, y.raw])) {
            Typed { ty: Ty::i1, ..self.on_legal_types(Node { ty: self.word, ..node }, &[x, y]) }
        } else if x.ty.is_float() {
            self.compare_in_software(node.op, x, y)
        } else if self.container(x.ty) == x.ty {
            self.compare_by_chain(node.op, x, y)
                .unwrap_or_else(|| self.compare_words(node.op, x, y))
        } else {
            self.compare_as(self.container(x.ty), node.op, x, y)
        }
    }

    fn compare_as(&mut self, wide: Ty, op: Op, x: Typed, y: Typed) -> Typed {
        // Sign extension keeps the unsigned order too.
        let how = if to_unsigned(op) == op { self.cheaper_extension(&[x, y]) } else { Op::sext };
        tree!(self, ({op} {self.resize(how, wide, x)} {self.resize(how, wide, y)}))
    }

    fn compare_words(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        let x = self.words(x);
        let y = self.words(y);
        let pairs = x.iter().copied().zip(y.iter().copied());
        if matches!(op, Op::seteq | Op::setne) {
            if y.iter().all(|&word| self.as_constant(word) == Some(-1)) {
                return tree!(self, ({op} {x.iter().fold(y[0], |all, &word| tree!(self, (and all word)))} {-1}));
            }
            let zero = self.constant(self.word, 0);
            let differences = pairs.fold(zero, |any, (x, y)| tree!(self, (or any (xor x y))));
            return self.binary(op, differences, zero);
        }
        let (strict, or_equal) = match op {
            Op::setlt | Op::setle => (Op::setlt, Op::setle),
            Op::setgt | Op::setge => (Op::setgt, Op::setge),
            Op::setult | Op::setule => (Op::setult, Op::setule),
            _ => (Op::setugt, Op::setuge),
        };
        let mut holds = self.constant(Ty::i1, (op == or_equal).into());
        for (index, (left, right)) in pairs.enumerate() {
            let here = |op| if index + 1 == x.len() { op } else { to_unsigned(op) };
            holds = match self.as_constant(holds) {
                Some(0) => self.binary(here(strict), left, right),
                Some(_) => self.binary(here(or_equal), left, right),
                None => tree!(self, (select (seteq left right) holds ({here(strict)} left right))),
            };
        }
        holds
    }

    /// `op` of `x` and `y` from one pattern, with the operands in either order.
    pub(super) fn compare_directly(
        &mut self,
        op: Op,
        x: Typed,
        y: Typed,
        as_branch: bool,
    ) -> Option<Typed> {
        let rules = self.machine.rules();
        let covered = |op, left: Typed, right: Typed| match as_branch {
            true => branch_takes(self.machine, self.combiner.dag, op, left.raw, right.raw),
            false => {
                rules.supports(op, x.ty, Ty::none)
                    || self
                        .as_constant(right)
                        .is_some_and(|value| rules.fits_immediate(op, x.ty, value))
            }
        };
        let (op, mut operands) = match op.swapped()? {
            _ if covered(op, x, y) => (op, [x.raw, y.raw]),
            swapped if covered(swapped, y, x) => (swapped, [y.raw, x.raw]),
            _ => return None,
        };
        let node = Node::new(op, self.word);
        self.pool_constants(&node, &mut operands);
        Some(Typed { raw: self.combiner.dag.add(node, &operands).value(), ty: Ty::i1 })
    }

    /// The form of the comparison `op` that a branch takes whole, if there is one.
    pub(in crate::legalize) fn compare_for_branch(
        &mut self,
        op: Op,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        debug_assert!(op.is(OpTraits::COMPARES));
        Some(self.compare_directly(op, self.legal(x), self.legal(y), true)?.raw)
    }

    /// A comparison of a legal type that has no pattern as a value.
    pub(in crate::legalize) fn expand_compare(&mut self, node: Node, x: Typed, y: Typed) -> Typed {
        let op = node.op;
        let inverse = node.op.inverse().expect("a comparison");
        if let Some(holds) = self.compare_directly(op, x, y, false) {
            return holds;
        } else if let Some(fails) = self.compare_directly(inverse, x, y, false) {
            return tree!(self, (not fails));
        }
        let rewritten = if x.ty.is_float() {
            self.rewrite_float_compare(op, x, y)
        } else {
            self.rewrite_compare(op, x, y)
        };
        if let Some(holds) = rewritten {
            return holds;
        }
        let top = x.ty.bits() - 1;
        let reads_sign = [Op::srl, Op::sra].iter().any(|&shift| shifts_by(self, shift, x.ty, top));
        let condition = match x.ty.is_float() || reads_sign {
            true => self.direct_branch(op, x, y),
            false => self.branch_on_comparison(op, x, y),
        };
        if let Some(condition) = condition {
            return Typed { ty: Ty::i1, ..self.choose_numbers(condition, self.word, 1, 0) };
        }
        if x.ty.is_float() {
            self.compare_in_software(op, x, y)
        } else {
            self.compare_by_arithmetic(op, x, y)
        }
    }

    /// From the comparisons of another family or width, where the machine has those as values.
    fn rewrite_compare(&mut self, op: Op, x: Typed, y: Typed) -> Option<Typed> {
        let has_order = |this: &Self, ty| {
            this.combiner.supports(Op::setult, ty) || this.combiner.supports(Op::setugt, ty)
        };
        if matches!(op, Op::seteq | Op::setne) && has_order(self, x.ty) {
            let negated = self.as_constant(y).map(i64::wrapping_neg);
            let difference = match negated
                .filter(|&value| self.combiner.immediate_cost(Op::add, x.ty, value) == 0)
            {
                Some(value) => tree!(self, (add x value)),
                None => tree!(self, (xor x y)),
            };
            let (op, bound) = if op == Op::seteq { (Op::setult, 1) } else { (Op::setugt, 0) };
            let bound = self.constant(x.ty, bound);
            return self.compare_directly(op, difference, bound, false);
        }
        let wider = self.word.bits() > x.ty.bits() && !has_order(self, x.ty);
        wider.then(|| self.compare_as(self.word, op, x, y))
    }

    /// From the other signedness, or with no comparison at all from the sign of a difference.
    fn compare_by_arithmetic(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        use Op::*;
        let top = x.ty.bits() - 1;
        let sign = match op {
            seteq | setge | setle | setuge | setule => {
                return tree!(self, (not {self.compare_by_arithmetic(op.inverse().expect("a comparison"), x, y)}));
            }
            setgt | setugt => {
                return self.compare_by_arithmetic(op.swapped().expect("a comparison"), y, x);
            }
            setne => tree!(self, (or (sub x y) (sub y x))),
            _ => {
                let other = if op == setlt { setult } else { setlt };
                let has = |op: Op| {
                    self.combiner.supports(op, x.ty)
                        || self.machine.rules().supports_branch(op, x.ty)
                };
                let forms = [
                    Some(other),
                    other.swapped(),
                    other.inverse(),
                    other.inverse().and_then(Op::swapped),
                ];
                if forms.into_iter().flatten().any(has) {
                    let bias = self.single_bit(x.ty, top);
                    return tree!(self, ({other} (xor x bias) (xor y bias)));
                }
                // Where the signs differ, one operand's sign is the answer; elsewhere the difference's.
                let difference = tree!(self, (sub x y));
                let decider = if op == setlt { x } else { y };
                tree!(self, (xor difference (and (xor x y) (xor difference decider))))
            }
        };
        tree!(self, (trunc[Ty::i1] (srl sign top)))
    }

    /// From two ordered comparisons.
    fn rewrite_float_compare(&mut self, op: Op, x: Typed, y: Typed) -> Option<Typed> {
        let direct = |this: &mut Self, op, x, y| this.compare_directly(op, x, y, false);
        let (first, second, join) = match op {
            Op::fsetone => {
                (direct(self, Op::fsetolt, x, y)?, direct(self, Op::fsetogt, x, y)?, Op::or)
            }
            Op::fsetord => {
                (direct(self, Op::fsetoeq, x, x)?, direct(self, Op::fsetoeq, y, y)?, Op::and)
            }
            Op::fsetoeq => {
                (direct(self, Op::fsetole, x, y)?, direct(self, Op::fsetoge, x, y)?, Op::and)
            }
            Op::fsetole => {
                (direct(self, Op::fsetolt, x, y)?, direct(self, Op::fsetoeq, x, y)?, Op::or)
            }
            Op::fsetoge => return self.rewrite_float_compare(Op::fsetole, y, x),
            Op::fsetolt | Op::fsetogt => return None,
            _ => {
                return Some(tree!(self, (not {self.rewrite_float_compare(op.inverse()?, x, y)?})));
            }
        };
        Some(self.binary(join, first, second))
    }
}
