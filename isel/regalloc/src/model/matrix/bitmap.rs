//! Rows of bits, with a bit for each slot, in which a long segment is searched in logarithmic time.
//!
//! A large function can have as many long intervals as instructions. Scanning each one's words
//! would be quadratic, so its bitmap gets a summary: a tree in which each bit says whether a word
//! of the level below is not zero.

use std::ops::Range;

use crate::model::{LiveSegment, SlotIndex};
use crate::support::bits::{self, Extent};
use crate::support::{Id, id_types, refill};

/// Rows of up to this many words have no summary. Scanning them costs less than keeping one.
const MAX_SCANNED_WORDS: usize = 512;

id_types! {
    /// A row of the matrix: a register unit, or a set of registers that calls overwrite.
    #[doc(alias = "RegUnit")]
    pub(crate) struct MatrixRow;
}

#[derive(Default)]
pub(super) struct Bitmap {
    /// The rows, end to end.
    words: Vec<u64>,
    /// The number of words in a row.
    stride: usize,
    /// The levels of the summary of `words`, from the widest to one of a single word.
    summary: Vec<Vec<u64>>,
}

impl Bitmap {
    pub fn reset(&mut self, rows: usize, end: SlotIndex) {
        self.stride = end.index() / 64 + 1;
        refill(&mut self.words, rows * self.stride, 0);
        self.summary.clear();
        let mut length = self.words.len();
        while self.stride > MAX_SCANNED_WORDS && length > 1 {
            length = length.div_ceil(64);
            self.summary.push(vec![0; length]);
        }
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The index of a row's first word.
    #[inline]
    fn base(&self, row: MatrixRow) -> usize {
        row.index() * self.stride
    }

    #[inline]
    pub fn words(&self, row: MatrixRow) -> &[u64] {
        &self.words[self.base(row)..]
    }

    #[inline]
    pub fn word(&self, row: MatrixRow, word: usize) -> u64 {
        self.words[self.base(row) + word]
    }

    #[inline(always)]
    pub fn fill(&mut self, row: MatrixRow, segment: LiveSegment) {
        let base = self.base(row);
        bits::fill(&mut self.words[base..], segment);
        if self.stride > MAX_SCANNED_WORDS {
            self.update_summary(row, segment);
        }
    }

    #[inline]
    pub fn clear(&mut self, row: MatrixRow, segment: LiveSegment) {
        let base = self.base(row);
        bits::clear(&mut self.words[base..], segment);
        if self.stride > MAX_SCANNED_WORDS {
            self.update_summary(row, segment);
        }
    }

    /// Whether `row` has a set bit in any of `segments`.
    #[inline]
    pub fn any(&self, row: MatrixRow, segments: &[LiveSegment]) -> bool {
        let words = self.words(row);
        let search = |among| self.first_nonzero(row, among);
        segments.iter().any(|&segment| bits::any_by(words, segment, search))
    }

    /// The first set bit of `row` in `segment`.
    #[inline]
    pub fn first(&self, row: MatrixRow, segment: LiveSegment) -> Option<SlotIndex> {
        bits::first_by(self.words(row), segment, |among| self.first_nonzero(row, among))
    }

    #[inline]
    fn first_nonzero(&self, row: MatrixRow, among: Range<usize>) -> Option<usize> {
        if self.stride <= MAX_SCANNED_WORDS || among.len() < 8 {
            return bits::first_nonzero(self.words(row), among);
        }
        let base = self.base(row);
        let word = next_set_bit(&self.summary, base + among.start)? - base;
        (word < among.end).then_some(word)
    }

    #[inline(never)]
    fn update_summary(&mut self, row: MatrixRow, changed: LiveSegment) {
        let extent = Extent::of(changed);
        let mut first = self.base(row) + extent.first;
        let mut last = self.base(row) + extent.last;
        let mut below = &self.words;
        for level in &mut self.summary {
            let mut flipped = 0;
            for word in first..last + 1 {
                let entry = &mut level[word / 64];
                let wrong = (*entry >> (word % 64) & 1) ^ u64::from(below[word] != 0);
                *entry ^= wrong << (word % 64);
                flipped |= wrong;
            }
            if flipped == 0 {
                return;
            }
            below = level;
            first /= 64;
            last /= 64;
        }
    }
}

/// The first set bit of `levels[0]` at or after `from`. Each further level summarises the last.
fn next_set_bit(levels: &[Vec<u64>], from: usize) -> Option<usize> {
    let (level, above) = levels.split_first()?;
    let rest = level.get(from / 64)? >> (from % 64);
    if rest != 0 {
        return Some(from + rest.trailing_zeros() as usize);
    }
    let word = next_set_bit(above, from / 64 + 1)?;
    Some(word * 64 + level[word].trailing_zeros() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_finds_what_a_scan_finds() {
        const SLOTS: u32 = 200_000;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut bitmap = Bitmap::default();
        bitmap.reset(3, SlotIndex::from_u32(SLOTS));
        assert_eq!(bitmap.summary.len(), 3);
        let mut found = 0;
        for _ in 0..3000 {
            let row = MatrixRow(rng.u32(..3));
            let start = rng.u32(..SLOTS);
            let longest = 1 << rng.u32(..19);
            let end = SLOTS.min(start + rng.u32(1..=longest));
            let segment =
                LiveSegment { start: SlotIndex::from_u32(start), end: SlotIndex::from_u32(end) };
            let expected = bits::first(bitmap.words(row), segment);
            assert_eq!(bitmap.first(row, segment), expected);
            assert_eq!(bitmap.any(row, &[segment]), expected.is_some());
            found += u32::from(expected.is_some());
            if rng.u8(..4) == 0 { bitmap.fill(row, segment) } else { bitmap.clear(row, segment) }
        }
        assert!((300..2700).contains(&found), "{found}");
    }
}
