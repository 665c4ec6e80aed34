//! The frame base of a machine whose stack pointer is no base for an access.
//!
//! Slots are described from the canonical frame address. Debuggers for such machines, as gdb for the
//! AVR, guess that from the prologue and get another, so it is given from the base pointer wherever
//! the code is known to have that.

use dagsmith_desc::Machine;
use dagsmith_mir::tracking::Note;
use dagsmith_mir::{InstFlags, MachineFunction, MachineInst};

/// Each position at which the distance from the base pointer up to the canonical frame address
/// changes, with the new distance, if that is known. It is empty if the frame has no such pointer.
pub(super) fn base_distances(
    machine: &Machine,
    function: &MachineFunction,
) -> Vec<(u32, Option<i64>)> {
    let Some(depth) = function.tracker.as_ref().and_then(|tracker| tracker.base_depth) else {
        return Vec::new();
    };
    let base = machine.units(machine.target().frame.base_pointer);
    let after = |before: Option<i64>, inst: &MachineInst| {
        let noted = function.operands.notes(inst).find_map(|note| match note {
            Note::DisplacesBase(bytes) => Some(depth - i64::from(bytes)),
            _ => None,
        });
        let mut outputs = function.operands[inst].iter().filter_map(|it| it.defined()?.physical());
        match outputs.any(|reg| !(machine.units(reg) & base).is_empty()) {
            true => noted.or(inst.flags.contains(InstFlags::PROLOGUE).then_some(depth)),
            false => noted.or(before),
        }
    };
    // A block is not reached yet, then has one distance, and at worst ends with none.
    let mut tops: Vec<Option<Option<i64>>> = vec![None; function.blocks.len()];
    let mut work = vec![(function.layout[0], None)];
    while let Some((block, arriving)) = work.pop() {
        let old = tops[block.index()];
        let top = arriving.filter(|_| old.is_none_or(|old| old == arriving));
        if tops[block.index()].replace(top) != Some(top) {
            let end = function[block].insts.iter().fold(top, after);
            work.extend(function[block].successors.iter().map(|edge| (edge.to, end)));
        }
    }
    let mut changes = vec![(0, None)];
    let mut position = 0;
    for &block in &function.layout {
        let mut distance = tops[block.index()].flatten();
        for inst in &function[block].insts {
            let here = distance.filter(|_| !inst.flags.contains(InstFlags::PROLOGUE));
            if changes.last().is_some_and(|last| last.1 != here) {
                changes.push((position, here));
            }
            distance = after(distance, inst);
            position += 1;
        }
    }
    changes
}
