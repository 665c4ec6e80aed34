//! Orders blocks so that the edges that would cost most as jumps fall through.
//!
//! Blocks are joined into chains along edges, the most valuable edge first. The chains keep their
//! source order, which keeps branches short, except that cold ones go last.

use dagsmith_desc::Effects;

use crate::{BlockId, MachineFunction};

/// What falling through is worth after a branch, where it saves taking the branch, as a share of
/// what it is worth after a jump, where it saves an instruction too.
const BRANCH_WORTH: f32 = 0.4;
/// A chain that runs less often than this for each call is cold.
const COLD: f32 = 1e-3;

/// The edges that may fall through.
struct Candidates {
    edges: Vec<(BlockId, BlockId)>,
    /// For each, the complement of its worth over its index, so that the best sorts first.
    keys: Vec<u64>,
}

/// Reorders the layout, and gives the number of blocks that moved.
#[doc(alias = "MachineBlockPlacement")]
pub fn place_blocks(function: &mut MachineFunction) -> u32 {
    if function.layout.len() < 3 {
        return 0;
    }
    let Candidates { edges, mut keys } = candidates(function);
    keys.sort_unstable();

    let count = function.blocks.len();
    let mut next: Vec<Option<BlockId>> = vec![None; count];
    let mut is_head = vec![true; count];
    // Valid at the two ends of a chain: the other end.
    let mut other_end: Vec<BlockId> = (0..count as u32).map(BlockId).collect();
    for (from, to) in keys.into_iter().map(|key| edges[key as u32 as usize]) {
        if next[from.index()].is_none() && is_head[to.index()] && other_end[from.index()] != to {
            next[from.index()] = Some(to);
            is_head[to.index()] = false;
            let head = other_end[from.index()];
            let tail = other_end[to.index()];
            other_end[head.index()] = tail;
            other_end[tail.index()] = head;
        }
    }

    let chain = |head| std::iter::successors(Some(head), |block: &BlockId| next[block.index()]);
    let mut heads: Vec<BlockId> =
        function.layout.iter().copied().filter(|block| is_head[block.index()]).collect();
    heads[1..]
        .sort_by_cached_key(|&head| chain(head).all(|block| function[block].frequency < COLD));
    let mut layout = Vec::with_capacity(function.layout.len());
    for block in heads.into_iter().flat_map(chain) {
        layout.push(block);
    }
    let moved = layout.iter().zip(&function.layout).filter(|(new, old)| new != old).count();
    function.layout = layout;
    moved as u32
}

fn candidates(function: &MachineFunction) -> Candidates {
    let mut position = vec![0u32; function.blocks.len()];
    for (block, at) in function.layout.iter().zip(0..) {
        position[block.index()] = at;
    }
    let room = function.layout.len() * 2;
    let mut edges = Vec::with_capacity(room);
    let mut keys = Vec::with_capacity(room);
    for &from in &function.layout {
        let block = &function[from];
        let Some(jump) = block.insts.last().filter(|last| last.has(Effects::JUMP)) else {
            continue;
        };
        let branches = block.insts[block.first_terminator()].has(Effects::BRANCH);
        let least = block.successors.iter().map(|edge| edge.probability).fold(1.0, f32::min);
        for edge in &block.successors {
            let backward = position[edge.to.index()] <= position[from.index()];
            let share = match (branches, backward) {
                (false, _) if function.operands[jump][0].block() != Some(edge.to) => continue,
                (false, _) => edge.probability,
                // Some edge of a loop is taken anyway, and a branch back is the cheapest.
                (true, true) if function[edge.to].loop_depth > 0 => least * BRANCH_WORTH * 0.5,
                (true, _) => edge.probability * BRANCH_WORTH,
            };
            if edge.to != function.layout[0] {
                let worth = (block.frequency * share).to_bits();
                keys.push(u64::from(!worth) << 32 | edges.len() as u64);
                edges.push((from, edge.to));
            }
        }
    }
    Candidates { edges, keys }
}
