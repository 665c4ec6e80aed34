//! The System V calling convention. The front end has already classified structs: a small one is
//! its scalars, and any other is `byval`.

use dagsmith_desc::cc::{Bank, VaField, VaList};
use dagsmith_desc::{Reg, Ty, calling_convention};

use crate::registers::*;

const WORDS: &[Reg] = &[RDI, RSI, RDX, RCX, R8, R9];
const FLOATS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7];
/// C needs two of each. LLVM uses the others for structs that are values.
const WORD_RESULTS: &[Reg] = &[RAX, RDX, RCX];
const FLOAT_RESULTS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3];

calling_convention! {
    /// A narrow argument is extended to 32 bits, as gcc and clang do; gcc does not extend a result.
    C {
        arguments {
            any if BYVAL             => CopyToStack;
            word if NEST             => Regs(&[R10]);
            f32 | f64 | f128 | v128  => Regs(FLOATS);
            f16 | bf16               => Boxed(Ty::f32, FLOATS);
            i32 | word unless SPLIT  => Regs(WORDS);
            word if SPLIT            => Together(WORDS);
            i32 | word | f32 | f64 | f80 | f128 | v128 => Stack;
        }
        returns {
            f32 | f64 | f128 | v128 => Regs(FLOAT_RESULTS);
            f16 | bf16              => Boxed(Ty::f32, FLOAT_RESULTS);
            f80                     => Regs(&[ST0, ST1]);
            i32 | word              => Regs(WORD_RESULTS);
        }
        struct_value_result: Some(RAX),
        callee_saved: &[RBP, R15, R14, R13, R12, RBX],
        extends_results: false,
        va_list: VaList::Record {
            banks: &[Bank { regs: WORDS, ty: Ty::i64 }, Bank { regs: FLOATS, ty: Ty::f128 }],
            fields: &[VaField::OffsetInArea(0), VaField::OffsetInArea(1), VaField::Stack, VaField::Area],
        },
        float_count: Some(RAX),
        stub_clobbers: &[R10, R11],
        exception: Some([RAX, RDX]),
    }
}
