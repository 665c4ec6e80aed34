//! A DAG node in 32 bytes, and references to its results.

use dagsmith_desc::{Op, OpTraits, Ty};
use dagsmith_mir::Origin;

/// A node: its position in its DAG.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// Stands for the jump that ends a block, which is not in the arena.
    pub(crate) const EXIT: NodeId = NodeId(u32::MAX);

    /// Its position in its DAG.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its value, of type [`Node::ty`].
    #[inline]
    pub fn value(self) -> Value {
        Value(self.0 << 2)
    }

    /// Its second value, of type [`Node::suffix`].
    #[inline]
    pub fn second(self) -> Value {
        Value(self.0 << 2 | 1)
    }

    /// The chain that it gives.
    #[inline]
    pub fn chain(self) -> Value {
        Value(self.0 << 2 | 2)
    }

    /// The glue that it gives.
    #[inline]
    pub fn glue(self) -> Value {
        Value(self.0 << 2 | 3)
    }
}

/// One result of a node. Results have fixed numbers: value, second value, chain, glue.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[doc(alias = "SDValue")]
pub struct Value(pub(crate) u32);

impl Value {
    /// Fills the places of operands that a node does not have.
    pub const NONE: Value = Value(u32::MAX);

    /// The node that gives it.
    #[inline]
    pub fn node(self) -> NodeId {
        NodeId(self.0 >> 2)
    }

    /// Which of the node's four results it is.
    #[inline]
    pub fn result(self) -> usize {
        self.0 as usize & 3
    }

    /// Whether it is a chain or glue, and carries no data.
    #[inline]
    pub fn is_token(self) -> bool {
        self.result() >= 2
    }

    #[inline]
    pub(crate) fn is_chain(self) -> bool {
        self.result() == 2
    }

    #[inline]
    pub(crate) fn is_glue(self) -> bool {
        self.result() == 3
    }
}

/// An operation. Its operands are its values, then its chains, then glue.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "SDNode")]
pub struct Node {
    /// The operator.
    pub op: Op,
    /// What is promised about its operands and result.
    pub flags: NodeFlags,
    pub(crate) count: u16,
    /// The type of its value; [`Ty::none`] if it has none.
    pub ty: Ty,
    /// The operator's second type: what is in memory, what is extended from, or its second value's.
    pub suffix: Ty,
    /// Up to three operands, or else the start of a longer list in the DAG's pool.
    pub(crate) operands: [Value; 3],
    /// The IR instruction that it came from.
    pub origin: Origin,
    /// What the operator needs beside its operands:
    ///
    /// | Operator | Payload |
    /// |---|---|
    /// | `constant` | the value, sign-extended from the type |
    /// | `float_constant` | the bits |
    /// | `wide_constant`, `symbol` | see [`Dag::words`](crate::Dag::words), [`Node::symbol`] |
    /// | `block`, `frame_index`, `extract_part` | the block's, slot's or part's number |
    /// | `global_address` | the symbol's alignment in bytes, or zero if that is unknown |
    /// | `copy_from_reg`, `copy_to_reg` | the register's code |
    /// | loads, stores and atomics | a [`Memory`] |
    /// | `callseq_start`, `callseq_end` | the bytes of stack arguments |
    /// | `call`, `tail_call`, `ret`, `inline_asm` | see [`Dag::site`](crate::Dag::site) |
    pub payload: i64,
}

bitflags::bitflags! {
    /// What is promised about a node's operands and result. A broken promise gives poison.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct NodeFlags: u8 {
        /// It does not overflow as signed.
        const NSW = 1;
        /// It does not overflow as unsigned.
        const NUW = 1 << 1;
        /// A division or shift loses no bits.
        const EXACT = 1 << 2;
        /// The operands of an `or` have no one in common, so it is also an `add`.
        const DISJOINT = 1 << 3;
        /// The operand of `zext` or `uitofp` is not negative, or that of `ctlz` or `cttz` not zero.
        const NNEG = 1 << 4;
        /// No operand or result is a NaN.
        const NNAN = 1 << 5;
        /// It may be fused with a neighbour.
        const CONTRACT = 1 << 6;
    }
}

/// What is known about a memory access.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Memory {
    /// The alignment of the address, in bytes.
    pub align: u32,
    /// It stays as it is, and keeps its order.
    pub volatile: bool,
    /// It cannot fault, and the memory does not change.
    pub invariant: bool,
}

impl Memory {
    /// An ordinary access.
    pub fn aligned(align: u32) -> Memory {
        Memory { align, volatile: false, invariant: false }
    }

    /// The same for the bytes `offset` further on.
    pub fn at(self, offset: i64) -> Memory {
        Memory { align: 1 << (i64::from(self.align) | offset).trailing_zeros(), ..self }
    }

    /// As a node's payload.
    pub fn payload(self) -> i64 {
        i64::from(self.align) | i64::from(self.volatile) << 32 | i64::from(self.invariant) << 33
    }
}

impl Node {
    /// A node with no operands yet, to hand to [`Dag::add`](crate::Dag::add).
    #[inline]
    pub fn new(op: Op, ty: Ty) -> Node {
        let (flags, operands) = (NodeFlags::empty(), [Value::NONE; 3]);
        Node {
            op,
            flags,
            count: 0,
            ty,
            suffix: Ty::none,
            operands,
            origin: Origin::NONE,
            payload: 0,
        }
    }

    /// The same node with a suffix.
    #[inline]
    pub fn with_suffix(self, suffix: Ty) -> Node {
        Node { suffix, ..self }
    }

    /// The same node with a payload.
    #[inline]
    pub fn with_payload(self, payload: i64) -> Node {
        Node { payload, ..self }
    }

    /// The same node with flags.
    #[inline]
    pub fn with_flags(self, flags: NodeFlags) -> Node {
        Node { flags, ..self }
    }

    /// What stands in the place of an access that is not needed, and passes on its `chain`.
    pub(crate) fn as_chain(&self, chain: Value) -> Node {
        let operands = [chain, Value::NONE, Value::NONE];
        Node { count: 1, operands, origin: self.origin, ..Node::new(Op::token_factor, Ty::none) }
    }

    /// Operand `index` of a node that has at most three.
    #[inline]
    pub fn operand(&self, index: usize) -> Value {
        debug_assert!(index < self.count as usize && self.count <= 3);
        self.operands[index]
    }

    /// For a memory access, what is known about it.
    #[inline]
    pub fn memory(&self) -> Memory {
        Memory {
            align: self.payload as u32,
            volatile: self.payload >> 32 & 1 != 0,
            invariant: self.payload >> 33 & 1 != 0,
        }
    }

    /// Whether it reads memory and does nothing else, so that it may be dropped or folded.
    #[inline]
    pub(crate) fn is_plain_load(&self) -> bool {
        self.op.is(OpTraits::READS) && !self.op.is(OpTraits::WRITES) && !self.memory().volatile
    }

    /// For an `extract_part`, the number of the piece.
    #[inline]
    pub(crate) fn part_index(&self) -> u32 {
        self.payload as u32
    }

    /// For a reduction, the operator that joins the lanes.
    pub(crate) fn reduction(&self) -> Op {
        Op::ALL[self.payload as usize]
    }

    /// For a `symbol` node, the symbol and its offset.
    #[inline]
    pub fn symbol(&self) -> (dagsmith_mir::SymbolId, i32) {
        (dagsmith_mir::SymbolId(self.payload as u32), (self.payload >> 32) as i32)
    }

    /// For a copy to or from a register, the register.
    #[inline]
    pub fn register(&self) -> dagsmith_mir::Register {
        dagsmith_mir::Register::from_code(self.payload as u32)
    }
}
