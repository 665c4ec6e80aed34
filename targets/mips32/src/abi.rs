//! o32. The arguments are laid out like a struct, whose first four words travel in registers.

use dagsmith_desc::Reg;

use crate::registers::*;

const ARGUMENTS: &[Reg] = &[A0, A1, A2, A3];

dagsmith_desc::calling_convention! {
    /// clang passes a struct as words that are marked `inreg`, of which the last may be short.
    O32 {
        arguments {
            any  if BYVAL => CopyToStack;
            any  if NEST  => Regs(&[T7]);
            any  if INREG => AsInMemory;
            word if PAIR  => AlignPair(ARGUMENTS);
            word          => Regs(ARGUMENTS);
            word          => Stack;
        }
        returns {
            word => Regs(&[V0, V1, A0, A1]);
        }
        home_area: ARGUMENTS,
        struct_value_result: Some(V0),
        callee_saved: &[S0, S1, S2, S3, S4, S5, S6, S7, FP],
        stack_align: 8,
        stub_clobbers: &[T8, T9],
        exception: Some([A0, A1]),
    }
}
