//! The line on which lives are measured: a function's blocks end to end, in rows of two points.
//!
//! A block has a row for its label, one for each instruction of its body, and one for all its
//! terminators. A row reads at its first point and writes at its second. Copies, spills and
//! reloads go in the gap before a row, so none can come between terminators.

use dagsmith_desc::Effects;
use dagsmith_mir::{Analysis, BlockId, MachineFunction, Properties};

/// The absent index.
pub(crate) const NONE: u32 = u32::MAX;

/// A place on the line.
pub(crate) type Point = u32;

/// The point at which `row` reads.
#[inline]
pub(crate) fn read_point(row: u32) -> Point {
    2 * row
}

/// The point at which `row` writes.
#[inline]
pub(crate) fn write_point(row: u32) -> Point {
    2 * row + 1
}

/// The row of `point`.
#[inline]
pub(crate) fn row_of(point: Point) -> u32 {
    point / 2
}

/// Whether `point` is the first of its row.
#[inline]
pub(crate) fn is_read_point(point: Point) -> bool {
    point.is_multiple_of(2)
}

/// The points from `start` up to but not including `end`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub(crate) struct Range {
    pub start: Point,
    pub end: Point,
}

impl Range {
    #[inline]
    pub fn at(point: Point) -> Range {
        Range { start: point, end: point + 1 }
    }

    #[inline]
    pub fn of_row(row: u32) -> Range {
        Range { start: read_point(row), end: read_point(row + 1) }
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.end - self.start
    }

    #[inline]
    pub fn contains(self, point: Point) -> bool {
        self.start <= point && point < self.end
    }
}

/// Whether one of the sorted `ranges` holds `point`.
#[inline]
pub(crate) fn covers(ranges: &[Range], point: Point) -> bool {
    let next = ranges.partition_point(|range| range.end <= point);
    ranges.get(next).is_some_and(|range| range.start <= point)
}

/// A run of entries in an arena.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The entries of `arena` from `start` on.
    #[inline]
    pub fn since<T>(start: usize, arena: &[T]) -> Span {
        Span { start: start as u32, end: arena.len() as u32 }
    }

    #[inline]
    pub fn indices(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Makes `table` hold `length` copies of `value`.
#[inline]
pub(crate) fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}

/// A block on the line. The allocator names blocks by their position on it.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct LineBlock {
    pub id: BlockId,
    pub label: u32,
    /// The row of its terminators.
    pub exit: u32,
    pub frequency: f32,
    /// The innermost loop around it, or `NONE`.
    pub inner_loop: u32,
    predecessors: Span,
}

impl LineBlock {
    #[inline]
    pub fn start(&self) -> Point {
        read_point(self.label)
    }

    #[inline]
    pub fn end(&self) -> Point {
        read_point(self.exit + 1)
    }

    /// The point at which the values that leave the block are live.
    #[inline]
    pub fn last(&self) -> Point {
        write_point(self.exit)
    }
}

/// A loop: the blocks from its header at `first` up to but not including `end`.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct LineLoop {
    pub first: u32,
    pub end: u32,
    pub parent: u32,
}

/// What becomes of the instruction in a row.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Fate {
    Kept,
    /// A copy whose two sides are one value now.
    Dropped,
    /// A copy of a constant, which computes the constant in its place.
    Recomputed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub block: u32,
    /// How many calls the earlier rows make.
    pub calls_before: u32,
    pub fate: Fate,
}

/// Where the code for an edge can stand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum EdgeSite {
    EndOfSource,
    TopOfTarget,
    NewBlock,
    Nowhere,
}

/// The reachable blocks, each after its dominators, and each loop in one piece.
#[derive(Default)]
pub(crate) struct Line {
    pub blocks: Vec<LineBlock>,
    pub loops: Vec<LineLoop>,
    /// Filled by the scan, which ends it with one row past the last.
    pub rows: Vec<Row>,
    positions: Vec<u32>,
    predecessors: Vec<u32>,
    loop_sizes: Vec<u32>,
}

impl Line {
    pub fn lay_out(&mut self, function: &MachineFunction, analysis: &Analysis) {
        self.order_blocks(function, analysis);
        self.predecessors.clear();
        self.rows.clear();
        let by_size = function.properties.contains(Properties::MIN_SIZE);
        let mut row = 0;
        for block in &mut self.blocks {
            let code = &function[block.id];
            block.label = row;
            block.exit = row + 1 + (code.first_terminator() - code.phi_count()) as u32;
            block.frequency = if by_size { 1.0 } else { code.frequency };
            row = block.exit + 1;
            let first = self.predecessors.len();
            let sources = analysis.predecessors(block.id).map(|from| self.positions[from.index()]);
            self.predecessors.extend(sources.filter(|&position| position != NONE));
            block.predecessors = Span::since(first, &self.predecessors);
        }
    }

    /// Reverse post-order, except that a loop's blocks all stand where its header would.
    fn order_blocks(&mut self, function: &MachineFunction, analysis: &Analysis) {
        refill(&mut self.loop_sizes, analysis.loop_count(), 0);
        if analysis.loop_count() > 0 {
            let inner = analysis.order().filter_map(|block| analysis.loop_of(block));
            inner.for_each(|index| self.loop_sizes[index] += 1);
        }
        for index in (0..analysis.loop_count()).rev() {
            if let Some(parent) = analysis.loop_parent(index) {
                self.loop_sizes[parent] += self.loop_sizes[index];
            }
        }
        refill(&mut self.loops, analysis.loop_count(), LineLoop::default());
        refill(&mut self.positions, function.blocks.len(), NONE);
        refill(&mut self.blocks, analysis.order().len(), LineBlock::default());
        // A loop's `end` moves on as its blocks are placed.
        let mut outside = 0;
        for id in analysis.order() {
            let mut take = |loops: &mut [LineLoop], around: Option<usize>, count: u32| {
                let next = around.map_or(&mut outside, |index| &mut loops[index].end);
                std::mem::replace(next, *next + count)
            };
            if let Some(index) = analysis.loop_headed_by(id) {
                let parent = analysis.loop_parent(index);
                let first = take(&mut self.loops, parent, self.loop_sizes[index]);
                let parent = parent.map_or(NONE, |parent| parent as u32);
                self.loops[index] = LineLoop { first, end: first, parent };
            }
            let inner = analysis.loop_of(id);
            let position = take(&mut self.loops, inner, 1);
            self.positions[id.index()] = position;
            let block = &mut self.blocks[position as usize];
            (block.id, block.inner_loop) = (id, inner.map_or(NONE, |index| index as u32));
        }
    }

    /// The point past the last.
    #[inline]
    pub fn end(&self) -> Point {
        self.blocks.last().map_or(0, LineBlock::end)
    }

    /// The position of `block`, or `NONE` if nothing reaches it.
    #[inline]
    pub fn position(&self, block: BlockId) -> u32 {
        self.positions[block.index()]
    }

    #[inline]
    pub fn block(&self, position: u32) -> &LineBlock {
        &self.blocks[position as usize]
    }

    /// The position of the block that holds `row`.
    #[inline]
    pub fn block_of(&self, row: u32) -> u32 {
        self.rows[row as usize].block
    }

    #[inline]
    pub fn frequency(&self, row: u32) -> f32 {
        self.block(self.block_of(row)).frequency
    }

    /// Whether a block, or the end of the line, starts at `point`.
    #[inline]
    pub fn is_boundary(&self, point: Point) -> bool {
        let block = self.blocks.get(self.block_of(row_of(point)) as usize);
        block.is_none_or(|block| block.start() == point)
    }

    #[inline]
    pub fn predecessors(&self, position: u32) -> &[u32] {
        &self.predecessors[self.block(position).predecessors.indices()]
    }

    /// Whether a value that is live in `range` has to survive a call.
    #[inline]
    pub fn crosses_call(&self, range: Range) -> bool {
        let before = |point: Point| self.rows[row_of(point) as usize].calls_before;
        before(range.start + 1) < before(range.end)
    }

    /// How often control goes from one block straight to another.
    pub fn edge_frequency(&self, function: &MachineFunction, from: u32, to: u32) -> f32 {
        /// Searching the edges of a large switch for each of them would be quadratic.
        const MOST_SEARCHED: usize = 8;
        let (from, to) = (self.block(from), self.block(to).id);
        let edges = &function[from.id].successors;
        let edge = edges.iter().take(MOST_SEARCHED).find(|edge| edge.to == to);
        from.frequency * edge.map_or(1.0 / edges.len() as f32, |edge| edge.probability)
    }

    pub fn edge_site(&self, function: &MachineFunction, from: u32, to: u32) -> EdgeSite {
        let source = &function[self.block(from).id];
        let only_jumps = source.first_terminator() + 1 == source.insts.len()
            && source.insts.last().is_some_and(|last| last.has(Effects::JUMP));
        if only_jumps {
            EdgeSite::EndOfSource
        } else if self.predecessors(to).len() == 1 {
            EdgeSite::TopOfTarget
        } else if function.can_split_edge(self.block(from).id, self.block(to).id) {
            EdgeSite::NewBlock
        } else {
            EdgeSite::Nowhere
        }
    }
}
