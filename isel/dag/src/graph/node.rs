//! A DAG node in 32 bytes, and references to its results.

use dagsmith_desc::chains::ChainKind;
use dagsmith_desc::{MathFunction, Op, OpTraits, Ty};
use dagsmith_mir::{BlockId, Origin, Register, SlotId, SymbolId};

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

    /// Its value, of type `Node::ty`.
    #[inline]
    pub fn value(self) -> Value {
        Value(self.0 << 2)
    }

    /// Its second value, of type `Node::suffix`.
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
        self.0 & 2 != 0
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
    /// What the operator needs beside its operands. Each meaning has a method that reads it, such
    /// as [`Node::number`] and [`Node::memory`], and one that sets it.
    pub(crate) payload: i64,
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

/// The bit of a payload for [`Node::counts_words`].
const COUNTS_WORDS: i64 = 1 << 62;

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

    /// What is known about the bytes `offset` further on.
    pub fn at(self, offset: i64) -> Memory {
        Memory { align: 1 << (i64::from(self.align) | offset).trailing_zeros(), ..self }
    }

    #[inline]
    fn from_payload(payload: i64) -> Memory {
        Memory {
            align: payload as u32,
            volatile: payload >> 32 & 1 != 0,
            invariant: payload >> 33 & 1 != 0,
        }
    }

    #[inline]
    fn payload(self) -> i64 {
        i64::from(self.align) | i64::from(self.volatile) << 32 | i64::from(self.invariant) << 33
    }
}

impl Node {
    /// A node with no operands yet, to hand to [`Dag::add`](crate::graph::Dag::add).
    #[inline]
    pub fn new(op: Op, ty: Ty) -> Node {
        let flags = NodeFlags::empty();
        let operands = [Value::NONE; 3];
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

    /// This node with `suffix`.
    #[inline]
    pub fn with_suffix(self, suffix: Ty) -> Node {
        Node { suffix, ..self }
    }

    /// This node with `flags`.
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

    /// Whether it reads memory and does nothing else, so that it may be dropped or folded.
    #[inline]
    pub(crate) fn is_plain_load(&self) -> bool {
        self.op.is(OpTraits::READS) && !self.op.is(OpTraits::WRITES) && !self.memory().volatile
    }

    #[inline]
    pub(super) fn with_payload(self, payload: i64) -> Node {
        Node { payload, ..self }
    }

    /// This node with the payload of `other`, which is an operator of the same kind.
    pub(crate) fn with_payload_of(self, other: &Node) -> Node {
        self.with_payload(other.payload)
    }

    /// Whether the address that it gives or takes is the machine's own, which counts words. This is
    /// asked of accesses, copies, `frame_index` and `global_address`.
    #[inline]
    pub(crate) fn counts_words(&self) -> bool {
        self.payload & COUNTS_WORDS != 0
    }

    /// This node, [counting words](Node::counts_words).
    pub(crate) fn counting_words(self) -> Node {
        self.with_payload(self.payload | COUNTS_WORDS)
    }

    /// The value of a `constant`, sign-extended from its type, or the bits of a `float_constant`.
    /// Of any other node it is meaningless.
    #[inline]
    pub(crate) fn number(&self) -> i64 {
        self.payload
    }

    /// The symbol of a `symbol` node, and its offset.
    #[inline]
    pub(crate) fn symbol(&self) -> (SymbolId, i32) {
        (SymbolId(self.payload as u32), (self.payload >> 32) as i32)
    }

    /// The slot of a `frame_index`.
    #[inline]
    pub(crate) fn slot(&self) -> SlotId {
        SlotId(self.payload as u32)
    }

    /// The block of a `block` node.
    #[inline]
    pub(crate) fn block(&self) -> BlockId {
        BlockId(self.payload as u32)
    }
}

/// Declares, for each meaning of the payload, the method that reads it and the one that sets it.
macro_rules! payloads {
    ($($(#[$doc:meta])* $get:ident, $set:ident: $ty:ty = $decode:expr, $encode:expr;)+) => {
        impl Node {$(
            $(#[$doc])*
            #[inline]
            pub(crate) fn $get(&self) -> $ty {
                let decode: fn(i64) -> $ty = $decode;
                decode(self.payload)
            }

            #[doc = concat!("This node with its [`Node::", stringify!($get), "`].")]
            #[inline]
            pub(crate) fn $set(self, value: $ty) -> Node {
                let encode: fn($ty) -> i64 = $encode;
                self.with_payload(encode(value))
            }
        )+}
    };
}

payloads! {
    /// What is known about the access that a load, a store or an atomic makes.
    memory, with_memory: Memory = Memory::from_payload, Memory::payload;
    /// The register of a `copy_from_reg` or `copy_to_reg`.
    register, with_register: Register = |it| Register::from_code(it as u32), |it| it.code().into();
    /// The number of the piece that an `extract_part` or a `chain_word` gives.
    part_index, with_part_index: u32 = |it| it as u32, i64::from;
    /// The bytes of stack that a `callseq_start` takes or a `callseq_end` gives back.
    stack_bytes, with_stack_bytes: i64 = |it| it, |it| it;
    /// The alignment of the symbol of a `global_address`, or zero if that is unknown.
    symbol_align, with_symbol_align: u64 = |it| (it & !COUNTS_WORDS) as u64, |it| it as i64;
    /// Where the DAG keeps the registers of a call, a return or inline assembly.
    site, with_site: SiteId = |it| SiteId(it as u32), |it| it.0.into();
    /// The operator that joins the lanes in a reduction.
    reduction, with_reduction: Op = |it| Op::ALL[it as usize], |it| it as i64;
    /// What a `carry_chain` computes.
    chain_kind, with_chain_kind: ChainKind = |it| ChainKind::ALL[it as usize], |it| it as i64;
    /// The comparison that a `chain_holds` makes.
    comparison, with_comparison: Op = |it| Op::ALL[it as usize], |it| it as i64;
    /// The function of an `fmath` or `fmath2`.
    function, with_function: MathFunction = MathFunction::from_payload, MathFunction::payload;
    /// Where the selector keeps the operand that a `machine` node stands for.
    operand_index, with_operand_index: usize = |it| it as usize, |it| it as i64;
}

/// Names what [`Dag::new_site`](super::Dag::new_site) has recorded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SiteId(pub(super) u32);
