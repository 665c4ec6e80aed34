//! Puts the blocks in one order, and numbers their instructions.
//!
//! The order is reverse post-order, except that a loop's blocks stay together. So each block comes
//! after its dominators, and a loop is one range of blocks and one range of slots.
//!
//! A block has a number for its label, at which its phis are defined; one for each instruction of
//! its body; and one for all its terminators. Copies, spills and reloads are inserted before a
//! number, so none can come between terminators.

use dagsmith_desc::Effects;
use dagsmith_mir::{Analysis, BlockId, MachineFunction, Properties};

use super::{InstIndex, LiveSegment, SlotIndex};
use crate::support::{Id, IdRange, IdVec, Maybe, Span, id_types, refill};

id_types! {
    /// The position of a reachable block in the allocator's order.
    pub(crate) struct BlockIndex;

    /// A loop, numbered as the function's `Analysis` numbers it.
    pub(crate) struct LoopIndex;
}

#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct BlockInfo {
    pub id: BlockId,
    pub label: InstIndex,
    pub terminators: InstIndex,
    pub frequency: f32,
    /// The innermost loop around it.
    pub inner_loop: Maybe<LoopIndex>,
    predecessors: Span,
}

impl BlockInfo {
    /// The first slot, at which the values that enter the block are live.
    #[inline]
    pub fn start(&self) -> SlotIndex {
        self.label.read_slot()
    }

    /// The last slot, at which the values that leave the block are live.
    #[inline]
    pub fn last(&self) -> SlotIndex {
        self.terminators.write_slot()
    }

    /// The slot past the last.
    #[inline]
    pub fn end(&self) -> SlotIndex {
        self.terminators.slots().end
    }
}

#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct LoopInfo {
    /// Its blocks, with those of the loops in it. The first is the header.
    pub blocks: IdRange<BlockIndex>,
    pub parent: Maybe<LoopIndex>,
}

/// What the rewriter does with an instruction, if it is a copy.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum CopyAction {
    Keep,
    /// Its two sides were coalesced.
    Drop,
    /// It copies a constant, and is replaced by the instruction that computes the constant.
    Rematerialise,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InstInfo {
    pub block: BlockIndex,
    /// How many calls the earlier instructions make.
    pub calls_before: u32,
    pub action: CopyAction,
}

/// Where the code for an edge can be inserted.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum EdgeSite {
    EndOfSource,
    TopOfTarget,
    NewBlock,
    /// The edge is critical and cannot be split: an exception, `asm goto` or a computed goto
    /// takes it.
    Nowhere,
}

/// The instruction numbering of a function.
#[doc(alias = "SlotIndexes")]
#[derive(Default)]
pub(crate) struct Numbering {
    pub blocks: IdVec<BlockIndex, BlockInfo>,
    pub loops: IdVec<LoopIndex, LoopInfo>,
    /// Filled while uses are collected, with one entry past the last instruction.
    pub insts: IdVec<InstIndex, InstInfo>,
    /// The position of each block, by its `BlockId`.
    positions: Vec<Maybe<BlockIndex>>,
    predecessors: Vec<BlockIndex>,
    loop_sizes: Vec<usize>,
    end: SlotIndex,
}

impl Numbering {
    pub fn compute(&mut self, function: &MachineFunction, analysis: &Analysis) {
        self.count_blocks_in_loops(analysis);
        self.order_blocks(function, analysis);
        self.predecessors.clear();
        self.insts.clear();
        let by_size = function.properties.contains(Properties::MIN_SIZE);
        let mut next = InstIndex::new(0);
        for block in self.blocks.iter_mut() {
            let code = &function[block.id];
            let body = code.first_terminator() - code.phi_count();
            block.label = next;
            block.terminators = InstIndex::new(next.index() + 1 + body);
            block.frequency = if by_size { 1.0 } else { code.frequency };
            next = block.terminators.next();
            let first = self.predecessors.len();
            for source in analysis.predecessors(block.id) {
                if let Some(position) = self.positions[source.index()].get() {
                    self.predecessors.push(position);
                }
            }
            block.predecessors = Span::since(first, &self.predecessors);
        }
        self.end = next.read_slot();
    }

    fn count_blocks_in_loops(&mut self, analysis: &Analysis) {
        refill(&mut self.loop_sizes, analysis.loop_count(), 0);
        if analysis.loop_count() == 0 {
            return;
        }
        for inner in analysis.order().filter_map(|block| analysis.loop_of(block)) {
            self.loop_sizes[inner] += 1;
        }
        for inner in (0..analysis.loop_count()).rev() {
            if let Some(parent) = analysis.loop_parent(inner) {
                self.loop_sizes[parent] += self.loop_sizes[inner];
            }
        }
    }

    /// Takes the blocks in reverse post-order. A loop's header reserves room for the whole loop.
    fn order_blocks(&mut self, function: &MachineFunction, analysis: &Analysis) {
        self.loops.refill(analysis.loop_count(), LoopInfo::default());
        self.blocks.refill(analysis.order().len(), BlockInfo::default());
        refill(&mut self.positions, function.blocks.len(), Maybe::NONE);
        // The next free position outside all loops. Inside a loop, it is the end of its `blocks`.
        let mut outside = BlockIndex(0);
        let mut reserve = |loops: &mut IdVec<_, LoopInfo>, around: Option<LoopIndex>, count| {
            let next = around.map_or(&mut outside, |around| &mut loops[around].blocks.end);
            std::mem::replace(next, BlockIndex::new(next.index() + count))
        };
        for id in analysis.order() {
            if let Some(headed) = analysis.loop_headed_by(id) {
                let parent = analysis.loop_parent(headed).map(LoopIndex::new);
                let start = reserve(&mut self.loops, parent, self.loop_sizes[headed]);
                let blocks = IdRange { start, end: start };
                self.loops[LoopIndex::new(headed)] = LoopInfo { blocks, parent: parent.into() };
            }
            let inner = analysis.loop_of(id).map(LoopIndex::new);
            let position = reserve(&mut self.loops, inner, 1);
            self.positions[id.index()] = position.into();
            let block = &mut self.blocks[position];
            block.id = id;
            block.inner_loop = inner.into();
        }
    }

    /// Every slot of the function.
    #[inline]
    pub fn all_slots(&self) -> LiveSegment {
        LiveSegment { start: SlotIndex::new(0), end: self.end }
    }

    /// The position of `block`, if anything reaches it.
    #[inline]
    pub fn position(&self, block: BlockId) -> Option<BlockIndex> {
        self.positions[block.index()].get()
    }

    /// The block that holds `inst`.
    #[inline]
    pub fn block_of(&self, inst: InstIndex) -> BlockIndex {
        self.insts[inst].block
    }

    /// The block that holds `slot`.
    #[inline]
    pub fn block_at(&self, slot: SlotIndex) -> BlockIndex {
        self.block_of(slot.inst())
    }

    /// How often `inst` runs for each call of the function.
    #[inline]
    pub fn frequency(&self, inst: InstIndex) -> f32 {
        self.blocks[self.block_of(inst)].frequency
    }

    /// Whether a block starts at `slot`, or the function ends there.
    #[inline]
    pub fn is_block_boundary(&self, slot: SlotIndex) -> bool {
        self.blocks.get(self.block_at(slot)).is_none_or(|block| block.start() == slot)
    }

    #[inline]
    pub fn predecessors(&self, block: BlockIndex) -> &[BlockIndex] {
        &self.predecessors[self.blocks[block].predecessors.indices()]
    }

    /// Whether a value that is live in `segment` has to survive a call.
    #[inline]
    pub fn crosses_call(&self, segment: LiveSegment) -> bool {
        let calls_before = |slot: SlotIndex| self.insts[slot.inst()].calls_before;
        calls_before(segment.start.next()) < calls_before(segment.end)
    }

    /// How often control goes from one block straight to another.
    pub fn edge_frequency(
        &self,
        function: &MachineFunction,
        from: BlockIndex,
        to: BlockIndex,
    ) -> f32 {
        /// Searching the edges of a large switch for each of them would be quadratic.
        const MAX_SEARCHED: usize = 8;
        let source = &self.blocks[from];
        let target = self.blocks[to].id;
        let edges = &function[source.id].successors;
        let edge = edges.iter().take(MAX_SEARCHED).find(|edge| edge.to == target);
        source.frequency * edge.map_or(1.0 / edges.len() as f32, |edge| edge.probability)
    }

    pub fn edge_site(
        &self,
        function: &MachineFunction,
        from: BlockIndex,
        to: BlockIndex,
    ) -> EdgeSite {
        let source = &function[self.blocks[from].id];
        let only_jumps = source.first_terminator() + 1 == source.insts.len()
            && source.insts.last().is_some_and(|last| last.has(Effects::JUMP));
        if only_jumps {
            EdgeSite::EndOfSource
        } else if self.predecessors(to).len() == 1 {
            EdgeSite::TopOfTarget
        } else if function.can_split_edge(self.blocks[from].id, self.blocks[to].id) {
            EdgeSite::NewBlock
        } else {
            EdgeSite::Nowhere
        }
    }
}
