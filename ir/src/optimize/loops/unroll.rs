//! Replaces a short loop with a constant number of turns by a copy of its body for each.
//!
//! That pays most where the counter indexes a local array, which can then be promoted.

use smallvec::SmallVec;

use super::{ExitTest, Loop};
use crate::constant::truncate;
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::alias::split_address;
use crate::optimize::control::copy_size;
use crate::optimize::edit::clone::Cloner;
use crate::optimize::simplify::fold;
use crate::{Block, Body, FnFlags, Op, Type, Value};

const MAX_TURNS: u32 = 32;
/// The most instructions in all the copies.
const MAX_SIZE: u32 = 80;
/// The same, if the loop indexes a local.
const MAX_SIZE_WITH_LOCALS: u32 = 200;
/// The instructions that step the counter, test it and branch, which no copy has.
const OVERHEAD: u32 = 2;

struct Plan {
    preheader: Block,
    /// In reverse post-order.
    blocks: Vec<Block>,
    latch: Block,
    exit: Block,
    turns: u32,
}

pub(in crate::optimize) fn unroll_loops(cx: Context, body: &mut Body, flow: &mut Flow) -> u32 {
    flow.find_loops();
    let loops = Loop::all(body, flow);
    let plans: Vec<Plan> = loops.into_iter().filter_map(|it| Plan::of(cx, body, it)).collect();
    if plans.is_empty() {
        return 0;
    }
    let mut cloner = Cloner::default();
    for plan in &plans {
        plan.peel_every_turn(body, &mut cloner);
    }
    cloner.finish(body, flow);
    plans.len() as u32
}

impl Plan {
    fn of(cx: Context, body: &Body, it: Loop) -> Option<Self> {
        it.flow.loops.is_innermost(it.id).then_some(())?;
        let turns = turns(cx, body, it.exit_test(body)?)?;
        let size = |block: Block| {
            let is_plain =
                matches!(body.op(body.terminator(block)), Some(Op::Br | Op::CondBr | Op::Switch));
            (is_plain && (block == it.header || !it.flow.is_header(block))).then_some(())?;
            Some(copy_size(cx, body, block)? + body.successors(block).len() as u32 - 1)
        };
        let size: u32 = it.blocks().map(size).sum::<Option<_>>()?;
        let limit = match () {
            _ if cx.attrs.has(FnFlags::OPTSIZE | FnFlags::MINSIZE) => size,
            _ if it.insts(body).any(|inst| indexes_local(body, inst)) => MAX_SIZE_WITH_LOCALS,
            _ => MAX_SIZE,
        };
        let Loop { preheader, latch, exit, .. } = it;
        (size.saturating_sub(OVERHEAD + 1) * turns <= limit || turns == 1).then(|| Plan {
            preheader,
            blocks: it.blocks().collect(),
            latch,
            exit,
            turns,
        })
    }

    /// Each copy of a block takes over the edges from the copies before it. The last turn's latch
    /// leaves, so nothing reaches the old blocks.
    fn peel_every_turn(&self, body: &mut Body, cloner: &mut Cloner) {
        let header = self.blocks[0];
        let mut entry = self.preheader;
        for turn in 1..=self.turns {
            let after = if turn == self.turns { self.exit } else { header };
            let mut copies: SmallVec<[Block; 8]> = SmallVec::new();
            let mut next_entry = entry;
            for &block in &self.blocks {
                let leads_there = |from: &Block| body.successors(*from).contains(&block);
                let sources: SmallVec<[Block; 2]> = match block == header {
                    true => [entry].into_iter().collect(),
                    false => copies.iter().copied().filter(leads_there).collect(),
                };
                let only = (block == self.latch).then_some(after);
                let copy = cloner.copy(body, block, &sources, only);
                copies.push(copy);
                if block == self.latch {
                    next_entry = copy;
                }
            }
            entry = next_entry;
        }
    }
}

/// How often the header runs if only the latch leaves, found by counting.
fn turns(cx: Context, body: &Body, test: ExitTest) -> Option<u32> {
    let ExitTest { counter, tested, predicate, limit, .. } = test;
    let (start, limit, bits) = match body.ty(tested) {
        Type::PTR => {
            let [start, limit] = [counter.start, limit].map(|it| split_address(cx, body, it));
            let is_equality = predicate == crate::IntPredicate::Ne;
            (is_equality && start.0 == limit.0).then_some(())?;
            let bits = cx.module.types().pointer_int().int_bits()?;
            (start.1 as u64, truncate(limit.1 as u64, bits), bits)
        }
        ty => (body.as_uint(counter.start)?, body.as_uint(limit)?, ty.int_bits()?),
    };
    (1..=MAX_TURNS).find(|&turn| {
        let steps = turn - u32::from(tested == counter.phi);
        let value = start.wrapping_add((counter.step as u64).wrapping_mul(steps.into()));
        !fold::compare(predicate, truncate(value, bits), limit, bits)
    })
}

fn indexes_local(body: &Body, inst: Value) -> bool {
    let is_address = |value| matches!(body.op(value), Some(Op::GetElementPtr { .. }));
    let base = |&address: &Value| is_address(address).then(|| body.operands(address)[0]);
    let root = std::iter::successors(Some(inst), base).take(4).last().unwrap_or(inst);
    is_address(inst) && matches!(body.op(root), Some(Op::Alloca { .. }))
}
