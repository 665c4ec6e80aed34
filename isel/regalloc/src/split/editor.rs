//! Makes the intervals that a list of cuts describes.

use crate::model::{
    Access, CopyAction, FunctionInfo, IntervalId, LiveIntervals, LiveSegment, Use, VReg,
};
use crate::support::{IdRange, Span, id_types};

id_types! {
    /// Numbers the parts of one split, from zero.
    pub(super) struct PartNumber;
}

/// The part that takes all that no cut asks for. It comes last.
const REMAINDER: PartNumber = PartNumber(u32::MAX);

/// Slots that go to one part, as far as the interval covers them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub slots: LiveSegment,
    pub part: PartNumber,
}

/// What happens to the slots that are in no cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Remainder {
    BecomesPart,
    IsSpilled,
}

#[doc(alias = "SplitKit")]
#[derive(Default)]
pub(super) struct SplitEditor {
    /// What a strategy asks for, in order and without overlap.
    pub cuts: Vec<Cut>,
    /// The interval's segments and uses, each with its part, and sorted by it.
    segments: Vec<Cut>,
    uses: Vec<(PartNumber, Use)>,
    /// The uses of a whole interval, while they are being sorted.
    unsorted_uses: Vec<Use>,
}

impl SplitEditor {
    /// Gives a whole interval the list of its uses, in order, with one for each instruction.
    #[doc(alias = "SplitAnalysis")]
    pub fn list_uses(&mut self, info: &FunctionInfo, intervals: &mut LiveIntervals, leader: VReg) {
        let mut ignored = Access::PHI_INPUT;
        // A definition that can be repeated need not happen where it stands.
        ignored.set(Access::WRITE, info.vregs[leader].rematerialises());
        let uses = &mut self.unsorted_uses;
        uses.clear();
        for member in info.vregs.members(leader) {
            uses.extend(info.vregs.uses(member).filter(|operand| {
                !operand.has(ignored)
                    && info.numbering.insts[operand.inst].action != CopyAction::Drop
            }));
        }
        uses.sort_unstable_by_key(|operand| operand.inst);
        uses.dedup_by(|later, first| {
            let is_same_inst = later.inst == first.inst;
            if is_same_inst {
                first.access |= later.access;
            }
            is_same_inst
        });
        let first = intervals.use_arena.len();
        intervals.use_arena.extend_from_slice(uses);
        intervals.whole_mut(leader).uses = Span::since(first, &intervals.use_arena);
    }

    /// Adds the parts of interval `id` that `cuts` describes, in the order of their numbers.
    pub fn apply(
        &mut self,
        info: &FunctionInfo,
        intervals: &mut LiveIntervals,
        id: IntervalId,
        remainder: Remainder,
    ) -> IdRange<IntervalId> {
        self.distribute_segments(intervals.segments(id), remainder);
        self.distribute_uses(intervals.uses(id));
        let start = intervals.next_id();
        let mut uses = self.uses.iter().peekable();
        for pieces in self.segments.chunk_by(|a, b| a.part == b.part) {
            let first_segment = intervals.segment_arena.len();
            for piece in pieces {
                match intervals.segment_arena[first_segment..].last_mut() {
                    Some(last) if last.end >= piece.slots.start => last.end = piece.slots.end,
                    _ => intervals.segment_arena.push(piece.slots),
                }
            }
            let first_use = intervals.use_arena.len();
            while let Some(&(_, operand)) = uses.next_if(|(part, _)| *part == pieces[0].part) {
                intervals.use_arena.push(operand);
            }
            let own_segments = Span::since(first_segment, &intervals.segment_arena);
            let own_uses = Span::since(first_use, &intervals.use_arena);
            intervals.add_part(info, id, own_segments, own_uses);
        }
        IdRange { start, end: intervals.next_id() }
    }

    fn distribute_segments(&mut self, segments: &[LiveSegment], remainder: Remainder) {
        self.segments.clear();
        let mut cuts = &self.cuts[..];
        for &segment in segments {
            let mut start = segment.start;
            while start < segment.end {
                while cuts.first().is_some_and(|cut| cut.slots.end <= start) {
                    cuts = &cuts[1..];
                }
                let (part, end) = match cuts.first() {
                    Some(cut) if cut.slots.start <= start => (cut.part, cut.slots.end),
                    Some(cut) => (REMAINDER, cut.slots.start),
                    None => (REMAINDER, segment.end),
                };
                let end = end.min(segment.end);
                if part != REMAINDER || remainder == Remainder::BecomesPart {
                    // A move into the part can only be inserted before an instruction.
                    let start = start.inst().read_slot().max(segment.start);
                    self.segments.push(Cut { slots: LiveSegment { start, end }, part });
                }
                start = end;
            }
        }
        self.segments.sort_by_key(|piece| piece.part);
    }

    fn distribute_uses(&mut self, uses: &[Use]) {
        self.uses.clear();
        let mut cuts = self.cuts.iter().peekable();
        for &operand in uses {
            let slot = operand.slots().start;
            while cuts.next_if(|cut| cut.slots.end <= slot).is_some() {}
            let cut = cuts.peek().filter(|cut| cut.slots.start <= slot);
            self.uses.push((cut.map_or(REMAINDER, |cut| cut.part), operand));
        }
        self.uses.sort_by_key(|&(part, _)| part);
    }
}
