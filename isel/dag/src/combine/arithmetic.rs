//! Rules for sums and differences. Constants move outwards, where an address absorbs them for free.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, compare, pairs, rule};
use crate::graph::Value;

/// `x` and `c`, if `value` is their sum and dies with its user.
#[inline]
fn as_own_offset(combiner: &Combiner, value: Value) -> Option<(Value, i64)> {
    combiner.as_immediate(Op::add, value).filter(|_| combiner.has_one_use(value))
}

pub(super) fn combine_add(combiner: &mut Combiner, ty: Ty, x: Value, y: Value) -> Option<Value> {
    combiner.require(Combines::ALGEBRA)?;
    if let Some(c) = combiner.dag.as_constant(y) {
        return add_constant(combiner, ty, x, c);
    }
    for (x, y) in [(x, y), (y, x)] {
        if let Some(negated) = combiner.as_negation(y) {
            rule!(combiner, "add-negation", (sub x negated));
        } else if let Some((a, b)) = combiner.as_binary(Op::sub, x)
            && b == y
        {
            rule!(combiner, "add-cancels", a);
        } else if let Some((a, c)) = as_own_offset(combiner, x)
            && !(combiner.is_pair(ty) && combiner.op(a) == Op::global_address)
            && combiner.immediate_cost(Op::add, ty, c) == 0
        {
            rule!(combiner, "constant-outwards", (add (add a y) c));
        }
    }
    None
}

fn add_constant(combiner: &mut Combiner, ty: Ty, x: Value, c: i64) -> Option<Value> {
    if combiner.is_pair(ty) && pairs::keeps_base(combiner, x, c) {
        return None;
    } else if combiner.is_pair(ty)
        && let Some(sum) = pairs::add_to_symbol(combiner, x, c)
    {
        return Some(sum);
    } else if let Some((a, inner)) = combiner.as_offset(x) {
        // A shared base with small offsets is better than one large offset for each.
        let sum = inner.wrapping_add(c);
        if combiner.has_one_use(x)
            || combiner.immediate_cost(Op::add, ty, sum) <= combiner.immediate_cost(Op::add, ty, c)
        {
            rule!(combiner, "add-constants", (add a sum));
        }
    } else if !combiner.has_one_use(x) {
        return None;
    } else if let Some((a, b)) = combiner.as_binary(Op::sub, x)
        && let Some(inner) = combiner.dag.as_constant(a)
    {
        rule!(combiner, "add-constants", (sub {combiner.constant(ty, inner.wrapping_add(c))} b));
    } else if let Some((a, -1)) = combiner.as_immediate(Op::xor, x) {
        rule!(combiner, "add-to-not", (sub {combiner.constant(ty, c.wrapping_sub(1))} a));
    } else if let Some((boolean, 1)) = combiner.as_immediate(Op::xor, x)
        && c == -1
        && combiner.is_boolean(boolean)
    {
        rule!(combiner, "mask-of-not", (neg boolean));
    }
    None
}

pub(super) fn combine_sub(combiner: &mut Combiner, ty: Ty, x: Value, y: Value) -> Option<Value> {
    combiner.require(Combines::ALGEBRA)?;
    let minuend = combiner.dag.as_constant(x);
    if let Some(c) = combiner.dag.as_constant(y) {
        rule!(combiner, "subtract-constant", (add x {c.wrapping_neg()}));
    } else if minuend == Some(-1) {
        rule!(combiner, "subtract-from-ones", (not y));
    } else if let Some(negated) = combiner.as_negation(y) {
        rule!(combiner, "subtract-negation", (add x negated));
    } else if let Some((a, b)) = combiner.as_binary(Op::add, x)
        && (a == y || b == y)
    {
        rule!(combiner, "subtract-cancels", { if a == y { b } else { a } });
    } else if let Some((a, c)) =
        as_own_offset(combiner, y).filter(|_| minuend.is_some_and(|c| c != 0))
    {
        rule!(combiner, "add-constants", (sub (sub x c) a));
    } else if let Some(c) = minuend.filter(|_| combiner.has_one_use(y)) {
        if let Some((boolean, 1)) = combiner.as_immediate(Op::xor, y)
            && combiner.is_boolean(boolean)
        {
            rule!(combiner, "subtract-not", (add boolean {c.wrapping_sub(1)}));
        } else if let Some((a, amount)) = combiner.as_immediate(Op::srl, y)
            && c == 0
            && amount == i64::from(ty.bits()) - 1
        {
            rule!(combiner, "negate-sign", (sra a amount));
        } else if c > 0 && (c as u64 + 1).is_power_of_two() && combiner.known(y).max(ty) <= c as u64
        {
            rule!(combiner, "subtract-from-mask", (xor y c));
        }
    }
    None
}

pub(super) fn combine_extreme(
    combiner: &mut Combiner,
    op: Op,
    ty: Ty,
    x: Value,
    y: Value,
) -> Option<Value> {
    combiner.require(Combines::BITS)?;
    let order = match op {
        Op::smin => Op::setle,
        Op::smax => Op::setge,
        Op::umin => Op::setule,
        _ => Op::setuge,
    };
    let first = compare::decide(combiner, order, ty, x, y)?;
    rule!(combiner, "known-extreme", { if first { x } else { y } })
}
