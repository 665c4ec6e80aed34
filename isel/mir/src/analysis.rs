//! The order, dominators and loops of a machine function's blocks.

use dagsmith_ir::cfg::{Cfg, Dominators, LoopId, Loops};

use crate::{BlockId, MachineFunction};

/// What is known about a function's control flow. A thread keeps one, for its buffers.
///
/// Loops are numbered densely, each before those nested in it.
#[derive(Default, Debug)]
pub struct Analysis {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    in_layout: Vec<bool>,
}

impl Analysis {
    /// Makes the analysis that of `function`. If its edges have not changed, that takes one look.
    pub fn update(&mut self, function: &MachineFunction) {
        self.in_layout.clear();
        self.in_layout.resize(function.blocks.len(), false);
        for block in function.layout.iter() {
            self.in_layout[block.index()] = true;
        }
        let successors = |node: u32| {
            let edges = &function.blocks[node as usize].successors;
            edges[..if self.in_layout[node as usize] { edges.len() } else { 0 }]
                .iter()
                .map(|edge| edge.to.0)
        };
        let count = function.blocks.len();
        let entry = function.layout[0].0;
        if self.cfg.node_count() == count
            && self.cfg.reverse_post_order()[0] == entry
            && (0..count as u32)
                .all(|node| successors(node).eq(self.cfg.successors(node).iter().copied()))
        {
            return;
        }
        self.cfg.compute(count, entry, successors);
        self.dominators.compute(&self.cfg);
        self.loops.compute_nesting(&self.cfg, &self.dominators);
    }

    /// The graph, whose nodes are the numbers of the blocks.
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// Its dominators.
    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// The reachable blocks in reverse post-order.
    #[inline]
    pub fn order(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + Clone {
        self.cfg.reverse_post_order().iter().copied().map(BlockId)
    }

    /// The blocks of the layout that lead to `block`.
    #[inline]
    pub fn predecessors(
        &self,
        block: BlockId,
    ) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + Clone {
        self.cfg.predecessors(block.0).iter().copied().map(BlockId)
    }

    /// The predecessor of a block that has just one.
    #[inline]
    pub fn only_predecessor(&self, block: BlockId) -> Option<BlockId> {
        if let &[only] = self.cfg.predecessors(block.0) { Some(BlockId(only)) } else { None }
    }

    /// The closest other block on every path to `block`.
    #[inline]
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.dominators.idom(block.0).map(BlockId)
    }

    /// The closest block on every path to either.
    #[inline]
    pub fn common_dominator(&self, first: BlockId, second: BlockId) -> BlockId {
        BlockId(self.dominators.common(first.0, second.0))
    }

    /// Whether every path to `block` meets `dominator`, which may be `block` itself.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.dominators.dominates(dominator.0, block.0)
    }

    /// The number of loops.
    #[inline]
    pub fn loop_count(&self) -> usize {
        self.loops.count()
    }

    /// The innermost loop that holds `block`.
    #[inline]
    pub fn loop_of(&self, block: BlockId) -> Option<usize> {
        self.loops.loop_of(block.0).map(LoopId::index)
    }

    /// The loop whose header is `block`.
    #[inline]
    pub fn loop_headed_by(&self, block: BlockId) -> Option<usize> {
        self.loop_of(block).filter(|&index| self.loop_header(index) == block)
    }

    /// The block through which a loop is entered.
    #[inline]
    pub fn loop_header(&self, index: usize) -> BlockId {
        BlockId(self.loops.header(LoopId::from_index(index)))
    }

    /// The loop just around a loop.
    #[inline]
    pub fn loop_parent(&self, index: usize) -> Option<usize> {
        self.loops.parent(LoopId::from_index(index)).map(LoopId::index)
    }

    /// How deeply a loop is nested: 1 for an outermost one.
    #[inline]
    pub fn loop_depth(&self, index: usize) -> u32 {
        self.loops.depth(LoopId::from_index(index))
    }

    /// Whether a loop holds `block`.
    #[inline]
    pub fn loop_contains(&self, index: usize, block: BlockId) -> bool {
        self.loops.contains(LoopId::from_index(index), block.0)
    }

    /// Whether `inner` is `outer` or is nested in it.
    #[inline]
    pub fn loop_encloses(&self, outer: usize, inner: usize) -> bool {
        self.loops.encloses(LoopId::from_index(outer), LoopId::from_index(inner))
    }
}
