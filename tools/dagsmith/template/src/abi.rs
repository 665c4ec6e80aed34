//! The calling convention. Each argument goes down the table until a row has a place for it.

use crate::registers::*;

dagsmith::desc::calling_convention! {
    /// Four words in registers. Variadic arguments are all on the stack, where `va_arg` looks.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[A0, A1, A2, A3]);
            word                 => Stack;
        }
        returns {
            word => Regs(&[A0, A1]);
        }
        callee_saved: &[S0, S1, S2, S3, S4, FP],
        stack_align: 8,
    }
}
