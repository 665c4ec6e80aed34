//! avr-gcc's calling convention.

use crate::registers::*;

dagsmith_desc::calling_convention! {
    /// Arguments fill the registers from r25 down.
    C {
        arguments {
            word => Stack;
        }
        returns {
            word => Regs(&[R24, R25]);
        }
        callee_saved: &[R2, R3, R4, R5, R6, R7, R8, R9, R10, R11, R12, R13, R14, R15, R16, R17, R28, R29],
        stack_align: 1,
    }
}
