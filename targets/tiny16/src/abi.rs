//! The calling convention: four words in registers, and three registers that calls preserve.

use crate::registers::*;

dagsmith_desc::calling_convention! {
    /// Variadic arguments are all on the stack, so that `va_list` is a pointer.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[R0, R1, R2, R3]);
            word                 => Stack;
        }
        returns {
            word => Regs(&[R0, R1, R2, R3]);
        }
        callee_saved: &[R4, R5, R6],
        stack_align: 2,
    }
}
