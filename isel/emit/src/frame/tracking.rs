//! Notes what frame lowering hides, for a function whose values are [tracked](dagsmith_mir::tracking):
//! which instructions move values, and which slots they mean.

use dagsmith_desc::{Address, Effects, Machine, SlotId};
use dagsmith_mir::tracking::{FrameAddress, Move, Note, Place};
use dagsmith_mir::{MachineFunction, MachineInst};

use super::layout::Layout;
use super::writer::Writer;

/// Lowers `inst`, and hands what is known about it to the instructions that it becomes.
pub(super) fn lower(out: &mut Writer, layout: &Layout, inst: MachineInst) {
    let operands = &mut out.function.operands;
    let moved = Move::of(operands, &inst);
    if inst.desc.generic.is_none() && inst.has(Effects::STORES) {
        let is_slot = |place: &Place| matches!(place, Place::Slot(_));
        if let Some(to) = operands[&inst].iter().filter_map(|&it| Place::of(it)).find(is_slot) {
            operands.note(&inst, Note::Moves(Move { from: None, to, bits: 0 }));
        }
    }
    let block = out.block();
    let before = out.function[block].insts.len();
    super::lower(out, layout, inst);
    let MachineFunction { blocks, operands, .. } = &mut *out.function;
    let made = &blocks[block.index()].insts[before..];
    let Some((last, earlier)) = made.split_last().filter(|_| inst.desc.generic.is_some()) else {
        return;
    };
    operands.inherit(last, &inst);
    let Some(moved) = moved else { return };
    operands.note(last, Note::Moves(moved));
    for part in earlier.iter().filter(|part| part.has(Effects::STORES)) {
        operands.note(part, Note::Moves(Move { from: None, ..moved }));
    }
}

/// Records the address of each slot, and the block of each instruction.
pub(super) fn finish(machine: &Machine, function: &mut MachineFunction, layout: &Layout) {
    let MachineFunction { tracker: Some(tracker), operands, blocks, frame, .. } = function else {
        return;
    };
    let target = machine.target().frame;
    let has_own_pointer = machine.target().hooks.addresses_stack_pointer;
    tracker.base_depth = (layout.has_base && !has_own_pointer).then_some(layout.depth);
    for slot in (0..frame.slots.len() as u32).map(SlotId) {
        let Address { base, offset } = layout.address(slot);
        let depth = match layout.frame_pointer_depth {
            Some(depth) if base == target.frame_pointer && has_own_pointer => Some(depth),
            _ => layout.realign.is_none().then_some(layout.depth),
        };
        tracker.slots.push(match depth {
            Some(depth) => FrameAddress { base: None, offset: offset - depth },
            None => FrameAddress { base: Some(base), offset },
        });
    }
    for &block in &function.layout {
        let insts = &blocks[block.index()].insts;
        for inst in insts {
            operands.set_home(inst, block);
        }
        if let Some(first) = insts.iter().find(|inst| inst.id().is_some()) {
            operands.note(first, Note::OpensBlock);
        }
    }
}
