//! Gives a variable that is assigned in several blocks its SSA form.
//!
//! It needs no dominators, so it also serves a graph that has just been changed. For each variable:
//!
//! 1. A walk backwards from the reads, which stops at assignments, finds where it is live.
//! 2. In reverse post-order, each such block inherits its predecessors' value. Where those differ,
//!    or one is not known yet because it closes a loop, the block gets a tentative phi.
//! 3. A phi whose operands are itself and one other value gives way to that value, until none does.
//!
//! The work follows the blocks in which the variable is live, as the register allocator's does.

use crate::cfg::Cfg;
use crate::{Block, Body, Op, Type, Value};

/// A phi that is left after this many rounds is only redundant.
const MAX_ROUNDS: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Undefined,
    Value(Value),
    /// Whatever the variable holds when this block starts.
    Entering(u32),
}

#[derive(Clone, Copy)]
struct BlockState {
    /// The last variable that the block assigns, and its value at the block's end.
    assigns: u32,
    assigned: Value,
    /// The last variable that is live when it starts, and its content then.
    needs: u32,
    entering: Content,
}

pub struct SsaBuilder<'a> {
    cfg: &'a Cfg,
    blocks: Vec<BlockState>,
    /// Numbers the variables, so that nothing need be cleared between them.
    variable: u32,
    ty: Type,
    live: Vec<u32>,
    joins: Vec<u32>,
    /// The phis of all variables so far. [`SsaBuilder::finish`] places them.
    pub phis: Vec<(Block, Value)>,
}

impl<'a> SsaBuilder<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        let state =
            BlockState { assigns: 0, assigned: Value(0), needs: 0, entering: Content::Undefined };
        let blocks = vec![state; cfg.node_count()];
        Self { cfg, blocks, variable: 0, ty: Type::VOID, live: vec![], joins: vec![], phis: vec![] }
    }

    /// Starts on the next variable.
    pub fn begin(&mut self, ty: Type) {
        self.variable += 1;
        self.ty = ty;
        self.live.clear();
    }

    /// Says that the variable has `value` at the end of `block`.
    pub fn assign(&mut self, block: Block, value: Value) {
        self.blocks[block.index()].assigns = self.variable;
        self.blocks[block.index()].assigned = value;
    }

    /// What `block` assigns to the variable.
    pub fn assigned(&self, block: Block) -> Option<Value> {
        let state = &self.blocks[block.index()];
        (state.assigns == self.variable).then_some(state.assigned)
    }

    /// Says that the variable's value at the start of `block` will be asked for.
    pub fn need(&mut self, block: Block) {
        let state = &mut self.blocks[block.index()];
        if std::mem::replace(&mut state.needs, self.variable) != self.variable {
            state.entering = Content::Undefined;
            if self.cfg.is_reachable(block.0) {
                self.live.push(block.0);
            }
        }
    }

    fn sources(&self, block: u32) -> impl Iterator<Item = u32> + use<'a> {
        let cfg = self.cfg;
        cfg.predecessors(block).iter().copied().filter(move |&from| cfg.is_reachable(from))
    }

    /// What the variable holds at the end of `block`.
    fn leaving(&self, block: u32) -> Content {
        self.assigned(Block(block)).map_or_else(|| self.entering(block), Content::Value)
    }

    fn entering(&self, mut block: u32) -> Content {
        loop {
            match self.blocks[block as usize].entering {
                Content::Entering(other) if other != block => block = other,
                content => return content,
            }
        }
    }

    /// The one content, besides its own phi, that reaches `block`.
    fn only_source(&self, block: u32) -> Option<Content> {
        let contents = self.sources(block).map(|from| self.leaving(from));
        let mut others = contents.filter(|&content| content != Content::Entering(block));
        let first = others.next().unwrap_or(Content::Undefined);
        others.all(|content| content == first).then_some(first)
    }

    /// Makes the phis that the reads need.
    pub fn solve(&mut self, body: &mut Body) {
        let mut next = 0;
        while let Some(&block) = self.live.get(next) {
            next += 1;
            for from in self.sources(block) {
                if self.assigned(Block(from)).is_none() {
                    self.need(Block(from));
                }
            }
        }
        let cfg = self.cfg;
        self.live.sort_unstable_by_key(|&block| cfg.position(block));
        let mut joins = std::mem::take(&mut self.joins);
        for index in 0..self.live.len() {
            let block = self.live[index];
            let is_header =
                self.sources(block).any(|from| cfg.position(from) >= cfg.position(block));
            let inherited = if is_header { None } else { self.only_source(block) };
            self.blocks[block as usize].entering = inherited.unwrap_or(Content::Entering(block));
            if inherited.is_none() {
                joins.push(block);
            }
        }
        for _ in 0..MAX_ROUNDS {
            let before = joins.len();
            joins.reverse();
            joins.retain(|&block| {
                let only = self.only_source(block);
                only.inspect(|&content| self.blocks[block as usize].entering = content).is_none()
            });
            if joins.len() == before {
                break;
            }
        }
        self.make_phis(body, &joins);
        joins.clear();
        self.joins = joins;
    }

    fn make_phis(&mut self, body: &mut Body, joins: &[u32]) {
        let first = self.phis.len();
        for &block in joins {
            let phi = body.create(Op::Phi, self.ty, &[], &[]);
            self.blocks[block as usize].entering = Content::Value(phi);
            self.phis.push((Block(block), phi));
        }
        for index in first..self.phis.len() {
            let (block, phi) = self.phis[index];
            for &from in self.cfg.predecessors(block.0) {
                let is_reached = self.cfg.is_reachable(from);
                let content = if is_reached { self.leaving(from) } else { Content::Undefined };
                let value = self.value(body, content);
                body.add_incoming(phi, value, Block(from));
            }
        }
    }

    fn value(&self, body: &mut Body, content: Content) -> Value {
        if let Content::Value(value) = content { value } else { body.const_undef(self.ty) }
    }

    /// The variable's value at the start of a block that was said to need it.
    pub fn on_entry(&self, body: &mut Body, block: Block) -> Value {
        self.value(body, self.entering(block.0))
    }

    /// Puts the phis at the starts of their blocks.
    pub fn finish(mut self, body: &mut Body) {
        self.phis.sort_by_key(|phi| phi.0);
        for phis in self.phis.chunk_by(|first, second| first.0 == second.0) {
            let block = phis[0].0;
            body.blocks[block.index()].insts.splice(0..0, phis.iter().map(|phi| phi.1));
            for (_, phi) in phis {
                body.nodes[phi.index()].block = block;
            }
        }
    }
}
