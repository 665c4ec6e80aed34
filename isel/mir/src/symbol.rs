//! What a function's instructions refer to: symbols, and the tables that are emitted beside it.

use std::borrow::Cow;

use crate::GlobalId;
use dagsmith_desc::{BlockId, Reg, RegClass};

/// What a [`SymbolId`](crate::SymbolId) of a machine function stands for.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    /// A function, variable or alias of the module.
    Global(GlobalId),
    /// A name that the compiler itself brings in, such as a library call's.
    External(Cow<'static, str>),
    /// An entry of the function's constant pool.
    Constant(u32),
    /// One of the function's jump tables.
    JumpTable(u32),
    /// A block whose address is taken, in this function or another.
    BlockAddress {
        /// The function that has the block.
        function: GlobalId,
        /// The block's index in the IR.
        block: u32,
    },
}

/// A constant that the function reads from memory.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct PoolConstant {
    /// Its bytes, in the target's order.
    pub bytes: smallvec::SmallVec<[u8; 16]>,
    /// Its alignment in bytes.
    pub align: u32,
}

/// The targets of an indirect jump that stands for a switch.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct JumpTable {
    /// The block for each index.
    pub targets: Vec<BlockId>,
    /// An entry is a 32-bit distance from the table's start, and not a pointer-sized address.
    pub relative: bool,
}

/// What an exception that arrives at a block may be.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct LandingPad {
    /// For each clause, in order, the selector that it gives: a positive one is an index from one
    /// into the function's `type_infos`, a negative one an index from minus one into its `filters`.
    pub clauses: Vec<i32>,
    /// Whether the block also runs for an exception that no clause takes.
    pub cleanup: bool,
}

/// A piece of inline assembly.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct InlineAsm {
    /// The text, with `$0` or `${0:x}` for operands.
    pub template: Vec<u8>,
    /// The operands in the template's numbering.
    pub operands: Vec<AsmOperand>,
    /// The operands that are not in the registers which their constraints name.
    pub stand_ins: Vec<StandIn>,
}

/// A register that holds an operand of inline assembly in place of one that the frame may reserve.
/// Frame lowering copies between the two, just before the statement and just after it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StandIn {
    /// The register that the constraint names, and the text gets.
    pub named: Reg,
    /// The register of the instruction's operand.
    pub reg: Reg,
}

/// Where an `INLINE_ASM` instruction keeps one operand of its template.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct AsmOperand {
    /// The index among the instruction's operands.
    pub index: u32,
    /// The operand is the address of a memory operand: a register, or without a class a symbol, or
    /// a slot or register with an offset after it.
    pub memory: bool,
    /// For a register, the class that gives its name.
    pub class: Option<&'static RegClass>,
}
