//! Registers that the machine addresses as a stack, as the x87 does.

use crate::{Inst, Machine, RegClass, RegSet};

/// A class of registers that stand for the entries of a stack. The allocator treats them as any
/// others, and a later pass works out where on the stack each one is.
///
/// A *position* counts from the top, which is 0. The rows that take one have it as their only operand.
/// A row that is not named here has at most one input of the class, which its expansion pops, and
/// one output, which it pushes. A call finds the stack empty, and leaves its first result on top.
#[derive(Debug)]
pub struct RegisterStack {
    /// The registers: at most 15, and one fewer than the stack has entries.
    pub class: &'static RegClass,
    /// The row that [`copy`](crate::Frame::copy) writes between them. It expands to nothing.
    pub copy: &'static Inst,
    /// Pushes a copy of the entry at a position.
    pub duplicate: &'static Inst,
    /// Swaps the top with the entry at a position.
    pub exchange: &'static Inst,
    /// Overwrites the entry at a position with the top, and pops.
    pub store_and_pop: &'static Inst,
    /// Pushes any value, for a register that is undefined. It has no operands.
    pub push_any: &'static Inst,
    /// The rows that have two inputs of the class.
    pub binary: &'static [StackOperation],
}

/// How an operation on two entries is done. Each pair has the instruction for when the left operand
/// is on top, and then the one for when the right is. The other operand is at a position.
#[derive(Debug)]
pub struct StackOperation {
    /// The row that is selected.
    pub row: &'static Inst,
    /// These put a result in place of the top. A comparison, whose result is elsewhere, keeps both
    /// operands, and is asked only with the left one on top.
    pub in_place: [&'static Inst; 2],
    /// These put a result in place of the other operand, and pop.
    pub popping: [&'static Inst; 2],
}

impl Machine {
    /// The registers of the target's [`RegisterStack`], if it has one.
    #[inline]
    pub fn stacked_registers(&self) -> RegSet {
        self.target().hooks.register_stack.map_or(RegSet::EMPTY, |stack| stack.class.members)
    }
}
