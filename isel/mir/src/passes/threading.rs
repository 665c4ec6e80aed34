//! Gives each handler of a threaded interpreter an indirect jump of its own.
//!
//! A front end merges all of a function's computed gotos into one block, which keeps the number of
//! edges linear, and the optimiser then sinks the handlers' common ends into further blocks before
//! it. So the *dispatch* is a short chain of blocks. It stays shared through register allocation, and
//! is copied afterwards, which saves each handler a jump and lets the processor predict each apart.

use dagsmith_desc::{Effects, Machine};
use smallvec::SmallVec;

use super::{CallAttributes, only_jumps_to};
use crate::{BlockId, Edge, InstFlags, MachineFunction, MachineInst};

/// The most instructions in a dispatch that is copied.
const MAX_DISPATCH_SIZE: usize = 32;
/// The most blocks in one.
const MAX_DISPATCH_BLOCKS: usize = 6;
/// A dispatch with fewer edges into it is one handler's own, where that handler's paths meet.
const MIN_SHARING_EDGES: u32 = 3;
/// A branch that leads to the dispatch less often than this gets no copy.
const MIN_PROBABILITY: f32 = 0.3;

/// The blocks from `first` to a computed goto, if each only jumps to the next and all are short.
pub(super) fn dispatch_from(
    function: &MachineFunction,
    first: BlockId,
) -> Option<SmallVec<[BlockId; MAX_DISPATCH_BLOCKS]>> {
    let mut chain = SmallVec::new();
    let mut size = 0;
    let mut block = first;
    while chain.len() < MAX_DISPATCH_BLOCKS {
        chain.push(block);
        size += function[block].insts.len() - 1;
        if size >= MAX_DISPATCH_SIZE || !function[block].insts.iter().all(can_copy) {
            return None;
        } else if ends_in_computed_goto(function, block) {
            return Some(chain);
        }
        block = only_jumps_to(function, block)?;
    }
    None
}

fn can_copy(inst: &MachineInst) -> bool {
    inst.desc.generic.is_none()
        && !inst.has(Effects::CALL)
        && !inst.flags.contains(InstFlags::LEAVES)
}

/// Whether `block` ends in a jump to an address that the program has computed.
fn ends_in_computed_goto(function: &MachineFunction, block: BlockId) -> bool {
    let block = &function[block];
    block.jump_table.is_none()
        && block.successors.len() > 1
        && block.insts.last().is_some_and(|last| last.has(Effects::INDIRECT))
}

/// Whether a computed goto has anywhere to go in `function`.
pub(super) fn has_labels(function: &MachineFunction) -> bool {
    function.blocks.iter().any(|block| block.address_taken)
}

/// Gives a handler that reaches the dispatch by a conditional branch a jump, which a copy can replace.
fn split_branches_to_dispatch(machine: &Machine, function: &mut MachineFunction) {
    let mut edges_into = vec![0; function.blocks.len()];
    for edge in function.layout.iter().flat_map(|&block| &function[block].successors) {
        edges_into[edge.to.index()] += 1;
    }
    let mut edges = Vec::new();
    for (position, &block) in function.layout.iter().enumerate() {
        let code = &function[block];
        let branches = code.insts[code.first_terminator()].has(Effects::BRANCH);
        let needs_copy = |edge: &&Edge| {
            edge.probability >= MIN_PROBABILITY
                && edges_into[edge.to.index()] >= MIN_SHARING_EDGES
                && function.layout.get(position + 1) != Some(&edge.to)
                && function.can_split_edge(block, edge.to)
                && dispatch_from(function, edge.to).is_some()
        };
        if branches {
            edges.extend(code.successors.iter().filter(needs_copy).map(|edge| (block, edge.to)));
        }
    }
    function.split_edges(machine, &edges);
}

/// Copies the dispatch over each jump to it, and gives the number of copies.
pub(super) fn copy_dispatches(
    machine: &Machine,
    function: &mut MachineFunction,
    attributes: CallAttributes,
) -> u32 {
    split_branches_to_dispatch(machine, function);
    // All chains are found first, since a block that has its copy may be part of another's chain.
    let mut copies = Vec::new();
    for (position, &block) in function.layout.iter().enumerate() {
        let Some(first) = only_jumps_to(function, block) else { continue };
        let Some(chain) = dispatch_from(function, first) else { continue };
        let Some((&goto, before)) = chain.split_last() else { continue };
        let bodies =
            before.iter().flat_map(|&it| &function[it].insts[..function[it].insts.len() - 1]);
        let insts: Vec<MachineInst> = bodies.chain(&function[goto].insts).copied().collect();
        // A block that falls into the dispatch has no jump to save. The others get their own.
        if function.layout.get(position + 1) != Some(&first)
            && !insts.iter().any(|inst| attributes.forbids_copying(inst))
        {
            copies.push((block, insts, goto));
        }
    }
    for (block, insts, goto) in &copies {
        function[*block].insts.pop();
        for inst in insts {
            let copy = function.operands.duplicate(inst);
            function[*block].insts.push(copy);
        }
        // An edge to the original stands for all of that one's: copying them would be quadratic.
        function[*block].successors = smallvec::smallvec![Edge { to: *goto, probability: 1.0 }];
    }
    copies.len() as u32
}
