//! The code that opens and closes a frame, with what the unwind table must know at each step.

use dagsmith_desc::{Address, Code, Inst, Reg, generic};
use dagsmith_mir::{InstFlags, Properties};

use super::copied_pointer;
use super::layout::Layout;
use super::probes::{StackAllocator, probe_ahead};
use super::writer::Writer;

/// Opens the frame.
pub(super) fn write_prologue(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    out.flags = InstFlags::PROLOGUE;
    if let Some(handler) = layout.handler {
        let nests = out.function.properties.contains(Properties::NESTS_INTERRUPTS);
        out.write(|code| (handler.enter)(code, nests));
        out.note_cfa(frame.stack_pointer, layout.entry_depth);
    }
    if let Some(key) = layout.signing {
        if out.function.properties.contains(Properties::SIGNS_WITH_B_KEY) {
            out.note(&generic::CFI_B_KEY_FRAME, &[]);
        }
        toggle_signature(out, key.sign);
    }
    probe_ahead(out, layout.depth + layout.realign.map_or(0, i64::from) - layout.entry_depth);
    let mut stack = StackAllocator::at_entry(out.machine, out.function, layout.entry_depth);
    match out.machine.target().hooks.push_and_pop.filter(|_| layout.pushes) {
        Some([push, _]) => push_saved(out, layout, push),
        None => store_saved(out, layout, &mut stack),
    }
    if let Some(lowest) = layout.saved.last() {
        stack.note_access(layout.saving_depth + lowest.offset);
    }
    if !out.machine.target().hooks.addresses_stack_pointer {
        copied_pointer::allocate_locals(out, layout);
    } else {
        allocate_locals(out, layout, &mut stack);
        if layout.has_base {
            out.add_immediate(frame.base_pointer, frame.stack_pointer, 0);
        }
    }
    out.flags = InstFlags::empty();
}

/// Signs the return address, or authenticates it, and tells the unwinder.
fn toggle_signature(out: &mut Writer, inst: &'static Inst) {
    out.write(|code| code.emit(inst, &[]));
    out.note(&generic::CFI_NEGATE_RA_STATE, &[]);
}

/// Takes the stack pointer from the saved registers to its final place.
fn allocate_locals(out: &mut Writer, layout: &Layout, stack: &mut StackAllocator) {
    let bytes = layout.depth - layout.saving_depth;
    stack.cfa_offset = layout.frame_pointer_depth.is_none().then_some(layout.saving_depth);
    match layout.realign {
        Some(align) => stack.allocate_aligned(out, bytes, align),
        None => stack.allocate(out, bytes),
    }
    if bytes != 0 && layout.frame_pointer_depth.is_none() {
        out.note_cfa(out.machine.target().frame.stack_pointer, layout.depth);
    }
    if layout.dynamic {
        stack.touch(out);
    } else if layout.stores_return_address(out.machine) || !out.function.inline_asms.is_empty() {
        stack.prepare_for_calls(out);
    }
}

fn store_saved(out: &mut Writer, layout: &Layout, stack: &mut StackAllocator) {
    let sp = out.machine.target().frame.stack_pointer;
    // The register that a probe loop would use may be one of those to save.
    let unsaved = stack.loop_register.take_if(|_| !layout.saved.is_empty());
    stack.allocate(out, layout.saving_depth - layout.entry_depth);
    stack.loop_register = stack.loop_register.or(unsaved);
    out.note_cfa(sp, layout.saving_depth);
    for saved in &layout.saved {
        out.store(
            saved.ty,
            saved.reg,
            Address { base: sp, offset: layout.saving_depth + saved.offset },
        );
    }
    for saved in &layout.saved {
        out.note(&generic::CFI_SAVED, &[saved.reg.into(), saved.offset.into()]);
    }
    set_frame_pointer(out, layout, layout.saving_depth);
}

fn push_saved(out: &mut Writer, layout: &Layout, push: fn(&mut Code, Reg)) {
    let sp = out.machine.target().frame.stack_pointer;
    for (index, saved) in layout.saved.iter().enumerate() {
        out.write(|code| push(code, saved.reg));
        if index == 0 || layout.frame_pointer_depth.is_none() {
            out.note_cfa(sp, -saved.offset);
        }
        out.note(&generic::CFI_SAVED, &[saved.reg.into(), saved.offset.into()]);
        if saved.reg == out.machine.target().frame.frame_pointer {
            set_frame_pointer(out, layout, -saved.offset);
        }
    }
}

/// Sets the frame pointer, if there is one, while the stack pointer is at `stack_depth`.
fn set_frame_pointer(out: &mut Writer, layout: &Layout, stack_depth: i64) {
    let frame = out.machine.target().frame;
    if let Some(depth) = layout.frame_pointer_depth {
        out.add_immediate(frame.frame_pointer, frame.stack_pointer, stack_depth - depth);
        out.note_cfa(frame.frame_pointer, depth);
    }
}

/// Closes the frame.
pub(super) fn write_epilogue(out: &mut Writer, layout: &Layout) {
    restore_saved(out, layout);
    if let Some(key) = layout.signing {
        toggle_signature(out, key.authenticate);
    }
    if let Some(handler) = layout.handler {
        out.write(handler.leave);
        let depth = layout.entry_depth - i64::from((handler.bytes)(out.machine));
        out.note_cfa(out.machine.target().frame.stack_pointer, depth);
    }
}

/// Gives the stack pointer and the saved registers the values that they had on entry.
fn restore_saved(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let sp = frame.stack_pointer;
    match layout.frame_pointer_depth {
        _ if !out.machine.target().hooks.addresses_stack_pointer => {
            copied_pointer::release_locals(out, layout);
        }
        Some(depth) if layout.dynamic || layout.realign.is_some() => {
            out.add_immediate(sp, frame.frame_pointer, depth - layout.saving_depth);
        }
        _ => out.add_immediate(sp, sp, layout.depth - layout.saving_depth),
    }
    if layout.frame_pointer_depth.is_some() || layout.depth != layout.saving_depth || layout.dynamic
    {
        out.note_cfa(sp, layout.saving_depth);
    }
    if let Some([_, pop]) = out.machine.target().hooks.push_and_pop.filter(|_| layout.pushes) {
        for saved in layout.saved.iter().rev() {
            out.write(|code| pop(code, saved.reg));
            out.note_cfa(sp, -saved.offset - i64::from(saved.ty.bytes()));
        }
        for saved in &layout.saved {
            out.note(&generic::CFI_RESTORED, &[saved.reg.into()]);
        }
        return;
    }
    for saved in &layout.saved {
        out.load(
            saved.ty,
            saved.reg,
            Address { base: sp, offset: layout.saving_depth + saved.offset },
        );
    }
    out.add_immediate(sp, sp, layout.saving_depth - layout.entry_depth);
    // The saved copies stay good until the stack pointer passes them, so one row says it all.
    for saved in &layout.saved {
        out.note(&generic::CFI_RESTORED, &[saved.reg.into()]);
    }
    out.note_cfa(sp, layout.entry_depth);
}
