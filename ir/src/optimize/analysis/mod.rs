//! What the passes ask about a body. Only the control flow is kept from one pass to the next.

pub(super) mod alias;
mod edges;
pub(super) mod effects;
pub(super) mod facts;
pub(super) mod interval;
pub(super) mod usage;

use self::edges::{Edges, Renumbering};
use crate::cfg::{Cfg, Dominators, Loops};
use crate::{Block, Body, Op, Value};

/// The graph of a body, and its dominators and loops once they are asked for.
#[derive(Default)]
pub(super) struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    edges: Edges,
    has_dominators: bool,
    has_loops: bool,
}

impl Flow {
    /// Takes in any change of the edges, and deletes the blocks that nothing reaches.
    pub fn update(&mut self, body: &mut Body) {
        self.edges.read(body);
        let is_same = |node| self.edges.of(node) == self.cfg.successors(node);
        let count = body.block_count();
        let is_whole =
            self.cfg.node_count() == count && self.cfg.reverse_post_order().len() == count;
        if is_whole && (0..count as u32).all(is_same) {
            return;
        }
        let is_reached = self.edges.reached();
        if !body.address_taken().is_empty() {
            body.retain_blocks(|block| is_reached[block.index()]);
            return self.recompute(body);
        }
        let Renumbering { old, new } = self.edges.drop_blocks(body, &is_reached);
        let successors =
            |node: u32| self.edges.of(old[node as usize]).iter().map(|&to| new[to as usize]);
        self.cfg.compute(old.len(), 0, successors);
        self.has_dominators = false;
        self.has_loops = false;
    }

    /// Runs `step`, which counts its changes, and takes in any that it has made.
    pub fn after(&mut self, body: &mut Body, step: impl FnOnce(&mut Body, &Flow) -> u32) -> u32 {
        let changes = step(body, self);
        if changes > 0 {
            self.update(body);
        }
        changes
    }

    /// Takes in the edges, and leaves the body as it is.
    pub fn recompute(&mut self, body: &Body) {
        self.cfg.compute_body(body);
        self.has_dominators = false;
        self.has_loops = false;
    }

    pub fn find_dominators(&mut self) {
        if !std::mem::replace(&mut self.has_dominators, true) {
            self.dominators.compute(&self.cfg);
        }
    }

    pub fn find_loops(&mut self) {
        self.find_dominators();
        if !std::mem::replace(&mut self.has_loops, true) {
            self.loops.compute(&self.cfg, &self.dominators);
        }
    }

    /// The blocks, each after those that dominate it.
    pub fn order(&self) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.cfg.reverse_post_order().iter().map(|&node| Block(node))
    }

    /// The blocks that lead to `block`, once for each edge. Equal ones are neighbours.
    pub fn predecessors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> + Clone {
        self.cfg.predecessors(block.0).iter().map(|&node| Block(node))
    }

    /// The predecessor, if just one edge leads to `block`.
    pub fn only_predecessor(&self, block: Block) -> Option<Block> {
        if let &[only] = self.cfg.predecessors(block.0) { Some(Block(only)) } else { None }
    }

    /// Whether the edge closes a cycle.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.cfg.position(from.0) >= self.cfg.position(to.0)
    }

    /// Whether an edge that closes a cycle leads to `block`.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors(block).any(|from| self.is_back_edge(from, block))
    }

    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominators.dominates(dominator.0, block.0)
    }
}

/// How many operands name each value.
pub(super) fn count_uses(body: &Body) -> Vec<u32> {
    let mut uses = vec![0; body.value_count()];
    for block in body.blocks() {
        for &inst in body.insts(block) {
            for operand in body.operands(inst) {
                uses[operand.index()] += 1;
            }
        }
    }
    uses
}

/// The same numbers, counted when the first is asked for. A value that is made later has many uses.
#[derive(Default)]
pub(super) struct Uses(std::cell::OnceCell<Vec<u32>>);

impl Uses {
    pub fn of(&self, body: &Body, value: Value) -> u32 {
        self.0.get_or_init(|| count_uses(body)).get(value.index()).copied().unwrap_or(u32::MAX)
    }
}

/// The value that `phi` has on the edge from `from`.
pub(super) fn incoming(body: &Body, phi: Value, from: Block) -> Value {
    let edge = body.targets(phi).iter().position(|&block| block == from);
    body.operands(phi)[edge.expect("a phi has a value for each edge")]
}

/// The first instruction of `block` that is no phi.
pub(super) fn first_after_phis(body: &Body, block: Block) -> Value {
    body.insts(block)[body.phis(block).len()]
}

pub(super) fn is_landing_pad(body: &Body, block: Block) -> bool {
    matches!(body.op(first_after_phis(body, block)), Some(Op::LandingPad { .. }))
}

/// Whether the edges from `block` may be led elsewhere. Those of `indirectbr` and `asm goto` are
/// bound to addresses.
pub(super) fn can_retarget(body: &Body, block: Block) -> bool {
    !matches!(body.op(body.terminator(block)), Some(Op::IndirectBr | Op::CallBr))
}
