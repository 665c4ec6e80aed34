//! Copies a block for some of its predecessors, as jump threading, rotation and unrolling do.
//!
//! Until [`Cloner::finish`], the body is not in SSA form: each value of a copied block stands for a
//! variable that the block and its copies all assign. So any number of blocks can be copied, in any
//! order, before one repair.

use rustc_hash::FxHashMap;

use super::ssa::SsaBuilder;
use super::{edges, records};
use crate::optimize::analysis::Flow;
use crate::{Block, Body, Op, Type, Value};

#[derive(Default)]
pub struct Cloner {
    twins: Vec<Twin>,
}

struct Twin {
    original: Value,
    block: Block,
    value: Value,
}

/// An operand that names a copied value.
struct Use {
    original: Value,
    user: Value,
    position: usize,
    /// The block in which it is read: for a phi, at the end of a predecessor.
    block: Block,
}

impl Cloner {
    /// Makes a copy of `block`, which `sources` lead to instead; they are sorted. With `only`, the copy
    /// ends in a jump to that one of the block's successors.
    pub fn copy(
        &mut self,
        body: &mut Body,
        block: Block,
        sources: &[Block],
        only: Option<Block>,
    ) -> Block {
        let copy = body.add_block();
        let is_source = |from: Block| sources.binary_search(&from).is_ok();
        let mut twins: FxHashMap<Value, Value> = FxHashMap::default();
        for position in 0..body.insts(block).len() {
            let inst = body.insts(block)[position];
            let twin = body.duplicate(inst);
            let renamed = |value| twins.get(&value).copied().unwrap_or(value);
            if body.is(inst, Op::Phi) {
                body.retain_incoming(twin, |_, from| is_source(from));
                body.retain_incoming(inst, |_, from| !is_source(from));
            } else {
                for operand in body.operands_mut(twin) {
                    *operand = renamed(*operand);
                }
                records::copy(body, inst, twin, &renamed);
            }
            body.append(copy, twin);
            if body.ty(inst) != Type::VOID {
                twins.insert(inst, twin);
                self.twins.push(Twin { original: inst, block: copy, value: twin });
            }
        }
        if let Some(to) = only {
            edges::make_jump(body, body.terminator(copy), to);
        }
        for index in 0..body.successors(copy).len() {
            edges::add_edge_like(body, body.successors(copy)[index], block, copy);
        }
        for &from in sources {
            edges::retarget(body, from, block, copy);
        }
        copy
    }

    /// Restores SSA form, and brings `flow` up to date.
    pub fn finish(self, body: &mut Body, flow: &mut Flow) {
        if !self.twins.is_empty() {
            self.repair(body, flow);
        }
        flow.update(body);
    }

    fn repair(mut self, body: &mut Body, flow: &mut Flow) {
        let mut is_copied = vec![false; body.value_count()];
        for twin in &self.twins {
            is_copied[twin.original.index()] = true;
        }
        let mut uses = find_uses(body, &is_copied);
        uses.sort_by_key(|it| it.original);
        self.twins.sort_by_key(|it| it.original);

        flow.recompute(body);
        let mut ssa = SsaBuilder::new(&flow.cfg);
        for uses in uses.chunk_by(|first, second| first.original == second.original) {
            let original = uses[0].original;
            ssa.begin(body.ty(original));
            ssa.assign(body.node(original).block, original);
            let twins = &self.twins[self.twins.partition_point(|it| it.original < original)..];
            for twin in twins.iter().take_while(|twin| twin.original == original) {
                ssa.assign(twin.block, twin.value);
            }
            for it in uses {
                if ssa.assigned(it.block).is_none() {
                    ssa.need(it.block);
                }
            }
            ssa.solve(body);
            for it in uses {
                let value = ssa.assigned(it.block).unwrap_or_else(|| ssa.on_entry(body, it.block));
                body.operands_mut(it.user)[it.position] = value;
            }
        }
        ssa.finish(body);
        records::forget_where(body, |body, block, record| {
            let is_stale = |value: Value| {
                is_copied.get(value.index()) == Some(&true) && body.block_of(value) != Some(block)
            };
            records::depends_on(body, record, &is_stale)
        });
    }
}

/// The uses of copied values outside the blocks that define them.
fn find_uses(body: &Body, is_copied: &[bool]) -> Vec<Use> {
    let mut uses = Vec::new();
    for own in body.blocks() {
        for &user in body.insts(own) {
            for (position, &original) in body.operands(user).iter().enumerate() {
                if is_copied[original.index()] {
                    let is_phi = body.is(user, Op::Phi);
                    let block = if is_phi { body.targets(user)[position] } else { own };
                    if body.block_of(original) != Some(block) {
                        uses.push(Use { original, user, position, block });
                    }
                }
            }
        }
    }
    uses
}
