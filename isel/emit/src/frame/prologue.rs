//! The code that opens and closes a frame, with what the unwind table must know at each step.

use dagsmith_desc::{Address, Code, PAGE_BYTES, Reg, generic};
use dagsmith_mir::{InstFlags, Properties};

use super::layout::Layout;
use super::writer::Writer;

pub(super) fn open(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let sp = frame.stack_pointer;
    out.flags = InstFlags::PROLOGUE;
    let hooks = &out.machine.target().hooks;
    let reach = layout.depth + layout.realign.map_or(0, i64::from) - layout.entry_depth;
    if let Some(probe) = hooks.probe_stack
        && reach >= PAGE_BYTES
        && out.function.properties.contains(Properties::PROBES_STACK)
    {
        out.write(|code| probe(code, reach));
    }
    match hooks.push_and_pop.filter(|_| layout.pushes) {
        Some([push, _]) => push_saved(out, layout, push),
        None => store_saved(out, layout),
    }
    if layout.depth != layout.saving_depth {
        out.add_immediate(sp, sp, layout.saving_depth - layout.depth);
        if layout.frame_pointer_depth.is_none() {
            out.note_caller_stack(sp, layout.depth);
        }
    }
    if let Some(align) = layout.realign {
        out.write(|code| (frame.align_down)(code, sp, align));
    }
    if layout.has_base {
        out.add_immediate(frame.base_pointer, sp, 0);
    }
    out.flags = InstFlags::empty();
}

fn store_saved(out: &mut Writer, layout: &Layout) {
    let sp = out.machine.target().frame.stack_pointer;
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
    set_frame_pointer(out, layout, layout.saving_depth);
}

fn push_saved(out: &mut Writer, layout: &Layout, push: fn(&mut Code, Reg)) {
    let sp = out.machine.target().frame.stack_pointer;
    for (index, saved) in layout.saved.iter().enumerate() {
        out.write(|code| push(code, saved.reg));
        if index == 0 || layout.frame_pointer_depth.is_none() {
            out.note_caller_stack(sp, -saved.offset);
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
        out.note_caller_stack(frame.frame_pointer, depth);
    }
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
    if let Some([_, pop]) = out.machine.target().hooks.push_and_pop.filter(|_| layout.pushes) {
        for saved in layout.saved.iter().rev() {
            out.write(|code| pop(code, saved.reg));
            out.note_caller_stack(sp, -saved.offset - i64::from(saved.ty.bytes()));
        }
        return layout
            .saved
            .iter()
            .for_each(|saved| out.note(&generic::CFI_RESTORED, &[saved.reg.into()]));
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
