//! Gives each spilled register a stack slot.
//!
//! All parts of a coalesced register share one slot. Registers of the same size share one too, if
//! one dies before the other is defined. That is a linear scan over their hulls.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use dagsmith_desc::{Machine, Ty};
use dagsmith_mir::{MachineFunction, Properties, SlotId, SlotKind};

use crate::model::{IntervalId, LiveSegment, Location, Locations, SlotIndex, VReg};
use crate::options::{Parts, Stats};
use crate::support::DenseMap;

#[doc(alias("StackSlotColoring", "LiveStacks"))]
#[derive(Default)]
pub(crate) struct SpillSlots {
    /// The registers that have a slot, each after its hull, in order.
    spilled: Vec<(LiveSegment, VReg)>,
    of_vreg: DenseMap<VReg, Option<SlotId>>,
    /// The slots in use, by the program point from which they are free.
    taken: BinaryHeap<Reverse<(SlotIndex, SlotId)>>,
    /// The free slots, by the logarithm of their size.
    free: [Vec<SlotId>; 16],
}

/// Adds to the frame a slot that holds a value of type `ty`.
pub(crate) fn new_slot(machine: &Machine, function: &mut MachineFunction, ty: Ty) -> SlotId {
    let size = ty.bytes().next_power_of_two();
    // More than the stack's own alignment would need a frame pointer, and it is too late for one.
    let align = size.min(function.convention(machine).stack_align);
    function.frame.new_slot(size.into(), align, SlotKind::Spill)
}

impl SpillSlots {
    /// Reads where values are, and adds their slots to the function's frame.
    pub fn assign(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        locations: Locations,
        disabled: Parts,
        stats: &mut Stats,
    ) {
        let vregs = &locations.info.vregs;
        self.of_vreg.reset(vregs.count());
        self.spilled.clear();
        for &vreg in &locations.intervals.split_vregs {
            if !vregs[vreg].rematerialises() && locations.is_spilled(vreg) {
                self.spilled.push((locations.intervals.hull(IntervalId::whole(vreg)), vreg));
            }
        }
        if self.spilled.is_empty() {
            return;
        }
        self.spilled.sort_unstable();

        // A second return from `setjmp` must find the values that the first left.
        let shares = !disabled.contains(Parts::SLOT_SHARING)
            && !function.properties.contains(Properties::CALLS_SETJMP);
        for &(hull, vreg) in &self.spilled {
            while shares
                && let Some(&Reverse((free_from, slot))) = self.taken.peek()
                && free_from <= hull.start
            {
                self.taken.pop();
                self.free[function.frame.slots[slot.index()].size.ilog2() as usize].push(slot);
            }
            let ty = vregs[vreg].ty;
            let free = &mut self.free[ty.bytes().next_power_of_two().ilog2() as usize];
            let slot = free.pop().unwrap_or_else(|| {
                stats.slots += 1;
                new_slot(machine, function, ty)
            });
            self.of_vreg.insert(vreg, Some(slot));
            self.taken.push(Reverse((hull.end, slot)));
        }
        self.taken.clear();
        for free in &mut self.free {
            free.clear();
        }
    }

    /// The coalesced registers that have a slot.
    pub fn spilled(&self) -> impl Iterator<Item = VReg> {
        self.spilled.iter().map(|&(_, vreg)| vreg)
    }

    #[inline]
    pub fn of(&self, vreg: VReg) -> Option<SlotId> {
        self.of_vreg.get(vreg)?
    }

    /// Where a coalesced register is at a program point at which it is live.
    #[inline]
    pub fn location(&self, locations: &Locations, vreg: VReg, at: SlotIndex) -> Location {
        match locations.register_at(vreg, at) {
            Some(reg) => Location::Reg(reg),
            None => self.spilled_location(locations, vreg),
        }
    }

    /// Where a coalesced register is while it is in no physical one.
    pub fn spilled_location(&self, locations: &Locations, vreg: VReg) -> Location {
        let info = &locations.info.vregs[vreg];
        match self.of(vreg) {
            Some(slot) => Location::Stack(slot, info.ty),
            None => {
                Location::Remat(info.remat.get().expect("a value is spilled or rematerialised"))
            }
        }
    }
}
