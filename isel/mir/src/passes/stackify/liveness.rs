//! Which of the stack's registers are live.

use dagsmith_desc::RegSet;

use crate::{BlockId, MachineFunction, MachineInst, Operand};

pub(super) struct Liveness {
    stacked: RegSet,
    at_start: Vec<RegSet>,
}

impl Liveness {
    pub fn of(function: &MachineFunction, stacked: RegSet) -> Liveness {
        let count = function.blocks.len();
        let mut liveness = Liveness { stacked, at_start: vec![RegSet::EMPTY; count] };
        let mut predecessors = vec![Vec::new(); count];
        // For each block, the registers that it does not write.
        let mut passed = vec![RegSet::EMPTY; count];
        for &block in &function.layout {
            for edge in &function[block].successors {
                predecessors[edge.to.index()].push(block);
            }
            let insts = function[block].insts.iter().rev();
            let back = |live, inst| liveness.before(function, inst, live);
            passed[block.index()] = insts.clone().fold(stacked, back);
            liveness.at_start[block.index()] = insts.fold(RegSet::EMPTY, back);
        }
        // A block comes back only when it has gained a register, of which there are few.
        let mut work = function.layout.clone();
        while let Some(block) = work.pop() {
            for &source in &predecessors[block.index()] {
                let through = liveness.at_start(block) & passed[source.index()];
                if !liveness.at_start(source).covers(through) {
                    liveness.at_start[source.index()] |= through;
                    work.push(source);
                }
            }
        }
        liveness
    }

    pub fn at_start(&self, block: BlockId) -> RegSet {
        self.at_start[block.index()]
    }

    pub fn at_end(&self, function: &MachineFunction, block: BlockId) -> RegSet {
        let edges = function[block].successors.iter();
        edges.fold(RegSet::EMPTY, |live, edge| live | self.at_start(edge.to))
    }

    /// What is live after each instruction of `block`.
    pub fn after_each(&self, function: &MachineFunction, block: BlockId) -> Vec<RegSet> {
        let insts = &function[block].insts;
        let mut after = vec![RegSet::EMPTY; insts.len()];
        let mut live = self.at_end(function, block);
        for (inst, after) in insts.iter().zip(&mut after).rev() {
            *after = live;
            live = self.before(function, inst, live);
        }
        after
    }

    fn before(&self, function: &MachineFunction, inst: &MachineInst, after: RegSet) -> RegSet {
        let mut live = after;
        let mut read = RegSet::EMPTY;
        for operand in &function.operands[inst] {
            if let Operand::Clobbers(index) = *operand {
                live = live - function.clobbers[index as usize].whole;
            }
            live = live - operand.defined().and_then(|reg| reg.physical()).into_iter().collect();
            read |= operand.used().and_then(|reg| reg.physical()).into_iter().collect();
        }
        live | (read & self.stacked)
    }
}
