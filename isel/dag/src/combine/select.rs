//! Rules for `select`. Most make arithmetic of one that would otherwise be a branch.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::{Combiner, Combines, compare, rule, tree};
use crate::graph::legality::branches;
use crate::graph::{Legality, Node, Value};

pub(super) fn combine_select(
    combiner: &mut Combiner,
    ty: Ty,
    condition: Value,
    x: Value,
    y: Value,
) -> Option<Value> {
    match combiner.dag.as_constant(condition) {
        Some(0) => return Some(y),
        Some(_) => return Some(x),
        None if x == y || combiner.op(y) == Op::undef => return Some(x),
        None if combiner.op(x) == Op::undef => return Some(y),
        None => {}
    }
    // The rules take the condition for a number, which it is only in a word.
    if combiner.legality == Legality::Anything || ty.is_vector() {
        return None;
    }
    combiner.require(Combines::SELECTS)?;
    if let Some((opposite, 1)) = combiner.as_immediate(Op::xor, condition) {
        rule!(combiner, "swap-arms", (select opposite y x));
    }
    let node = Node::new(Op::select, ty);
    let is_branch = branches(combiner.machine, &node);
    if ty.is_int()
        && combiner.legality == Legality::Types
        && let Some(simpler) = select_of_integers(combiner, ty, condition, [x, y], is_branch)
    {
        return Some(simpler);
    }
    let cheapest =
        if is_branch { compare::branch_condition(combiner, condition) } else { condition };
    (cheapest != condition).then(|| combiner.plain(node, &[cheapest, x, y]).value())
}

fn select_of_integers(
    combiner: &mut Combiner,
    ty: Ty,
    condition: Value,
    [x, y]: [Value; 2],
    is_branch: bool,
) -> Option<Value> {
    if let Some(extreme) = find_extreme(combiner, ty, condition, x, y) {
        return Some(extreme);
    }
    let constants = [x, y].map(|arm| combiner.dag.as_constant(arm));
    if let [Some(a), Some(b)] = constants {
        let step = ty.wrap(a.wrapping_sub(b));
        let is_cheap =
            step.unsigned_abs() == 1 || step.unsigned_abs().is_power_of_two() && (a == 0 || b == 0);
        if is_cheap && ty.bits() > 1 && (step == 1 || computes_without_branch(combiner, condition))
        {
            let (base, boolean) =
                if step > 0 { (y, condition) } else { (x, tree!(combiner, (xor condition 1))) };
            let scaled = tree!(combiner, (shl (zext[ty] boolean) {step.unsigned_abs().ilog2()}));
            rule!(combiner, "select-constants", (add scaled base));
        }
    }
    if combiner.is_boolean(x) && combiner.is_boolean(y) && constants.iter().any(Option::is_some) {
        let boolean = tree!(combiner, (zext[ty] condition));
        match constants {
            [_, Some(0)] => rule!(combiner, "select-booleans", (and boolean x)),
            [_, Some(_)] => rule!(combiner, "select-booleans", (or (xor boolean 1) x)),
            [Some(0), _] => rule!(combiner, "select-booleans", (and (xor boolean 1) y)),
            _ => rule!(combiner, "select-booleans", (or boolean y)),
        }
    }
    let (op, other, when) = match constants {
        _ if !is_branch || !computes_without_branch(combiner, condition) => return None,
        [_, Some(0)] => (Op::and, x, true),
        [Some(0), _] => (Op::and, y, false),
        [Some(-1), _] => (Op::or, y, true),
        [_, Some(-1)] => (Op::or, x, false),
        _ => return None,
    };
    let mask = mask_of(combiner, ty, condition, when)?;
    rule!(combiner, "select-mask", ({op} mask other))
}

/// Whether the value of `condition` can be had in some other way than by branching on it.
fn computes_without_branch(combiner: &Combiner, condition: Value) -> bool {
    let word = combiner.machine.word();
    !combiner.op(condition).is(OpTraits::COMPARES) && combiner.op(condition) != Op::chain_holds
        || combiner.shifts_cheaply(Op::srl, word, word.bits() - 1)
        || combiner.supports(Op::setult, word)
}

/// All ones if `condition` is `when`, and otherwise zero; `None` if a branch is shorter.
fn mask_of(combiner: &mut Combiner, ty: Ty, condition: Value, when: bool) -> Option<Value> {
    let mut boolean = condition;
    let mut when = when;
    if combiner.op(condition).is(OpTraits::COMPARES) {
        let node = combiner.dag[condition];
        let a = node.operand(0);
        let b = node.operand(1);
        let is_sign = match (node.op, combiner.dag.as_constant(b)) {
            (Op::setlt, Some(0)) => when,
            (Op::setge, Some(0)) | (Op::setgt, Some(-1)) => !when,
            _ => false,
        };
        if is_sign && combiner.dag.ty(a) == ty {
            return Some(tree!(combiner, (sra a {ty.bits() - 1})));
        }
        match node.op {
            Op::seteq | Op::setne if combiner.dag.as_constant(b) != Some(0) => return None,
            Op::setle | Op::setge | Op::setule | Op::setuge => {
                boolean = combiner.make(Node::new(node.op.inverse()?, node.ty), &[a, b]);
                when = !when;
            }
            _ => {}
        }
    }
    let boolean = tree!(combiner, (zext[ty] boolean));
    Some(if when { combiner.negate(boolean) } else { combiner.binary(Op::add, boolean, -1) })
}

fn find_extreme(
    combiner: &mut Combiner,
    ty: Ty,
    condition: Value,
    x: Value,
    y: Value,
) -> Option<Value> {
    use Op::*;
    let compare = Some(combiner.op(condition)).filter(|op| op.is(OpTraits::COMPARES))?;
    let operands = combiner.as_binary(compare, condition)?;
    let op = match compare {
        _ if operands == (x, y) => compare,
        _ if operands == (y, x) => compare.swapped()?,
        _ => return None,
    };
    let extreme = match op {
        seteq => rule!(combiner, "select-equal", y),
        setne => rule!(combiner, "select-equal", x),
        setlt | setle => smin,
        setgt | setge => smax,
        setult | setule => umin,
        _ => umax,
    };
    if combiner.supports(extreme, ty) {
        rule!(combiner, "select-extreme", ({extreme} x y));
    }
    None
}
