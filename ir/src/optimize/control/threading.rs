//! Jump threading: where the edge by which a block is entered decides its branch, that edge gets a
//! copy of the block that jumps.
//!
//! An edge decides through the values that it gives the block's phis, or through the branches that
//! were taken to reach it. The header of a loop is not copied, since that would give the loop a
//! second entry.

use super::copy_size;
use crate::optimize::Context;
use crate::optimize::analysis::facts::{Facts, Knowledge, width};
use crate::optimize::analysis::{Flow, can_retarget};
use crate::optimize::edit::clone::Cloner;
use crate::{Block, Body, FnFlags, Op};

/// The most instructions that are copied for a branch.
const MAX_SIZE: u32 = 7;
/// How many dominators of a predecessor are asked what their branches say.
const MAX_CLIMB: usize = 6;
/// Finding a phi's value takes a look at each edge.
const MAX_PREDECESSORS: usize = 512;

/// An edge into `block`, and which of its targets it leads on to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    block: Block,
    target: usize,
    from: Block,
}

pub(in crate::optimize) fn thread_jumps(cx: Context, body: &mut Body, flow: &mut Flow) -> u32 {
    flow.find_dominators();
    let limit = if cx.attrs.has(FnFlags::OPTSIZE | FnFlags::MINSIZE) { 2 } else { MAX_SIZE };
    let mut facts = Facts::default();
    let mut threads = Vec::new();
    for block in flow.order() {
        let is_worth_asking = (2..=MAX_PREDECESSORS).contains(&flow.predecessors(block).len())
            && matches!(body.op(body.terminator(block)), Some(Op::CondBr | Op::Switch))
            && !flow.is_header(block)
            && copy_size(cx, body, block).is_some_and(|size| size <= limit);
        for from in
            flow.predecessors(block).filter(|&from| is_worth_asking && can_retarget(body, from))
        {
            assume_path(cx, body, flow, &mut facts, from, block);
            let knowledge = Knowledge { cx, body, facts: &facts, edge: Some((from, block)) };
            threads.extend(known_target(knowledge, block).map(|target| Thread {
                block,
                target,
                from,
            }));
            facts.rewind(0);
        }
    }
    if threads.is_empty() {
        return 0;
    }
    threads.sort_unstable();
    threads.dedup();
    let mut cloner = Cloner::default();
    for group in
        threads.chunk_by(|one, other| (one.block, one.target) == (other.block, other.target))
    {
        let Thread { block, target, .. } = group[0];
        let sources: Vec<Block> = group.iter().map(|thread| thread.from).collect();
        cloner.copy(body, block, &sources, Some(body.successors(block)[target]));
    }
    cloner.finish(body, flow);
    threads.len() as u32
}

/// Adds what is known on the edge, and on the edges that every path to it takes, as far as the
/// block that dominates `to`: what holds there has been used already.
fn assume_path(cx: Context, body: &Body, flow: &Flow, facts: &mut Facts, from: Block, to: Block) {
    facts.assume_edge(cx, body, from, to);
    let above = std::iter::successors(Some(from.0), |&node| flow.dominators.idom(node));
    let common = flow.dominators.idom(to.0);
    for block in above.take(MAX_CLIMB).take_while(|&node| Some(node) != common).map(Block) {
        if let Some(source) = flow.only_predecessor(block) {
            facts.assume_edge(cx, body, source, block);
        }
    }
}

/// The first position, among the targets of `block`, of the one that it is known to take.
fn known_target(knowledge: Knowledge, block: Block) -> Option<usize> {
    let body = knowledge.body;
    let branch = body.terminator(block);
    let subject = body.operands(branch)[0];
    let possible = knowledge.interval(subject, width(knowledge.cx, body.ty(subject))?);
    let targets = body.targets(branch);
    let taken = if body.is(branch, Op::CondBr) {
        targets[usize::from(possible.only()? == 0)]
    } else {
        let is_possible =
            |case: &(_, Block)| body.as_uint(case.0).is_some_and(|it| possible.has(it));
        match body.cases(branch).find(is_possible) {
            Some((_, target)) => possible.only().map(|_| target)?,
            None => targets[0],
        }
    };
    targets.iter().position(|&target| target == taken)
}
