//! The inputs of a function's phis, listed by the block that gives them.
//!
//! IR lists the inputs with the phi. The builder needs them the other way round: at the end of each
//! block it puts in registers what that block gives, and only writes the `PHI`s after the last.

use dagsmith_ir::{self as ir, Block, Body};
use dagsmith_mir::{BlockId, MachineInst, Operand, Register};

use super::info::FunctionLoweringInfo;
use super::refill;

/// The end of a list.
pub(crate) const END: u32 = u32::MAX;

/// What one IR block gives one phi.
#[derive(Clone, Copy)]
pub(crate) struct PhiInput {
    pub phi: ir::Value,
    pub value: ir::Value,
    /// The first of the registers that hold the value, once the block is built.
    pub first: Register,
    /// The block's next input. Those for one successor are neighbours.
    pub next: u32,
}

/// A machine block that leads to a block with phis.
#[derive(Clone, Copy)]
pub(crate) struct PhiEdge {
    pub from: BlockId,
    /// The first of the inputs that come along that edge. They are for the block's phis, last to first.
    pub inputs: u32,
    /// The block's next edge.
    pub next: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockLists {
    /// What the block gives the phis of its successors.
    pub inputs: u32,
    /// The machine blocks that lead to it.
    pub edges: u32,
    /// Its part of the inputs of the block that was built last.
    pub latest: u32,
}

/// Linked lists in flat tables, so that a phi with thousands of inputs is never searched.
#[derive(Default)]
pub(crate) struct Phis {
    pub lists: Vec<BlockLists>,
    pub inputs: Vec<PhiInput>,
    pub edges: Vec<PhiEdge>,
    /// For each edge at one block, the input for the phi at hand.
    pub cursors: Vec<PhiEdge>,
    pub operands: Vec<Operand>,
    pub written: Vec<MachineInst>,
    /// The blocks that start the builder's own loops, whose `PHI`s are written already.
    pub loop_heads: Vec<BlockId>,
}

impl Phis {
    pub fn collect(&mut self, body: &Body, info: &FunctionLoweringInfo) {
        refill(
            &mut self.lists,
            body.block_count(),
            BlockLists { inputs: END, edges: END, latest: END },
        );
        self.inputs.clear();
        self.edges.clear();
        self.loop_heads.clear();
        for &block in info.cfg.reverse_post_order() {
            for &phi in body
                .phis(Block::from_index(block as usize))
                .iter()
                .filter(|&&phi| info.is_used(phi))
            {
                for (value, from) in body.incoming(phi) {
                    let head = &mut self.lists[from.index()].inputs;
                    if self.inputs.get(*head as usize).is_none_or(|last| last.phi != phi) {
                        let next = std::mem::replace(head, self.inputs.len() as u32);
                        self.inputs.push(PhiInput {
                            phi,
                            value,
                            first: Register::from_code(0),
                            next,
                        });
                    }
                }
            }
        }
    }

    /// Sets the cursors to the inputs of the last phi of `block`.
    pub fn rewind(&mut self, block: Block) {
        self.cursors.clear();
        let mut at = self.lists[block.index()].edges;
        while let Some(&edge) = self.edges.get(at as usize) {
            self.cursors.push(edge);
            at = edge.next;
        }
        self.cursors.reverse();
    }

    /// Moves the cursors to the inputs of the phi before.
    pub fn advance(&mut self) {
        for cursor in self.cursors.iter_mut() {
            cursor.inputs = self.inputs[cursor.inputs as usize].next;
        }
    }
}
