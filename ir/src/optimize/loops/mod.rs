//! The passes on loops.
//!
//! [`rotate`] and [`licm`] bring a loop into one shape, with a block before it and its test last.
//! The others take only a [`Loop`] of that shape, and most only one that counts.

mod counters;
mod idioms;
mod licm;
mod rotate;
mod stores;
mod unroll;

pub(super) use counters::simplify_counters;
pub(super) use idioms::replace_idioms;
pub(super) use licm::move_invariants;
pub(super) use rotate::rotate_loops;
pub(super) use unroll::unroll_loops;

use super::analysis::{Flow, incoming};
use super::edit::{BYTE_OFFSET, insert_at_end};
use crate::cfg::LoopId;
use crate::{BinaryOp, Block, Body, IntPredicate, Op, Type, Value};

/// The most instructions in a loop that is searched.
const MAX_INSTRUCTIONS: usize = 2000;
/// Loops that are nested more deeply are left alone.
const MAX_DEPTH: u32 = 32;

/// A loop that one jump enters, and one branch either repeats or leaves.
#[derive(Clone, Copy)]
struct Loop<'a> {
    flow: &'a Flow,
    id: LoopId,
    preheader: Block,
    header: Block,
    latch: Block,
    /// Where the latch leaves for.
    exit: Block,
}

/// An integer or a pointer that grows by a constant in each turn.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    next: Value,
    start: Value,
    step: i64,
}

/// The loop goes on while `tested predicate limit` holds.
#[derive(Clone, Copy)]
struct ExitTest {
    compare: Value,
    counter: Counter,
    /// The counter's `phi` or its `next`.
    tested: Value,
    predicate: IntPredicate,
    limit: Value,
}

impl<'a> Loop<'a> {
    /// The loops that have the shape, inner ones first.
    fn all(body: &Body, flow: &'a Flow) -> Vec<Self> {
        flow.loops.all().rev().filter_map(|id| Self::of(body, flow, id)).collect()
    }

    fn of(body: &Body, flow: &'a Flow, id: LoopId) -> Option<Self> {
        let header = Block(flow.loops.header(id));
        let is_outside = |block: u32| !flow.loops.contains(id, block);
        let [preheader, latch] = match *flow.cfg.predecessors(header.0) {
            [before, last] | [last, before] if is_outside(before) => [before, last].map(Block),
            _ => return None,
        };
        let exit = *body.successors(latch).iter().find(|to| is_outside(to.0))?;
        let has_shape = flow.loops.depth(id) <= MAX_DEPTH
            && flow.loops.loop_of(latch.0) == Some(id)
            && body.is(body.terminator(preheader), Op::Br)
            && body.is(body.terminator(latch), Op::CondBr);
        let found = Loop { flow, id, preheader, header, latch, exit };
        (has_shape && found.insts(body).nth(MAX_INSTRUCTIONS).is_none()).then_some(found)
    }

    fn blocks(self) -> impl Iterator<Item = Block> + Clone {
        self.flow.loops.nodes(self.id).iter().map(|&node| Block(node))
    }

    fn insts(self, body: &Body) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(|block| body.insts(block)).copied()
    }

    fn contains(self, block: Block) -> bool {
        self.flow.loops.contains(self.id, block.0)
    }

    fn is_invariant(self, body: &Body, value: Value) -> bool {
        body.block_of(value).is_none_or(|home| !self.contains(home))
    }

    fn counter(self, body: &Body, phi: Value) -> Option<Counter> {
        (body.is(phi, Op::Phi) && body.block_of(phi) == Some(self.header)).then_some(())?;
        let next = incoming(body, phi, self.latch);
        let is_step = body.is(next, Op::Binary(BinaryOp::Add))
            || body.is(next, BYTE_OFFSET) && body.ty(next) == Type::PTR;
        let step = match *body.operands(next) {
            [from, step] if is_step && from == phi => body.as_int(step)?,
            _ => return None,
        };
        Some(Counter { phi, next, start: incoming(body, phi, self.preheader), step })
    }

    fn exit_test(self, body: &Body) -> Option<ExitTest> {
        let compare = body.operands(body.terminator(self.latch))[0];
        let Op::ICmp(mut predicate) = body.op(compare)? else { return None };
        let [mut tested, mut limit] = body.operand_array(compare);
        if !self.is_invariant(body, limit) {
            std::mem::swap(&mut tested, &mut limit);
            predicate = predicate.swapped();
        }
        if !self.repeats_if_true(body) {
            predicate = predicate.inverse();
        }
        let phi = if body.is(tested, Op::Phi) { tested } else { *body.operands(tested).first()? };
        let counter = self.counter(body, phi)?;
        let is_counted = [phi, counter.next].contains(&tested) && self.is_invariant(body, limit);
        is_counted.then_some(ExitTest { compare, counter, tested, predicate, limit })
    }

    fn repeats_if_true(self, body: &Body) -> bool {
        body.successors(self.latch)[0] == self.header
    }

    /// Computes something once, before the loop.
    fn emit_before(self, body: &mut Body, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = body.create(op, ty, operands, &[]);
        body.set_line(inst, body.line(body.terminator(self.latch)));
        insert_at_end(body, self.preheader, inst);
        inst
    }
}
