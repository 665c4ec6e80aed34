//! Puts the allocator's decisions into words, as `-debug-only=regalloc` prints them.

use dagsmith_desc::{Machine, Reg};

use super::chart::chart_point;
use super::{Chart, Observer};
use crate::model::{IntervalId, LiveIntervals};

/// Tells the observer, if there is one, of each decision.
pub(crate) struct Log<'m, 'o> {
    machine: &'m Machine,
    observer: Option<&'o mut dyn Observer>,
}

impl<'m, 'o> Log<'m, 'o> {
    pub fn new(machine: &'m Machine, observer: Option<&'o mut dyn Observer>) -> Self {
        Log { machine, observer }
    }

    #[inline]
    pub fn assigned(&mut self, intervals: &LiveIntervals, id: IntervalId, reg: Reg) {
        if let Some(observer) = &mut self.observer {
            let name = self.machine.reg(reg).name;
            observer.decision(format_args!("{} gets ${name}", describe(intervals, id)));
        }
    }

    pub fn evicted(&mut self, victim: IntervalId, by: IntervalId) {
        if let Some(observer) = &mut self.observer {
            observer.decision(format_args!("#{by} evicts #{victim}"));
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
        if let Some(observer) = &mut self.observer {
            let interval = describe(intervals, id);
            let around = reg.map_or("its hottest loops", |reg| self.machine.reg(reg).name);
            observer.decision(format_args!(
                "{interval} is split around {around}, which saves {saving:.3}"
            ));
        }
    }

    pub fn split_around_uses(&mut self, intervals: &LiveIntervals, id: IntervalId, runs: usize) {
        if let Some(observer) = &mut self.observer {
            let interval = describe(intervals, id);
            observer.decision(format_args!("{interval} is spilled around {runs} runs of uses"));
        }
    }

    /// Hands over the final chart. `draw` is called only if someone will look at it.
    pub fn chart(&mut self, draw: impl FnOnce() -> Chart) {
        if let Some(observer) = &mut self.observer {
            observer.chart(draw());
        }
    }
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
