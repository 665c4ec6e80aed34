//! Cutting an interval that finds no register into parts that may.
//!
//! A cut lies in the gap before a row. The one exception is a part that ends with a read: it gives
//! up its register before the row writes, and whatever carries the value on starts in the gap before
//! that row, so that both hold the value while it is read. Where no part is live, the value is in its
//! family's slot, or is computed again.

mod bundles;
mod local;
mod network;
mod region;

pub(crate) use bundles::{Bundles, Side};
pub(crate) use region::Regions;

use crate::interval::Stage;
use crate::line::{Range, Span, read_point, row_of};
use crate::values::{Traits, Use};
use crate::{Allocator, Job, Parts};

/// The part that takes all that no cut asks for.
const REST: u32 = u32::MAX;

/// A range that goes to the part with the given number.
#[derive(Clone, Copy, Debug)]
struct Cut {
    range: Range,
    part: u32,
}

#[derive(Default)]
pub(crate) struct Splitter {
    /// What is asked for, in order and without overlap.
    cuts: Vec<Cut>,
    ranges: Vec<Cut>,
    uses: Vec<(u32, Use)>,
}

impl Allocator {
    pub(crate) fn split(&mut self, job: &mut Job, id: u32) {
        let family = self.interval(id).family;
        if id == family {
            self.list_uses(family);
            self.values[family].traits |= Traits::SPLIT;
            self.split_families.push(family);
        }
        self.intervals[id as usize].stage = Stage::Split;
        if self.disabled.contains(Parts::REGION_SPLIT) || !self.split_around_regions(job, id) {
            self.split_around_uses(job, id);
        }
    }

    /// Makes the parts that `splitter.cuts` describes, in the order of their numbers. The rest of the
    /// interval is one more part if `keep_rest`, and is spilled otherwise.
    fn carve(&mut self, id: u32, keep_rest: bool) -> std::ops::Range<u32> {
        let mut splitter = std::mem::take(&mut self.splitter);
        splitter.share_ranges(self.ranges(id), keep_rest);
        splitter.share_uses(self.uses(id));
        let first = self.intervals.len() as u32;
        let mut uses = splitter.uses.iter().peekable();
        for group in splitter.ranges.chunk_by(|a, b| a.part == b.part) {
            let (first_range, first_use) = (self.values.ranges.len(), self.uses.len());
            for cut in group {
                match self.values.ranges[first_range..].last_mut() {
                    Some(last) if last.end >= cut.range.start => last.end = cut.range.end,
                    _ => self.values.ranges.push(cut.range),
                }
            }
            while let Some(&(_, what)) = uses.next_if(|(part, _)| *part == group[0].part) {
                self.uses.push(what);
            }
            self.add_part(
                id,
                Span::since(first_range, &self.values.ranges),
                Span::since(first_use, &self.uses),
            );
        }
        self.splitter = splitter;
        first..self.intervals.len() as u32
    }
}

impl Splitter {
    fn share_ranges(&mut self, ranges: &[Range], keep_rest: bool) {
        self.ranges.clear();
        let mut cuts = &self.cuts[..];
        for &range in ranges {
            let mut start = range.start;
            while start < range.end {
                while cuts.first().is_some_and(|cut| cut.range.end <= start) {
                    cuts = &cuts[1..];
                }
                let (part, end) = match cuts.first() {
                    Some(cut) if cut.range.start <= start => {
                        (cut.part, cut.range.end.min(range.end))
                    }
                    next => (REST, next.map_or(range.end, |cut| cut.range.start.min(range.end))),
                };
                if part != REST || keep_rest {
                    let start = read_point(row_of(start)).max(range.start);
                    self.ranges.push(Cut { range: Range { start, end }, part });
                }
                start = end;
            }
        }
        self.ranges.sort_by_key(|cut| cut.part);
    }

    fn share_uses(&mut self, uses: &[Use]) {
        self.uses.clear();
        let mut cuts = self.cuts.iter().peekable();
        for &what in uses {
            let point = what.range().start;
            while cuts.next_if(|cut| cut.range.end <= point).is_some() {}
            let cut = cuts.peek().filter(|cut| cut.range.start <= point);
            self.uses.push((cut.map_or(REST, |cut| cut.part), what));
        }
        self.uses.sort_by_key(|&(part, _)| part);
    }
}
