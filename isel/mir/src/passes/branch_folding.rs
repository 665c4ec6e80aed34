//! Removes the blocks that only jump, once allocation has shown which edges need no code.

use dagsmith_desc::{Effects, Generic, Machine};

use super::{only_jumps_to, threading};
use crate::{BlockId, MachineFunction, Operand};

/// Leads edges past empty blocks, drops branches that decide nothing, and drops dead blocks.
#[doc(alias = "BranchFolder")]
pub fn fold_branches(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let before = function.layout.len();
    if threading::has_labels(function) {
        return_labels(function);
    }
    // Dropping a branch may empty its block. A few rounds find nearly all, at a bounded cost.
    for _ in 0..3 {
        let destination = destinations(function);
        let mut emptied = false;
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            if function[block].successors.iter().any(|edge| destination[edge.to.index()] != edge.to)
            {
                function.retarget(block, |target| destination[target.index()]);
            }
            emptied |= drop_idle_branches(machine, function, block);
        }
        if !emptied {
            break;
        }
    }
    function.remove_unreachable_blocks();
    (before - function.layout.len()) as u32
}

/// Gives a label back to the block for which it was made, if the edge between them needed no code.
fn return_labels(function: &mut MachineFunction) {
    for block in function.layout.clone() {
        if function[block].address_taken
            && function[block].insts.len() == 1
            && let Some(next) = only_jumps_to(function, block)
            && !function[next].address_taken
            && function[next].ir_block == function[block].ir_block
        {
            function[block].address_taken = false;
            function[next].address_taken = true;
        }
    }
}

/// For each block, the first one with any work in it that control reaches from there.
fn destinations(function: &MachineFunction) -> Vec<BlockId> {
    let mut destination: Vec<BlockId> = (0..function.blocks.len() as u32).map(BlockId).collect();
    let find = |destination: &mut [BlockId], mut block: BlockId| {
        while destination[block.index()] != block {
            destination[block.index()] = destination[destination[block.index()].index()];
            block = destination[block.index()];
        }
        block
    };
    for &block in &function.layout[1..] {
        let data = &function[block];
        if data.insts.len() == 1
            && !data.address_taken
            && data.landing_pad.is_none()
            && let Some(next) = only_jumps_to(function, block)
        {
            // In a cycle of empty blocks, the last one finds itself and stays.
            destination[block.index()] = find(&mut destination, next);
        }
    }
    for &block in &function.layout {
        destination[block.index()] = find(&mut destination, block);
    }
    destination
}

/// Drops the branches of a block whose edges all lead to one place, or whose other edge leads to
/// nothing but `UNREACHABLE`.
fn drop_idle_branches(machine: &Machine, function: &mut MachineFunction, block: BlockId) -> bool {
    let first = function[block].first_terminator();
    let branch = function[block].insts[first];
    if !branch.has(Effects::BRANCH)
        || !function[block].insts.last().is_some_and(|last| last.has(Effects::JUMP))
    {
        return false;
    }
    let is_dead_end = |to: BlockId| function[to].insts[0].is(Generic::Unreachable);
    let mut edge = match function[block].successors[..] {
        [only] => only,
        [dead, other] | [other, dead] if is_dead_end(dead.to) => other,
        _ => return false,
    };
    edge.probability = 1.0;
    function[block].insts.truncate(first);
    function[block].successors = smallvec::smallvec![edge];
    function.push(block, machine.target().frame.jump, &[Operand::Block(edge.to)], branch.origin);
    first == 0
}
