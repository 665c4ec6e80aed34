//! Spilling: only runs of uses inside a block keep a claim on a register.

use super::Cut;
use crate::line::{Range, read_point, row_of};
use crate::values::{Access, Use};
use crate::{Allocator, Job, Parts};

/// After this many splits, each use gets a part of its own.
const MOST_SPLITS: u8 = 12;

impl Allocator {
    /// Cuts between blocks and at calls. If that would leave the interval whole, cuts at its widest
    /// gaps too, so that the uses that stay together grow denser, and heavier, each time.
    pub(super) fn split_around_uses(&mut self, job: &mut Job, id: u32) {
        let mut cuts = std::mem::take(&mut self.splitter.cuts);
        cuts.clear();
        let (interval, uses) = (self.interval(id), self.uses(id));
        let gap = |first: &Use, second: &Use| second.row - first.row;
        let parted = |first: &Use, second: &Use| {
            self.line.block_of(first.row) != self.line.block_of(second.row)
                || self
                    .line
                    .crosses_call(Range { start: first.range().start, end: read_point(second.row) })
        };
        let ranges = self.ranges(id);
        let is_tight = uses.first().zip(uses.last()).is_some_and(|(first, last)| {
            row_of(ranges[0].start) == first.row && ranges[ranges.len() - 1].end <= last.range().end
        });
        let is_one_run = is_tight && !uses.windows(2).any(|pair| parted(&pair[0], &pair[1]));
        let too_wide =
            if self.disabled.contains(Parts::LOCAL_SPLIT) || interval.depth >= MOST_SPLITS {
                0
            } else if is_one_run {
                let widest = uses.windows(2).map(|pair| gap(&pair[0], &pair[1])).max().unwrap_or(0);
                widest - widest / 4
            } else {
                u32::MAX
            };
        for run in
            uses.chunk_by(|first, second| gap(first, second) < too_wide && !parted(first, second))
        {
            // Copies alone are as cheap from the slot.
            if run.iter().any(|what| what.has(Access::IN_REGISTER)) {
                let range =
                    Range { start: read_point(run[0].row), end: run[run.len() - 1].range().end };
                cuts.push(Cut { range, part: cuts.len() as u32 });
            }
        }
        if job.observer.is_some() {
            job.note(format_args!(
                "{} is spilled around {} runs of uses",
                self.describe(id),
                cuts.len()
            ));
        }
        *if is_one_run { &mut self.stats.local_splits } else { &mut self.stats.block_splits } += 1;
        self.splitter.cuts = cuts;
        self.carve(id, false).for_each(|part| self.enqueue(part));
    }
}
