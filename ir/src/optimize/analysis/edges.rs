//! A body's edges in one flat list. Finding a block's terminator misses the cache, so deleting the
//! blocks that nothing reaches does that once for each, and again only for those that change.

use crate::{Block, Body};

#[derive(Default)]
pub(super) struct Edges {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

/// For each block that is left its old number, and for each old one that is left its new number.
pub(super) struct Renumbering {
    pub old: Vec<u32>,
    pub new: Vec<u32>,
}

impl Edges {
    pub fn read(&mut self, body: &Body) {
        self.starts.clear();
        self.targets.clear();
        self.starts.push(0);
        for block in body.blocks() {
            for to in body.successors(block) {
                self.targets.push(to.0);
            }
            self.starts.push(self.targets.len() as u32);
        }
    }

    pub fn of(&self, block: u32) -> &[u32] {
        let block = block as usize;
        &self.targets[self.starts[block] as usize..self.starts[block + 1] as usize]
    }

    /// By block, whether a path leads there from the entry.
    pub fn reached(&self) -> Vec<bool> {
        let mut is_reached = vec![false; self.starts.len() - 1];
        is_reached[0] = true;
        let mut pending = vec![0];
        while let Some(block) = pending.pop() {
            for &to in self.of(block) {
                if !std::mem::replace(&mut is_reached[to as usize], true) {
                    pending.push(to);
                }
            }
        }
        is_reached
    }

    /// Deletes the blocks that are not live. The last ones take their numbers, so few move.
    pub fn drop_blocks(&self, body: &mut Body, is_live: &[bool]) -> Renumbering {
        let all = 0..is_live.len() as u32;
        let count = is_live.iter().filter(|&&is_live| is_live).count();
        let mut old: Vec<u32> = (0..count as u32).collect();
        let mut new: Vec<u32> = all.clone().collect();
        let dead = all.clone().filter(|&block| !is_live[block as usize]);
        let movers = all.skip(count).filter(|&block| is_live[block as usize]);
        let mut has_stale_phis = vec![false; is_live.len()];
        for &to in dead.clone().chain(movers.clone()).flat_map(|block| self.of(block)) {
            has_stale_phis[to as usize] = true;
        }
        for block in dead.clone() {
            body.set_insts(Block(block), &[]);
        }
        for (hole, mover) in dead.zip(movers) {
            old[hole as usize] = mover;
            new[mover as usize] = hole;
            body.blocks.swap(hole as usize, mover as usize);
            for inst in &body.blocks[hole as usize].insts {
                body.nodes[inst.index()].block = Block(hole);
            }
        }
        body.truncate_blocks(count);
        let renumber = |body: &mut Body, inst| {
            for to in body.targets_mut(inst) {
                to.0 = new[to.index()];
            }
        };
        for (block, &number) in body.blocks().zip(&old) {
            let phis = if has_stale_phis[number as usize] { body.phis(block).len() } else { 0 };
            for position in 0..phis {
                let phi = body.insts(block)[position];
                body.retain_incoming(phi, |_, from| is_live[from.index()]);
                renumber(body, phi);
            }
            if self.of(number).iter().any(|&to| to as usize >= count) {
                renumber(body, body.terminator(block));
            }
        }
        Renumbering { old, new }
    }
}
