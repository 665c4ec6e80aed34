//! Sets a register aside if a stack offset or a jump may be too far for one instruction.
//!
//! The frame and the code are laid out after allocation, when no register can be found any more. So
//! their sizes are estimated here, from above.

use dagsmith_desc::{Machine, Reg};
use dagsmith_mir::{MachineFunction, Properties, SlotKind};

use crate::model::{FunctionInfo, Matrix};

/// More than any instruction, with its share of spill code, expands to for each of its two slots.
const MAX_CODE_BYTES_PER_SLOT: i64 = 16;

/// Bytes for padding, and for the stack slots that cycles of copies pass through.
const FRAME_SLACK: u64 = 96;

/// Reserves the frame's scratch register, if it needs one and has none. Returns false if that
/// register is in use, so that allocation must start again.
///
/// `overhang` is how far outside its stack slot an access may point, in bytes.
#[doc(alias = "RegScavenger")]
pub(crate) fn reserve_scratch(
    machine: &Machine,
    function: &mut MachineFunction,
    info: &FunctionInfo,
    matrix: &mut Matrix,
    overhang: u64,
) -> bool {
    if function.frame.scratch.is_some() {
        return true;
    }
    let reach = machine.frame_reach() as u64;
    let has_far_slots = largest_offset(machine, function, info).saturating_add(overhang) > reach;
    if !has_far_slots && !may_jump_far(machine, function, info) {
        return true;
    }
    let Some(scratch) = choose(machine, function, info, matrix) else { return true };
    function.frame.scratch = Some(scratch);
    function.reserved.insert(scratch);
    let everywhere = info.numbering.all_slots();
    let was_free = matrix.is_free(scratch, &[everywhere]);
    matrix.reserve(scratch, everywhere);
    was_free
}

/// At least the distance from the stack pointer to the far end of any stack slot.
fn largest_offset(machine: &Machine, function: &MachineFunction, info: &FunctionInfo) -> u64 {
    let frame = &function.frame;
    let mut own = 0u64;
    let mut incoming = 0u64;
    for slot in &frame.slots {
        if let SlotKind::Fixed(offset) = slot.kind {
            incoming = incoming.max(offset.unsigned_abs().saturating_add(slot.size));
        } else {
            own = own.saturating_add(slot.size).saturating_add(u64::from(slot.align) - 1);
        }
    }
    let saves_all = function.properties.intersects(Properties::INTERRUPT | Properties::SAVES_ALL);
    let saved = if saves_all { machine.target().registers.len() } else { info.classes.saved.len() };
    let fixed = u64::from(frame.outgoing_bytes)
        + u64::from(frame.fixed_below)
        + u64::from(frame.max_align())
        + 8 * saved as u64
        + FRAME_SLACK;
    fixed.saturating_add(own).saturating_add(incoming)
}

fn may_jump_far(machine: &Machine, function: &MachineFunction, info: &FunctionInfo) -> bool {
    let bytes = i64::from(info.numbering.all_slots().len()) * MAX_CODE_BYTES_PER_SLOT;
    // Inline assembly can be of any length.
    let is_long = !function.inline_asms.is_empty() || bytes > machine.target().frame.jump_reach;
    is_long && info.numbering.blocks.len() > 1
}

/// The best of the target's scratch registers: one that is unused, or at least that no instruction
/// names.
fn choose(
    machine: &Machine,
    function: &MachineFunction,
    info: &FunctionInfo,
    matrix: &Matrix,
) -> Option<Reg> {
    let declared = machine.scratch_registers().iter().copied();
    let candidates = || declared.clone().filter(|&reg| !info.classes.reserved.contains(reg));
    let is_named = |reg: Reg| {
        let insts = function.layout.iter().flat_map(|&block| &function[block].insts);
        let mut operands = insts.flat_map(|inst| &function.operands[inst]);
        operands.any(|operand| operand.reg() == Some(reg.into()))
    };
    let unused = candidates().find(|&reg| matrix.is_free(reg, &[info.numbering.all_slots()]));
    unused.or_else(|| candidates().find(|&reg| !is_named(reg))).or_else(|| candidates().next())
}
