//! Removes the blocks and edges that do nothing.

use smallvec::SmallVec;

use super::{Arrival, conditions, only_jump};
use crate::optimize::analysis::{Flow, Uses, can_retarget, first_after_phis, incoming};
use crate::optimize::edit::{Replacements, edges, records};
use crate::{Block, Body, Op, Value};

/// What is left after this many rounds only costs a jump.
const MAX_ROUNDS: u32 = 3;
/// How many blocks in a row that only jump are skipped at once.
const MAX_SKIPPED: u32 = 8;

pub(in crate::optimize) fn simplify(body: &mut Body, flow: &mut Flow) -> u32 {
    let mut count = 0;
    for _ in 0..MAX_ROUNDS {
        let removed =
            flow.after(body, |body, flow| join_blocks(body, flow) + skip_empty_blocks(body, flow));
        let uses = Uses::default();
        let merged = flow.after(body, |body, flow| merge_phis(body, flow, &uses));
        let uses = if merged == 0 { uses } else { Uses::default() };
        let tests = flow.after(body, |body, flow| conditions::merge(body, flow, &uses));
        count += removed + merged + tests;
        if merged + tests == 0 {
            break;
        }
    }
    count
}

/// Which blocks have their address taken, and so must stay.
fn pinned_blocks(body: &Body) -> Vec<bool> {
    let mut is_pinned = vec![false; body.block_count()];
    for (_, block) in body.address_taken() {
        is_pinned[block.index()] = true;
    }
    is_pinned
}

/// Leads edges past the blocks that only jump. The last one before a phi stays, as the place for the
/// phi's copies. A branch whose ways then differ in nothing, or of which one is impossible, is a jump.
fn skip_empty_blocks(body: &mut Body, flow: &Flow) -> u32 {
    let mut count = 0;
    for block in flow.order().rev() {
        // It may just have been joined to another.
        if body.insts(block).is_empty() || !can_retarget(body, block) {
            continue;
        }
        let branch = body.terminator(block);
        for index in 0..body.targets(branch).len() {
            for _ in 0..MAX_SKIPPED {
                let empty = body.targets(branch)[index];
                let next = only_jump(body, empty)
                    .filter(|&next| next != empty && body.phis(next).is_empty());
                let Some(next) = next else { break };
                if flow.predecessors(next).len() > 1 {
                    records::forget_skipped(body, empty, next);
                } else {
                    let records = body.debug_records(body.terminator(empty)).to_vec();
                    records::prepend(body, first_after_phis(body, next), &records);
                    body.blocks[next.index()].name = body.blocks[empty.index()].name;
                }
                body.targets_mut(branch)[index] = next;
                count += 1;
            }
        }
        if let (Some(Op::CondBr), &[first, second]) = (body.op(branch), body.targets(branch)) {
            let is_impossible =
                |to: Block| matches!(*body.insts(to), [only] if body.is(only, Op::Unreachable));
            let arrivals = [first, second].map(|to| Arrival::of(body, block, to));
            if is_impossible(first) || is_impossible(second) {
                let taken = if is_impossible(first) { second } else { first };
                edges::fold_branch(body, block, branch, taken);
                count += 1;
            } else if arrivals[0].is_like(body, arrivals[1]) {
                for arrival in arrivals.into_iter().filter(|arrival| arrival.from != block) {
                    records::forget_skipped(body, arrival.from, arrival.to);
                }
                edges::fold_branch(body, block, branch, first);
                count += 1;
            }
        }
    }
    count
}

/// Appends to each block the one that it jumps to, if nothing else leads there.
fn join_blocks(body: &mut Body, flow: &Flow) -> u32 {
    let is_pinned = pinned_blocks(body);
    let mut homes: Vec<Block> = body.blocks().collect();
    let mut replacements = Replacements::default();
    let mut count = 0;
    for block in flow.order() {
        while let Some(&jump) = body.insts(block).last()
            && body.is(jump, Op::Br)
            && let next = body.targets(jump)[0]
            && flow.only_predecessor(next).is_some()
            && !is_pinned[next.index()]
        {
            body.move_debug_records(jump, first_after_phis(body, next));
            body.remove(jump);
            for inst in std::mem::take(&mut body.blocks[next.index()].insts) {
                if body.is(inst, Op::Phi) {
                    replacements.set(inst, body.operands(inst)[0]);
                    body.nodes[inst.index()].block = Block::NONE;
                } else {
                    body.append(block, inst);
                }
            }
            homes[next.index()] = block;
            count += 1;
        }
    }
    if count > 0 {
        edges::rename_sources(body, flow.order(), |from| homes[from.index()]);
        replacements.apply(body);
    }
    count
}

/// Removes a block that has only phis for the phis of its successor, which then take its edges.
fn merge_phis(body: &mut Body, flow: &Flow, uses: &Uses) -> u32 {
    let mut is_touched = pinned_blocks(body);
    let mut count = 0;
    for block in flow.order() {
        let phis = body.phis(block);
        let jump = first_after_phis(body, block);
        if phis.is_empty() || !body.is(jump, Op::Br) {
            continue;
        }
        let next = body.targets(jump)[0];
        let sources: SmallVec<[Block; 4]> = flow.predecessors(block).collect();
        let is_free = |&from: &Block| {
            can_retarget(body, from)
                && flow.cfg.predecessors(next.0).binary_search(&from.0).is_err()
        };
        if is_touched[block.index()]
            || is_touched[next.index()]
            || flow.is_header(block)
            || flow.is_header(next)
        {
            continue;
        }
        let passed: SmallVec<[Value; 4]> =
            body.phis(next).iter().map(|&it| incoming(body, it, block)).collect();
        let is_only_passed = |phi: &Value| {
            passed.iter().filter(|&it| it == phi).count() == uses.of(body, *phi) as usize
        };
        if !sources.iter().all(is_free) || !phis.iter().all(is_only_passed) {
            continue;
        }
        for (phi, value) in edges::phis_of(body, next).into_iter().zip(passed) {
            body.retain_incoming(phi, |_, from| from != block);
            for &from in &sources {
                let is_own = body.block_of(value) == Some(block);
                body.add_incoming(
                    phi,
                    if is_own { incoming(body, value, from) } else { value },
                    from,
                );
            }
        }
        records::forget_skipped(body, block, next);
        for &from in &sources {
            edges::retarget(body, from, block, next);
            is_touched[from.index()] = true;
        }
        is_touched[block.index()] = true;
        is_touched[next.index()] = true;
        count += 1;
    }
    count
}
