//! The segments of coalesced registers while they are being merged.
//!
//! The smaller set always moves into the larger, so a segment moves a logarithmic number of times.
//! A small set is a sorted array in the intervals' arena, with room to grow. Inserting into an array
//! takes linear time, which a phi of thousands of inputs would make quadratic, so a large set is a
//! B-tree until coalescing ends.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::model::{IntervalId, LiveIntervals, LiveSegment, SlotIndex, VReg};
use crate::support::{DenseMap, IdVec, Maybe, Span, id_types};

/// A set that a merge takes past this many segments becomes a tree.
const MAX_ARRAY: usize = 512;

/// If two sets of more segments than this overlap, that is remembered. Any number of copies may
/// join the same two.
const MAX_RETESTED: usize = 32;

id_types! {
    struct TreeId;
}

/// The end of each segment, by its start.
type SegmentTree = BTreeMap<SlotIndex, SlotIndex>;

/// How a set that has grown is stored.
#[derive(Clone, Copy, Default)]
struct Storage {
    /// The index in the arena at which the room for its array ends.
    room_end: u32,
    /// Its tree. While it has one, its array is empty.
    tree: Maybe<TreeId>,
}

#[derive(Default)]
pub(super) struct SegmentSets {
    storage: DenseMap<VReg, Storage>,
    /// The keys of `storage`.
    grown: Vec<VReg>,
    trees: IdVec<TreeId, SegmentTree>,
    /// Pairs of leaders that are known to overlap. Sets only grow, so they always will.
    overlapping: FxHashSet<(VReg, VReg)>,
}

impl SegmentSets {
    pub fn reset(&mut self, vregs: usize) {
        self.storage.reset(vregs);
        self.trees.clear();
        self.overlapping.clear();
    }

    #[inline]
    fn tree(&self, vreg: VReg) -> Option<&SegmentTree> {
        self.trees.get(self.storage.get(vreg)?.tree)
    }

    /// The number of a register's segments.
    #[inline]
    pub fn len(&self, intervals: &LiveIntervals, vreg: VReg) -> usize {
        match intervals.whole(vreg).segments.len() {
            0 => self.tree(vreg).map_or(0, SegmentTree::len),
            length => length,
        }
    }

    /// Moves the segments of `small` into `large` unless they overlap, and says whether it did.
    pub fn try_union(&mut self, intervals: &mut LiveIntervals, large: VReg, small: VReg) -> bool {
        let small_len = self.len(intervals, small);
        let is_remembered = small_len > MAX_RETESTED;
        if is_remembered && self.overlapping.contains(&(large, small)) {
            return false;
        }
        let fits_array = self.len(intervals, large) + small_len <= MAX_ARRAY;
        let overlaps = if fits_array {
            arrays_overlap(array(intervals, large), array(intervals, small))
        } else {
            self.segments(intervals, small).any(|segment| self.meets(intervals, large, segment))
        };
        if overlaps {
            if is_remembered {
                self.overlapping.insert((large, small));
            }
            return false;
        }

        let mut storage = self.storage.get(large).unwrap_or_else(|| {
            self.grown.push(large);
            Storage { room_end: intervals.whole(large).segments.end, tree: Maybe::NONE }
        });
        if fits_array {
            let added = std::mem::take(&mut intervals.whole_mut(small).segments);
            insert_into_array(intervals, large, &mut storage.room_end, added);
        } else {
            let mut tree = self.take_as_tree(intervals, large);
            tree.extend(self.take_as_tree(intervals, small));
            storage.tree = self.trees.push(tree).into();
        }
        self.storage.insert(large, storage);
        true
    }

    fn segments(&self, intervals: &LiveIntervals, vreg: VReg) -> impl Iterator<Item = LiveSegment> {
        let in_tree = self.tree(vreg).into_iter().flatten();
        let in_tree = in_tree.map(|(&start, &end)| LiveSegment { start, end });
        array(intervals, vreg).iter().copied().chain(in_tree)
    }

    /// Whether `vreg` is live anywhere in `segment`.
    fn meets(&self, intervals: &LiveIntervals, vreg: VReg, segment: LiveSegment) -> bool {
        let Some(tree) = self.tree(vreg) else {
            return arrays_overlap(array(intervals, vreg), &[segment]);
        };
        tree.range(..segment.end).next_back().is_some_and(|(_, &end)| end > segment.start)
    }

    /// Empties a register's set, and returns what it held.
    fn take_as_tree(&mut self, intervals: &mut LiveIntervals, vreg: VReg) -> SegmentTree {
        if let Some(tree) = self.storage.get(vreg).and_then(|storage| storage.tree.get()) {
            return std::mem::take(&mut self.trees[tree]);
        }
        let span = std::mem::take(&mut intervals.whole_mut(vreg).segments);
        intervals.segment_arena[span.indices()].iter().map(|it| (it.start, it.end)).collect()
    }

    /// Turns trees back into arrays, and joins the segments that touch.
    pub fn finish(&mut self, intervals: &mut LiveIntervals) {
        for &vreg in &self.grown {
            let mut span = intervals.whole(vreg).segments;
            let arena = &mut intervals.segment_arena;
            if let Some(tree) = self.tree(vreg) {
                let first = arena.len();
                arena.extend(tree.iter().map(|(&start, &end)| LiveSegment { start, end }));
                span = Span::since(first, arena);
            }
            span.end = span.start + join_touching(&mut arena[span.indices()]) as u32;
            intervals.whole_mut(vreg).segments = span;
        }
        self.grown.clear();
    }
}

#[inline]
fn array(intervals: &LiveIntervals, vreg: VReg) -> &[LiveSegment] {
    intervals.segments(IntervalId::whole(vreg))
}

fn arrays_overlap(mut large: &[LiveSegment], small: &[LiveSegment]) -> bool {
    small.iter().any(|segment| {
        large = &large[large.partition_point(|other| other.end <= segment.start)..];
        large.first().is_some_and(|other| other.start < segment.end)
    })
}

/// Merges the segments `added` into the array of `vreg`. It works from the back, so that only those
/// move which must. An array that outgrows its room gets twice what it needs.
fn insert_into_array(intervals: &mut LiveIntervals, vreg: VReg, room_end: &mut u32, added: Span) {
    let mut span = intervals.whole(vreg).segments;
    let arena = &mut intervals.segment_arena;
    if span.end as usize + added.len() > *room_end as usize {
        let first = arena.len();
        arena.extend_from_within(span.indices());
        span = Span::since(first, arena);
        arena.resize(first + 2 * (span.len() + added.len()), LiveSegment::default());
        *room_end = arena.len() as u32;
    }
    let first = span.start as usize;
    let mut unmoved_end = span.end as usize;
    span.end += added.len() as u32;
    let mut filled_from = span.end as usize;
    for index in added.indices().rev() {
        let segment = arena[index];
        let earlier = arena[first..unmoved_end].partition_point(|it| it.start < segment.start);
        let later = first + earlier..unmoved_end;
        filled_from -= later.len() + 1;
        unmoved_end = later.start;
        arena.copy_within(later, filled_from + 1);
        arena[filled_from] = segment;
    }
    intervals.whole_mut(vreg).segments = span;
}

/// Joins the sorted segments that touch, and returns how many are left at the front.
fn join_touching(segments: &mut [LiveSegment]) -> usize {
    let mut kept = segments.len().min(1);
    for index in 1..segments.len() {
        if segments[kept - 1].end == segments[index].start {
            segments[kept - 1].end = segments[index].end;
        } else {
            segments[kept] = segments[index];
            kept += 1;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::support::Id;

    #[test]
    fn arrays_and_trees_merge_as_sets_of_slots_do() {
        const VREGS: usize = 3000;
        let mut rng = fastrand::Rng::with_seed(1);
        let mut intervals = LiveIntervals::default();
        intervals.reset(VREGS);
        let mut expected: Vec<(VReg, BTreeSet<SlotIndex>)> = Vec::new();
        for index in 0..VREGS {
            // Each has slots of its own, but a few reach into those of the next.
            let start = 2 * (index * 7 % VREGS);
            let length = if rng.u32(..700) == 0 { 3 } else { rng.usize(1..3) };
            let slots =
                LiveSegment { start: SlotIndex::new(start), end: SlotIndex::new(start + length) };
            intervals.segment_arena.push(slots);
            let vreg = VReg::new(index);
            intervals.whole_mut(vreg).segments = Span::since(index, &intervals.segment_arena);
            expected.push((vreg, slots.iter().collect()));
        }

        let mut sets = SegmentSets::default();
        sets.reset(VREGS);
        for _ in 0..VREGS + 200 {
            let small = expected.swap_remove(rng.usize(..expected.len()));
            let large = rng.choice(&mut expected).unwrap();
            let is_disjoint = large.1.is_disjoint(&small.1);
            assert_eq!(sets.try_union(&mut intervals, large.0, small.0), is_disjoint);
            if is_disjoint { large.1.extend(small.1) } else { expected.push(small) }
        }
        assert!(!sets.trees.is_empty() && !sets.overlapping.is_empty());

        sets.finish(&mut intervals);
        for (vreg, slots) in expected {
            let segments = array(&intervals, vreg);
            assert!(segments.iter().flat_map(|segment| segment.iter()).eq(slots));
            assert!(segments.windows(2).all(|pair| pair[0].end < pair[1].start));
        }
    }
}
