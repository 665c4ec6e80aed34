//! Edge bundles: the sets of block entries and exits that edges tie together.
//!
//! A split value is in one place all over a bundle, so it never needs code on an edge.

use crate::line::{Line, Span, refill};
use crate::sets::DisjointSets;

/// The entry or the exit of a block.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Side(u32);

impl Side {
    #[inline]
    pub fn entry(block: u32) -> Side {
        Side(2 * block)
    }

    #[inline]
    pub fn exit(block: u32) -> Side {
        Side(2 * block + 1)
    }

    #[inline]
    pub fn block(self) -> u32 {
        self.0 / 2
    }

    #[inline]
    pub fn is_entry(self) -> bool {
        self.0.is_multiple_of(2)
    }
}

#[derive(Default)]
pub(crate) struct Bundles {
    sets: DisjointSets,
    /// The bundle of each side. Empty until a function's first split needs it.
    bundles: Vec<u32>,
    spans: Vec<Span>,
    sides: Vec<Side>,
}

impl Bundles {
    pub fn forget(&mut self) {
        self.bundles.clear();
    }

    pub fn ensure(&mut self, line: &Line) {
        if !self.bundles.is_empty() {
            return;
        }
        let sides = 2 * line.blocks.len();
        self.sets.reset(sides);
        for block in 0..line.blocks.len() as u32 {
            for &from in line.predecessors(block) {
                self.sets.unite(Side::exit(from).0, Side::entry(block).0);
            }
        }
        self.bundles.extend((0..sides as u32).map(|side| self.sets.find(side)));
        refill(&mut self.spans, sides, Span::default());
        self.bundles.iter().for_each(|&bundle| self.spans[bundle as usize].end += 1);
        let mut start = 0;
        for span in &mut self.spans {
            start += std::mem::replace(span, Span { start, end: start }).end;
        }
        refill(&mut self.sides, sides, Side::default());
        for (&bundle, side) in self.bundles.iter().zip(0..) {
            let span = &mut self.spans[bundle as usize];
            self.sides[span.end as usize] = Side(side);
            span.end += 1;
        }
    }

    /// A number past that of every bundle.
    #[inline]
    pub fn bound(&self) -> usize {
        self.bundles.len()
    }

    #[inline]
    pub fn of(&self, side: Side) -> u32 {
        self.bundles[side.0 as usize]
    }

    #[inline]
    pub fn sides(&self, bundle: u32) -> &[Side] {
        &self.sides[self.spans[bundle as usize].indices()]
    }
}
