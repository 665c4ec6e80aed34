//! Runs of bits in arrays of words.

use crate::line::Range;

/// The words that `range` touches, each with the mask of its part. The range is not empty.
#[inline]
pub(crate) fn words(range: Range) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    let ([first, last], [head, tail]) = ends(range);
    (first..last + 1).map(move |word| {
        (word, if word == first { head } else { !0 } & if word == last { tail } else { !0 })
    })
}

#[inline]
pub(crate) fn get(bits: &[u64], index: u32) -> bool {
    bits[index as usize / 64] >> (index % 64) & 1 != 0
}

#[inline]
pub(crate) fn set(bits: &mut [u64], index: u32) {
    bits[index as usize / 64] |= 1 << (index % 64);
}

/// The first and the last word that `range` touches, and the masks of their parts.
#[inline]
fn ends(range: Range) -> ([usize; 2], [u64; 2]) {
    let words = [range.start as usize / 64, (range.end - 1) as usize / 64];
    (words, [!0 << (range.start % 64), !0 >> (63 - (range.end - 1) % 64)])
}

#[inline]
pub(crate) fn fill(bits: &mut [u64], range: Range) {
    let ([first, last], [head, tail]) = ends(range);
    if first == last {
        bits[first] |= head & tail;
    } else {
        bits[first] |= head;
        bits[first + 1..last].fill(!0);
        bits[last] |= tail;
    }
}

#[inline]
pub(crate) fn clear(bits: &mut [u64], range: Range) {
    let ([first, last], [head, tail]) = ends(range);
    if first == last {
        bits[first] &= !(head & tail);
    } else {
        bits[first] &= !head;
        bits[first + 1..last].fill(0);
        bits[last] &= !tail;
    }
}

#[inline]
pub(crate) fn any(bits: &[u64], range: Range) -> bool {
    let ([first, last], [head, tail]) = ends(range);
    if first == last {
        return bits[first] & head & tail != 0;
    }
    bits[first] & head | bits[last] & tail != 0 || first_nonzero(&bits[first + 1..last]).is_some()
}

/// The index of the first word that is not zero. Long runs of zeros are tested many words at once.
#[inline]
fn first_nonzero(words: &[u64]) -> Option<usize> {
    const AT_ONCE: usize = 32;
    let is_zero = |chunk: &&[u64; AT_ONCE]| {
        chunk[0] == 0 && chunk.iter().fold(0, |all, word| all | word) == 0
    };
    let skipped = AT_ONCE * words.as_chunks().0.iter().take_while(is_zero).count();
    Some(skipped + words[skipped..].iter().position(|&word| word != 0)?)
}

/// The index of the first one in `range`.
#[inline]
pub(crate) fn first(bits: &[u64], range: Range) -> Option<u32> {
    let ([first, last], [head, tail]) = ends(range);
    let (word, mask) = match bits[first] & head {
        mask if first == last => (first, mask & tail),
        0 => match first_nonzero(&bits[first + 1..last]) {
            Some(at) => (first + 1 + at, bits[first + 1 + at]),
            None => (last, bits[last] & tail),
        },
        mask => (first, mask),
    };
    (mask != 0).then(|| lowest(word, mask))
}

/// The index of the last one in `range`.
#[inline]
pub(crate) fn last(bits: &[u64], range: Range) -> Option<u32> {
    let mut masked = words(range).map(|(word, mask)| (word, bits[word] & mask));
    masked.rfind(|&(_, mask)| mask != 0).map(|(word, mask)| highest(word, mask))
}

/// The index of the lowest one of `mask`, which is word number `word`.
#[inline]
fn lowest(word: usize, mask: u64) -> u32 {
    word as u32 * 64 + mask.trailing_zeros()
}

/// The index of the highest one of `mask`, which is word number `word`.
#[inline]
fn highest(word: usize, mask: u64) -> u32 {
    word as u32 * 64 + 63 - mask.leading_zeros()
}

/// Clears the words that `within` touches and gives their runs of ones, in order. A run that
/// crosses words comes in parts.
#[inline]
pub(crate) fn drain_runs(bits: &mut [u64], within: Range, mut each: impl FnMut(Range)) {
    for (word, _) in words(within) {
        let mut mask = std::mem::take(&mut bits[word]);
        while mask != 0 {
            let start = lowest(word, mask);
            each(Range { start, end: start + (mask >> mask.trailing_zeros()).trailing_ones() });
            mask &= (mask | (mask - 1)).wrapping_add(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_one_is_found_from_either_end() {
        for index in (0..6400).step_by(37) {
            let mut bits = [0; 100];
            set(&mut bits, index);
            for range in [(0, 6400), (70, 5000), (index, index + 1), (3, 40)]
                .map(|(start, end)| Range { start, end })
            {
                let expected = range.contains(index).then_some(index);
                assert_eq!((first(&bits, range), last(&bits, range)), (expected, expected));
                assert_eq!(any(&bits, range), expected.is_some());
            }
        }
    }

    #[test]
    fn runs_come_back_as_they_were_filled() {
        let mut bits = [0; 3];
        let range = |start, end| Range { start, end };
        for run in [range(0, 1), range(5, 9), range(60, 130), range(191, 192)] {
            fill(&mut bits, run);
        }
        assert!(any(&bits, range(8, 20)) && !any(&bits, range(9, 60)));
        clear(&mut bits, range(6, 8));
        let mut runs = Vec::new();
        drain_runs(&mut bits, range(0, 192), |run| runs.push((run.start, run.end)));
        assert_eq!(runs, [(0, 1), (5, 6), (8, 9), (60, 64), (64, 128), (128, 130), (191, 192)]);
        assert_eq!(bits, [0; 3]);
    }
}
