//! Keeps values out of saved registers until control is on its way to a call.
//!
//! An argument that must survive a call would get a saved register from the entry on, and so would
//! have even an early return open the frame. A copy where the calls begin splits its live range.

use dagsmith_desc::{Effects, Generic};

use super::virtual_inputs;
use crate::{
    Analysis, BlockId, InstFlags, MachineFunction, MachineInst, Operand, Origin, Register, Role,
};

/// In a larger function the frame is a small part of the work.
const MAX_BLOCKS: usize = 48;
/// A region that is entered more often than this for each call might as well be the whole function.
const MAX_FREQUENCY: f32 = 0.95;

/// Where a block lies, as seen from the block that dominates all calls.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Before,
    Inside,
    After,
}

/// How a value lives, as seen from the region of the calls.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Liveness {
    /// It is defined inside, is a constant, or is needed after the region anyway.
    Whole,
    /// It is defined before the region.
    Enters,
    /// It is defined before the region, and used in it after a call.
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
    let classes = classes(function, analysis, &zones);
    let mut names: Vec<Register> = (0..classes.len()).map(Register::from_virtual).collect();
    let mut copies = Vec::new();
    for index in (0..classes.len()).filter(|&index| classes[index] == Liveness::MeetsCall) {
        let own = names[index];
        let vreg = function.vregs[index];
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
                if zones[block_of_use(block, inst, operands, index).index()] == Zone::Inside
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
    if !function.frame.has_calls || function.layout.len() > MAX_BLOCKS {
        return None;
    }
    let is_frequent = |block: BlockId| function[block].frequency > MAX_FREQUENCY;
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
fn block_of_use(block: BlockId, inst: &MachineInst, operands: &[Operand], index: usize) -> BlockId {
    let source = operands.get(index + 1).filter(|_| inst.is(Generic::Phi));
    source.and_then(Operand::block).unwrap_or(block)
}

fn classes(function: &MachineFunction, analysis: &Analysis, zones: &[Zone]) -> Vec<Liveness> {
    let mut classes = vec![Liveness::Whole; function.vregs.len()];
    let mut has_called = false;
    for block in analysis.order() {
        for inst in &function[block].insts {
            let operands = &function.operands[inst];
            for (index, operand) in operands.iter().enumerate() {
                let Some(number) = operand.reg().and_then(Register::virtual_index) else {
                    continue;
                };
                let zone = zones[block_of_use(block, inst, operands, index).index()];
                let is_variable = || {
                    inst.is(Generic::Copy)
                        || !inst.is_pure()
                        || virtual_inputs(operands).next().is_some()
                };
                let may_follow_call = has_called || analysis.loop_of(block).is_some();
                classes[number] = match (zone, operand.used(), classes[number]) {
                    (Zone::Before, None, _) if is_variable() => Liveness::Enters,
                    (Zone::Inside, Some(_), Liveness::Enters) if may_follow_call => {
                        Liveness::MeetsCall
                    }
                    (Zone::After, ..) => Liveness::Whole,
                    (.., liveness) => liveness,
                };
            }
            has_called |= is_call(inst);
        }
    }
    classes
}
