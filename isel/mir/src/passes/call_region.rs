//! Keeps values out of saved registers until control is on its way to a call.
//!
//! An argument that must survive a call would get a saved register from the entry on, and so would
//! have even an early return open the frame. A copy where the calls begin gives it two lives.

use dagsmith_desc::{Effects, Generic};

use super::virtual_inputs;
use crate::{
    Analysis, BlockId, InstFlags, MachineFunction, MachineInst, Operand, Origin, Register, Role,
};

/// In a larger function the frame is a small part of the work.
const MOST_BLOCKS: usize = 48;
/// A region that is entered more often than this for each call might as well be the whole function.
const MOST_FREQUENT: f32 = 0.95;

/// Where a block lies, as seen from the block that dominates all calls.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Before,
    Inside,
    After,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Life {
    /// It is defined inside, is a constant, or is needed after the region anyway.
    Whole,
    Enters,
    MeetsCall,
}

/// Copies the values that enter the part of the function that calls, and gives their number.
pub fn split_at_calls(function: &mut MachineFunction, analysis: &Analysis) -> u32 {
    let Some(start) = region_start(function, analysis) else { return 0 };
    let mut zones = vec![Zone::Before; function.blocks.len()];
    for block in analysis.order() {
        if analysis.dominates(start, block) {
            zones[block.index()] = Zone::Inside;
        } else if analysis.predecessors(block).any(|from| zones[from.index()] != Zone::Before) {
            zones[block.index()] = Zone::After;
        }
    }
    let lives = lives(function, analysis, &zones);
    let mut names: Vec<Register> = (0..lives.len()).map(Register::from_virtual).collect();
    let mut copies = Vec::new();
    for index in (0..lives.len()).filter(|&index| lives[index] == Life::MeetsCall) {
        let (own, vreg) = (names[index], function.vregs[index]);
        names[index] = function.new_vreg(vreg.class, vreg.ty);
        let mut copy = function.operands.copy(vreg.ty, names[index], own, Origin::NONE);
        copy.flags |= InstFlags::APART;
        copies.push(copy);
    }
    let count = copies.len() as u32;
    for block in analysis.order().filter(|_| count > 0) {
        for inst in &function.blocks[block.index()].insts {
            let operands = &mut function.operands[inst];
            for index in 0..operands.len() {
                if zones[place_of_use(block, inst, operands, index).index()] == Zone::Inside
                    && let Operand::Reg(input) = &mut operands[index]
                    && let (Role::Use, Some(number)) = (input.role, input.reg.virtual_index())
                {
                    input.reg = names[number];
                }
            }
        }
    }
    let at = function[start].phi_count();
    function[start].insts.splice(at..at, copies);
    count
}

fn is_call(inst: &MachineInst) -> bool {
    inst.has(Effects::CALL) && !inst.has(Effects::RETURN)
}

/// The block outside loops that dominates all calls, if control often avoids it.
fn region_start(function: &MachineFunction, analysis: &Analysis) -> Option<BlockId> {
    if !function.frame.has_calls || function.layout.len() > MOST_BLOCKS {
        return None;
    }
    let is_frequent = |block: BlockId| function[block].frequency > MOST_FREQUENT;
    let mut calling = analysis.order().filter(|&block| function[block].insts.iter().any(is_call));
    let first = calling.next().filter(|&first| first != function.layout[0])?;
    let mut start = calling.fold(first, |start, block| analysis.common_dominator(start, block));
    while analysis.loop_of(start).is_some() {
        start = analysis.immediate_dominator(start)?;
    }
    let is_plain = function[start].live_ins.is_empty() && function[start].landing_pad.is_none();
    (is_plain && !is_frequent(start)).then_some(start)
}

/// A phi reads its input at the end of the block that the input comes from.
#[inline]
fn place_of_use(block: BlockId, inst: &MachineInst, operands: &[Operand], index: usize) -> BlockId {
    let source = operands.get(index + 1).filter(|_| inst.is(Generic::Phi));
    source.and_then(Operand::block).unwrap_or(block)
}

fn lives(function: &MachineFunction, analysis: &Analysis, zones: &[Zone]) -> Vec<Life> {
    let mut lives = vec![Life::Whole; function.vregs.len()];
    let mut has_called = false;
    for block in analysis.order() {
        for inst in &function[block].insts {
            let operands = &function.operands[inst];
            for (index, operand) in operands.iter().enumerate() {
                let Some(number) = operand.reg().and_then(Register::virtual_index) else {
                    continue;
                };
                let zone = zones[place_of_use(block, inst, operands, index).index()];
                let is_variable = || {
                    inst.is(Generic::Copy)
                        || !inst.is_pure()
                        || virtual_inputs(operands).next().is_some()
                };
                let may_follow_call = has_called || analysis.loop_of(block).is_some();
                lives[number] = match (zone, operand.used(), lives[number]) {
                    (Zone::Before, None, _) if is_variable() => Life::Enters,
                    (Zone::Inside, Some(_), Life::Enters) if may_follow_call => Life::MeetsCall,
                    (Zone::After, ..) => Life::Whole,
                    (.., life) => life,
                };
            }
            has_called |= is_call(inst);
        }
    }
    lives
}
