//! Rules for `and`, `or` and `xor`.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::fold::evaluate;
use super::{Combiner, Combines, compare, extend, rule};
use crate::graph::known_bits::low_bits;
use crate::graph::{Legality, Node, Value};

pub(super) fn combine_and(combiner: &mut Combiner, ty: Ty, x: Value, y: Value) -> Option<Value> {
    if combiner.is_on(Combines::BITS) {
        let left = combiner.known(x);
        let right = combiner.known(y);
        if left.max(ty) & right.max(ty) == 0 {
            rule!(combiner, "known-value", { combiner.constant(ty, 0) });
        } else if left.max(ty) & !right.ones == 0 {
            rule!(combiner, "idle-mask", x);
        } else if right.max(ty) & !left.ones == 0 {
            rule!(combiner, "idle-mask", y);
        }
    }
    let Some(c) = combiner.dag.as_constant(y) else {
        return regroup_logic(combiner, Op::and, ty, x, y);
    };
    let mask = c as u64 & ty.mask();
    if let Some(merged) = merge_constants(combiner, Op::and, ty, x, c) {
        return Some(merged);
    } else if let Some(extended) = extend::mask_as_extension(combiner, ty, x, mask) {
        return Some(extended);
    }
    let needed = combiner.demand(x, mask);
    if needed != x {
        rule!(combiner, "demanded-bits", (and needed y));
    }
    combiner.require(Combines::BITS)?;
    let free = combiner.known(x).zeros;
    let cheaper = combiner.cheapest_constant(Op::and, ty, c, !free);
    if cheaper != c {
        rule!(combiner, "cheaper-constant", (and x cheaper));
    }
    mask_as_half_shift(combiner, ty, x, mask)
}

/// A field that ends at bit 31 is one shift of the low half.
fn mask_as_half_shift(combiner: &mut Combiner, ty: Ty, x: Value, mask: u64) -> Option<Value> {
    let (a, amount) = combiner.as_immediate(Op::srl, x)?;
    if (1..32).contains(&amount)
        && mask == low_bits(32 - amount as u32)
        && combiner.has_half_operators(ty)
    {
        let amount = combiner.constant(ty, amount);
        rule!(combiner, "half-shift", {
            combiner.plain(Node::new(Op::srl32, ty), &[a, amount]).value()
        });
    }
    None
}

pub(super) fn combine_or(
    combiner: &mut Combiner,
    node: &Node,
    x: Value,
    y: Value,
) -> Option<Value> {
    let ty = node.ty;
    if combiner.is_on(Combines::BITS) {
        let left = combiner.known(x);
        let right = combiner.known(y);
        if right.max(ty) & !left.ones == 0 {
            rule!(combiner, "idle-or", x);
        } else if left.max(ty) & !right.ones == 0 {
            rule!(combiner, "idle-or", y);
        }
    }
    match combiner.dag.as_constant(y) {
        Some(c) => merge_constants(combiner, Op::or, ty, x, c),
        None => {
            find_rotation(combiner, ty, x, y).or_else(|| regroup_logic(combiner, Op::or, ty, x, y))
        }
    }
}

pub(super) fn combine_xor(combiner: &mut Combiner, ty: Ty, x: Value, y: Value) -> Option<Value> {
    let Some(c) = combiner.dag.as_constant(y) else {
        return regroup_logic(combiner, Op::xor, ty, x, y);
    };
    let source = combiner.dag[x];
    if c as u64 & ty.mask() == 1
        && combiner.op(x).is(OpTraits::COMPARES)
        && combiner.is_on(Combines::COMPARES)
        && combiner.has_one_use(x)
    {
        let inverse = Node::new(source.op.inverse()?, ty);
        let operands = [source.operand(0), source.operand(1)];
        // Where the machine has only this one of the two, its legalizer would undo the rule.
        if combiner.legality < Legality::Operations
            || compare::is_direct_compare(combiner, &inverse, operands)
        {
            rule!(combiner, "invert-compare", { combiner.make(inverse, &operands) });
        }
    }
    merge_constants(combiner, Op::xor, ty, x, c)
}

fn merge_constants(combiner: &mut Combiner, op: Op, ty: Ty, x: Value, c: i64) -> Option<Value> {
    combiner.require(Combines::ALGEBRA)?;
    let (a, inner) = combiner.as_immediate(op, x)?;
    let merged = evaluate(op, ty, inner, c)?;
    if combiner.has_one_use(x)
        || combiner.immediate_cost(op, ty, merged) <= combiner.immediate_cost(op, ty, c)
    {
        rule!(combiner, "merge-constants", ({op} a merged));
    }
    None
}

/// Does once what both operands have done to them.
fn regroup_logic(combiner: &mut Combiner, op: Op, ty: Ty, x: Value, y: Value) -> Option<Value> {
    combiner.require(Combines::ALGEBRA)?;
    if op == Op::xor {
        for (x, y) in [(x, y), (y, x)] {
            if let Some((a, b)) = combiner.as_binary(op, x).filter(|&(a, b)| a == y || b == y) {
                rule!(combiner, "xor-cancels", { if a == y { b } else { a } });
            }
        }
    }
    let left = combiner.dag[x];
    let right = combiner.dag[y];
    if combiner.op(x) != combiner.op(y) || !combiner.has_one_use(x) || !combiner.has_one_use(y) {
        return None;
    }
    match combiner.op(x) {
        Op::shl | Op::srl | Op::sra | Op::and if left.operand(1) == right.operand(1) => {
            rule!(combiner, "hoist-common", ({left.op} ({op} {left.operand(0)} {right.operand(0)}) {left.operand(1)}))
        }
        Op::seteq | Op::setne if op == if left.op == Op::seteq { Op::and } else { Op::or } => {
            let a = left.operand(0);
            let b = right.operand(0);
            let zero = left.operand(1);
            if right.operand(1) != zero || combiner.dag.as_constant(zero) != Some(0) {
                return None;
            }
            let either = combiner.binary(Op::or, a, b);
            rule!(combiner, "merge-zero-tests", {
                combiner.make(Node::new(left.op, ty), &[either, zero])
            })
        }
        _ => None,
    }
}

fn find_rotation(combiner: &mut Combiner, ty: Ty, x: Value, y: Value) -> Option<Value> {
    combiner.require(Combines::ALGEBRA)?;
    let (up, down) = if combiner.op(x) == Op::shl { (x, y) } else { (y, x) };
    let (a, left) = combiner.as_immediate(Op::shl, up)?;
    let (b, right) = combiner.as_immediate(Op::srl, down)?;
    let rotates = combiner.machine.rules().fits_immediate(Op::rotr, ty, right)
        || combiner.supports(Op::rotr, ty);
    if a == b
        && left > 0
        && right > 0
        && left.checked_add(right) == Some(ty.bits().into())
        && rotates
    {
        rule!(combiner, "rotation", (rotr a right));
    }
    None
}
