//! The procedure call standard, AAPCS64.
//!
//! The front end passes a homogeneous aggregate as an array, and any other small struct as words.
//! Such a group goes whole in registers or whole on the stack, and then closes its bank.

use dagsmith_desc::cc::{Bank, CallConv, Convention, VaField, VaList, VectorParts};
use dagsmith_desc::{Machine, Reg, Ty, calling_convention};

use crate::registers::*;

const WORDS: &[Reg] = &[X0, X1, X2, X3, X4, X5, X6, X7];
const FLOATS: &[Reg] = &[V0, V1, V2, V3, V4, V5, V6, V7];

/// Declares a convention, given the rows that come before the standard's. A `bool` has no attribute
/// here, and is extended to a byte.
macro_rules! convention {
    ($name:ident { $($first_rows:tt)* }) => { calling_convention! {
        $name {
            arguments {
                $($first_rows)*
                any if BYVAL                                        => CopyToStack;
                i64 if NEST                                         => Regs(&[X15]);
                f16 | bf16 | f32 | f64 | f128 | v128 if ARRAY       => Together(FLOATS);
                f16 | bf16 | f32 | f64 | f128 | v128 if ARRAY       => Exhaust(FLOATS);
                f16 | bf16 | f32 | f64 | f128 | v128 if ARRAY       => StackPacked;
                f16 | bf16 | f32 | f64 | f128 | v128                => Regs(FLOATS);
                f16 | bf16 | f32 | f64 | f128 | v128                => Stack;
                i8 | i16                                            => Promote(Ty::i32);
                i1 unless SEXT | ZEXT                               => Promote(Ty::i8);
                i8                                                  => ZeroExtend;
                i1                                                  => Promote(Ty::i32);
                i64 if ARRAY                                        => Together(WORDS);
                i64 if ARRAY                                        => Exhaust(WORDS);
                i64 if ARRAY unless FIRST                           => StackAligned(8);
                i64 if PAIR                                         => AlignPair(WORDS);
                i8 | i32 | i64                                      => Regs(WORDS);
                i8 | i32 if ARRAY                                   => StackAligned(8);
                i8 | i32 | i64                                      => Stack;
            }
            returns {
                f16 | bf16 | f32 | f64 | f128 | v128                => Regs(FLOATS);
                f16 | bf16 | f32 | f64 | f128 | v128                => Stack;
                i8 | i16                                            => Promote(Ty::i32);
                i1 unless SEXT | ZEXT                               => Promote(Ty::i8);
                i8                                                  => ZeroExtend;
                i1                                                  => Promote(Ty::i32);
                i8 | i32 | i64                                      => Regs(WORDS);
            }
            struct_value: Some(X8),
            callee_saved: &[X29, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, V8, V9, V10, V11, V12, V13, V14, V15],
            callee_saved_float_bits: 64,
            stack_align: 16,
            va_list: VaList::Record {
                banks: &[Bank { regs: WORDS, ty: Ty::i64 }, Bank { regs: FLOATS, ty: Ty::f128 }],
                fields: &[VaField::Stack, VaField::End(0), VaField::End(1), VaField::OffsetFromEnd(0),
                    VaField::OffsetFromEnd(1)],
            },
            stub_clobbers: &[X16, X17],
            exception: Some([X0, X1]),
        }
    } };
}

convention!(AAPCS {});
convention!(IN_MORE_REGISTERS {
    i1 | i8 | i16 if MEMBER => Promote(Ty::i32);
    i32 | i64               => Regs(MORE_WORDS);
});

#[rustfmt::skip]
const MORE_WORDS: &[Reg] = &[
    X20, X21, X22, X23, X24, X25, X26, X27, X28, X0, X1, X2, X3, X4, X5, X6, X7, X10, X11, X12, X13, X14, X9, X15,
];

#[rustfmt::skip]
static PRESERVE_MOST: Convention = Convention {
    name: "PRESERVE_MOST",
    callee_saved: &[
        X29, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, X9, X10, X11, X12, X13, X14, X15,
        V8, V9, V10, V11, V12, V13, V14, V15,
    ],
    binds_eagerly: true,
    ..AAPCS
};

#[rustfmt::skip]
static PRESERVE_ALL: Convention = Convention {
    name: "PRESERVE_ALL",
    callee_saved: &[
        X29, X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, X9, X10, X11, X12, X13, X14, X15,
        V8, V9, V10, V11, V12, V13, V14, V15, V16, V17, V18, V19, V20, V21, V22, V23,
        V24, V25, V26, V27, V28, V29, V30, V31,
    ],
    callee_saved_float_bits: 128,
    ..PRESERVE_MOST
};

/// A variadic function takes its arguments as C's do.
static PRESERVE_NONE_VARIADIC: Convention = Convention {
    name: "PRESERVE_NONE_VARIADIC",
    callee_saved: &[X29],
    callee_saved_float_bits: 0,
    ..AAPCS
};

static PRESERVE_NONE: Convention = Convention {
    name: "PRESERVE_NONE",
    arguments: IN_MORE_REGISTERS.arguments,
    struct_value: None,
    variadic: Some(&PRESERVE_NONE_VARIADIC),
    binds_eagerly: true,
    ..PRESERVE_NONE_VARIADIC
};

/// The conventions that IR names by a number.
pub(crate) fn numbered_convention(_: &Machine, number: u16) -> Option<&'static Convention> {
    match CallConv(number) {
        CallConv::PRESERVE_MOST => Some(&PRESERVE_MOST),
        CallConv::PRESERVE_ALL => Some(&PRESERVE_ALL),
        CallConv::PRESERVE_NONE => Some(&PRESERVE_NONE),
        _ => None,
    }
}

/// The standard has only vectors of 64 and 128 bits. The others are passed as LLVM passes them.
pub(crate) fn vector_parts(_: &Machine, lane: Ty, count: u32) -> VectorParts {
    let promoted = |ty| VectorParts::promoted(ty, lane, count);
    if let Some(parts) = promoted(Ty::f64).or_else(|| promoted(Ty::v128)) {
        return parts;
    }
    let ty = match lane.bits() * count.next_power_of_two() {
        _ if !VectorParts::holds(lane) => None,
        _ if count == 1 && matches!(lane, Ty::f16 | Ty::bf16) => None,
        ..64 if lane.is_int() && count > 1 => None,
        ..=64 => Some(Ty::f64),
        128 => Some(Ty::v128),
        _ if count.is_power_of_two() => Some(Ty::v128),
        _ => (lane.bits() == 64).then_some(Ty::f64),
    };
    ty.map_or(VectorParts::Lanes, |ty| VectorParts::Registers { ty, lane_bits: lane.bits() })
}
