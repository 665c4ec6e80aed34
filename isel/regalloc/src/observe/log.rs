//! Tells an observer of the allocator's decisions: in words, as `-debug-only=regalloc` prints them,
//! and at the end as a [`Chart`].

use dagsmith_desc::{Machine, Reg, RegSet};
use dagsmith_mir::MachineFunction;

use super::chart::{self, chart_point};
use super::{Action, Chart, Decision, EmittedMove, Observer, moves};
use crate::model::{FunctionInfo, IntervalId, LiveIntervals, LiveSegment, Locations, VReg};
use crate::spill::SpillSlots;
use crate::support::Id;

/// Tells the observer, if there is one, of each decision.
pub(crate) struct Log<'m, 'o> {
    machine: &'m Machine,
    watched: Option<Box<Watched<'o>>>,
}

struct Watched<'o> {
    observer: &'o mut dyn Observer,
    chart: Chart,
    emitted: Vec<EmittedMove>,
}

impl Watched<'_> {
    #[cold]
    fn record(&mut self, intervals: &LiveIntervals, id: IntervalId, action: Action) {
        let family = intervals[id].vreg.as_u32();
        self.chart.decisions.push(Decision { family, weight: intervals[id].weight, action });
    }
}

impl<'m, 'o> Log<'m, 'o> {
    pub fn new(machine: &'m Machine, observer: Option<&'o mut dyn Observer>) -> Self {
        let watch = |observer| Watched { observer, chart: Chart::default(), emitted: Vec::new() };
        Log { machine, watched: observer.map(watch).map(Box::new) }
    }

    /// Liveness is known, and nothing is coalesced yet. What was decided before no longer counts.
    pub fn begin(&mut self, info: &FunctionInfo, intervals: &LiveIntervals) {
        if let Some(watched) = &mut self.watched {
            let ranges = |vreg| {
                chart::points(intervals.segments(IntervalId::whole(info.vregs.leader(vreg))))
            };
            let live_ranges = (0..info.vregs.count()).map(VReg::new).map(ranges).collect();
            watched.chart = Chart { live_ranges, ..Chart::default() };
            watched.emitted.clear();
        }
    }

    #[inline]
    pub fn assigned(&mut self, intervals: &LiveIntervals, id: IntervalId, reg: Reg) {
        if let Some(watched) = &mut self.watched {
            let name = self.machine.reg(reg).name;
            watched.observer.decision(format_args!("{} gets ${name}", describe(intervals, id)));
        }
    }

    pub fn evicted(
        &mut self,
        intervals: &LiveIntervals,
        victim: IntervalId,
        by: IntervalId,
        reg: Reg,
    ) {
        if let Some(watched) = &mut self.watched {
            watched.observer.decision(format_args!("#{by} evicts #{victim}"));
            let weight = intervals[by].weight;
            let by = intervals[by].vreg.as_u32();
            watched.record(intervals, victim, Action::Evicted { reg, by, weight });
        }
    }

    /// An interval is about to be split, since it can have none of the `usable` registers.
    pub fn unassigned(
        &mut self,
        info: &FunctionInfo,
        intervals: &LiveIntervals,
        id: IntervalId,
        usable: RegSet,
    ) {
        if let Some(watched) = &mut self.watched {
            let class = &info.classes[info.vregs[intervals[id].vreg].class];
            let action = Action::Unassigned {
                class: class.declared.name,
                registers: class.allocatable.iter().count(),
                usable: usable.iter().count(),
                call: intervals.segments(id).iter().find_map(|&it| first_call(info, it)),
            };
            watched.record(intervals, id, action);
        }
    }

    /// `reg` is the register that is free in the regions, or `None` if they are loops.
    pub fn split_around_regions(
        &mut self,
        intervals: &LiveIntervals,
        id: IntervalId,
        reg: Option<Reg>,
        saving: f32,
    ) {
        if let Some(watched) = &mut self.watched {
            let interval = describe(intervals, id);
            let around = reg.map_or("its hottest loops", |reg| self.machine.reg(reg).name);
            watched.observer.decision(format_args!(
                "{interval} is split around {around}, which saves {saving:.3}"
            ));
            watched.record(intervals, id, Action::SplitAroundRegions { reg, saving });
        }
    }

    pub fn split_around_uses(&mut self, intervals: &LiveIntervals, id: IntervalId, runs: usize) {
        if let Some(watched) = &mut self.watched {
            let interval = describe(intervals, id);
            watched
                .observer
                .decision(format_args!("{interval} is spilled around {runs} runs of uses"));
            watched.record(intervals, id, Action::SplitAroundUses { runs });
        }
    }

    /// The function is about to be rewritten. Gives the list for the moves, if they are wanted.
    pub fn before_rewrite(
        &mut self,
        function: &MachineFunction,
        info: &FunctionInfo,
    ) -> Option<&mut Vec<EmittedMove>> {
        let watched = self.watched.as_mut()?;
        watched.chart.rows = chart::rows(function, &info.numbering);
        Some(&mut watched.emitted)
    }

    /// Hands over the chart of the rewritten function.
    pub fn finish(&mut self, function: &MachineFunction, locations: Locations, slots: &SpillSlots) {
        if let Some(watched) = &mut self.watched {
            let mut chart = std::mem::take(&mut watched.chart);
            chart.moves = moves::describe(function, locations, slots, &watched.emitted);
            chart.intervals = chart::intervals(&chart, function, locations, slots);
            watched.observer.chart(chart);
        }
    }
}

/// The row of the first call that a value which is live in `segment` has to survive.
fn first_call(info: &FunctionInfo, segment: LiveSegment) -> Option<u32> {
    let up_to = |end| info.numbering.crosses_call(LiveSegment { start: segment.start, end });
    let past_call = segment.iter().map(Id::next).find(|&end| up_to(end))?;
    Some(past_call.inst().as_u32() - 1)
}

/// An interval's number, register, segments and weight: `#7 (%3 [11,15) [20,27), weight 3.448e-2)`.
#[cold]
fn describe(intervals: &LiveIntervals, id: IntervalId) -> String {
    const MAX_SEGMENTS: usize = 6;
    let interval = &intervals[id];
    let mut text = format!("#{id} (%{}", interval.vreg);
    for segment in intervals.segments(id).iter().take(MAX_SEGMENTS) {
        text += &format!(" [{},{})", chart_point(segment.start), chart_point(segment.end));
    }
    let more = if interval.segments.len() > MAX_SEGMENTS { " ..." } else { "" };
    format!("{text}{more}, weight {:.3e})", interval.weight)
}
