//! Passes that rewrite what instruction selection cannot do inside one block.
//!
//! A SelectionDAG has no control flow, so an operation that needs a loop on some machine is
//! expanded here first, as ordinary IR that `-print-after` shows:
//!
//! | Pass | Takes | Leaves |
//! |---|---|---|
//! | [`expand_fixed_point`] | `llvm.smul.fix` and the like | Arithmetic on a wider integer |
//! | [`expand_wide_division`] | Division too wide for the runtime library | A loop that finds a bit a turn |
//! | [`expand_inline_memory`] | `llvm.memcpy.inline` and `llvm.memset.inline` of a large or unknown length, and such copies in a separate address space | Loops |
//! | [`expand_variable_shifts`] | Shifts and rotations by a variable, where instructions shift by one bit | Loops |
//! | [`expand_floats`] | Constrained float intrinsics, and `llvm.fma` of `bfloat` | Plain operations in a fixed order |
//! | [`expand_atomics`] | Atomics that are no instruction | Compare-and-swap loops and library calls |
//!
//! Each is told what the machine has by [`Capabilities`], and leaves nothing that it would expand
//! again. Few functions need any of them: one [`Candidates::find`] says which passes to run.

mod atomic;
mod capabilities;
mod divide;
mod fixed_point;
mod float;
mod memory;
mod shift;

pub use atomic::expand_atomics;
pub use capabilities::Capabilities;
pub use divide::expand_wide_division;
pub use fixed_point::expand_fixed_point;
pub use float::expand_floats;
pub use memory::expand_inline_memory;
pub use shift::expand_variable_shifts;

use crate::body::Def;
use crate::{BinaryOp, Body, Intrinsic, Module, Op, Ordering, Type};

bitflags::bitflags! {
    /// The kinds of instruction in a function that a pass may have to lower before selection.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Candidates: u8 {
        /// For [`lower_constant_intrinsics`](super::lower_constant_intrinsics).
        const CONSTANT_INTRINSICS = 1;
        /// For [`expand_fixed_point`].
        const FIXED_POINT = 1 << 1;
        /// For [`expand_wide_division`].
        const WIDE_DIVISION = 1 << 2;
        /// For [`expand_inline_memory`].
        const INLINE_MEMORY = 1 << 3;
        /// For [`expand_floats`].
        const FLOATS = 1 << 4;
        /// For [`expand_atomics`].
        const ATOMICS = 1 << 5;
    }
}

impl Candidates {
    /// Those of `body`, on any machine, and those that expanding them adds.
    pub fn find(module: &Module, body: &Body) -> Self {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let mut found = Self::empty();
        for node in &body.nodes {
            let Def::Inst(op) = node.def else { continue };
            match op {
                Op::Load(access) | Op::Store(access) if access.ordering != Ordering::NotAtomic => {
                    found |= Self::ATOMICS;
                }
                Op::AtomicRmw(..) | Op::CmpXchg { .. } => found |= Self::ATOMICS,
                Op::Binary(UDiv | SDiv | URem | SRem)
                    if module.types().scalar(node.ty).int_bits() > Some(u64::BITS) =>
                {
                    found |= Self::WIDE_DIVISION;
                }
                Op::Call => {
                    let callee = body.operands[node.operands.range()].last();
                    if let Some(intrinsic) = callee.and_then(|&it| body.intrinsic_at(module, it)) {
                        found |= Self::of_call(module, intrinsic, module.types().scalar(node.ty));
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn of_call(module: &Module, intrinsic: Intrinsic, result: Type) -> Self {
        match intrinsic {
            Intrinsic::MemCpyInline | Intrinsic::MemSetInline => Self::INLINE_MEMORY,
            Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet
                if module.types().may_have_address_spaces() =>
            {
                Self::INLINE_MEMORY
            }
            _ if super::constant_intrinsics::is_lowered(intrinsic) => Self::CONSTANT_INTRINSICS,
            _ if float::is_expanded(intrinsic, result) => Self::FLOATS,
            _ if fixed_point::Operation::of(intrinsic).is_some() => {
                Self::FIXED_POINT | Self::WIDE_DIVISION
            }
            _ => Self::empty(),
        }
    }
}
