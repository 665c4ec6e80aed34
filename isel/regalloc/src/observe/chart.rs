//! Draws the [`Chart`] of a finished assignment.

use std::ops::Range;

use dagsmith_mir::MachineFunction;

use super::slot_ranges::SlotRanges;
use super::{Chart, ChartInterval, Place, Row};
use crate::model::{Access, IntervalId, LiveSegment, Locations, Numbering, SlotIndex, VReg};
use crate::spill::SpillSlots;
use crate::support::Id;

/// A chart has four points for an instruction, so that what is read can be told from what is moved.
pub(super) fn chart_point(slot: SlotIndex) -> u32 {
    2 * slot.as_u32() + u32::from(!slot.is_read_slot())
}

pub(super) fn points(segments: &[LiveSegment]) -> Vec<Range<u32>> {
    segments.iter().map(|segment| chart_point(segment.start)..chart_point(segment.end)).collect()
}

/// The rows of a function that has not been rewritten yet.
pub(super) fn rows(function: &MachineFunction, numbering: &Numbering) -> Vec<Row> {
    let mut rows = Vec::new();
    for block in numbering.blocks.iter() {
        let code = &function[block.id];
        let row = |inst| Row { block: block.id, inst };
        let insts = code.insts.iter().take(code.first_terminator() + 1).skip(code.phi_count());
        rows.push(row(None));
        rows.extend(insts.map(|&inst| row(Some(inst))));
    }
    rows
}

/// The intervals of the rewritten `function`, whose moves are in `chart`.
pub(super) fn intervals(
    chart: &Chart,
    function: &MachineFunction,
    locations: Locations,
    slots: &SpillSlots,
) -> Vec<ChartInterval> {
    let slot_ranges = SlotRanges::new(function, locations, &chart.moves);
    let mut all = Vec::new();
    for &vreg in &locations.info.vregs.defined {
        if locations.intervals.whole(vreg).segments.is_empty() {
            continue;
        }
        let is_split = locations.intervals.whole(vreg).reg.is_none();
        let in_memory = match slots.of(vreg) {
            Some(slot) => Some((Place::Slot(slot), slot_ranges.of(vreg))),
            None if is_split && locations.is_spilled(vreg) => {
                Some((Place::Rematerialised, points(&spilled_segments(locations, vreg))))
            }
            None => None,
        };
        add_intervals(&mut all, locations, vreg, in_memory);
    }
    all
}

/// Adds the intervals of one coalesced register, and one more for where it is in memory.
fn add_intervals(
    all: &mut Vec<ChartInterval>,
    locations: Locations,
    leader: VReg,
    in_memory: Option<(Place, Vec<Range<u32>>)>,
) {
    let vregs = &locations.info.vregs;
    let intervals = locations.intervals;
    let mut members: Vec<_> = vregs.members(leader).map(VReg::register).collect();
    members.sort_unstable();
    let uses = vregs.members(leader).flat_map(|member| vregs.uses(member));
    let operands = uses.filter(|operand| !operand.has(Access::PHI_INPUT));
    let mut uses: Vec<SlotIndex> = operands.map(|operand| operand.slots().start).collect();
    uses.sort_unstable();
    uses.dedup();

    let uses_in = |segment: &LiveSegment| {
        let first = uses.partition_point(|&slot| slot < segment.start);
        let end = uses.partition_point(|&slot| slot < segment.end);
        uses[first..end].iter().map(|&slot| chart_point(slot) + u32::from(slot.is_read_slot()))
    };
    let mut add = |place, ranges, uses, weight| {
        let family = leader.as_u32();
        all.push(ChartInterval { family, vregs: members.clone(), ranges, uses, weight, place });
    };

    let parts = locations.assigned_segments(leader).iter().map(|segment| segment.interval);
    let mut ids: Vec<IntervalId> = parts.chain([IntervalId::whole(leader)]).collect();
    ids.sort_unstable();
    ids.dedup();
    for id in ids {
        if let Some(reg) = intervals[id].reg {
            let segments = intervals.segments(id);
            let uses = segments.iter().flat_map(uses_in).collect();
            add(Place::Register(reg), points(segments), uses, intervals[id].weight);
        }
    }
    if let Some((place, ranges)) = in_memory {
        add(place, ranges, Vec::new(), 0.0);
    }
}

/// Where a split register is live and in no physical register.
fn spilled_segments(locations: Locations, leader: VReg) -> Vec<LiveSegment> {
    let mut spilled = Vec::new();
    let mut assigned = locations.assigned_segments(leader).iter().map(|it| it.slots).peekable();
    for &LiveSegment { mut start, end } in locations.intervals.segments(IntervalId::whole(leader)) {
        while let Some(taken) = assigned.next_if(|taken| taken.start < end) {
            spilled.push(LiveSegment { start, end: taken.start });
            start = start.max(taken.end);
        }
        spilled.push(LiveSegment { start, end });
    }
    spilled.retain(|segment| segment.start < segment.end);
    spilled
}
