//! Gives spilled families their slots, and sets a register aside if the frame may be out of reach.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dagsmith_desc::{Machine, Reg, Ty};
use dagsmith_mir::{MachineFunction, Properties, SlotId, SlotKind};

use crate::line::{Point, Range};
use crate::sets::DenseMap;
use crate::{Allocator, Parts};

#[derive(Default)]
pub(crate) struct Slots {
    /// The families that need one, each with the range from its first point to its last.
    pub wanted: Vec<(Range, u32)>,
    slot_of: DenseMap,
    /// The slots in use, by the point from which they are free.
    taken: BinaryHeap<Reverse<(Point, SlotId)>>,
    /// The free slots, by the logarithm of their size.
    free: [Vec<SlotId>; 16],
}

impl Slots {
    #[inline]
    pub fn of(&self, family: u32) -> Option<SlotId> {
        self.slot_of.get(family).map(SlotId)
    }
}

/// Adds a slot that holds a value of type `ty`.
pub(crate) fn new_slot(machine: &Machine, function: &mut MachineFunction, ty: Ty) -> SlotId {
    let size = ty.bytes().next_power_of_two();
    // More than the stack's own alignment would need a frame pointer, and it is too late for one.
    let align = size.min(function.convention(machine).stack_align);
    function.frame.new_slot(size.into(), align, SlotKind::Spill)
}

impl Allocator {
    pub(crate) fn assign_slots(&mut self, machine: &Machine, function: &mut MachineFunction) {
        let mut slots = std::mem::take(&mut self.slots);
        slots.slot_of.reset(self.values.count() as usize);
        slots.wanted.clear();
        for &family in &self.split_families {
            if !self.values[family].rematerialises() && self.is_spilled(family) {
                let ranges = self.ranges(family);
                slots.wanted.push((
                    Range { start: ranges[0].start, end: ranges[ranges.len() - 1].end },
                    family,
                ));
            }
        }
        slots.wanted.sort_unstable();
        let shares = !self.disabled.contains(Parts::SLOT_SHARING)
            && !function.properties.contains(Properties::CALLS_SETJMP);
        for &(life, family) in &slots.wanted {
            while let Some(&Reverse((_, slot))) =
                slots.taken.peek().filter(|taken| shares && taken.0.0 <= life.start)
            {
                slots.taken.pop();
                slots.free[function.frame.slots[slot.index()].size.ilog2() as usize].push(slot);
            }
            let ty = self.values[family].ty;
            let slot = slots.free[ty.bytes().next_power_of_two().ilog2() as usize]
                .pop()
                .unwrap_or_else(|| {
                    self.stats.slots += 1;
                    new_slot(machine, function, ty)
                });
            slots.slot_of.insert(family, slot.0);
            slots.taken.push(Reverse((life.end, slot)));
        }
        slots.taken.clear();
        slots.free.iter_mut().for_each(Vec::clear);
        self.slots = slots;
    }

    /// A register to set aside, if the function has none and some offset or jump may need one.
    ///
    /// One that is unused so far is best: nothing has to be allocated again without it.
    pub(crate) fn wanted_scratch(
        &self,
        machine: &Machine,
        function: &MachineFunction,
    ) -> Option<Reg> {
        /// More than any instruction, with its share of spill code, expands to.
        const BYTES_PER_POINT: i64 = 16;
        /// For padding, and for the slots that cycles of copies pass through.
        const SLACK: u64 = 96;
        let target = machine.target().frame;
        let frame = &function.frame;
        if frame.scratch.is_some() {
            return None;
        }
        let (mut own, mut incoming) = (0u64, 0u64);
        for slot in &frame.slots {
            match slot.kind {
                SlotKind::Fixed(offset) => {
                    incoming = incoming.max(offset.unsigned_abs().saturating_add(slot.size))
                }
                _ => own = own.saturating_add(slot.size).saturating_add(u64::from(slot.align) - 1),
            }
        }
        let saves_all =
            function.properties.intersects(Properties::INTERRUPT | Properties::SAVES_ALL);
        let saved =
            if saves_all { machine.target().registers.len() } else { self.classes.saved.len() }
                as u64
                * 8;
        let fixed = u64::from(frame.outgoing_bytes)
            + u64::from(frame.fixed_below)
            + u64::from(frame.max_align())
            + saved
            + SLACK;
        let bytes = [own, incoming, self.overhang].into_iter().fold(fixed, u64::saturating_add);
        // Inline assembly can be of any length.
        let far = !function.inline_asms.is_empty()
            || i64::from(self.line.end()) * BYTES_PER_POINT > target.jump_reach;
        if bytes <= target.reach as u64 && !(far && self.line.blocks.len() > 1) {
            return None;
        }
        let whole = [Range { start: 0, end: self.line.end() }];
        let candidates =
            || target.scratch.iter().copied().filter(|&reg| !self.classes.reserved.contains(reg));
        let is_named = |reg: Reg| {
            let insts = function.layout.iter().flat_map(|&block| &function[block].insts);
            insts
                .flat_map(|inst| &function.operands[inst])
                .any(|operand| operand.reg() == Some(reg.into()))
        };
        (candidates().find(|&reg| self.matrix.is_free(reg, &whole)))
            .or_else(|| candidates().find(|&reg| !is_named(reg)))
            .or_else(|| candidates().next())
    }
}
