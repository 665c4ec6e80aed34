//! Tells whether patterns cover a whole DAG, as they do most without any further legalization.

use dagsmith_desc::{Machine, Op, OpTraits, Ty};

use crate::graph::known_bits::KnownBitsAnalysis;
use crate::graph::legality::{branch_takes, branches, is_costly_constant, is_selectable};
use crate::graph::{Dag, Node, NodeId, Usage, Value};

/// Finds how each node is used, and returns whether the selector can cover them all.
///
/// On the way it does the two things that need no new node: a load whose value is unused becomes
/// its chain, and one that may use any extension takes an extension that the machine has.
pub(in crate::legalize) fn check_coverage(
    machine: &Machine,
    dag: &mut Dag,
    usages: &mut Vec<Usage>,
    known: &mut KnownBitsAnalysis,
) -> bool {
    known.forget_stale();
    let count = dag.node_count();
    usages.clear();
    usages.resize(count, Usage::default());
    let usages = &mut usages[..count];
    usages[dag.root.unwrap_or(Dag::ENTRY).node().index()] = Usage(Usage::LIVE);
    let mut covered = true;
    let mut has_large_constants = false;
    for index in (1..count).rev() {
        let id = NodeId(index as u32);
        let usage = usages[index];
        if !usage.is_live() {
            continue;
        }
        let mut flags = [Usage::PLAIN; 3];
        if is_plumbing(dag[id].op) {
            let node = &dag[id];
            if node.count == 0 {
                has_large_constants |=
                    node.op == Op::constant && i32::try_from(node.number()).is_err();
                continue;
            }
            let is_needed = !matches!(node.op, Op::token_factor | Op::copy_from_reg);
            usages[index].0 |= u32::from(is_needed) * Usage::EFFECT;
        } else {
            if dag[id].op == Op::extload {
                known.forget_from(id);
            }
            finalize_load(machine, &mut dag.nodes[index], usage);
            covered &= examine(machine, dag, id, usage, &mut flags);
            usages[index].0 |= u32::from(dag.has_effect(id)) * Usage::EFFECT;
        }
        // The operands that a node lacks are out of range.
        let mut note = |operand: Value, flags| {
            if let Some(usage) = usages.get_mut(operand.node().index()) {
                usage.add(operand, flags);
            }
        };
        match dag[id] {
            Node { count: 0..=3, operands, .. } => {
                for at in 0..3 {
                    note(operands[at], flags[at]);
                }
            }
            _ => {
                let flags = flags.into_iter().chain(std::iter::repeat(Usage::PLAIN));
                for (&operand, flags) in dag.operands(id).iter().zip(flags) {
                    note(operand, flags);
                }
            }
        }
    }
    let takes_costly = |id: NodeId| {
        let is_costly =
            |it: &Value| !it.is_token() && is_costly_constant(machine, &dag[id], &dag[*it]);
        usages[id.index()].is_live() && dag.operands(id).iter().any(is_costly)
    };
    covered && !(has_large_constants && dag.ids().any(takes_costly))
}

/// Whether the selector can cover a node. Takes from `flags` what its operands are not used for.
#[inline(always)]
fn examine(machine: &Machine, dag: &Dag, id: NodeId, usage: Usage, flags: &mut [u32; 3]) -> bool {
    let node = &dag[id];
    if let Some(address) = node.op.address_operand() {
        flags[address] &= !Usage::COMPUTED_WITH;
    } else if branches(machine, node) {
        let compare = &dag[node.operand(0)];
        let takes =
            |op, x, y| branch_takes(machine, dag, op, compare.operand(x), compare.operand(y));
        let compares = compare.op.is(OpTraits::COMPARES);
        if compares && takes(compare.op, 0, 1) {
            flags[0] &= !Usage::AS_VALUE;
        } else if compares && compare.op.swapped().is_some_and(|op| takes(op, 1, 0))
            || !machine.rules().branches_on_booleans()
        {
            return false;
        }
    }
    usage.is_condition() || is_selectable(machine, dag, node, dag.operands(id))
}

/// The commonest of the operators that every machine has.
#[inline]
fn is_plumbing(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        token_factor
            | copy_from_reg
            | copy_to_reg
            | constant
            | block
            | symbol
            | callseq_start
            | callseq_end
    )
}

#[inline]
fn finalize_load(machine: &Machine, node: &mut Node, usage: Usage) {
    if !matches!(node.op, Op::load | Op::extload | Op::sextload | Op::zextload) {
        return;
    }
    if usage.count() == 0 && !node.memory().volatile {
        *node = node.as_chain(node.operand(1));
    } else if node.op == Op::extload {
        let rules = machine.rules();
        let signed = node.suffix == Ty::i32
            && node.ty == Ty::i64
            && machine.target().hooks.sign_extends_32_bits;
        let choices =
            if signed { [Op::sextload, Op::zextload] } else { [Op::zextload, Op::sextload] };
        node.op = choices
            .into_iter()
            .find(|&op| rules.supports(op, node.ty, node.suffix))
            .unwrap_or(Op::extload);
    }
}
