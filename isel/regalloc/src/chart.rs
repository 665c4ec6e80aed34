//! Describes the allocator's state to an observer.

use std::fmt::Write;

use dagsmith_mir::{MachineFunction, Origin, Register};

use crate::interval::Stage;
use crate::line::{Point, Range, is_read_point};
use crate::values::Access;
use crate::{Allocator, Chart, ChartInterval, Place, Row};

/// A chart has four points for a row, so that what is read can be told from what is moved.
fn chart_point(point: Point) -> u32 {
    if is_read_point(point) { 2 * point } else { 2 * point + 1 }
}

impl Allocator {
    /// An interval's number, value, ranges and weight.
    #[cold]
    pub(crate) fn describe(&self, id: u32) -> String {
        const MOST_RANGES: usize = 6;
        let interval = self.interval(id);
        let mut text = format!("#{id} (%{}", interval.family);
        for range in self.ranges(id).iter().take(MOST_RANGES) {
            let _ = write!(text, " [{},{})", chart_point(range.start), chart_point(range.end));
        }
        let more = if interval.ranges.len() > MOST_RANGES { " ..." } else { "" };
        format!("{text}{more}, weight {:.3e})", interval.weight)
    }

    pub(crate) fn chart(&self, function: &MachineFunction) -> Chart {
        let mut chart = Chart::default();
        for block in &self.line.blocks {
            chart.rows.push(Row { block: block.id, index: None, name: "", origin: Origin::NONE });
            let code = &function[block.id];
            let insts =
                code.insts.iter().zip(0..).take(code.first_terminator() + 1).skip(code.phi_count());
            chart.rows.extend(insts.map(|(inst, index)| Row {
                block: block.id,
                index: Some(index),
                name: inst.desc.name,
                origin: inst.origin,
            }));
        }
        for &family in &self.values.defined {
            if !self.interval(family).ranges.is_empty() {
                self.chart_family(family, &mut chart.intervals);
            }
        }
        chart
    }

    fn chart_family(&self, family: u32, intervals: &mut Vec<ChartInterval>) {
        let mut vregs: Vec<_> = self
            .values
            .members(family)
            .map(|member| Register::from_virtual(member as usize))
            .collect();
        vregs.sort_unstable();
        let uses = self.values.members(family).flat_map(|member| self.values.uses_of(member));
        let mut uses: Vec<Point> =
            uses.filter(|what| !what.has(Access::EDGE)).map(|what| what.range().start).collect();
        uses.sort_unstable();
        uses.dedup();
        let mut add = |ranges: &[Range], weight: f32, place: Place| {
            let within = |range: &Range| {
                &uses[uses.partition_point(|&at| at < range.start)
                    ..uses.partition_point(|&at| at < range.end)]
            };
            intervals.push(ChartInterval {
                family,
                vregs: vregs.clone(),
                ranges: ranges
                    .iter()
                    .map(|range| chart_point(range.start)..chart_point(range.end))
                    .collect(),
                uses: ranges
                    .iter()
                    .flat_map(within)
                    .map(|&at| chart_point(at) + u32::from(is_read_point(at)))
                    .collect(),
                weight,
                place,
            });
        };
        let mut parts: Vec<u32> =
            self.stretches(family).iter().map(|stretch| stretch.interval).chain([family]).collect();
        parts.sort_unstable();
        parts.dedup();
        for id in parts {
            if let Some(reg) = self.interval(id).reg {
                add(self.ranges(id), self.interval(id).weight, Place::Register(reg));
            }
        }
        if self.interval(family).stage == Stage::Split && self.is_spilled(family) {
            add(
                &self.spilled_ranges(family),
                0.0,
                self.slots.of(family).map_or(Place::Rematerialised, Place::Slot),
            );
        }
    }

    fn spilled_ranges(&self, family: u32) -> Vec<Range> {
        let mut spilled = Vec::new();
        let mut stretches = self.stretches(family).iter().peekable();
        for &Range { mut start, end } in self.ranges(family) {
            while let Some(stretch) = stretches.next_if(|stretch| stretch.range.start < end) {
                spilled.push(Range { start, end: stretch.range.start });
                start = start.max(stretch.range.end);
            }
            spilled.push(Range { start, end });
        }
        spilled.retain(|range| range.start < range.end);
        spilled
    }
}
