//! The interference matrix: which physical register is busy at which slot.
//!
//! The allocator's commonest question is whether a register is free throughout an interval. Most
//! intervals span a few instructions, so the matrix is a bitmap, and the answer is usually one
//! `and` of a word with a mask. There is a *row* of bits for each register unit, with a bit for
//! each slot. A unit is a register that has no parts. A pair occupies the rows of both its halves,
//! which is all that the allocator knows about overlapping registers.
//!
//! ```text
//! slot     0 1 2 3 4 5 6 7 8 9
//! r0       1 1 1 0 0 1 1 1 0 0    an argument until slot 3, then interval #4
//! r1       0 0 0 1 1 1 1 1 1 0    interval #2
//! calls    0 0 0 0 0 0 0 1 0 0    the write slot of a call
//! ```
//!
//! A call would set a bit in dozens of rows, so each set of registers that calls overwrite has one
//! row of its own. [`Matrix::usable_registers`] consults those, and [`Matrix::is_free`] does not.
//!
//! A busy slot belongs either to one interval, which can be evicted, or to an instruction that
//! names the register, which cannot. Only eviction asks which, so [`owners`] are recorded from the
//! first eviction on.

mod bitmap;
mod owners;

use dagsmith_desc::{Machine, Reg, RegSet};
use dagsmith_mir::MachineFunction;

use super::{FunctionInfo, IntervalId, LiveIntervals, LiveSegment, SlotIndex};
use crate::support::Id;
use crate::support::bits::Extent;
use bitmap::Bitmap;
pub(crate) use bitmap::MatrixRow;
use owners::Owners;

#[doc(alias("LiveRegMatrix", "LiveIntervalUnion"))]
#[derive(Default)]
pub(crate) struct Matrix {
    bitmap: Bitmap,
    owners: Owners,
    /// The units of each register. Empty if each is its own unit, as on most targets.
    units: Vec<RegSet>,
    /// The number of registers, whose rows come before those of calls.
    registers: usize,
    /// The registers that some interval has had.
    used: RegSet,
}

/// Calls `visit` with the row of each unit of `reg`.
#[inline]
fn for_each_row(units: &[RegSet], reg: Reg, mut visit: impl FnMut(MatrixRow)) {
    match units.get(reg.index()) {
        None => visit(MatrixRow::new(reg.index())),
        Some(units) => {
            for unit in units.iter() {
                visit(MatrixRow::new(unit.index()));
            }
        }
    }
}

impl Matrix {
    /// Starts a function that has the slots up to `end`, with every register free.
    pub fn reset(&mut self, machine: &Machine, function: &MachineFunction, end: SlotIndex) {
        self.registers = machine.target().registers.len();
        self.bitmap.reset(self.registers + function.clobbers.len(), end);
        self.owners.stop();
        self.units.clear();
        if machine.has_overlapping_registers() {
            self.units.extend((0..self.registers).map(|index| machine.units(Reg(index as u8))));
        }
        self.used = RegSet::EMPTY;
    }

    /// Calls `visit` with the row of each unit of `reg`.
    #[inline]
    pub fn for_each_row(&self, reg: Reg, visit: impl FnMut(MatrixRow)) {
        for_each_row(&self.units, reg, visit);
    }

    /// Whether `test` holds for the row of every unit of `reg`.
    #[inline]
    pub fn all_rows(&self, reg: Reg, mut test: impl FnMut(MatrixRow) -> bool) -> bool {
        match self.units.get(reg.index()) {
            None => test(MatrixRow::new(reg.index())),
            Some(units) => units.iter().all(|unit| test(MatrixRow::new(unit.index()))),
        }
    }

    /// The row of the calls that overwrite entry `clobbers` of the function's table of them.
    #[inline]
    pub fn call_row(&self, clobbers: usize) -> MatrixRow {
        MatrixRow::new(self.registers + clobbers)
    }

    /// The bits of a row, by slot. Those past the function's last slot mean nothing.
    #[inline]
    pub fn words(&self, row: MatrixRow) -> &[u64] {
        self.bitmap.words(row)
    }

    /// The first slot of `segment` at which `row` is busy.
    #[inline]
    pub fn first_busy(&self, row: MatrixRow, segment: LiveSegment) -> Option<SlotIndex> {
        self.bitmap.first(row, segment)
    }

    /// Whether no interval or operand holds `reg` anywhere in `segments`.
    #[doc(alias = "checkInterference")]
    #[inline]
    pub fn is_free(&self, reg: Reg, segments: &[LiveSegment]) -> bool {
        self.all_rows(reg, |row| !self.bitmap.any(row, segments))
    }

    /// The first register of `order` that is `usable` and free throughout `segments`.
    #[inline]
    pub fn first_free(
        &self,
        order: &[Reg],
        usable: RegSet,
        segments: &[LiveSegment],
    ) -> Option<Reg> {
        let mut order = order.iter().copied();
        if !self.units.is_empty() {
            return order.find(|&reg| usable.contains(reg) && self.is_free(reg, segments));
        }
        // The first word rules out most registers, and is all that a short interval has.
        let extent = Extent::of(segments[0]);
        let mask = extent.mask(extent.first);
        let is_short = extent.first == extent.last && segments.len() == 1;
        order.find(|&reg| {
            self.bitmap.word(MatrixRow::new(reg.index()), extent.first) & mask == 0
                && usable.contains(reg)
                && (is_short || self.is_free(reg, segments))
        })
    }

    /// The registers of an interval's class that survive the calls in it.
    #[doc(alias = "checkRegMaskInterference")]
    #[inline]
    pub fn usable_registers(
        &self,
        function: &MachineFunction,
        info: &FunctionInfo,
        intervals: &LiveIntervals,
        id: IntervalId,
    ) -> RegSet {
        let vreg = &info.vregs[intervals[id].vreg];
        let mut usable = info.classes[vreg.class].allocatable;
        for &segment in intervals.segments(id) {
            if !info.numbering.crosses_call(segment) {
                continue;
            }
            if let [only] = &function.clobbers[..] {
                return usable - only.for_type(vreg.ty);
            }
            // A call does not overwrite a result of its own.
            let start = segment.start.next().inst().write_slot();
            let across = [LiveSegment { start, end: segment.end }];
            for (index, clobbers) in function.clobbers.iter().enumerate() {
                let lost = clobbers.for_type(vreg.ty) & usable;
                if !lost.is_empty() && self.bitmap.any(self.call_row(index), &across) {
                    usable = usable - lost;
                }
            }
        }
        usable
    }

    /// Whether some interval has had `reg`, so that the function saves it if it must.
    #[inline]
    pub fn is_used(&self, reg: Reg) -> bool {
        self.used.contains(reg)
    }

    /// Records a call whose write slot is `slot`.
    #[inline]
    pub fn add_call(&mut self, clobbers: usize, slot: SlotIndex) {
        self.bitmap.fill(self.call_row(clobbers), LiveSegment::at(slot));
    }

    /// Takes `reg` for something that cannot be evicted.
    #[inline]
    pub fn reserve(&mut self, reg: Reg, segment: LiveSegment) {
        self.reserve_units(reg, |_| segment);
    }

    /// Takes each unit of `reg`, for something that cannot be evicted, in a segment of its own.
    #[inline]
    pub fn reserve_units(&mut self, reg: Reg, mut segment: impl FnMut(MatrixRow) -> LiveSegment) {
        for_each_row(
            &self.units,
            reg,
            #[inline(always)]
            |row| self.bitmap.fill(row, segment(row)),
        );
    }

    /// Gives `reg` to an interval. It must be free there.
    #[inline]
    pub fn assign(&mut self, intervals: &mut LiveIntervals, id: IntervalId, reg: Reg) {
        intervals[id].reg = Some(reg);
        self.used.insert(reg);
        let segments = intervals.segments(id);
        for &segment in segments {
            self.reserve(reg, segment);
        }
        if self.owners.is_recording() {
            self.record_owner(reg, segments, id);
        }
    }

    /// Takes its register away from an interval.
    pub fn unassign(&mut self, intervals: &mut LiveIntervals, id: IntervalId) {
        let Some(reg) = intervals[id].reg.take() else { return };
        for_each_row(&self.units, reg, |row| {
            for &segment in intervals.segments(id) {
                self.bitmap.clear(row, segment);
                if self.owners.is_recording() {
                    self.owners.remove(row, segment);
                }
            }
        });
    }

    /// Makes [`Matrix::owner`] work from now on.
    pub fn record_owners(&mut self, intervals: &LiveIntervals) {
        if self.owners.is_recording() {
            return;
        }
        self.owners.start(self.registers, self.bitmap.stride());
        for (id, interval) in intervals.entries() {
            if let Some(reg) = interval.reg {
                self.record_owner(reg, intervals.segments(id), id);
            }
        }
    }

    fn record_owner(&mut self, reg: Reg, segments: &[LiveSegment], id: IntervalId) {
        for_each_row(&self.units, reg, |row| {
            for &segment in segments {
                self.owners.insert(row, segment, id);
            }
        });
    }

    /// The interval that holds `row` at a busy slot, and the end of its segment there. `None` if
    /// an instruction needs the register itself.
    #[inline]
    pub fn owner(&self, row: MatrixRow, slot: SlotIndex) -> Option<(IntervalId, SlotIndex)> {
        self.owners.find(row, slot)
    }
}
