//! Rules for arithmetic that reports overflow, and for the comparisons that stand for such a report.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule};
use crate::graph::{Legality, Node, Value};

/// The results of an operator that reports overflow.
#[derive(Clone, Copy)]
pub(crate) struct Checked {
    pub(crate) result: Value,
    pub(crate) overflows: Value,
}

/// The plain operator, where the known bits of `x` and `y` rule out an overflow.
pub(crate) fn simplify_pair(
    combiner: &mut Combiner,
    node: &Node,
    x: Value,
    y: Value,
) -> Option<Checked> {
    use Op::*;
    combiner.require(Combines::OVERFLOW)?;
    let ty = node.ty;
    if !combiner.is_scalar(x) || combiner.legality == Legality::Operations {
        return None;
    }
    let left = combiner.known(x);
    let right = combiner.known(y);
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
    let result = combiner.binary(plain, x, y);
    combiner.fire("never-overflows", result);
    Some(Checked { result, overflows: combiner.constant(node.suffix, 0) })
}

/// A sum that is compared with one of its terms is asked for its carry.
pub(super) fn find_carry(
    combiner: &mut Combiner,
    op: Op,
    result: Ty,
    x: Value,
    y: Value,
) -> Option<Value> {
    let (sum, term) = match op {
        Op::setult => (x, y),
        Op::setugt => (y, x),
        _ => return None,
    };
    let (a, b) = combiner.as_binary(Op::add, sum).filter(|&(a, b)| a == term || b == term)?;
    combiner.require(Combines::OVERFLOW)?;
    let ty = combiner.dag.ty(sum);
    if combiner.supports(Op::uaddo, ty) && combiner.has_one_use(sum) {
        let pair = combiner.plain(Node::new(Op::uaddo, ty).with_suffix(result), &[a, b]);
        rule!(combiner, "carry", { pair.second() });
    } else if combiner.dag.as_constant(b) == Some(1) && term == a {
        // The term then dies at the sum.
        let zero = combiner.constant(ty, 0);
        rule!(combiner, "carry-of-increment", {
            combiner.make(Node::new(Op::seteq, result), &[sum, zero])
        });
    }
    None
}
