//! Rules for integer comparisons, as values and as the conditions of branches.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::fold::holds;
use super::{Combiner, Combines, overflow, rule, tree};
use crate::graph::known_bits::low_bits;
use crate::graph::legality::is_selectable;
use crate::graph::{Legality, Node, Value};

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

/// The test that `op` makes against `c`, restated against the neighbour of `c`, if `c` has one on that side.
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

/// The outcome of comparing `x` and `y` of type `ty`, if their known bits decide it.
pub(super) fn decide(combiner: &mut Combiner, op: Op, ty: Ty, x: Value, y: Value) -> Option<bool> {
    let left = combiner.known(x);
    let right = combiner.known(y);
    if matches!(op, Op::seteq | Op::setne) {
        return (left.ones & right.zeros | left.zeros & right.ones != 0).then_some(op == Op::setne);
    }
    let [left, right] = [left, right].map(|known| match to_unsigned(op) == op {
        true => (known.ones as i64, known.max(ty) as i64),
        false => known.signed_range(ty),
    });
    let outcome = holds(op, left.0, right.1);
    (outcome == holds(op, left.1, right.0)).then_some(outcome)
}

pub(super) fn combine_compare(
    combiner: &mut Combiner,
    op: Op,
    result: Ty,
    x: Value,
    y: Value,
) -> Option<Value> {
    // The legalizer has chosen the form that the machine has.
    if combiner.legality == Legality::Operations {
        return None;
    }
    combiner.require(Combines::COMPARES)?;
    let ty = combiner.dag.ty(x);
    if let Some(outcome) = decide(combiner, op, ty, x, y) {
        rule!(combiner, "known-order", { combiner.constant(result, outcome.into()) });
    }
    let Some(c) = combiner.dag.as_constant(y) else {
        return overflow::find_carry(combiner, op, result, x, y);
    };
    let (name, op, x, c) = match (op, c) {
        (Op::setult, 1) | (Op::setule, 0) => ("test-zero", Op::seteq, x, 0),
        (Op::setugt, 0) | (Op::setuge, 1) => ("test-zero", Op::setne, x, 0),
        (Op::seteq | Op::setne, _) => return combine_equality(combiner, op, result, x, c),
        (Op::setult | Op::setugt, _) => {
            let bound = (c as u64 & ty.mask()).checked_add((op == Op::setugt).into())?;
            if !bound.is_power_of_two()
                || combiner.constant_cost(ty, bound as i64) < 2
                || !combiner.shifts_cheaply(Op::srl, ty, bound.ilog2())
            {
                return None;
            }
            let high = combiner.binary(Op::srl, x, bound.ilog2());
            ("test-high-bits", if op == Op::setult { Op::seteq } else { Op::setne }, high, 0)
        }
        (Op::setlt | Op::setge, 0) | (Op::setgt, -1) => {
            ("test-sign", op, sign_source(combiner, x)?, c)
        }
        _ => return None,
    };
    let y = combiner.constant(ty, c);
    let compare = combiner.make(Node::new(op, result), &[x, y]);
    combiner.fire(name, compare)
}

/// A cheaper value with the sign of `x`.
fn sign_source(combiner: &mut Combiner, x: Value) -> Option<Value> {
    let ty = combiner.dag.ty(x);
    let from = combiner.dag[x].suffix;
    match combiner.op(x) {
        Op::sra => Some(combiner.dag[x].operand(0)),
        Op::sext_inreg
            if combiner.has_one_use(x) && !combiner.has_cheap_sign_extension(ty, from) =>
        {
            Some(tree!(combiner, (shl {combiner.dag[x].operand(0)} {ty.bits() - from.bits()})))
        }
        _ => None,
    }
}

fn combine_equality(
    combiner: &mut Combiner,
    op: Op,
    result: Ty,
    x: Value,
    c: i64,
) -> Option<Value> {
    let ty = combiner.dag.ty(x);
    let node = combiner.dag[x];
    let compare = |b: &mut Combiner, x, y| b.make(Node::new(op, result), &[x, y]);
    if matches!(c as u64 & ty.mask(), 0 | 1) && combiner.is_boolean(x) {
        let boolean = tree!(combiner, (zext[result] x));
        rule!(combiner, "test-boolean", (xor boolean {u32::from((op == Op::seteq) == (c == 0))}));
    } else if !combiner.has_one_use(x) {
        return None;
    }
    let (a, b) = match combiner.op(x) {
        Op::xor | Op::sub if c == 0 => (node.operand(0), node.operand(1)),
        Op::add if c != 0 => {
            let (a, offset) = combiner.as_immediate(Op::add, x)?;
            (a, combiner.constant(ty, c.wrapping_sub(offset)))
        }
        Op::and if let Some(half) = low_half_under_test(combiner, ty, x, c) => {
            (half, combiner.constant(combiner.dag.ty(half), Ty::i32.wrap(c)))
        }
        Op::and if combiner.machine.is_legal(ty) => {
            (bits_under_test(combiner, ty, x, c)?, combiner.constant(ty, 0))
        }
        Op::sext_inreg if c == 0 && !combiner.has_cheap_sign_extension(ty, node.suffix) => (
            tree!(combiner, (and {node.operand(0)} {node.suffix.mask()})),
            combiner.constant(ty, 0),
        ),
        _ => return None,
    };
    rule!(combiner, "compare-operands", { compare(combiner, a, b) })
}

/// Where `x` zero-extends the low half of a value, that half as it is cheapest to compare.
fn low_half_under_test(combiner: &mut Combiner, ty: Ty, x: Value, c: i64) -> Option<Value> {
    let (a, mask) = combiner.as_immediate(Op::and, x)?;
    if ty != Ty::i64 || mask as u64 != low_bits(32) || c & !mask != 0 {
        None
    } else if combiner.has_half_operators(ty) {
        Some(tree!(combiner, (sext_inreg[Ty::i32] a)))
    } else {
        combiner.machine.is_legal(Ty::i32).then(|| tree!(combiner, (trunc[Ty::i32] a)))
    }
}

/// A cheaper value that is zero exactly when the `and` that gives `x` is `c`.
fn bits_under_test(combiner: &mut Combiner, ty: Ty, x: Value, c: i64) -> Option<Value> {
    let (a, mask) = combiner.as_immediate(Op::and, x).filter(|_| c == 0)?;
    let bits = mask as u64 & ty.mask();
    if let Some((source, amount)) = combiner.as_immediate(Op::srl, a)
        && combiner.has_one_use(a)
        && (1..=i64::from(bits.leading_zeros() + ty.bits() - 64)).contains(&amount)
        && combiner.immediate_cost(Op::and, ty, mask << amount) == 0
    {
        return Some(tree!(combiner, (and source {mask << amount})));
    } else if combiner.immediate_cost(Op::and, ty, mask) == 0
        || !combiner.shifts_cheaply(Op::srl, ty, ty.bits() / 2)
    {
        return None;
    }
    let below = bits.trailing_zeros();
    let above = bits.leading_zeros() + ty.bits() - 64;
    if bits == low_bits(ty.bits() - above) {
        Some(tree!(combiner, (shl a above)))
    } else if (bits | combiner.known(a).zeros | low_bits(below)) == ty.mask() {
        Some(tree!(combiner, (srl a below)))
    } else if bits == ty.mask() >> 32 << below & low_bits(32) && combiner.has_half_operators(ty) {
        Some(tree!(combiner, (srl32 a below)))
    } else {
        None
    }
}

/// Whether one instruction gives the comparison `node` as a value.
pub(super) fn is_direct_compare(combiner: &Combiner, node: &Node, operands: [Value; 2]) -> bool {
    is_selectable(combiner.machine, combiner.dag, node, &operands)
        && combiner.machine.rules().plain_cost(node.op) == 1
}

/// The form of `condition` that is cheapest to branch on.
pub(crate) fn branch_condition(combiner: &mut Combiner, condition: Value) -> Value {
    if combiner.legality != Legality::Types || !combiner.is_on(Combines::COMPARES) {
        return condition;
    }
    let node = combiner.dag[condition];
    let (op, x, y) = match combiner.op(condition) {
        op if op.is(OpTraits::COMPARES) => (op, node.operand(0), node.operand(1)),
        Op::xor => match combiner.as_immediate(Op::xor, condition) {
            Some((boolean, 1)) if combiner.op(boolean).is(OpTraits::COMPARES) => {
                let compare = combiner.dag[boolean];
                (compare.op.inverse().unwrap_or(compare.op), compare.operand(0), compare.operand(1))
            }
            Some((boolean, 1)) => (Op::seteq, boolean, combiner.constant(node.ty, 0)),
            None if combiner.has_one_use(condition) => {
                (Op::setne, node.operand(0), node.operand(1))
            }
            _ => return condition,
        },
        _ => return condition,
    };
    let (op, x, y) = cheaper_branch(combiner, op, x, y).unwrap_or((op, x, y));
    // Not through the rules, which know the forms that are cheapest as values.
    let cheapest = combiner.dag.add(Node::new(op, node.ty), &[x, y]).value();
    if cheapest != condition {
        combiner.fire("branch-condition", cheapest);
    }
    cheapest
}

fn cheaper_branch(
    combiner: &mut Combiner,
    op: Op,
    x: Value,
    y: Value,
) -> Option<(Op, Value, Value)> {
    let ty = combiner.dag.ty(x);
    let c = combiner.dag.as_constant(y)?;
    if let Some((other, neighbour)) = against_neighbour(op, ty, c) {
        let cheaper = neighbour == 0
            || c != 0 && combiner.constant_cost(ty, neighbour) < combiner.constant_cost(ty, c);
        return cheaper.then(|| (other, x, combiner.constant(ty, neighbour)));
    }
    let (a, mask) =
        combiner.as_immediate(Op::and, x).filter(|_| c == 0 && combiner.has_one_use(x))?;
    let bit = mask as u64 & ty.mask();
    let pays = bit.is_power_of_two()
        && combiner.immediate_cost(Op::and, ty, mask) > 0
        && combiner.shifts_cheaply(Op::shl, ty, ty.bits() - 1 - bit.ilog2());
    pays.then(|| {
        let top = combiner.binary(Op::shl, a, ty.bits() - 1 - bit.ilog2());
        (if op == Op::seteq { Op::setge } else { Op::setlt }, top, y)
    })
}
