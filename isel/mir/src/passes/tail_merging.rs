//! Shares the instructions with which several blocks end before they go to the same place.

use std::hash::BuildHasher;

use dagsmith_desc::{Effects, Generic, Machine};
use rustc_hash::FxBuildHasher;

use super::{CallAttributes, only_jumps_to, threading};
use crate::{BlockId, Edge, MachineFunction, MachineInst, Operand, Properties};

/// A tail is worth an extra jump on the path to it when it has this many instructions.
const WORTH_A_JUMP: usize = 3;

/// Moves tails that blocks have in common into one block, to which they all jump.
#[doc(alias = "TailMergeBlocks")]
pub fn merge_tails(
    machine: &Machine,
    function: &mut MachineFunction,
    attributes: CallAttributes,
) -> u32 {
    let is_threaded =
        !function.properties.contains(Properties::OPT_SIZE) && threading::has_labels(function);
    // Blocks that leave the function go to the same place too: `None`.
    let mut edges: Vec<(Option<BlockId>, BlockId)> = Vec::with_capacity(function.layout.len());
    for &block in &function.layout {
        if function[block].successors.is_empty() {
            edges.push((None, block));
        } else if let Some(next) = only_jumps_to(function, block)
            && !(is_threaded && threading::dispatch_from(function, next).is_some())
        {
            edges.push((Some(next), block));
        }
    }
    edges.sort_unstable_by_key(|&(next, block)| {
        u64::from(next.map_or(0, |next| next.0 + 1)) << 32 | u64::from(block.0)
    });
    let groups = edges.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1);
    let mut work: Vec<Vec<BlockId>> =
        groups.map(|group| group.iter().map(|edge| edge.1).collect()).collect();
    let mut made = Vec::new();
    let mut keyed = Vec::new();
    let mut saved = 0;
    let mut cfa_rules = None;
    while let Some(mut blocks) = work.pop() {
        let hottest = hottest(function, &blocks);
        blocks.retain(|&block| !body(function, block).is_empty());
        keyed.clear();
        keyed.extend(blocks.iter().map(|&block| (fingerprint(function, block), block)));
        keyed.sort_by_key(|&(key, _)| key);
        for group in keyed.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            let alike: &Vec<BlockId> = &group.iter().map(|&(_, block)| block).collect();
            let length = common_tail(function, alike, attributes);
            let length = clear_of_scratch(machine, function, alike[0], length);
            if may_differ_in_frame(function, alike[0], length) {
                let rules = cfa_rules.get_or_insert_with(|| last_cfa_rules(function));
                if alike.iter().any(|block| rules[block.index()] != rules[alike[0].index()]) {
                    continue;
                }
            }
            // The hottest path into a block falls through, so a tail put there costs no jump.
            let free = !function[hottest].successors.is_empty() && alike.contains(&hottest);
            if length > 0 && (free || is_profitable(function, alike, length)) {
                made.push((
                    self::hottest(function, alike),
                    share_tail(machine, function, alike, length),
                ));
                saved += (length * (alike.len() - 1)) as u32;
                work.push(alike.to_vec());
            }
        }
    }
    insert_in_layout(function, made);
    if saved > 0 {
        super::fold_branches(machine, function);
    }
    saved
}

fn hottest(function: &MachineFunction, blocks: &[BlockId]) -> BlockId {
    let by_frequency =
        |a: &&BlockId, b: &&BlockId| function[**a].frequency.total_cmp(&function[**b].frequency);
    *blocks.iter().max_by(by_frequency).expect("a group has blocks")
}

/// The instructions of a block that can be shared: all but a final jump.
fn body(function: &MachineFunction, block: BlockId) -> &[MachineInst] {
    let block = &function[block];
    &block.insts[..block.insts.len() - usize::from(!block.successors.is_empty())]
}

/// Equal for blocks that end alike. A return alone is not worth sharing, so there it looks further.
fn fingerprint(function: &MachineFunction, block: BlockId) -> u64 {
    let depth = if function[block].successors.is_empty() { WORTH_A_JUMP } else { 1 };
    let last = body(function, block).iter().rev().take(depth);
    last.fold(0, |hash, inst| {
        FxBuildHasher.hash_one((hash, inst.desc.name, &function.operands[inst]))
    })
}

fn common_tail(
    function: &MachineFunction,
    blocks: &[BlockId],
    attributes: CallAttributes,
) -> usize {
    let same = |(a, b): &(&MachineInst, &MachineInst)| {
        a.desc == b.desc
            && a.flags == b.flags
            && function.operands[a] == function.operands[b]
            && !a.is(Generic::InlineAsm)
            && !attributes.forbids_merging(a)
            && !attributes.forbids_merging(b)
    };
    let first = body(function, blocks[0]);
    blocks[1..].iter().fold(first.len(), |length, &other| {
        first
            .iter()
            .rev()
            .zip(body(function, other).iter().rev())
            .take(length)
            .take_while(same)
            .count()
    })
}

/// The longest end of `block`, up to `length`, that takes no value in the frame's scratch register
/// from the code before it. The jump to a shared tail may become a far jump, which overwrites that.
fn clear_of_scratch(
    machine: &Machine,
    function: &MachineFunction,
    block: BlockId,
    length: usize,
) -> usize {
    let Some(scratch) = machine.target().frame.far_jump.and(function.frame.scratch) else {
        return length;
    };
    let scratch = Some(scratch.into());
    let mut is_live = false;
    let mut longest = 0;
    for (inst, count) in body(function, block).iter().rev().zip(1..=length) {
        let operands = &function.operands[inst];
        is_live &= !operands.iter().any(|operand| operand.defined() == scratch);
        is_live |= operands.iter().any(|operand| operand.used() == scratch);
        if !is_live {
            longest = count;
        }
    }
    longest
}

/// Whether the last `length` instructions of `block` could run both with and without a frame, as a
/// trap can after shrink wrapping. One unwind rule could not then describe both.
fn may_differ_in_frame(function: &MachineFunction, block: BlockId, length: usize) -> bool {
    let insts = body(function, block);
    let tail = &insts[insts.len() - length..];
    matches!(tail, [_, .., last] if last.is(Generic::Unreachable))
        && !tail.iter().any(|inst| inst.has(Effects::CALL))
}

/// For each block, the operands of the last `CFI_CFA` on a path to its end.
fn last_cfa_rules(function: &MachineFunction) -> Vec<Option<Vec<Operand>>> {
    let mut rules = vec![None; function.blocks.len()];
    let mut work = vec![(function.layout[0], &[][..])];
    while let Some((block, before)) = work.pop() {
        if rules[block.index()].is_none() {
            let own = function[block].insts.iter().rfind(|inst| inst.is(Generic::CfiCfa));
            let after = own.map_or(before, |inst| &function.operands[inst]);
            rules[block.index()] = Some(after.to_vec());
            work.extend(function[block].successors.iter().map(|edge| (edge.to, after)));
        }
    }
    rules
}

fn is_profitable(function: &MachineFunction, blocks: &[BlockId], length: usize) -> bool {
    let insts = body(function, blocks[0]);
    let size = |inst: &MachineInst| {
        if inst.desc.generic.is_some() { 0 } else { 1 + usize::from(inst.has(Effects::CALL)) }
    };
    let size: usize = insts[insts.len() - length..].iter().map(size).sum();
    let whole = blocks.iter().all(|&block| body(function, block).len() == length);
    whole
        || size >= if function.properties.contains(Properties::OPT_SIZE) { 2 } else { WORTH_A_JUMP }
}

/// Moves the last `length` instructions of `blocks` to a new block.
fn share_tail(
    machine: &Machine,
    function: &mut MachineFunction,
    blocks: &[BlockId],
    length: usize,
) -> BlockId {
    if function.tracker.is_some() {
        note_merging(function, blocks, length);
    }
    let tail = function.new_block();
    function[tail].frequency = 0.0;
    for &block in blocks {
        let keep = body(function, block).len() - length;
        function[tail].insts = function[block].insts.split_off(keep);
        let edge = smallvec::smallvec![Edge { to: tail, probability: 1.0 }];
        function[tail].successors = std::mem::replace(&mut function[block].successors, edge);
        function[tail].frequency += function[block].frequency;
        function[tail].loop_depth = function[block].loop_depth;
        let origin = function[tail].insts[0].origin;
        function.push(block, machine.target().frame.jump, &[Operand::Block(tail)], origin);
    }
    tail
}

/// Notes that the last `length` instructions of the last of `blocks` will stand for those of all.
fn note_merging(function: &mut MachineFunction, blocks: &[BlockId], length: usize) {
    let Some((&kept, others)) = blocks.split_last() else { return };
    for back in 1..=length {
        let at = |function: &MachineFunction, block| {
            let insts = body(function, block);
            insts[insts.len() - back]
        };
        for &other in others {
            let [kept, dropped] = [kept, other].map(|block| at(function, block));
            function.operands.merge(&kept, &dropped);
        }
    }
}

/// Puts each new block after the block that it is paired with, the latest first.
fn insert_in_layout(function: &mut MachineFunction, mut made: Vec<(BlockId, BlockId)>) {
    if made.is_empty() {
        return;
    }
    made.sort_unstable_by_key(|&(after, new)| (after, std::cmp::Reverse(new)));
    for block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        let following = made[made.partition_point(|pair| pair.0 < block)..].iter();
        function.layout.extend(following.take_while(|pair| pair.0 == block).map(|pair| pair.1));
    }
}
