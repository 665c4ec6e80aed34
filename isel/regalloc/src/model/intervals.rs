//! Live intervals: the slots at which a coalesced register is live, or a part of them.
//!
//! An interval is the unit of allocation: it gets one physical register or none. Each coalesced
//! register starts with one *whole* interval. Splitting adds intervals for parts of it, and leaves
//! the whole one in place, without a register, as the record of where the value is live.
//!
//! An interval's segments are sorted, and neither overlap nor touch.

use std::ops::{Index, IndexMut};

use dagsmith_desc::Reg;

use super::{Access, FunctionInfo, Hint, LiveSegment, Use, VReg};
use crate::support::{Id, IdVec, Span, id_types};

/// The least weight of an interval that covers a single use, and so cannot be made any shorter.
const UNSPILLABLE: f32 = 1e30;

/// Added to each size, so that the weight of a short interval follows its uses alone.
const SIZE_BIAS: f32 = 50.0;

id_types! {
    /// An interval. A whole interval has the number of its leader, and parts come after those.
    pub(crate) struct IntervalId;
}

impl IntervalId {
    /// The whole interval of a coalesced register.
    #[inline]
    pub fn whole(leader: VReg) -> IntervalId {
        IntervalId(leader.as_u32())
    }
}

/// How far an interval has come. It only moves forward, which is why allocation ends.
#[doc(alias = "LiveRangeStage")]
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) enum Stage {
    /// It may evict others.
    #[default]
    Assign,
    /// It found no register, and is split if it finds none on its next turn.
    Deferred,
    /// Its parts have taken its place.
    Split,
}

#[doc(alias = "LiveRange")]
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct LiveInterval {
    /// The leader of its coalesced register.
    pub vreg: VReg,
    /// Its part of [`LiveIntervals::segment_arena`].
    pub segments: Span,
    /// Its part of [`LiveIntervals::use_arena`]. Uses are listed only once a register is split.
    pub uses: Span,
    /// The number of its slots.
    pub size: u32,
    /// Its spill weight: what spilling it costs, for each slot at which that frees a register.
    pub weight: f32,
    pub hint: Option<Reg>,
    /// The physical register that it has now.
    pub reg: Option<Reg>,
    pub stage: Stage,
    /// How many splits have led to it.
    pub depth: u8,
}

impl LiveInterval {
    #[inline]
    pub fn is_spillable(&self) -> bool {
        self.weight < UNSPILLABLE
    }
}

/// All intervals of a function.
#[doc(alias = "VirtRegMap")]
#[derive(Default)]
pub(crate) struct LiveIntervals {
    intervals: IdVec<IntervalId, LiveInterval>,
    pub segment_arena: Vec<LiveSegment>,
    pub use_arena: Vec<Use>,
    /// The coalesced registers whose whole intervals were split.
    pub split_vregs: Vec<VReg>,
}

impl Index<IntervalId> for LiveIntervals {
    type Output = LiveInterval;

    #[inline(always)]
    fn index(&self, id: IntervalId) -> &LiveInterval {
        &self.intervals[id]
    }
}

impl IndexMut<IntervalId> for LiveIntervals {
    #[inline(always)]
    fn index_mut(&mut self, id: IntervalId) -> &mut LiveInterval {
        &mut self.intervals[id]
    }
}

impl LiveIntervals {
    /// Starts a function, with an empty interval for each of its virtual registers.
    pub fn reset(&mut self, vregs: usize) {
        self.intervals.refill(vregs, LiveInterval::default());
        self.segment_arena.clear();
        self.use_arena.clear();
        self.split_vregs.clear();
    }

    #[inline]
    pub fn whole(&self, leader: VReg) -> &LiveInterval {
        &self[IntervalId::whole(leader)]
    }

    #[inline]
    pub fn whole_mut(&mut self, leader: VReg) -> &mut LiveInterval {
        &mut self[IntervalId::whole(leader)]
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (IntervalId, &LiveInterval)> {
        self.intervals.entries()
    }

    /// The number that the next part will have.
    #[inline]
    pub fn next_id(&self) -> IntervalId {
        self.intervals.next_id()
    }

    #[inline]
    pub fn segments(&self, id: IntervalId) -> &[LiveSegment] {
        &self.segment_arena[self[id].segments.indices()]
    }

    /// The slots from an interval's first to its last, holes included.
    #[inline]
    pub fn hull(&self, id: IntervalId) -> LiveSegment {
        let segments = self.segments(id);
        LiveSegment { start: segments[0].start, end: segments[segments.len() - 1].end }
    }

    /// The uses, in order, of a part or of a whole interval that was split.
    #[inline]
    pub fn uses(&self, id: IntervalId) -> &[Use] {
        &self.use_arena[self[id].uses.indices()]
    }

    /// Gives a whole interval its size, weight and hint, once its segments are final.
    #[doc(alias = "calculateSpillWeightsAndHints")]
    #[inline]
    pub fn weigh_whole(&mut self, info: &FunctionInfo, leader: VReg) -> &LiveInterval {
        let vreg = &info.vregs[leader];
        let interval = &mut self.intervals[IntervalId::whole(leader)];
        interval.vreg = leader;
        interval.size = size(&self.segment_arena[interval.segments.indices()]);
        interval.weight = spill_weight(vreg.cost, interval.size, vreg.rematerialises());
        interval.hint = vreg.hint.reg;
        interval
    }

    /// Adds a part of `parent`, whose segments and uses are in the arenas already.
    pub fn add_part(
        &mut self,
        info: &FunctionInfo,
        parent: IntervalId,
        segments: Span,
        uses: Span,
    ) {
        let LiveInterval { vreg, depth, .. } = self[parent];
        let mut cost = 0.0;
        let mut hint = Hint::default();
        for operand in &self.use_arena[uses.indices()] {
            let frequency = info.numbering.frequency(operand.inst);
            let accesses = operand.access & (Access::READ | Access::WRITE);
            cost += frequency * accesses.bits().count_ones() as f32;
            hint.add(operand.hint, frequency);
        }
        let size = size(&self.segment_arena[segments.indices()]);
        let weight = match self.use_arena[uses.indices()] {
            [only] if only.has(Access::IN_REGISTER) && size == only.slots().len() => {
                // Of two that cannot be spilled, the one with less choice may evict the other.
                let choices = info.allocation_order(vreg).len() as f32;
                UNSPILLABLE * (200.0 - choices + size as f32 / 4.0)
            }
            _ => spill_weight(cost, size, info.vregs[vreg].rematerialises()),
        };
        self.intervals.push(LiveInterval {
            vreg,
            segments,
            uses,
            size,
            weight,
            hint: hint.reg,
            reg: None,
            stage: Stage::Assign,
            depth: depth.saturating_add(1),
        });
    }
}

#[inline]
fn size(segments: &[LiveSegment]) -> u32 {
    match segments {
        [only] => only.len(),
        _ => segments.iter().map(|segment| segment.len()).sum(),
    }
}

/// `cost` is the sum of the frequencies of the uses. A value that is rematerialised needs no store.
#[inline]
fn spill_weight(cost: f32, size: u32, rematerialises: bool) -> f32 {
    let cost = if rematerialises { cost * 0.5 } else { cost };
    (cost / (size as f32 + SIZE_BIAS)).min(UNSPILLABLE / 2.0)
}
