//! Answers the IR passes' questions about a machine, from its hooks and its selection rules.

use dagsmith_ir::RmwOp;
use dagsmith_ir::passes::Capabilities;

use crate::{Machine, Op, Ty};

impl Capabilities for Machine {
    fn word_bits(&self) -> u32 {
        self.word().bits()
    }

    fn shifts_bit_by_bit(&self) -> bool {
        Machine::shifts_bit_by_bit(self)
    }

    fn allows_misaligned_access(&self) -> bool {
        !(self.target().hooks.strict_align)(self)
    }

    fn is_separate_space(&self, space: u32) -> bool {
        self.memories().space(space).is_some()
    }

    fn max_atomic_bits(&self) -> u32 {
        (self.target().hooks.max_atomic_bits)(self)
    }

    fn has_cmpxchg(&self, bits: u32) -> bool {
        self.has_atomic(Op::atomic_cmpxchg, bits)
    }

    fn has_atomic_rmw(&self, op: RmwOp, bits: u32) -> bool {
        Op::for_atomic_rmw(op).is_some_and(|op| self.has_atomic(op, bits))
    }

    fn double_word_cmpxchg(&self) -> Option<(&'static str, &'static str)> {
        let snippet = (self.target().hooks.lowering.double_word_cmpxchg)(self)?;
        Some((snippet.text, snippet.constraints))
    }
}

#[doc(hidden)]
impl Machine {
    /// Whether a rule covers the atomic operator `op` on this many bits of memory.
    pub fn has_atomic(&self, op: Op, bits: u32) -> bool {
        bits <= self.max_atomic_bits()
            && self
                .integer_holding(bits)
                .is_some_and(|register| self.rules().supports(op, register, Ty::int(bits)))
    }
}

impl Op {
    /// The operator that does `atomicrmw` with `op`. That of a difference adds the negated operand.
    pub fn for_atomic_rmw(op: RmwOp) -> Option<Op> {
        Some(match op {
            RmwOp::Xchg => Op::atomic_swap,
            RmwOp::Add | RmwOp::Sub => Op::atomic_add,
            RmwOp::And => Op::atomic_and,
            RmwOp::Or => Op::atomic_or,
            RmwOp::Xor => Op::atomic_xor,
            RmwOp::Max => Op::atomic_smax,
            RmwOp::Min => Op::atomic_smin,
            RmwOp::UMax => Op::atomic_umax,
            RmwOp::UMin => Op::atomic_umin,
            _ => return None,
        })
    }
}
