//! Hint recolouring: removes copies by moving intervals to the registers on their other sides.
//!
//! A hint is often out of reach when an interval has its turn. The other side of the copy has no
//! register yet, or what was in the way has been evicted since. So once all intervals have
//! registers, each moves to the free register that saves the most copies. Nothing is evicted.

use dagsmith_desc::Reg;
use dagsmith_mir::MachineFunction;

use crate::model::{
    CopySource, FunctionInfo, IntervalId, LiveIntervals, Locations, Matrix, SplitSegments,
};
use crate::observe::Log;
use crate::options::Stats;
use crate::support::Id;

/// Each round can free registers for the next.
const MAX_ROUNDS: usize = 2;
/// How many registers are tried for one interval.
const MAX_TRIED: usize = 4;

/// The other side of a copy.
#[derive(Clone, Copy)]
enum Partner {
    Interval(IntervalId),
    Physical(Reg),
}

/// A copy, as the interval on one of its sides sees it.
#[doc(alias = "HintInfo")]
#[derive(Clone, Copy)]
pub(crate) struct WeightedHint {
    interval: IntervalId,
    partner: Partner,
    frequency: f32,
}

pub(crate) struct Recolouring<'a, 'm, 'o> {
    // Reads.
    pub function: &'a MachineFunction,
    pub info: &'a FunctionInfo,
    pub split_segments: &'a SplitSegments,

    // Writes.
    pub intervals: &'a mut LiveIntervals,
    pub matrix: &'a mut Matrix,
    pub stats: &'a mut Stats,
    pub log: &'a mut Log<'m, 'o>,
}

impl Recolouring<'_, '_, '_> {
    /// `hints` is a buffer.
    #[doc(alias = "tryHintsRecoloring")]
    pub fn run(self, hints: &mut Vec<WeightedHint>) {
        hints.clear();
        self.add_hints_between_intervals(hints);
        self.add_physical_hints(hints);
        hints.sort_by_key(|hint| hint.interval);
        for _ in 0..MAX_ROUNDS {
            let before = self.stats.recoloured;
            for group in hints.chunk_by(|a, b| a.interval == b.interval) {
                let id = group[0].interval;
                if let Some(reg) = self.better_register(id, group) {
                    self.matrix.unassign(self.intervals, id);
                    self.matrix.assign(self.intervals, id, reg);
                    self.log.assigned(self.intervals, id, reg);
                    self.stats.recoloured += 1;
                }
            }
            if self.stats.recoloured == before {
                break;
            }
        }
    }

    /// Adds the copies that were not coalesced, and those between the parts of split registers.
    fn add_hints_between_intervals(&self, hints: &mut Vec<WeightedHint>) {
        let locations = Locations {
            info: self.info,
            intervals: self.intervals,
            split_segments: self.split_segments,
        };
        let mut add = |from: Option<IntervalId>, to: Option<IntervalId>, frequency: f32| {
            if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
                hints.push(WeightedHint {
                    interval: from,
                    partner: Partner::Interval(to),
                    frequency,
                });
                hints.push(WeightedHint {
                    interval: to,
                    partner: Partner::Interval(from),
                    frequency,
                });
            }
        };
        for copy in self.info.copies.all.iter() {
            if let CopySource::VReg(from) = copy.from {
                let from = locations.interval_at(from, copy.from_slot);
                add(from, locations.interval_at(copy.to, copy.to_slot), copy.frequency);
            }
        }
        for &vreg in &self.intervals.split_vregs {
            for segment in locations.assigned_segments(vreg) {
                if locations.starts_with_move(segment) {
                    let start = segment.slots.start;
                    let from = locations.interval_at(vreg, start.previous());
                    add(from, Some(segment.interval), self.info.numbering.frequency(start.inst()));
                }
            }
        }
    }

    /// Adds the copies from and to physical registers.
    fn add_physical_hints(&self, hints: &mut Vec<WeightedHint>) {
        for (id, interval) in self.intervals.entries() {
            let Some((hint, reg)) = interval.hint.zip(interval.reg) else { continue };
            let vreg = &self.info.vregs[interval.vreg];
            let frequency = if id != IntervalId::whole(interval.vreg) {
                let copies = self.intervals.uses(id).iter().filter(|it| it.hint == Some(hint));
                copies.map(|copy| self.info.numbering.frequency(copy.inst)).sum()
            } else if reg == hint && !vreg.last_copy_hint.is_some() {
                // It has its hint, and nothing draws it away.
                continue;
            } else {
                vreg.hint.frequency
            };
            hints.push(WeightedHint { interval: id, partner: Partner::Physical(hint), frequency });
        }
    }

    /// The free register that saves an interval the most copies, if that is more than its own does.
    fn better_register(&self, id: IntervalId, hints: &[WeightedHint]) -> Option<Reg> {
        let hinted = |hint: &WeightedHint| match hint.partner {
            Partner::Interval(other) => self.intervals[other].reg,
            Partner::Physical(reg) => Some(reg),
        };
        let saving = |reg: Option<Reg>| -> f32 {
            hints.iter().filter(|hint| hinted(hint) == reg).map(|hint| hint.frequency).sum()
        };
        let current = self.intervals[id].reg;
        let mut others =
            hints.iter().filter_map(hinted).filter(|&reg| Some(reg) != current).peekable();
        others.peek()?;
        let usable = self.matrix.usable_registers(self.function, self.info, self.intervals, id);
        let mut best = None;
        let mut best_saving = saving(current);
        for reg in others.filter(|&reg| usable.contains(reg)).take(MAX_TRIED) {
            let saving = saving(Some(reg));
            if saving > best_saving && self.matrix.is_free(reg, self.intervals.segments(id)) {
                best = Some(reg);
                best_saving = saving;
            }
        }
        best
    }
}
