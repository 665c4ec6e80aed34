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
        let message = format!("cannot give {} from {types:?}", node.ty);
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

fn is_well_typed(_: &Dag, node: &Node, operands: &[Ty]) -> bool {
    use Op::*;
    let ty = node.ty;
    match (node.op, operands) {
        // The selector's rules say which scalars an operator on the lanes of a register takes.
        _ if node.suffix.is_shape() => true,
        (trunc, &[from]) => from.is_int() && ty.is_int() && ty.bits() < from.bits(),
        (zext | sext | anyext, &[from]) => from.is_int() && ty.is_int() && ty.bits() > from.bits(),
        (fptrunc | fpext, &[from]) => from.is_float() && ty.is_float(),
        (fptosi | fptoui, &[from]) => from.is_float() && ty.is_int(),
        (sitofp | uitofp, &[from]) => from.is_int() && ty.is_float(),
        (bitcast, &[from]) => from.bits() == ty.bits(),
        (select, &[condition, x, y]) => condition.is_int() && x == ty && y == ty,
        (brcond, &[condition, _]) => condition.is_int(),
        (load, &[address]) => address.is_int() && node.suffix == ty,
        (extload | sextload | zextload, &[address]) => {
            address.is_int() && node.suffix.bits() < ty.bits()
        }
        (store, &[value, address]) => address.is_int() && node.suffix.bits() <= value.bits(),
        (op, &[x, y]) if op.is(OpTraits::COMPARES) => x == y && ty.is_int(),
        (op, _) if op.is(OpTraits::CONVERTS | OpTraits::CHAINED) || op.arity() == 0 => true,
        _ => operands.iter().all(|&operand| operand == ty),
    }
}
