//! Runs of bits in arrays of words. No function here takes an empty range.

use std::ops::Range;

use super::{Id, IdRange};

/// Where a range lies among the words.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// The index of the first word that it touches.
    pub first: usize,
    /// The index of the last word that it touches.
    pub last: usize,
    /// The bits of the first word from its start on.
    head: u64,
    /// The bits of the last word up to its end.
    tail: u64,
}

impl Extent {
    #[inline]
    pub fn of<I: Id>(range: IdRange<I>) -> Extent {
        let start = range.start.as_u32();
        let last = range.end.as_u32() - 1;
        Extent {
            first: start as usize / 64,
            last: last as usize / 64,
            head: !0 << (start % 64),
            tail: !0 >> (63 - last % 64),
        }
    }

    /// The bits of word number `word` that belong to the range.
    #[inline]
    pub fn mask(self, word: usize) -> u64 {
        let head = if word == self.first { self.head } else { !0 };
        let tail = if word == self.last { self.tail } else { !0 };
        head & tail
    }
}

#[inline]
pub(crate) fn get(bits: &[u64], id: impl Id) -> bool {
    bits[id.index() / 64] >> (id.index() % 64) & 1 != 0
}

#[inline]
pub(crate) fn set(bits: &mut [u64], id: impl Id) {
    bits[id.index() / 64] |= 1 << (id.index() % 64);
}

#[inline]
pub(crate) fn fill<I: Id>(bits: &mut [u64], range: IdRange<I>) {
    let Extent { first, last, head, tail } = Extent::of(range);
    if first == last {
        bits[first] |= head & tail;
    } else {
        bits[first] |= head;
        bits[first + 1..last].fill(!0);
        bits[last] |= tail;
    }
}

#[inline]
pub(crate) fn clear<I: Id>(bits: &mut [u64], range: IdRange<I>) {
    let Extent { first, last, head, tail } = Extent::of(range);
    if first == last {
        bits[first] &= !(head & tail);
    } else {
        bits[first] &= !head;
        bits[first + 1..last].fill(0);
        bits[last] &= !tail;
    }
}

/// The index of the first of the words `among` that is not zero.
#[inline]
pub(crate) fn first_nonzero(words: &[u64], among: Range<usize>) -> Option<usize> {
    // Long runs of zeros are tested many words at once, with vector instructions.
    const AT_ONCE: usize = 32;
    let start = among.start;
    let words = &words[among];
    let is_zero = |chunk: &&[u64; AT_ONCE]| {
        chunk[0] == 0 && chunk.iter().fold(0, |all, word| all | word) == 0
    };
    let skipped = AT_ONCE * words.as_chunks().0.iter().take_while(is_zero).count();
    Some(start + skipped + words[skipped..].iter().position(|&word| word != 0)?)
}

/// Whether any bit of `range` is set. `search` finds a word that is not zero among those that the
/// range covers whole, as [`first_nonzero`] does.
#[inline]
pub(crate) fn any_by<I: Id>(
    bits: &[u64],
    range: IdRange<I>,
    search: impl FnOnce(Range<usize>) -> Option<usize>,
) -> bool {
    let Extent { first, last, head, tail } = Extent::of(range);
    if first == last {
        return bits[first] & head & tail != 0;
    }
    bits[first] & head | bits[last] & tail != 0 || search(first + 1..last).is_some()
}

/// The first set bit in `range`. `search` finds the first word that is not zero among those that
/// the range covers whole, as [`first_nonzero`] does.
#[inline]
pub(crate) fn first_by<I: Id>(
    bits: &[u64],
    range: IdRange<I>,
    search: impl FnOnce(Range<usize>) -> Option<usize>,
) -> Option<I> {
    let Extent { first, last, head, tail } = Extent::of(range);
    let (word, mask) = match bits[first] & head {
        mask if first == last => (first, mask & tail),
        0 => match search(first + 1..last) {
            Some(word) => (word, bits[word]),
            None => (last, bits[last] & tail),
        },
        mask => (first, mask),
    };
    (mask != 0).then(|| I::new(word * 64 + mask.trailing_zeros() as usize))
}

/// The first set bit in `range`.
#[inline]
pub(crate) fn first<I: Id>(bits: &[u64], range: IdRange<I>) -> Option<I> {
    first_by(bits, range, |among| first_nonzero(bits, among))
}

/// The last set bit in `range`.
#[inline]
pub(crate) fn last<I: Id>(bits: &[u64], range: IdRange<I>) -> Option<I> {
    let extent = Extent::of(range);
    (extent.first..extent.last + 1).rev().find_map(|word| {
        let highest = (bits[word] & extent.mask(word)).checked_ilog2()?;
        Some(I::new(word * 64 + highest as usize))
    })
}

/// Clears the words that `within` touches, and reports their runs of set bits in order. A run that
/// crosses words is reported in parts.
#[inline]
pub(crate) fn drain_runs<I: Id>(
    bits: &mut [u64],
    within: IdRange<I>,
    mut report: impl FnMut(IdRange<I>),
) {
    let Extent { first, last, .. } = Extent::of(within);
    for (word, number) in bits[first..last + 1].iter_mut().zip(first as u32..) {
        let mut mask = std::mem::take(word);
        while mask != 0 {
            let start = number * 64 + mask.trailing_zeros();
            let length = (mask >> mask.trailing_zeros()).trailing_ones();
            report(IdRange { start: I::from_u32(start), end: I::from_u32(start + length) });
            mask &= (mask | (mask - 1)).wrapping_add(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    crate::support::id_types! { struct Bit; }

    fn range(start: u32, end: u32) -> IdRange<Bit> {
        IdRange { start: Bit(start), end: Bit(end) }
    }

    fn any(bits: &[u64], range: IdRange<Bit>) -> bool {
        any_by(bits, range, |among| first_nonzero(bits, among))
    }

    #[test]
    fn a_lone_one_is_found_from_either_end() {
        for index in (0..6400).step_by(37) {
            let mut bits = [0; 100];
            set(&mut bits, Bit(index));
            for range in [range(0, 6400), range(70, 5000), range(index, index + 1), range(3, 40)] {
                let expected = range.contains(Bit(index)).then_some(Bit(index));
                assert_eq!(first(&bits, range), expected);
                assert_eq!(last(&bits, range), expected);
                assert_eq!(any(&bits, range), expected.is_some());
            }
        }
    }

    #[test]
    fn runs_come_back_as_they_were_filled() {
        let mut bits = [0; 3];
        for run in [range(0, 1), range(5, 9), range(60, 130), range(191, 192)] {
            fill(&mut bits, run);
        }
        assert!(any(&bits, range(8, 20)) && !any(&bits, range(9, 60)));
        clear(&mut bits, range(6, 8));
        let mut runs = Vec::new();
        drain_runs(&mut bits, range(0, 192), |run| runs.push((run.start.0, run.end.0)));
        assert_eq!(runs, [(0, 1), (5, 6), (8, 9), (60, 64), (64, 128), (128, 130), (191, 192)]);
        assert_eq!(bits, [0; 3]);
    }
}
