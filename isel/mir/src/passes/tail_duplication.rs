//! Replaces a jump that placement could not remove by a copy of the short block that it leads to.

use dagsmith_desc::{Effects, Generic, Machine};

use super::{CallAttributes, only_jumps_to, threading};
use crate::{BlockId, InstFlags, MachineFunction, Properties};

/// How many instructions are copied of a block that ends in an indirect jump.
const MAX_INDIRECT_SIZE: usize = 20;
/// How many instructions are copied of any other block.
const MAX_SIZE: usize = 2;
/// How many are copied of such a block where the jump runs more often than the function is called.
const MAX_HOT_SIZE: usize = 4;

/// Copies short blocks over the jumps to them.
#[doc(alias = "TailDuplicator")]
pub fn duplicate_tails(
    machine: &Machine,
    function: &mut MachineFunction,
    attributes: CallAttributes,
) -> u32 {
    let mut copies = 0;
    if !function.properties.contains(Properties::OPT_SIZE) && threading::has_labels(function) {
        copies = threading::copy_dispatches(machine, function, attributes);
    }
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let next = function.layout.get(position + 1).copied();
        let Some(tail) =
            only_jumps_to(function, block).filter(|&tail| tail != block && Some(tail) != next)
        else {
            continue;
        };
        if !is_profitable(function, block, tail, next)
            || function[tail].insts.iter().any(|inst| attributes.forbids_copying(inst))
        {
            continue;
        }
        function[block].insts.pop();
        for index in 0..function[tail].insts.len() {
            let copy = function.operands.duplicate(&function.blocks[tail.index()].insts[index]);
            function[block].insts.push(copy);
        }
        // A copy of an indirect jump keeps its edge to the original, which stands for all of that
        // one's edges: copying them too would make their number quadratic.
        if !function[tail].insts.last().is_some_and(|last| last.has(Effects::INDIRECT)) {
            function[block].successors = function[tail].successors.clone();
        }
        copies += 1;
    }
    if copies > 0 {
        function.remove_unreachable_blocks();
    }
    copies
}

fn is_profitable(
    function: &MachineFunction,
    block: BlockId,
    tail: BlockId,
    next: Option<BlockId>,
) -> bool {
    let tail = &function[tail];
    if tail.insts.len() > MAX_INDIRECT_SIZE
        || tail
            .insts
            .iter()
            .any(|inst| inst.is(Generic::InlineAsm) || inst.flags.contains(InstFlags::LEAVES))
    {
        return false;
    }
    let size = tail
        .insts
        .iter()
        .filter(|inst| inst.desc.generic.is_none() && !inst.has(Effects::JUMP))
        .count();
    let has = |effects| tail.insts.iter().any(|inst| inst.has(effects));
    let most = match () {
        _ if has(Effects::CALL) => 0,
        _ if function.properties.contains(Properties::OPT_SIZE) => 1,
        _ if has(Effects::INDIRECT)
            && tail.insts.iter().all(|inst| inst.desc.generic.is_none()) =>
        {
            MAX_INDIRECT_SIZE
        }
        _ if has(Effects::INDIRECT) => 0,
        _ if function[block].frequency > 1.0 => MAX_HOT_SIZE,
        _ => MAX_SIZE,
    };
    // A copy that ends in a jump of its own gains only if that jump is rare or falls through.
    let ends_well = !has(Effects::JUMP)
        || tail
            .successors
            .iter()
            .any(|edge| Some(edge.to) == next || (has(Effects::BRANCH) && edge.probability > 0.8));
    size <= most && ends_well
}
