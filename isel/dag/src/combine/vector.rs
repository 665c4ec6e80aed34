//! Rules for vectors, which run once, before those are legalized.
//!
//! A vector with one constant in every lane counts as that number, so the rules for constants and
//! for division serve vectors as they serve scalars.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::{Combiner, Combines, divide, rule};
use crate::graph::vector::{ANY_LANE, has_vector_registers};
use crate::graph::{Node, Value};

/// How many moves a lane is followed back through.
const MAX_MOVES: u32 = 8;

/// Tries the rules for a node that gives or takes a vector.
pub(super) fn combine_vector(
    combiner: &mut Combiner,
    node: &Node,
    operands: &[Value],
) -> Option<Value> {
    use Op::*;
    let ty = node.ty;
    match (node.op, operands) {
        (extract_element, &[vector, index]) => {
            combiner.require(Combines::VECTORS)?;
            let scalar = scalar_at(combiner, vector, combiner.dag.as_lane_number(index)?)?;
            rule!(combiner, "extract-scalar", scalar)
        }
        (vector_shuffle, &[x, y]) => combine_shuffle(combiner, node, x, y),
        (bitcast, &[x]) => {
            combiner.require(Combines::VECTORS)?;
            let source = combiner.as_unary(bitcast, x).filter(|&it| combiner.dag.ty(it) == ty)?;
            rule!(combiner, "vector-round-trip", source)
        }
        (op, &[x, y]) if !op.is(OpTraits::PAIR) && has_plain_integers(combiner, x) => {
            combine_lanewise(combiner, node, x, y)
        }
        _ => None,
    }
}

/// Whether `value` is a vector of integers that the rules can reckon with.
fn has_plain_integers(combiner: &Combiner, value: Value) -> bool {
    let ty = combiner.dag.ty(value);
    ty.has_lanes() && ty.extended_index().is_none() && ty.lane().is_int() && ty.lane().bits() <= 64
}

fn combine_lanewise(combiner: &mut Combiner, node: &Node, x: Value, y: Value) -> Option<Value> {
    use Op::*;
    let [first, second] = [x, y].map(|operand| combiner.dag.as_number(operand));
    if let (Some(_), None, Some(swapped)) = (first, second, node.op.swapped()) {
        return Some(combiner.make(Node { op: swapped, ..*node }, &[y, x]));
    } else if let Some(folded) = combiner.fold_binary(node, x, y) {
        return Some(folded);
    }
    match node.op {
        sdiv | udiv | srem | urem => divide::combine_division(combiner, node, x, y),
        mul => {
            combiner.require(Combines::MULTIPLY)?;
            let factor = second? as u64 & node.ty.lane().mask();
            factor.is_power_of_two().then_some(())?;
            rule!(combiner, "multiply-lanes-by-shift", (shl x {factor.ilog2()}))
        }
        _ => None,
    }
}

/// Whether the machine finds the high halves of the products of a vector `ty` in registers: by
/// the operator `high`, or by multiplying lanes of twice the width.
pub(super) fn multiplies_lanes_quickly(combiner: &Combiner, high: Op, ty: Ty) -> bool {
    let covers = |op, lane: Ty| {
        lane.shape().is_some_and(|shape| combiner.machine.rules().supports_lanes(op, shape, None))
    };
    has_vector_registers(combiner.machine)
        && ty.lanes() > 2
        && (covers(high, ty.lane()) || covers(Op::mul, Ty::int(2 * ty.lane().bits())))
}

fn combine_shuffle(combiner: &mut Combiner, node: &Node, x: Value, y: Value) -> Option<Value> {
    combiner.require(Combines::VECTORS)?;
    let count = combiner.dag.vector_type(combiner.dag.ty(x))?.lanes;
    let mask = combiner.dag.shuffle_mask(node);
    let mut wanted = mask.iter().copied().zip(0..).filter(|&(lane, _)| lane != ANY_LANE);
    if node.ty == combiner.dag.ty(x) && wanted.clone().all(|(lane, place)| lane == place) {
        rule!(combiner, "idle-shuffle", x);
    }
    let (first, _) = wanted.next()?;
    wanted.all(|(lane, _)| lane == first).then_some(())?;
    let scalar = scalar_at(combiner, if first < count { x } else { y }, (first % count).into())?;
    rule!(combiner, "shuffle-to-splat", { combiner.dag.splat(node.ty, scalar) })
}

/// The scalar that was put in lane `index` of `vector`, if that can be seen.
fn scalar_at(combiner: &Combiner, mut vector: Value, mut index: u64) -> Option<Value> {
    for _ in 0..MAX_MOVES {
        let node = &combiner.dag[vector];
        let operands = combiner.dag.operands(vector.node());
        match node.op {
            Op::splat => return Some(operands[0]),
            Op::build_vector => return operands.get(index as usize).copied(),
            Op::insert_element if combiner.dag.as_lane_number(operands[2])? == index => {
                return Some(operands[1]);
            }
            Op::insert_element => vector = operands[0],
            Op::vector_shuffle => {
                let count = combiner.dag.vector_type(combiner.dag.ty(operands[0]))?.lanes;
                let lane = *combiner.dag.shuffle_mask(node).get(index as usize)?;
                vector = *operands.get((lane / count) as usize)?;
                index = (lane % count).into();
            }
            _ => return None,
        }
    }
    None
}
