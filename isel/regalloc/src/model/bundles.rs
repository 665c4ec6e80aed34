//! Edge bundles: the sets of block entries and exits that edges join.
//!
//! An edge puts the exit of its source and the entry of its target in one bundle. An if-then-else
//! has two: the exit of the test with the entries of the arms, and the exits of the arms with the
//! entry of the block after them.
//!
//! A split value is in one place all over a bundle, so splitting never needs code on an edge.

use super::{BlockIndex, Numbering};
use crate::support::{DisjointSets, Id, IdVec, Span, id_types, refill};

id_types! {
    /// The entry or the exit of a block.
    pub(crate) struct Side;

    /// An edge bundle. It has the number of its first side.
    pub(crate) struct Bundle;
}

impl Side {
    #[inline]
    pub fn entry(block: BlockIndex) -> Side {
        Side(2 * block.as_u32())
    }

    #[inline]
    pub fn exit(block: BlockIndex) -> Side {
        Side(2 * block.as_u32() + 1)
    }

    #[inline]
    pub fn block(self) -> BlockIndex {
        BlockIndex::from_u32(self.0 / 2)
    }

    #[inline]
    pub fn is_entry(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

/// The bundles of a function. Most functions split nothing, so they are computed on demand.
#[derive(Default)]
pub(crate) struct EdgeBundles {
    sets: DisjointSets<Side>,
    /// Empty until the bundles are computed.
    of_side: IdVec<Side, Bundle>,
    /// Each bundle's part of `sides`.
    spans: IdVec<Bundle, Span>,
    sides: Vec<Side>,
}

impl EdgeBundles {
    /// Forgets the bundles of the last function.
    pub fn invalidate(&mut self) {
        self.of_side.clear();
    }

    /// Computes the bundles, unless that is done.
    pub fn ensure(&mut self, numbering: &Numbering) {
        if !self.of_side.is_empty() {
            return;
        }
        let count = 2 * numbering.blocks.len();
        self.sets.reset(count);
        for block in numbering.blocks.ids() {
            for &source in numbering.predecessors(block) {
                self.sets.unite(Side::exit(source), Side::entry(block));
            }
        }
        self.of_side.refill_from((0..count).map(|side| Bundle(self.sets.find(Side::new(side)).0)));

        // A counting sort of the sides by bundle.
        self.spans.refill(count, Span::default());
        for &bundle in self.of_side.iter() {
            self.spans[bundle].end += 1;
        }
        let mut start = 0;
        for span in self.spans.iter_mut() {
            let size = span.end;
            *span = Span { start, end: start };
            start += size;
        }
        refill(&mut self.sides, count, Side::default());
        for (side, &bundle) in self.of_side.entries() {
            let span = &mut self.spans[bundle];
            self.sides[span.end as usize] = side;
            span.end += 1;
        }
    }

    /// A number past that of every bundle.
    #[inline]
    pub fn bound(&self) -> usize {
        self.of_side.len()
    }

    #[inline]
    pub fn of(&self, side: Side) -> Bundle {
        self.of_side[side]
    }

    #[inline]
    pub fn sides(&self, bundle: Bundle) -> &[Side] {
        &self.sides[self.spans[bundle].indices()]
    }
}
