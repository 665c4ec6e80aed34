//! Changing a function's control flow while its terminators, jump tables and phis stay in step.

use dagsmith_desc::{Effects, Machine};

use crate::{BlockId, Edge, InstFlags, MachineFunction, Operand, Origin};

impl MachineFunction {
    /// Whether the edge can be led to another block. One cannot where an exception, inline
    /// assembly or a computed goto takes it.
    pub fn can_split_edge(&self, from: BlockId, to: BlockId) -> bool {
        let block = &self[from];
        block.insts[block.first_terminator()..].iter().all(|inst| {
            if inst.flags.contains(InstFlags::LEAVES) {
                self[to].landing_pad.is_none()
                    && self[to].live_ins.is_empty()
                    && !self.operands[inst].contains(&Operand::Block(to))
            } else {
                !inst.has(Effects::INDIRECT) || block.jump_table.is_some()
            }
        })
    }

    /// Leads each edge out of `from` to the block that `redirect` gives for its target, and merges
    /// edges that then coincide. Phis are left alone.
    pub fn retarget(&mut self, from: BlockId, redirect: impl Fn(BlockId) -> BlockId) {
        let block = &mut self.blocks[from.index()];
        for inst in &block.insts[block.first_terminator()..] {
            for operand in &mut self.operands[inst] {
                if let Operand::Block(target) = operand {
                    *target = redirect(*target);
                }
            }
        }
        if let Some(table) = block.jump_table {
            for target in self.jump_tables[table as usize].targets.iter_mut() {
                *target = redirect(*target);
            }
        }
        for edge in block.successors.iter_mut() {
            edge.to = redirect(edge.to);
        }
        if block.successors.len() > 2 {
            block.successors.sort_by_key(|edge| edge.to);
        }
        block.successors.dedup_by(|later, first| {
            let same = later.to == first.to;
            first.probability += if same { later.probability } else { 0.0 };
            same
        });
    }

    /// Adds a block that only jumps to `to`. It is not in the layout yet.
    pub fn new_jump_block(&mut self, machine: &Machine, to: BlockId) -> BlockId {
        let block = self.new_block();
        self.push(block, machine.target().frame.jump, &[Operand::Block(to)], Origin::NONE);
        self[block].successors.push(Edge { to, probability: 1.0 });
        self[block].live_ins = self[to].live_ins;
        self[block].loop_depth = self[to].loop_depth;
        block
    }

    /// Puts a new block on each of the distinct `edges`, after its source in the layout, in linear
    /// time. The block of `edges[i]` is the result plus `i`.
    pub fn split_edges(&mut self, machine: &Machine, edges: &[(BlockId, BlockId)]) -> BlockId {
        let first = self.blocks.len();
        if edges.is_empty() {
            return BlockId(first as u32);
        }
        let mut made = Vec::with_capacity(edges.len());
        for &(from, to) in edges {
            made.push((from, to, self.new_jump_block(machine, to)));
        }
        let mut renamed: Vec<BlockId> = (0..self.blocks.len() as u32).map(BlockId).collect();

        made.sort_unstable_by_key(|&(from, to, _)| (to, from));
        for group in made.chunk_by(|a, b| a.1 == b.1) {
            for &(from, _, middle) in group.iter() {
                renamed[from.index()] = middle;
            }
            self.rename_phi_inputs(group[0].1, |source| renamed[source.index()]);
            for &(from, ..) in group.iter() {
                renamed[from.index()] = from;
            }
        }

        made.sort_unstable();
        for group in made.chunk_by(|a, b| a.0 == b.0) {
            let from = group[0].0;
            for &(_, to, middle) in group.iter() {
                renamed[to.index()] = middle;
            }
            for index in 0..self[from].successors.len() {
                let edge = self[from].successors[index];
                if renamed[edge.to.index()] != edge.to {
                    self.weigh_block_on(renamed[edge.to.index()], from, edge);
                }
            }
            self.retarget(from, |target| renamed[target.index()]);
            for &(_, to, _) in group.iter() {
                renamed[to.index()] = to;
            }
        }

        // For each source, where its edges start in `made`.
        let mut starts = vec![u32::MAX; first];
        for (at, edge) in made.iter().enumerate().rev() {
            starts[edge.0.index()] = at as u32;
        }
        let room = Vec::with_capacity(self.layout.len() + made.len());
        for block in std::mem::replace(&mut self.layout, room) {
            self.layout.push(block);
            let after = made.get(starts[block.index()] as usize..).unwrap_or_default().iter();
            for edge in after.take_while(|edge| edge.0 == block) {
                self.layout.push(edge.2);
            }
        }
        BlockId(first as u32)
    }

    fn weigh_block_on(&mut self, middle: BlockId, from: BlockId, edge: Edge) {
        self[middle].frequency = self[from].frequency * edge.probability;
        self[middle].loop_depth = self[from].loop_depth.min(self[edge.to].loop_depth);
    }

    /// Drops from the layout each block that nothing reaches and whose address is not taken. The
    /// function has no phis.
    pub fn remove_unreachable_blocks(&mut self) {
        let mut reached = vec![false; self.blocks.len()];
        let mut work = Vec::with_capacity(self.layout.len());
        work.extend(self.layout.iter().copied().filter(|&block| self[block].address_taken));
        work.push(self.layout[0]);
        while let Some(block) = work.pop() {
            if !std::mem::replace(&mut reached[block.index()], true) {
                for edge in self[block].successors.iter() {
                    work.push(edge.to);
                }
            }
        }
        self.layout.retain(|block| reached[block.index()]);
    }

    /// Renames the predecessors that the phis of `block` name.
    pub fn rename_phi_inputs(&mut self, block: BlockId, rename: impl Fn(BlockId) -> BlockId) {
        let block = &self.blocks[block.index()];
        for phi in &block.insts[..block.phi_count()] {
            for operand in &mut self.operands[phi] {
                if let Operand::Block(source) = operand {
                    *source = rename(*source);
                }
            }
        }
    }
}
