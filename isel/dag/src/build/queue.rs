//! The DAGs that have been built and wait for the other phases, and the phis between them.
//!
//! One IR block may become several DAGs. Most DAGs are also small, and the code of the builder and
//! of the other phases together is larger than an instruction cache, so each takes a few in turn.

use std::ops::Range;

use dagsmith_mir::{BlockId, Register};

use crate::graph::Dag;
use crate::graph::known_bits::{KnownBits, KnownBitsAnalysis};

/// The builder starts no further IR block once this many DAGs wait.
const CAPACITY: usize = 32;

/// The DAGs that wait, in the order in which they were built.
#[derive(Default)]
pub(crate) struct Queue {
    /// Each DAG with its machine block. Those from `len` on are spare buffers.
    dags: Vec<(Dag, BlockId)>,
    len: usize,
    /// The first DAG and the first phi that have not been taken.
    next_dag: usize,
    next_phi: usize,
    phis: Vec<Phi>,
    phi_inputs: Vec<Register>,
}

/// A phi, whose bits are known once the DAGs that feed it are legal.
struct Phi {
    reg: Register,
    inputs: Range<usize>,
    promise: KnownBits,
    /// How many DAGs of the queue come before it.
    after: usize,
}

impl Queue {
    pub fn clear(&mut self) {
        self.len = 0;
        self.next_dag = 0;
        self.next_phi = 0;
        self.phis.clear();
        self.phi_inputs.clear();
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len >= CAPACITY
    }

    /// Takes the nodes of `dag`, and leaves spare buffers in their place.
    #[inline]
    pub(super) fn push(&mut self, dag: &mut Dag, block: BlockId) {
        if self.len == self.dags.len() {
            self.dags.push(Default::default());
        }
        let entry = &mut self.dags[self.len];
        dag.hand_over(&mut entry.0);
        entry.1 = block;
        self.len += 1;
    }

    /// Notes that `reg` has the bits that all of `inputs` share, and those of `promise`.
    #[inline]
    pub(super) fn push_phi(
        &mut self,
        reg: Register,
        inputs: impl Iterator<Item = Register>,
        promise: KnownBits,
    ) {
        let first = self.phi_inputs.len();
        self.phi_inputs.extend(inputs);
        let inputs = first..self.phi_inputs.len();
        self.phis.push(Phi { reg, inputs, promise, after: self.len });
    }

    /// Gives the next DAG, having told `analysis` about the phis that stand before it.
    #[inline]
    pub fn pop(&mut self, analysis: &mut KnownBitsAnalysis) -> Option<(&mut Dag, BlockId)> {
        while let Some(phi) = self.phis.get(self.next_phi).filter(|it| it.after <= self.next_dag) {
            let inputs =
                self.phi_inputs[phi.inputs.clone()].iter().map(|&reg| analysis.register(reg));
            let mut known = inputs.reduce(KnownBits::either).unwrap_or(KnownBits::NOTHING);
            known.zeros |= phi.promise.zeros;
            known.sign_bits = known.sign_bits.max(phi.promise.sign_bits);
            analysis.set_register(phi.reg, known);
            self.next_phi += 1;
        }
        if self.next_dag == self.len {
            self.clear();
            return None;
        }
        let (dag, block) = &mut self.dags[self.next_dag];
        self.next_dag += 1;
        Some((dag, *block))
    }
}
