//! Checks each node by itself: its operands, and their types.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::{Fault, Subject, require};
use crate::graph::{Dag, Legality, Node, NodeId, Value};

pub(super) fn check_node(subject: &Subject, id: NodeId) -> Result<(), Fault> {
    let dag = subject.dag;
    let node = &dag[id];
    let operands = dag.operands(id);
    let kinds = operands.iter().map(|operand| operand.result().max(1));
    require(kinds.is_sorted(), id, "does not take values, then chains, then glue")?;
    require(
        operands.iter().all(|&it| is_result(dag, it)),
        id,
        "takes a result that no node gives",
    )?;

    let values = &operands[..operands.partition_point(|operand| !operand.is_token())];
    let arity = node.op.arity();
    require(arity == 0 || values.len() == arity, id, "has a wrong number of operands")?;
    let chains = dag.chains(id).count();
    let has_right_chains = match node.op {
        Op::token_factor => chains > 0 && chains == operands.len(),
        Op::intrinsic => chains <= 1,
        op => chains == usize::from(op.is(OpTraits::CHAINED)),
    };
    require(has_right_chains, id, "has a wrong number of chains")?;

    let types: Vec<Ty> = values.iter().map(|&value| dag.ty(value)).collect();
    if !is_well_typed(dag, node, &types) {
        let names: Vec<String> = types.iter().map(|&ty| dag.type_name(ty)).collect();
        let message = format!("cannot give {} from [{}]", dag.type_name(node.ty), names.join(", "));
        return Err(Fault { node: id, message });
    }
    let is_held = subject.machine.is_legal(node.ty) || matches!(node.ty, Ty::none | Ty::flags);
    if subject.legality >= Legality::Types && !is_held {
        return Err(Fault { node: id, message: format!("has the illegal type {}", node.ty) });
    }
    Ok(())
}

/// Whether the node of `value` gives such a result.
fn is_result(dag: &Dag, value: Value) -> bool {
    let op = dag[value].op;
    match value.result() {
        0 => dag[value].ty != Ty::none || matches!(op, Op::symbol | Op::block),
        1 => op.is(OpTraits::PAIR),
        _ => op == Op::entry_token || dag.chains(value.node()).next().is_some(),
    }
}

fn is_well_typed(dag: &Dag, node: &Node, operands: &[Ty]) -> bool {
    use Op::*;
    let ty = node.ty;
    let lanes = |ty| dag.vector_type(ty).map(|vector| vector.lanes);
    let lane = |ty| dag.lane_ty(ty);
    match (node.op, operands) {
        (bitcast, &[from]) => dag.bits(from) == dag.bits(ty),
        (load, &[address]) => address.is_int() && node.suffix == ty,
        (store, &[value, address]) => address.is_int() && dag.bits(node.suffix) <= dag.bits(value),
        _ if !ty.has_lanes() && !operands.iter().any(|it| it.has_lanes()) => {
            fits_scalars(node, ty, operands)
        }
        (intrinsic, _) => true,
        (splat | build_vector, _) => operands.iter().all(|&it| it == lane(ty)),
        (extract_element, &[vector, index]) => lane(vector) == ty && index.is_int(),
        (insert_element, &[vector, new, index]) => {
            vector == ty && new == lane(ty) && index.is_int()
        }
        (vector_shuffle, &[x, y]) => {
            x == y && lane(x) == lane(ty) && lanes(ty) == Some(dag.shuffle_mask(node).len() as u32)
        }
        (reduce | reduce_in_order, _) => operands.iter().all(|&it| lane(it) == ty),
        (build_parts, _) => operands.iter().all(|it| it.is_vector()),
        (extract_part, _) => ty.is_vector(),
        (masked_load | expand_load, &[_, mask, data])
        | (masked_store | compress_store, &[data, _, mask]) => {
            lane(mask) == Ty::i1 && lanes(mask) == lanes(data)
        }
        // Any other operator works lane by lane, and a scalar operand serves all lanes.
        _ => {
            let scalars: Vec<Ty> = operands.iter().map(|&it| lane(it)).collect();
            operands.iter().all(|&it| lanes(it).is_none() || lanes(it) == lanes(ty))
                && fits_scalars(&Node { suffix: lane(node.suffix), ..*node }, lane(ty), &scalars)
        }
    }
}

/// Whether `node` can give a `ty` from `operands`, all of which are scalars or registers.
fn fits_scalars(node: &Node, ty: Ty, operands: &[Ty]) -> bool {
    use Op::*;
    match (node.op, operands) {
        // The selector's rules say which scalars an operator on the lanes of a register takes.
        _ if node.suffix.is_shape() => true,
        (trunc, &[from]) => from.is_int() && ty.is_int() && ty.bits() < from.bits(),
        (zext | sext | anyext, &[from]) => from.is_int() && ty.is_int() && ty.bits() > from.bits(),
        (fptrunc | fpext, &[from]) => from.is_float() && ty.is_float(),
        (fptosi | fptoui, &[from]) => from.is_float() && ty.is_int(),
        (sitofp | uitofp, &[from]) => from.is_int() && ty.is_float(),
        (select, &[condition, x, y]) => condition.is_int() && x == ty && y == ty,
        (brcond, &[condition, _]) => condition.is_int(),
        (extload | sextload | zextload, &[address]) => {
            address.is_int() && node.suffix.bits() < ty.bits()
        }
        (op, &[x, y]) if op.is(OpTraits::COMPARES) => x == y && ty.is_int(),
        (op, _) if op.is(OpTraits::CONVERTS | OpTraits::CHAINED) || op.arity() == 0 => true,
        _ => operands.iter().all(|&operand| operand == ty),
    }
}
