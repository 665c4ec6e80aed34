//! The calling convention. Each argument goes down the table until a row has a place for it.

use crate::registers::*;

dagsmith::desc::calling_convention! {
    /// Three words in registers. Variadic arguments are all on the stack, where `va_arg` looks.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[R0, R1, R2]);
            word                 => Stack;
        }
        returns {
            word => Regs(&[R0, R1]);
        }
        callee_saved: &[R4, R5, R6],
        stack_align: 2,
    }
}
