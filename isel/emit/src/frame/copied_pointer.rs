//! Frames on a machine whose stack pointer is no base for an access.
//!
//! The base pointer gets a copy of the stack pointer at the end of the prologue, and reaches all of
//! the frame. A function whose frame holds only saved registers has no base pointer.
//!
//! Such a machine has few pointers, and none to spare for a slot that is out of reach. The base
//! pointer itself moves there and back, which harms nothing, since an interrupt uses the stack pointer.

use dagsmith_desc::{Address, Machine, RegSet};
use dagsmith_mir::tracking::Note;
use dagsmith_mir::{MachineFunction, Properties, SlotKind};

use super::layout::Layout;
use super::writer::Writer;

/// Reserves the base pointer if the frame is known to need it, and gives its registers. If only
/// spills need it, the allocator does.
pub(super) fn reserve(machine: &Machine, function: &mut MachineFunction) -> Result<RegSet, String> {
    let frame = &function.frame;
    let lacking = if frame.fixed_below != 0 {
        Some("variadic arguments in registers")
    } else if function.properties.contains(Properties::PROBES_STACK) {
        Some("stack probes")
    } else if frame.dynamic && frame.slots.iter().any(|slot| slot.kind == SlotKind::Outgoing) {
        Some("a callee that pops its arguments")
    } else {
        None
    };
    if let Some(what) = lacking {
        return Err(format!("a stack pointer that is no base for an access rules out {what}"));
    }
    let base = machine.target().frame.base_pointer;
    function.reserve_frame_base(machine);
    Ok(if function.has_base_pointer(machine) { machine.units(base) } else { RegSet::EMPTY })
}

/// Writes the shorter of two sequences.
fn write_shorter(out: &mut Writer, first: impl Fn(&mut Writer), second: impl Fn(&mut Writer)) {
    if out.measure(&first) <= out.measure(&second) { first(out) } else { second(out) }
}

/// Takes the stack pointer from the saved registers to its final place, and copies it.
pub(super) fn allocate_locals(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let [stack, base] = [frame.stack_pointer, frame.base_pointer];
    let bytes = layout.depth - layout.saving_depth;
    let directly = |out: &mut Writer| {
        out.add_immediate(stack, stack, -bytes);
        if layout.has_base {
            out.add_immediate(base, stack, 0);
        }
    };
    let through_base = |out: &mut Writer| {
        out.add_immediate(base, stack, -bytes);
        out.add_immediate(stack, base, 0);
    };
    if layout.has_base {
        write_shorter(out, directly, through_base)
    } else {
        directly(out)
    }
    if bytes != 0 || layout.dynamic {
        out.note_cfa(if layout.dynamic { base } else { stack }, layout.depth);
    }
}

/// Takes the stack pointer back to the saved registers.
pub(super) fn release_locals(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let [stack, base] = [frame.stack_pointer, frame.base_pointer];
    let bytes = layout.depth - layout.saving_depth;
    let directly = |out: &mut Writer| out.add_immediate(stack, stack, bytes);
    let through_base = |out: &mut Writer| {
        out.add_immediate(base, base, bytes);
        out.add_immediate(stack, base, 0);
    };
    match (layout.dynamic, layout.has_base) {
        (true, _) => through_base(out),
        (false, true) => write_shorter(out, directly, through_base),
        (false, false) => directly(out),
    }
}

/// The address of a slot with an offset that `fits`, for which the base pointer may have to move.
pub(super) fn bring_near(
    out: &mut Writer,
    address: Address,
    fits: impl Fn(i64) -> bool,
) -> Address {
    if !fits(address.offset - out.displacement) {
        // In the middle of the reach, the slots on both sides are near.
        let middle = Some(out.machine.target().frame.reach / 2).filter(|&it| fits(it)).unwrap_or(0);
        displace(out, if fits(address.offset) { 0 } else { address.offset - middle });
    }
    Address { offset: address.offset - out.displacement, ..address }
}

/// Puts the base pointer this far from its place.
pub(super) fn displace(out: &mut Writer, displacement: i64) {
    let base = out.machine.target().frame.base_pointer;
    out.add_units(base, base, displacement - out.displacement);
    out.displacement = displacement;
    let block = out.block();
    if let (Some(&last), Ok(bytes)) = (out.function[block].insts.last(), displacement.try_into()) {
        out.function.operands.note(&last, Note::DisplacesBase(bytes));
    }
}
