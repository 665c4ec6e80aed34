//! Where each value is at each point, once every interval has a register or is spilled.

use dagsmith_desc::Reg;

use crate::Allocator;
use crate::line::{NONE, Point, Range, Span, covers, is_read_point, read_point, row_of};
use crate::sets::DenseMap;
use crate::values::Traits;

/// A range that a split family spends in one interval's register.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub range: Range,
    pub interval: u32,
    family: u32,
}

#[derive(Default)]
pub(crate) struct Places {
    /// In order for each family. Two overlap at most where one ends with a read.
    stretches: Vec<Stretch>,
    /// For each split family, its entry in `spans`.
    numbers: DenseMap,
    spans: Vec<Span>,
}

impl Allocator {
    pub(crate) fn find_places(&mut self) {
        let places = &mut self.places;
        places.stretches.clear();
        places.spans.clear();
        places.numbers.reset(self.values.count() as usize);
        for (part, interval) in self.intervals.iter().zip(0..).skip(self.values.count() as usize) {
            if part.reg.is_some() {
                let ranges = self.values.ranges(part.ranges).iter();
                places.stretches.extend(ranges.map(|&range| Stretch {
                    range,
                    interval,
                    family: part.family,
                }));
            }
        }
        places.stretches.sort_unstable_by_key(|stretch| (stretch.family, stretch.range));
        let mut start = 0;
        for group in places.stretches.chunk_by(|a, b| a.family == b.family) {
            let end = start + group.len() as u32;
            places.numbers.insert(group[0].family, places.spans.len() as u32);
            places.spans.push(Span { start, end });
            start = end;
        }
    }

    #[inline]
    pub(crate) fn stretches(&self, family: u32) -> &[Stretch] {
        let span = self.places.numbers.get(family).map(|number| self.places.spans[number as usize]);
        &self.places.stretches[span.unwrap_or_default().indices()]
    }

    /// The interval whose register holds a live family at `point`, or `NONE`.
    #[inline]
    pub(crate) fn interval_at(&self, family: u32, point: Point) -> u32 {
        if !self.values[family].is(Traits::SPLIT) {
            return family;
        }
        let stretches = self.stretches(family);
        let earlier =
            &stretches[..stretches.partition_point(|stretch| stretch.range.start <= point)];
        earlier
            .last()
            .filter(|stretch| stretch.range.end > point)
            .map_or(NONE, |stretch| stretch.interval)
    }

    /// The register that holds a live family at `point`, if any does.
    #[inline]
    pub(crate) fn register_at(&self, family: u32, point: Point) -> Option<Reg> {
        self.interval(family)
            .reg
            .or_else(|| self.intervals.get(self.interval_at(family, point) as usize)?.reg)
    }

    /// Whether a stretch starts with a value that was somewhere else in the row before.
    #[inline]
    pub(crate) fn starts_with_move(&self, family: u32, stretch: Stretch) -> bool {
        let start = stretch.range.start;
        is_read_point(start)
            && !self.line.is_boundary(start)
            && covers(self.ranges(family), start - 1)
    }

    /// If the value goes on in memory after a stretch: the row before which it can be stored, and
    /// the register that holds it there.
    #[inline]
    pub(crate) fn ends_with_spill(&self, family: u32, stretch: Stretch) -> Option<(u32, Reg)> {
        let end = stretch.range.end;
        if self.line.is_boundary(end)
            || !covers(self.ranges(family), end)
            || self.interval_at(family, end) != NONE
        {
            return None;
        }
        Some((row_of(end), self.register_at(family, read_point(row_of(end)) - 1)?))
    }

    /// Whether a split family is in no register for some of its life.
    pub(crate) fn is_spilled(&self, family: u32) -> bool {
        let (mut covered, mut end) = (0, 0);
        for stretch in self.stretches(family) {
            covered += stretch.range.end.saturating_sub(stretch.range.start.max(end));
            end = end.max(stretch.range.end);
        }
        covered < self.interval(family).size
    }
}
