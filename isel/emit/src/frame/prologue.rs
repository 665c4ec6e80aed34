//! The code that opens and closes a frame, with what the unwind table must know at each step.

use dagsmith_desc::{Address, generic};
use dagsmith_mir::InstFlags;

use super::layout::Layout;
use super::writer::Writer;

pub(super) fn open(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let sp = frame.stack_pointer;
    out.flags = InstFlags::PROLOGUE;
    out.add_immediate(sp, sp, layout.entry_depth - layout.saving_depth);
    out.note_caller_stack(sp, layout.saving_depth);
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
    if let Some(depth) = layout.frame_pointer_depth {
        out.add_immediate(frame.frame_pointer, sp, layout.saving_depth - depth);
        out.note_caller_stack(frame.frame_pointer, depth);
    }
    if layout.depth != layout.saving_depth {
        out.add_immediate(sp, sp, layout.saving_depth - layout.depth);
        if layout.frame_pointer_depth.is_none() {
            out.note_caller_stack(sp, layout.depth);
        }
    }
    if let Some(align) = layout.realign {
        out.write(|code| (frame.align_down)(code, sp, align));
        if layout.dynamic {
            out.add_immediate(frame.base_pointer, sp, 0);
        }
    }
    out.flags = InstFlags::empty();
}

pub(super) fn close(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let sp = frame.stack_pointer;
    match layout.frame_pointer_depth {
        Some(depth) if layout.dynamic || layout.realign.is_some() => {
            out.add_immediate(sp, frame.frame_pointer, depth - layout.saving_depth);
        }
        _ => out.add_immediate(sp, sp, layout.depth - layout.saving_depth),
    }
    if layout.frame_pointer_depth.is_some() || layout.depth != layout.saving_depth {
        out.note_caller_stack(sp, layout.saving_depth);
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
    out.note_caller_stack(sp, layout.entry_depth);
}
