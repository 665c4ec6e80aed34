//! Checks the runs of nodes that hold values in physical registers: glued nodes, call sequences,
//! and the reads with which a block starts.

use dagsmith_desc::{Machine, Op, OpTraits, RegSet};
use dagsmith_mir::InstFlags;

use super::{Fault, require};
use crate::graph::{Dag, Node, NodeId};

/// Whether `node` is a constant or a constant address, or reads a constant from memory.
fn is_constant(node: &Node) -> bool {
    node.count == 0
        || node.op.takes_symbol() && node.op != Op::tls_descriptor
        || node.is_plain_load() && node.memory().invariant
}

/// Each glue has one user, and only constants stand between the two.
pub(super) fn check_glue(dag: &Dag, live: &[NodeId]) -> Result<(), Fault> {
    let mut previous = None;
    for &id in live {
        if let Some(producer) = dag.glued_to(id) {
            require(previous == Some(producer), id, "is parted from the node that it is glued to")?;
        }
        if !is_constant(&dag[id]) {
            previous = Some(id);
        }
    }
    Ok(())
}

/// Whether `op` stays a few plain instructions on every machine, and never becomes a call.
fn is_always_inline(op: Op) -> bool {
    use Op::*;
    op.is(OpTraits::CHAINED)
        || op.arity() == 0
        || matches!(op, add | sub | and | or | xor | shl | srl | sra | shl32 | srl32 | sra32)
        || matches!(op, trunc | zext | sext | anyext | sext_inreg | assert_sext | assert_zext)
        || matches!(op, bitcast | float_bits | float_from_bits | extract_part)
        || matches!(op, make_pair | low_word | high_word | chain_word)
}

/// Call sequences are bracketed, and hold nothing that may overwrite their arguments.
pub(super) fn check_calls(machine: &Machine, dag: &Dag, live: &[NodeId]) -> Result<(), Fault> {
    let library = machine.abi().library;
    let homes = library.home_bytes(machine).next_multiple_of(library.stack_align);
    let mut open: Vec<NodeId> = Vec::new();
    for &id in live {
        let node = &dag[id];
        let outer = open.last().copied();
        match node.op {
            // Only a copy of an argument in memory is made by a call inside another.
            Op::callseq_start => {
                let is_harmless =
                    node.stack_bytes() <= homes.into() && dag.chains(id).all(|it| it != Dag::ENTRY);
                require(outer.is_none() || is_harmless, id, "stands inside another call sequence")?;
                open.push(id);
            }
            Op::call => {
                require(outer.is_some(), id, "stands outside a call sequence")?;
                // The sequence of a call that may throw is closed in the next block.
                if dag.site(node).1.contains(InstFlags::LEAVES) {
                    open.pop();
                }
            }
            Op::callseq_end if outer.is_none() => {
                require(dag.operands(id) == [Dag::ENTRY], id, "closes no call sequence")?;
            }
            Op::callseq_end => {
                let follows_call = dag.glued_to(id).is_some_and(|call| dag[call].op == Op::call);
                require(follows_call, id, "is not glued to a call")?;
                open.pop();
            }
            op if outer.is_some() && !is_constant(node) => {
                require(is_always_inline(op), id, "may become a call inside a call sequence")?;
                let is_inside = dag.chains(id).all(|chain| Some(chain.node()) >= outer);
                require(is_inside, id, "stands in a call sequence whose chain it is not on")?;
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |start| require(false, start, "is never closed"))
}

/// Nothing that needs an instruction comes before a read of a register that is live into the block.
pub(super) fn check_live_ins(dag: &Dag, live: &[NodeId], live_ins: RegSet) -> Result<(), Fault> {
    let mut has_begun = false;
    for &id in live {
        if dag.reads_live_in(id, live_ins) {
            require(!has_begun, id, "reads a live-in register that may have been overwritten")?;
        }
        let node = &dag[id];
        has_begun |= node.count > 0 && !matches!(node.op, Op::copy_from_reg | Op::callseq_end);
    }
    Ok(())
}
