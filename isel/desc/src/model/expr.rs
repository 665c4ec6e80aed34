//! Expression trees: the semantics of instructions, and what patterns match.

use crate::{AddressMode, Op, Reg, Ty};

/// An expression in a description.
#[derive(Clone, Copy, Debug)]
pub enum Expr {
    /// An instruction's operand or a pattern's variable, by index.
    Var(u8),
    /// A number of the type that its place needs: `31`, `{-1}`.
    Lit(i64),
    /// A fixed register: `[ZERO]`.
    Phys(Reg),
    /// An operator with its suffix, or [`Ty::none`]: `(add x y)`, `(sextload.i8 p)`.
    Node(Op, Ty, &'static [Expr]),
    /// The address that a mode computes from its parts: `(@MEMORY rs1 imm)`.
    Address(&'static AddressMode, &'static [Expr]),
}

/// One step of an instruction's semantics. All steps read the state from before the instruction.
#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    /// The output operand that gets the value; `None` for a store or a jump.
    pub output: Option<u8>,
    /// What is computed or done.
    pub value: Expr,
}
