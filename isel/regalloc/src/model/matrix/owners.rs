//! Finds the interval that holds a register unit at a slot, in constant time.
//!
//! Segments are filed under the words of the matrix. Each word has a list of the segments that
//! start in it, at most 64, and knows the one that reaches into it from the word before.

use super::MatrixRow;
use crate::model::{IntervalId, LiveSegment, SlotIndex};
use crate::support::{Id, IdVec, Maybe, id_types, refill};

id_types! {
    struct OwnerId;
}

#[derive(Clone, Copy)]
struct Owner {
    segment: LiveSegment,
    interval: IntervalId,
    /// The next segment that starts in the same word.
    next: Maybe<OwnerId>,
}

#[derive(Default)]
pub(super) struct Owners {
    /// The number of words in a row.
    stride: usize,
    /// For each word, the head of its list. Empty while nothing is recorded.
    starting: Vec<Maybe<OwnerId>>,
    /// For each word, the last segment that entered it. That one may have been removed since, but
    /// whatever holds one of its slots now is then in the word's list.
    entering: Vec<Maybe<OwnerId>>,
    owners: IdVec<OwnerId, Owner>,
}

impl Owners {
    pub fn start(&mut self, rows: usize, stride: usize) {
        self.stride = stride;
        refill(&mut self.starting, rows * stride, Maybe::NONE);
        refill(&mut self.entering, rows * stride, Maybe::NONE);
        self.owners.clear();
    }

    pub fn stop(&mut self) {
        self.starting.clear();
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        !self.starting.is_empty()
    }

    #[inline]
    fn word(&self, row: MatrixRow, slot: SlotIndex) -> usize {
        row.index() * self.stride + slot.index() / 64
    }

    #[inline]
    pub fn insert(&mut self, row: MatrixRow, segment: LiveSegment, interval: IntervalId) {
        let first = self.word(row, segment.start);
        let last = self.word(row, segment.end.previous());
        let id = self.owners.next_id();
        self.entering[first + 1..last + 1].fill(id.into());
        let next = self.starting[first].replace(id);
        self.owners.push(Owner { segment, interval, next });
    }

    #[inline]
    pub fn remove(&mut self, row: MatrixRow, segment: LiveSegment) {
        let word = self.word(row, segment.start);
        let mut before = None;
        let mut current = self.starting[word];
        while let Some(id) = current.get() {
            current = self.owners[id].next;
            if self.owners[id].segment == segment {
                match before {
                    Some(before) => self.owners[before].next = current,
                    None => self.starting[word] = current,
                }
                return;
            }
            before = Some(id);
        }
    }

    /// The interval that holds `row` at a busy slot, and the end of its segment there.
    #[inline]
    pub fn find(&self, row: MatrixRow, slot: SlotIndex) -> Option<(IntervalId, SlotIndex)> {
        let word = self.word(row, slot);
        let holds = |owner: &&Owner| owner.segment.contains(slot);
        let starting = self.owners.chain(self.starting[word], |owner| owner.next).find(holds);
        let owner = starting.or_else(|| self.owners.get(self.entering[word]).filter(holds))?;
        Some((owner.interval, owner.segment.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_owner_is_found_before_and_after_an_eviction() {
        let row = MatrixRow::new(1);
        let slots =
            |start, end| LiveSegment { start: SlotIndex::new(start), end: SlotIndex::new(end) };
        let found = |owners: &Owners| {
            [4, 640, 699, 700, 800].map(|slot| {
                let (interval, end) = owners.find(row, SlotIndex::new(slot))?;
                Some((interval.index(), end.index()))
            })
        };
        let mut owners = Owners::default();
        owners.start(2, 16);
        owners.insert(row, slots(3, 5), IntervalId::new(7));
        owners.insert(row, slots(10, 700), IntervalId::new(7));
        owners.insert(row, slots(700, 710), IntervalId::new(8));
        assert_eq!(
            found(&owners),
            [Some((7, 5)), Some((7, 700)), Some((7, 700)), Some((8, 710)), None]
        );

        owners.remove(row, slots(3, 5));
        owners.remove(row, slots(10, 700));
        owners.insert(row, slots(0, 650), IntervalId::new(9));
        owners.insert(row, slots(660, 700), IntervalId::new(10));
        assert_eq!(
            found(&owners),
            [Some((9, 650)), Some((9, 650)), Some((10, 700)), Some((8, 710)), None]
        );
    }
}
