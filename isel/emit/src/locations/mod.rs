//! Where each variable of the source is, at each instruction of a finished function.
//!
//! # The problem
//!
//! Debug records say which IR value a variable has from some point of the IR on. By now that point is
//! gone: instructions have been folded, hoisted, sunk, shared and reordered. A debugger may be told
//! that a variable is optimized out, but never a value that it does not have.
//!
//! # The idea
//!
//! No record travels with the code. Three questions are answered apart, and then joined.
//!
//! | Module | Question | Works on |
//! |---|---|---|
//! | [`positions`] | At which IR instruction is the program, when it is at this machine instruction? | Origins |
//! | [`variables`], [`homes`], [`assignments`] | Which IR value does each variable have at that IR instruction? | The IR alone |
//! | [`values`] | Where is that value here, or how can it be computed from what is? | [`dagsmith_mir::tracking`] |
//!
//! ```text
//! %x1 = add %x, 1        line 4     addi a0, a0, 1      x = %x    in a0
//! #dbg_value(%x1, x)
//! store %x1, %p          line 5     sw   a0, 0(s1)      x = %x1   in a0
//! call @f()              line 6     call f              x = %x1   in a0, until f starts
//! ```
//!
//! The line table uses the same positions, so a line and the values that are shown with it agree
//! however the code is ordered. [`sweep`] walks the code once and makes the lists.
//!
//! A *point* is the number of a machine instruction, counted along the layout.

mod assignments;
mod homes;
mod positions;
mod ranges;
mod salvage;
mod sweep;
mod values;
mod variables;

use dagsmith_desc::Reg;
use dagsmith_ir::debug::DebugRecord;
use dagsmith_ir::{DebugLoc, GlobalId, Type};
pub(crate) use positions::{Positions, Source};
pub(crate) use ranges::variable_locations;
use smallvec::SmallVec;

/// What is known about a function's variables.
#[derive(Default, Debug)]
pub(crate) struct Locations {
    /// In no order. Those of fragments that overlap are never open together.
    pub ranges: Vec<VariableRange>,
    /// Every tail call, and the direct calls of which an argument is known. In order.
    pub call_sites: Vec<CallSite>,
}

/// Where a variable, or a fragment of one, is from the point `start` up to `end`.
#[derive(Clone, Debug)]
pub(crate) struct VariableRange {
    /// The variable, the fragment and the expression. If it is a `Declare`, the operand is an address.
    /// If it is a `Label`, that is at `start`.
    pub record: DebugRecord,
    /// `0..u32::MAX` is the whole function.
    pub start: u32,
    pub end: u32,
    /// It starts, or ends, inside the call before that point: a byte before the return address, which
    /// is where a debugger looks for the variables of a caller.
    pub starts_in_call: bool,
    pub ends_in_call: bool,
    pub operands: SmallVec<[ValueLocation; 1]>,
    /// The width of each operand. The bits above it are undefined.
    pub bits: SmallVec<[u32; 1]>,
}

/// A call, for a debugger that asks what the callee's registers held on entry.
#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub point: u32,
    pub callee: Option<GlobalId>,
    pub is_tail: bool,
    /// What the low bits of registers are, in terms that hold while the callee runs.
    pub arguments: Vec<(Reg, ValueLocation)>,
}

/// Where an IR value is, or what it is.
#[derive(Clone, PartialEq, Debug)]
pub(crate) enum ValueLocation {
    Register(Reg),
    /// It is the low bits of these bytes.
    Memory {
        base: Base,
        offset: i64,
        bytes: u32,
    },
    /// It is this address.
    Address {
        base: Base,
        offset: i64,
    },
    Constant {
        ty: Type,
        bits: u128,
    },
    Global {
        id: GlobalId,
        offset: i64,
    },
    /// It is what the register held when the function was entered.
    EntryValue(Reg),
    /// It is the result of this postfix program.
    Computed(Vec<Term>),
    /// Each part with its width, lowest first. No part has parts, and nor has a term.
    Parts(Vec<(u32, Option<ValueLocation>)>),
}

/// What an address in the frame is counted from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Base {
    /// The canonical frame address.
    Cfa,
    Register(Reg),
}

/// A step of a computation on DWARF's stack.
#[derive(Clone, PartialEq, Debug)]
pub(crate) enum Term {
    Push(ValueLocation),
    Number(i64),
    /// A `DW_OP` without operands.
    Operator(u8),
}

/// The scopes of a function, with each inlined copy apart, by small numbers.
pub(crate) trait ScopeTree {
    fn scope_of(&mut self, loc: DebugLoc) -> Option<u32>;
    /// Zero if `loc` belongs to no line.
    fn line_of(&mut self, loc: DebugLoc) -> u32;
    fn scope_of_variable(&mut self, record: &DebugRecord) -> Option<u32>;
    fn parent(&self, scope: u32) -> Option<u32>;
}
