//! What the builder has handed in and selection has not finished with.

use std::ops::Range;

use dagsmith_mir::{BlockId, MachineInst, Register};

use super::memo::{Names, fingerprint};
use super::recall::Recall;
use crate::Dag;
use crate::known::{Analysis, Known};
use crate::legalize::Usage;

/// The DAGs that wait, in order, and the phis between them.
#[derive(Default)]
pub(super) struct Batch {
    /// Those from `count` on are spare buffers.
    dags: Vec<Waiting>,
    count: usize,
    phis: Vec<Phi>,
    phi_inputs: Vec<Register>,
    settled: usize,
}

#[derive(Default)]
pub(super) struct Waiting {
    pub dag: Dag,
    pub block: BlockId,
    /// An instruction that follows the DAG's own.
    pub last: Option<MachineInst>,
    /// What the simplifier found out about the nodes.
    pub known: Vec<Known>,
    pub usages: Vec<Usage>,
    /// Its fingerprint as it was built.
    pub print: u32,
    pub recall: Recall,
    /// What the numbers in its key stand for.
    pub names: Names,
}

/// A phi, whose bits are known once the DAGs that feed it are simplified.
struct Phi {
    reg: Register,
    inputs: Range<usize>,
    promise: Known,
    /// How many DAGs of the batch come before it.
    after: usize,
}

impl Batch {
    pub fn clear(&mut self) {
        (self.count, self.settled) = (0, 0);
        self.phis.clear();
        self.phi_inputs.clear();
    }

    #[inline]
    pub fn waiting(&mut self) -> &mut [Waiting] {
        &mut self.dags[..self.count]
    }

    #[inline]
    pub fn add(&mut self, dag: &mut Dag, block: BlockId, last: Option<MachineInst>) {
        if self.count == self.dags.len() {
            self.dags.push(Waiting::default());
        }
        let waiting = &mut self.dags[self.count];
        dag.hand_over(&mut waiting.dag);
        (waiting.block, waiting.last, waiting.print) = (block, last, fingerprint(&waiting.dag));
        self.count += 1;
    }

    #[inline]
    pub fn note_phi(
        &mut self,
        reg: Register,
        inputs: impl Iterator<Item = Register>,
        promise: Known,
    ) {
        let first = self.phi_inputs.len();
        self.phi_inputs.extend(inputs);
        self.phis.push(Phi {
            reg,
            inputs: first..self.phi_inputs.len(),
            promise,
            after: self.count,
        });
    }

    /// Records what is known about the phis that stand before the DAG number `next`.
    #[inline]
    pub fn settle_phis(&mut self, next: usize, analysis: &mut Analysis) {
        while let Some(phi) = self.phis.get(self.settled).filter(|phi| phi.after <= next) {
            let inputs =
                self.phi_inputs[phi.inputs.clone()].iter().map(|&reg| analysis.register(reg));
            let mut known = inputs.reduce(Known::either).unwrap_or(Known::NOTHING);
            known.zeros |= phi.promise.zeros;
            known.sign_bits = known.sign_bits.max(phi.promise.sign_bits);
            analysis.set_register(phi.reg, known);
            self.settled += 1;
        }
    }
}

/// The blocks into which the branches of selects have cut the builder's own.
#[derive(Default)]
pub(crate) struct Splits {
    /// For each block, the part of `added` that follows it. Missing entries are empty.
    parts: Vec<Range<u32>>,
    added: Vec<BlockId>,
}

impl Splits {
    pub(super) fn clear(&mut self) {
        self.parts.clear();
        self.added.clear();
    }

    pub(super) fn record(&mut self, head: BlockId, added: impl Iterator<Item = BlockId>) {
        let first = self.added.len() as u32;
        self.added.extend(added);
        self.parts.resize(self.parts.len().max(head.index() + 1), 0..0);
        self.parts[head.index()] = first..self.added.len() as u32;
    }

    /// The blocks that follow `head`, in the order of the layout.
    #[inline]
    pub fn after(&self, head: BlockId) -> &[BlockId] {
        let part = self.parts.get(head.index());
        part.map_or(&[], |part| &self.added[part.start as usize..part.end as usize])
    }

    /// The block that has the end of `head`, and its successors.
    #[inline]
    pub fn end_of(&self, head: BlockId) -> BlockId {
        self.after(head).last().copied().unwrap_or(head)
    }
}
