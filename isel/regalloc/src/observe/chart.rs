//! Draws the [`Chart`] of a finished assignment.

use dagsmith_mir::{MachineFunction, Origin};

use super::{Chart, ChartInterval, Place, Row};
use crate::model::{Access, IntervalId, LiveSegment, Locations, SlotIndex, Stage, VReg};
use crate::spill::SpillSlots;
use crate::support::Id;

/// A chart has four points for an instruction, so that what is read can be told from what is moved.
pub(super) fn chart_point(slot: SlotIndex) -> u32 {
    2 * slot.as_u32() + u32::from(!slot.is_read_slot())
}

pub(crate) fn chart(function: &MachineFunction, locations: Locations, slots: &SpillSlots) -> Chart {
    let mut chart = Chart::default();
    for block in locations.info.numbering.blocks.iter() {
        chart.rows.push(Row { block: block.id, index: None, name: "", origin: Origin::NONE });
        let code = &function[block.id];
        let insts = code.insts.iter().zip(0..).take(code.first_terminator() + 1);
        chart.rows.extend(insts.skip(code.phi_count()).map(|(inst, index)| Row {
            block: block.id,
            index: Some(index),
            name: inst.desc.name,
            origin: inst.origin,
        }));
    }
    for &vreg in &locations.info.vregs.defined {
        if !locations.intervals.whole(vreg).segments.is_empty() {
            add_intervals(&mut chart, locations, slots, vreg);
        }
    }
    chart
}

/// Adds the intervals of one coalesced register, and one more for where it is in memory.
fn add_intervals(chart: &mut Chart, locations: Locations, slots: &SpillSlots, leader: VReg) {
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
    let points = |segment: &LiveSegment| chart_point(segment.start)..chart_point(segment.end);
    let mut add = |segments: &[LiveSegment], weight: f32, place: Place| {
        chart.intervals.push(ChartInterval {
            family: leader.as_u32(),
            vregs: members.clone(),
            ranges: segments.iter().map(points).collect(),
            uses: segments.iter().flat_map(uses_in).collect(),
            weight,
            place,
        });
    };

    let parts = locations.assigned_segments(leader).iter().map(|segment| segment.interval);
    let mut ids: Vec<IntervalId> = parts.chain([IntervalId::whole(leader)]).collect();
    ids.sort_unstable();
    ids.dedup();
    for id in ids {
        if let Some(reg) = intervals[id].reg {
            add(intervals.segments(id), intervals[id].weight, Place::Register(reg));
        }
    }
    if intervals.whole(leader).stage == Stage::Split && locations.is_spilled(leader) {
        let place = slots.of(leader).map_or(Place::Rematerialised, Place::Slot);
        add(&spilled_segments(locations, leader), 0.0, place);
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
