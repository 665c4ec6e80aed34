//! Calling conventions as tables.

use crate::Reg;

/// Where arguments and results go, and what a call preserves.
#[derive(Debug)]
pub struct Convention {
    /// The name in the description.
    pub name: &'static str,
    /// The registers that a function gives back unchanged, in the order in which it saves them.
    pub callee_saved: &'static [Reg],
    /// How many bits of a callee-saved float or vector register are preserved.
    pub callee_saved_float_bits: u32,
    /// The alignment of the stack pointer at a call, in bytes.
    pub stack_align: u32,
}
