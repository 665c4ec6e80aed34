//! The calling conventions: System V's, its variants that preserve more or less, and Microsoft's.
//!
//! The front end has already classified structs. Under System V a small one is its scalars, and any
//! other is `byval`. Under Microsoft's convention it is one integer, or the address of a copy.

use dagsmith_desc::cc::{Bank, CallConv, Convention, VaField, VaList, VectorParts};
use dagsmith_desc::{Machine, Reg, Ty, calling_convention};

use crate::registers::*;

const WORDS: &[Reg] = &[RDI, RSI, RDX, RCX, R8, R9];
const FLOATS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7];
/// C needs two of each. LLVM uses the others, and the x87 stack, for structs and vectors that are values.
const WORD_RESULTS: &[Reg] = &[RAX, RDX, RCX];
const FLOAT_RESULTS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3];

/// Declares a convention, given the registers for results that are floats or doubles, and any rows
/// that come before C's. A narrow argument is extended to 32 bits, as gcc and clang do; gcc does
/// not extend a result.
macro_rules! convention {
    ($name:ident, $scalar_results:expr $(, { $($first_rows:tt)* })?) => {
        calling_convention! {
            $name {
                arguments {
                    $($($first_rows)*)?
                    any if BYVAL                        => CopyToStack;
                    word if NEST                        => Regs(&[R10]);
                    f32 | f64 | f128 | v128             => Regs(FLOATS);
                    v256 unless VARIADIC                => Regs(FLOATS);
                    f16 | bf16                          => Boxed(Ty::f32, FLOATS);
                    // An `__int128` is never split between registers and the stack. Other wide integers are.
                    word if HALF unless MEMBER          => Together(WORDS);
                    word if HALF unless MEMBER          => Stack;
                    i32 | word                          => Regs(WORDS);
                    i32 | word | f16 | bf16 | f32 | f64 => StackAligned(8);
                    f80 | f128 | v128                   => StackAligned(16);
                    v256                                => StackAligned(32);
                }
                returns {
                    f32 | f64        => Regs($scalar_results);
                    f128             => Regs(&[XMM0, XMM1]);
                    v128 | v256      => Regs(FLOAT_RESULTS);
                    f16 | bf16       => Boxed(Ty::f32, &[XMM0, XMM1, XMM2]);
                    f80              => Regs(&[FP0, FP1]);
                    f32 | f64        => Converted(Ty::f80, &[FP0, FP1]);
                    // A float that finds no register sends the result through memory, and not to an integer's.
                    f16 | bf16 | f32 | f64 | f80 | f128 | v128 | v256 => Stack;
                    i32 | word       => Regs(WORD_RESULTS);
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
    };
}

convention!(C, &[XMM0, XMM1]);
convention!(FAST, &[XMM0, XMM1, XMM2]);

convention!(IN_MORE_REGISTERS, &[XMM0, XMM1], {
    i32 | word unless SHORT => Regs(&[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX]);
});

/// `rax` is preserved even where C would hand back the address of a struct in it.
static PRESERVE_MOST: Convention = Convention {
    name: "PRESERVE_MOST",
    struct_value_result: None,
    callee_saved: &[RBP, R15, R14, R13, R12, RBX, RAX, RCX, RDX, RSI, RDI, R8, R9, R10],
    binds_eagerly: true,
    ..C
};

/// llc's callees zero the upper halves of the `ymm` registers after they have restored them.
#[rustfmt::skip]
static PRESERVE_ALL: Convention = Convention {
    name: "PRESERVE_ALL",
    callee_saved: &[
        RBP, R15, R14, R13, R12, RBX, RAX, RCX, RDX, RSI, RDI, R8, R9, R10,
        XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15,
    ],
    trusted_float_bits: 128,
    ..PRESERVE_MOST
};

/// C's `va_list` knows nothing of the first four argument registers.
static PRESERVE_NONE: Convention = Convention {
    name: "PRESERVE_NONE",
    callee_saved: &[RBP],
    callee_saved_float_bits: 0,
    va_list: VaList::None,
    binds_eagerly: true,
    ..IN_MORE_REGISTERS
};

const WIN64_WORDS: &[Reg] = &[RCX, RDX, R8, R9];
const WIN64_FLOATS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3];

calling_convention! {
    /// Microsoft's, which has its own table only for arguments. Each takes one word.
    WIN64_ARGUMENTS {
        arguments {
            word if NEST                        => Regs(&[R10]);
            f80 | f128 | v128 | v256            => IndirectOver(1);
            f16 | bf16                          => Promote(Ty::f32);
            f32 | f64                           => Positional(WIN64_FLOATS, WIN64_WORDS);
            i32 | word                          => Positional(WIN64_WORDS, WIN64_FLOATS);
            i32 | word | f16 | bf16 | f32 | f64 => StackAligned(8);
        }
        returns {}
    }
}

#[rustfmt::skip]
static WIN64: Convention = Convention {
    name: "WIN64",
    arguments: WIN64_ARGUMENTS.arguments,
    callee_saved: &[
        RBP, R15, R14, R13, R12, RBX, RSI, RDI, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15,
    ],
    callee_saved_float_bits: 128,
    home_area: WIN64_WORDS,
    va_list: VaList::Cursor,
    float_count: None,
    float_mirrors: &[(XMM0, RCX), (XMM1, RDX), (XMM2, R8), (XMM3, R9)],
    ..C
};

/// The conventions that IR names by a number.
pub(crate) fn numbered_convention(_: &Machine, number: u16) -> Option<&'static Convention> {
    match CallConv(number) {
        CallConv::SYSV64 => Some(&C),
        CallConv::WIN64 => Some(&WIN64),
        CallConv::PRESERVE_MOST => Some(&PRESERVE_MOST),
        CallConv::PRESERVE_ALL => Some(&PRESERVE_ALL),
        CallConv::PRESERVE_NONE => Some(&PRESERVE_NONE),
        _ => None,
    }
}

/// The psABI has only vectors of 64, 128 and 256 bits. The others are passed as LLVM passes them.
pub(crate) fn vector_parts(machine: &Machine, lane: Ty, count: u32) -> VectorParts {
    if !VectorParts::holds(lane) {
        return VectorParts::promoted(Ty::v128, lane, count).unwrap_or(VectorParts::Lanes);
    }
    let padded_bits = lane.bits() * count.next_power_of_two();
    let is_few_halves = matches!(lane, Ty::f16 | Ty::bf16) && padded_bits < 128;
    if is_few_halves || count > 1 && (count.is_power_of_two() || padded_bits == 128) {
        let ty = machine.vector_register_for(u64::from(lane.bits() * count));
        VectorParts::Registers { ty, lane_bits: lane.bits() }
    } else {
        VectorParts::Lanes
    }
}

/// With AVX-512, vectors of 512 bits go in the `zmm` registers.
pub(crate) fn wide_vector_extension(cpu: &str, features: &[&str]) -> Option<&'static str> {
    const NEEDED_BY_IT: &[&str] =
        &["avx512f", "avx2", "fma", "f16c", "avx", "sse4.2", "sse4.1", "ssse3", "sse3"];
    let decides = |feature: &&str| match feature.split_at_checked(1)? {
        ("+", name) => (name.starts_with("avx512") || name.starts_with("avx10")).then_some(true),
        (_, name) => NEEDED_BY_IT.contains(&name).then_some(false),
    };
    // A CPU that is not in the table is a later one.
    let known = crate::CPUS.iter().find(|known| known.name == cpu);
    let by_cpu = known.map_or(!cpu.is_empty(), |known| known.features.contains(crate::AVX512F));
    features.iter().rev().find_map(decides).unwrap_or(by_cpu).then_some("AVX-512")
}
