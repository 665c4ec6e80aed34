//! Eviction: an interval that finds no free register takes one from lighter intervals.
//!
//! For each register, the matrix tells which intervals hold it while the new one is live. The
//! register is a candidate if all of them have a lower spill weight, and no instruction needs the
//! register itself there. Of the candidates, the one whose heaviest interval is lightest wins.
//!
//! ```text
//! new, weight 5        ├────────────┤
//! r0                ├─ 1 ─┤  ├─ 7 ──────┤     no: 7 is heavier than 5
//! r1                ├────── 3 ──────────┤     a candidate
//! r2                  ├─ 2 ─┤ ├─ 2 ─┤         the best: both are evicted
//! ```
//!
//! Weights never change and an eviction always goes from heavier to lighter, so no two intervals
//! can evict each other. [`cheapest`] chooses, and `Greedy::evict` carries the choice out.

use dagsmith_desc::{Reg, RegSet};
use smallvec::SmallVec;

use crate::model::{
    FunctionInfo, IntervalId, LiveInterval, LiveIntervals, LiveSegment, Matrix, MatrixRow,
    Numbering,
};

/// No more intervals than this are evicted for one.
const MAX_VICTIMS: usize = 10;

/// The search of a register gives up after this many segments of its victims, plus two for each
/// segment of the evicting interval.
const MAX_VICTIM_SEGMENTS: usize = 512;

/// An interval of more slots than this is *huge*: assigning it and evicting it take time.
const HUGE_SIZE: u32 = 1 << 13;

/// A huge interval evicts only those that weigh less than this share of it. Among thousands that
/// are nearly alike, each would otherwise evict the one before.
const HUGE_MARGIN: f32 = 0.9;

/// The words and segments of huge intervals that a function may evict, for each of its slots.
const BUDGET_PER_SLOT: i64 = 32;

type Victims = SmallVec<[IntervalId; MAX_VICTIMS]>;

/// A register, and the intervals that must give it up.
pub(super) struct Eviction {
    pub reg: Reg,
    pub victims: Victims,
}

/// The `usable` register whose heaviest interval is lightest, if that is lighter than interval
/// `id`. The matrix must be recording owners.
#[doc(alias("tryEvict", "canEvictInterference"))]
pub(super) fn cheapest(
    info: &FunctionInfo,
    intervals: &LiveIntervals,
    matrix: &Matrix,
    id: IntervalId,
    usable: RegSet,
) -> Option<Eviction> {
    let LiveInterval { vreg, weight, size, .. } = intervals[id];
    let mut search = VictimSearch {
        intervals,
        matrix,
        segments: intervals.segments(id),
        weight_limit: if size > HUGE_SIZE { weight * HUGE_MARGIN } else { weight },
        victims: Victims::new(),
    };
    let mut best = None;
    for &reg in info.allocation_order(vreg).iter().filter(|&&reg| usable.contains(reg)) {
        search.victims.clear();
        if matrix.all_rows(reg, |row| search.add_victims(row)) {
            let weights = search.victims.iter().map(|&victim| intervals[victim].weight);
            search.weight_limit = weights.fold(0.0, f32::max);
            best = Some(Eviction { reg, victims: Victims::from_slice(&search.victims) });
        }
    }
    best
}

/// Looks for the intervals that interfere with `segments` in one register after another.
struct VictimSearch<'a> {
    intervals: &'a LiveIntervals,
    matrix: &'a Matrix,
    segments: &'a [LiveSegment],
    /// Each victim must weigh less than this.
    weight_limit: f32,
    victims: Victims,
}

impl VictimSearch<'_> {
    /// Adds the intervals that hold a register unit. False if they cannot all be evicted.
    #[doc(alias = "collectInterferingVRegs")]
    #[inline]
    fn add_victims(&mut self, row: MatrixRow) -> bool {
        let mut steps = MAX_VICTIM_SEGMENTS + 2 * self.segments.len();
        for &(mut rest) in self.segments {
            while rest.start < rest.end
                && let Some(busy) = self.matrix.first_busy(row, rest)
            {
                let Some((victim, end)) = self.matrix.owner(row, busy) else { return false };
                if !self.victims.contains(&victim) {
                    let is_too_heavy = self.intervals[victim].weight >= self.weight_limit;
                    if is_too_heavy || self.victims.len() == MAX_VICTIMS {
                        return false;
                    }
                    self.victims.push(victim);
                }
                steps -= 1;
                if steps == 0 {
                    return false;
                }
                rest.start = end;
            }
        }
        true
    }
}

/// Bounds the time that goes into assigning huge intervals and evicting them again.
///
/// The intervals that hold registers at one time fill the matrix at most once. So all assignments
/// together cost no more than that, plus what the evictions have cleared.
#[derive(Default)]
pub(super) struct EvictionBudget {
    remaining: i64,
}

impl EvictionBudget {
    /// Starts a function.
    pub fn reset(&mut self, numbering: &Numbering) {
        self.remaining = BUDGET_PER_SLOT * i64::from(numbering.all_slots().len());
    }

    /// Counts the eviction of `victim`.
    pub fn charge(&mut self, victim: &LiveInterval) {
        if victim.size > HUGE_SIZE {
            self.remaining -= i64::from(victim.size / 64) + victim.segments.len() as i64;
        }
    }

    /// Whether `interval` is huge and the budget is spent, so that it may not have a register.
    #[inline]
    pub fn must_be_split(&self, interval: &LiveInterval) -> bool {
        interval.size > HUGE_SIZE && self.remaining < 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_huge_intervals_spend_the_budget_and_feel_its_end() {
        let short = LiveInterval { size: HUGE_SIZE, ..LiveInterval::default() };
        let huge = LiveInterval { size: 64_000, ..LiveInterval::default() };
        let mut budget = EvictionBudget { remaining: 1000 };
        budget.charge(&short);
        budget.charge(&huge);
        assert!(!budget.must_be_split(&huge));
        budget.charge(&huge);
        assert!(budget.must_be_split(&huge));
        assert!(!budget.must_be_split(&short));
    }
}
