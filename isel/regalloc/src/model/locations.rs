//! Where each value is at each slot, once every interval has a register or has been split.
//!
//! A register that was never split is in the register of its whole interval. One that was split is
//! in the register of whichever part covers the slot. Where none does, it is in memory.

use dagsmith_desc::{Reg, Ty};
use dagsmith_mir::SlotId;

use super::{
    FunctionInfo, InstIndex, IntervalId, LiveIntervals, LiveSegment, RematId, SlotIndex, Stage,
    VReg,
};
use crate::support::{DenseMap, Id, Span, covers};

/// Where a value is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Location {
    Reg(Reg),
    /// A stack slot, which is read and written as the given type.
    Stack(SlotId, Ty),
    /// Nowhere: it is rematerialised.
    Remat(RematId),
}

/// A segment that a split register spends in the physical register of one of its parts.
#[derive(Clone, Copy)]
pub(crate) struct AssignedSegment {
    pub slots: LiveSegment,
    pub interval: IntervalId,
    pub vreg: VReg,
}

/// The assigned segments of each split register, in order. Two of them overlap at most in the read
/// slot with which the first ends.
#[derive(Default)]
pub(crate) struct SplitSegments {
    arena: Vec<AssignedSegment>,
    of_vreg: DenseMap<VReg, Span>,
}

impl SplitSegments {
    pub fn compute(&mut self, info: &FunctionInfo, intervals: &LiveIntervals) {
        self.arena.clear();
        self.of_vreg.reset(info.vregs.count());
        for interval in (info.vregs.count()..intervals.next_id().index()).map(IntervalId::new) {
            if intervals[interval].reg.is_some() {
                let vreg = intervals[interval].vreg;
                let segments = intervals.segments(interval).iter();
                self.arena.extend(segments.map(|&slots| AssignedSegment { slots, interval, vreg }));
            }
        }
        self.arena.sort_unstable_by_key(|segment| (segment.vreg, segment.slots));
        let mut start = 0;
        for group in self.arena.chunk_by(|a, b| a.vreg == b.vreg) {
            let end = start + group.len() as u32;
            self.of_vreg.insert(group[0].vreg, Span { start, end });
            start = end;
        }
    }
}

/// Answers questions about where coalesced registers are. Each is named by its leader.
#[derive(Clone, Copy)]
pub(crate) struct Locations<'a> {
    pub info: &'a FunctionInfo,
    pub intervals: &'a LiveIntervals,
    pub split_segments: &'a SplitSegments,
}

impl<'a> Locations<'a> {
    /// The segments that a split register spends in physical registers.
    #[inline]
    pub fn assigned_segments(&self, vreg: VReg) -> &'a [AssignedSegment] {
        let span = self.split_segments.of_vreg.get(vreg).unwrap_or_default();
        &self.split_segments.arena[span.indices()]
    }

    /// The interval whose physical register holds `vreg` at a slot where it is live.
    #[inline]
    pub fn interval_at(&self, vreg: VReg, slot: SlotIndex) -> Option<IntervalId> {
        if self.intervals.whole(vreg).stage != Stage::Split {
            return Some(IntervalId::whole(vreg));
        }
        let segments = self.assigned_segments(vreg);
        let started = segments.partition_point(|segment| segment.slots.start <= slot);
        let latest = segments[..started].last()?;
        (latest.slots.end > slot).then_some(latest.interval)
    }

    /// The physical register that holds `vreg` at a slot where it is live.
    #[inline]
    pub fn register_at(&self, vreg: VReg, slot: SlotIndex) -> Option<Reg> {
        let whole = self.intervals.whole(vreg).reg;
        whole.or_else(|| self.intervals[self.interval_at(vreg, slot)?].reg)
    }

    #[inline]
    fn is_live(&self, vreg: VReg, slot: SlotIndex) -> bool {
        covers(self.intervals.segments(IntervalId::whole(vreg)), slot)
    }

    /// Whether a segment takes over a value that was somewhere else at the instruction before, so
    /// that it starts with a copy or a reload.
    #[inline]
    pub fn starts_with_move(&self, segment: &AssignedSegment) -> bool {
        let start = segment.slots.start;
        start.is_read_slot()
            && !self.info.numbering.is_block_boundary(start)
            && self.is_live(segment.vreg, start.previous())
    }

    /// If the value lives on in memory after a segment: the instruction before which it can be
    /// stored, and the register that holds it there.
    #[inline]
    pub fn ends_with_spill(&self, segment: &AssignedSegment) -> Option<(InstIndex, Reg)> {
        let end = segment.slots.end;
        if self.info.numbering.is_block_boundary(end)
            || !self.is_live(segment.vreg, end)
            || self.interval_at(segment.vreg, end).is_some()
        {
            return None;
        }
        let before = end.inst().read_slot().previous();
        Some((end.inst(), self.register_at(segment.vreg, before)?))
    }

    /// Whether a split register is in no physical register at some slot where it is live.
    pub fn is_spilled(&self, vreg: VReg) -> bool {
        let mut covered = 0;
        let mut end = SlotIndex::new(0);
        for AssignedSegment { slots, .. } in self.assigned_segments(vreg) {
            covered += slots.end.as_u32().saturating_sub(slots.start.max(end).as_u32());
            end = end.max(slots.end);
        }
        covered < self.intervals.whole(vreg).size
    }
}
