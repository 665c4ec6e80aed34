//! `and`, `or` and `xor` from whichever of them a machine has, with sums.
//!
//! No expansion leads back to itself, because each asks only for what stands above it here:
//!
//! | Operation | From |
//! |---|---|
//! | a complement | a native `sub`, or a call |
//! | `sub` | `add` and a complement |
//! | `and` | a native `or`, or a call |
//! | `or` | a native `and`, or a call |
//! | `xor` | `and` and `or`, of which one is native, or a call |

use dagsmith_desc::Op;

use crate::combine::tree;
use crate::graph::{Node, NodeFlags};
use crate::legalize::{Legalizer, Typed};

pub(super) fn expand_logic(legalizer: &mut Legalizer, node: Node, x: Typed, y: Typed) -> Typed {
    use Op::*;
    let ty = node.ty;
    let [has_and, has_or, has_xor, has_sub] =
        [and, or, xor, sub].map(|op| legalizer.combiner.supports(op, ty));
    let has_not = has_xor || legalizer.machine.rules().fits_immediate(xor, ty, -1);
    let number = legalizer.as_constant(y);
    match node.op {
        xor if number == Some(-1) && has_sub => tree!(legalizer, (sub y x)),
        xor if number == Some(-1) => by_call(legalizer, node, x, y),
        xor if number == Some(ty.wrap(1 << (ty.bits() - 1))) => tree!(legalizer, (add x y)),
        or | xor if are_disjoint(legalizer, node, x, y) => tree!(legalizer, (add x y)),

        and if has_or && has_xor => tree!(legalizer, (xor (or x y) (xor x y))),
        and if has_or && has_sub => tree!(legalizer, (sub (add x y) (or x y))),
        and if has_or && has_not => tree!(legalizer, (not (or (not x) (not y)))),

        or if has_and && has_sub && number.is_none() => tree!(legalizer, (add (sub x (and x y)) y)),
        or if has_and => tree!(legalizer, (add (and x (not y)) y)),

        xor if has_and && has_sub => tree!(legalizer, (sub (or x y) (and x y))),
        xor if has_or && has_sub => tree!(legalizer, (add (sub (or x y) x) (sub (or x y) y))),
        xor if has_and && has_not => tree!(legalizer, (add (and x (not y)) (and (not x) y))),
        // Each of the two terms is the complement of one of those above.
        xor if has_or && has_not => {
            tree!(legalizer, (not (add (add (or (not x) y) (or x (not y))) 1)))
        }
        _ => by_call(legalizer, node, x, y),
    }
}

fn are_disjoint(legalizer: &mut Legalizer, node: Node, x: Typed, y: Typed) -> bool {
    let [left, right] = [x, y].map(|operand| legalizer.combiner.known(operand.raw).max(node.ty));
    node.flags.contains(NodeFlags::DISJOINT) || left & right == 0
}

/// The runtime takes the operands apart by doubling them and branching on their signs.
fn by_call(legalizer: &mut Legalizer, node: Node, x: Typed, y: Typed) -> Typed {
    if !legalizer.has_sign_branch(node.ty) {
        return legalizer.lacks(&node, "`and` or `or` with a complement, or a branch on the sign");
    }
    legalizer.logic_call(node.op, x, y)
}
