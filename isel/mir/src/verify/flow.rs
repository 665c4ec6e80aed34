//! Blocks end as they must, and their edges are the ones that their terminators take.

use dagsmith_desc::{Effects, Generic};

use super::Fault;
use crate::{BlockId, InstFlags, MachineFunction, Operand};

/// Which blocks are in the layout.
pub(super) fn check_layout(function: &MachineFunction) -> Result<Vec<bool>, Fault> {
    let Some(&entry) = function.layout.first() else {
        return Err(Fault::in_block(BlockId(0), "the function has no block"));
    };
    let mut live = vec![false; function.blocks.len()];
    for &block in &function.layout {
        if live.get_mut(block.index()).is_none_or(|live| std::mem::replace(live, true)) {
            return Err(Fault::in_block(block, "it does not exist, or is in the layout twice"));
        }
    }
    let is_live = |block: BlockId| live.get(block.index()) == Some(&true);
    for &block in &function.layout {
        for edge in &function[block].successors {
            if !is_live(edge.to) || edge.to == entry {
                return Err(Fault::in_block(
                    block,
                    format!("its successor bb{} is dead or the entry", edge.to.0),
                ));
            }
            if !(0.0..=1.01).contains(&edge.probability) {
                return Err(Fault::in_block(
                    block,
                    format!("an edge has the probability {}", edge.probability),
                ));
            }
        }
    }
    match function
        .frame
        .opens_in
        .iter()
        .chain(&function.frame.closes_in)
        .find(|&&block| !is_live(block))
    {
        Some(&block) => Err(Fault::in_block(block, "the frame opens or closes in a dead block")),
        None => Ok(live),
    }
}

pub(super) fn check_block(function: &MachineFunction, id: BlockId) -> Result<(), Fault> {
    let block = &function[id];
    let ends = Effects::JUMP | Effects::INDIRECT | Effects::RETURN;
    let (body, terminators) = block.insts.split_at(block.first_terminator());
    let Some((last, branches)) = terminators
        .split_last()
        .filter(|(last, _)| last.has(ends) || last.is(Generic::Unreachable))
    else {
        return Err(Fault::in_block(id, "it does not end in a jump or a return"));
    };
    if let Some(inst) =
        body[block.phi_count()..].iter().find(|inst| inst.is_terminator() || inst.is(Generic::Phi))
    {
        return Err(Fault::at(id, inst, "it stands in the middle of its block"));
    }
    if let Some(inst) = branches
        .iter()
        .find(|inst| !inst.has(Effects::BRANCH) && !inst.flags.contains(InstFlags::LEAVES))
    {
        return Err(Fault::at(id, inst, "another terminator follows it"));
    }

    let mut successors: Vec<BlockId> = block.successors.iter().map(|edge| edge.to).collect();
    successors.sort_unstable();
    if successors.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(Fault::in_block(id, "it lists a successor twice"));
    }
    let mut targets: Vec<BlockId> = terminators
        .iter()
        .flat_map(|inst| &function.operands[inst])
        .filter_map(Operand::block)
        .collect();
    match block.jump_table.map(|table| function.jump_tables.get(table as usize)) {
        Some(Some(table)) if last.has(Effects::INDIRECT) => targets.extend(&table.targets),
        Some(_) => return Err(Fault::in_block(id, "its jump table does not exist or is not used")),
        None if last.has(Effects::INDIRECT) && !last.has(Effects::RETURN) => return Ok(()),
        None => {}
    }
    targets.sort_unstable();
    targets.dedup();
    if targets != successors {
        return Err(Fault::in_block(id, "its successors are not the targets of its terminators"));
    }
    Ok(())
}
