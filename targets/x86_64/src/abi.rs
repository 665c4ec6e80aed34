//! The System V calling convention. The front end has already classified structs: a small one is
//! its scalars, and any other is `byval`.

use dagsmith_desc::cc::{Bank, Convention, VaField, VaList, VectorParts};
use dagsmith_desc::{Machine, Reg, Ty, calling_convention};

use crate::registers::*;

const WORDS: &[Reg] = &[RDI, RSI, RDX, RCX, R8, R9];
const FLOATS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7];
/// C needs two of each. LLVM uses the others, and the x87 stack, for structs and vectors that are values.
const WORD_RESULTS: &[Reg] = &[RAX, RDX, RCX];
const FLOAT_RESULTS: &[Reg] = &[XMM0, XMM1, XMM2, XMM3];

/// Declares a convention, given the registers for results that are floats or doubles. A narrow
/// argument is extended to 32 bits, as gcc and clang do; gcc does not extend a result.
macro_rules! convention {
    ($name:ident, $scalar_results:expr) => {
        calling_convention! {
            $name {
                arguments {
                    any if BYVAL                        => CopyToStack;
                    word if NEST                        => Regs(&[R10]);
                    f32 | f64 | f128 | v128             => Regs(FLOATS);
                    f16 | bf16                          => Boxed(Ty::f32, FLOATS);
                    // An `__int128` is never split between registers and the stack. Other wide integers are.
                    word if HALF unless MEMBER          => Together(WORDS);
                    word if HALF unless MEMBER          => Stack;
                    i32 | word                          => Regs(WORDS);
                    i32 | word | f16 | bf16 | f32 | f64 => StackAligned(8);
                    f80 | f128 | v128                   => StackAligned(16);
                }
                returns {
                    f32 | f64        => Regs($scalar_results);
                    f128             => Regs(&[XMM0, XMM1]);
                    v128             => Regs(FLOAT_RESULTS);
                    f16 | bf16       => Boxed(Ty::f32, &[XMM0, XMM1, XMM2]);
                    f80              => Regs(&[ST0, ST1]);
                    f32 | f64        => Converted(Ty::f80, &[ST0, ST1]);
                    // A float that finds no register sends the result through memory, and not to an integer's.
                    f16 | bf16 | f32 | f64 | f80 | f128 | v128 => Stack;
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

/// The conventions that IR names by a number.
pub(crate) fn numbered_convention(_: &Machine, number: u16) -> Option<&'static Convention> {
    const X86_64_SYSV: u16 = 78;
    (number == X86_64_SYSV).then_some(&C)
}

/// The psABI has only vectors of 64 and 128 bits. The others are passed as LLVM passes them.
pub(crate) fn vector_parts(_: &Machine, lane: Ty, count: u32) -> VectorParts {
    if !VectorParts::holds(lane) {
        return VectorParts::promoted(Ty::v128, lane, count).unwrap_or(VectorParts::Lanes);
    }
    let padded_bits = lane.bits() * count.next_power_of_two();
    let is_few_halves = matches!(lane, Ty::f16 | Ty::bf16) && padded_bits < 128;
    if is_few_halves || count > 1 && (count.is_power_of_two() || padded_bits == 128) {
        VectorParts::Registers { ty: Ty::v128, lane_bits: lane.bits() }
    } else {
        VectorParts::Lanes
    }
}

/// With AVX, vectors of 256 bits go in the `ymm` registers, and wider ones in several of them or in `zmm`.
pub(crate) fn wide_vector_extension(cpu: &str, features: &[&str]) -> Option<&'static str> {
    #[rustfmt::skip]
    const CPUS_WITHOUT_AVX: &[&str] = &[
        "", "generic", "x86-64", "x86-64-v2", "nocona", "core2", "penryn", "bonnell", "atom",
        "silvermont", "slm", "goldmont", "goldmont-plus", "tremont", "nehalem", "corei7", "westmere",
        "k8", "opteron", "athlon64", "athlon-fx", "k8-sse3", "opteron-sse3", "athlon64-sse3",
        "amdfam10", "barcelona", "btver1",
    ];
    const NEED_AVX: &[&str] =
        &["fma", "fma4", "f16c", "xop", "vaes", "vpclmulqdq", "sha512", "sm3", "sm4"];
    const NEEDED_BY_AVX: &[&str] = &["avx", "sse4.2", "sse4.1", "ssse3", "sse3"];
    let decides = |feature: &&str| match feature.split_at_checked(1)? {
        ("+", name) => (name.starts_with("avx") || NEED_AVX.contains(&name)).then_some(true),
        (_, name) => NEEDED_BY_AVX.contains(&name).then_some(false),
    };
    let by_features = features.iter().rev().find_map(decides);
    by_features.unwrap_or(!CPUS_WITHOUT_AVX.contains(&cpu)).then_some("AVX")
}
