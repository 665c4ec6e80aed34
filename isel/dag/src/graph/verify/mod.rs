//! The DAG verifier, which checks the [invariants of a DAG](super#invariants).
//!
//! A DAG that lacks an edge usually still compiles to correct code, because nodes are emitted in the
//! order of the arena. The fault shows only when a later change moves a node. So the driver calls
//! [`verify`] after each phase, under `-verify-machineinstrs` and in a build with assertions, and the
//! error names the phase that broke the DAG.
//!
//! | Module | Checks |
//! |---|---|
//! | [`types`] | Each node's operands and their types |
//! | [`sequences`] | Glue, call sequences, and the reads of live-in registers |
//! | [`memory`] | That accesses which may conflict are joined by a path |
//!
//! For example, this is refused. The store may overwrite what the load reads, and takes the chain
//! `t0` where it should take `t3:1`:
//!
//! ```text
//! t3: i64,ch = load t0, t1
//! t5: ch     = store t0, Constant:i64<0>, t2
//! ```

mod memory;
mod sequences;
mod types;

use dagsmith_desc::Machine;
use dagsmith_mir::{BlockId, MachineFunction};

use super::{Dag, Legality, NodeId};

/// A DAG to check, with what it is checked against.
pub(crate) struct Subject<'a> {
    pub machine: &'a Machine,
    pub function: &'a MachineFunction,
    pub block: BlockId,
    pub dag: &'a Dag,
    pub legality: Legality,
    /// After selection, the loads that have moved into another node's instruction.
    pub folded_loads: &'a [FoldedLoad],
}

/// A load that the instruction of a later node does, at the place of that node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FoldedLoad {
    pub load: NodeId,
    pub user: NodeId,
}

/// A broken invariant.
#[derive(Debug)]
pub(crate) struct Fault {
    pub node: NodeId,
    /// What is wrong, as the rest of a sentence that starts with the node's operator.
    pub message: String,
}

/// Fails at `node` unless `holds`.
fn require(holds: bool, node: NodeId, message: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault { node, message: message.into() }) }
}

/// Gives the first invariant that the DAG breaks.
pub(crate) fn verify(subject: &Subject) -> Result<(), Fault> {
    let dag = subject.dag;
    for id in dag.ids() {
        let is_ordered = dag.operands(id).iter().all(|operand| operand.node() < id);
        require(is_ordered, id, "stands before one of its operands")?;
    }
    let live = dag.live_nodes();
    for &id in &live {
        types::check_node(subject, id)?;
    }
    sequences::check_glue(dag, &live)?;
    sequences::check_calls(subject.machine, dag, &live)?;
    sequences::check_live_ins(dag, &live, subject.function[subject.block].live_ins)?;
    memory::check_order(subject, &live)
}

#[cfg(test)]
mod tests;
