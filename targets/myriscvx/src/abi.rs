//! The calling conventions of the RISC-V psABI, `fastcc`, and one that passes only on the stack.
//!
//! The tables speak of words, so each serves 32 and 64 bits. The front end has already flattened
//! small structs into scalars. A float that gets no float register travels as an integer.

use dagsmith_desc::cc::{CallConv, Convention, MAX_VECTOR_INTEGER_BITS, VectorParts};
use dagsmith_desc::{Abi, Features, Machine, Reg, Requires, Ty, calling_convention};

use crate::registers::*;
use crate::{D, E, F};

const WORDS: &[Reg] = &[A0, A1, A2, A3, A4, A5, A6, A7];
const FLOATS: &[Reg] = &[FA0, FA1, FA2, FA3, FA4, FA5, FA6, FA7];
/// The other temporaries stay free for the target of a tail call and for large frames.
const FAST_WORDS: &[Reg] = &[A0, A1, A2, A3, A4, A5, A6, A7, T4, T5];
#[rustfmt::skip]
const FAST_FLOATS: &[Reg] = &[
    FA0, FA1, FA2, FA3, FA4, FA5, FA6, FA7, FT0, FT1, FT2, FT3, FT4, FT5, FT6, FT7,
];
const SAVED_WORDS: &[Reg] = &[S0, S1, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11];
#[rustfmt::skip]
const SAVED_ALL: &[Reg] = &[
    S0,  S1,  S2,  S3,  S4,  S5,  S6,  S7,  S8,  S9,  S10,  S11,
    FS0, FS1, FS2, FS3, FS4, FS5, FS6, FS7, FS8, FS9, FS10, FS11,
];
const STUB_CLOBBERS: &[Reg] = &[T0, T1, T2, T3];

/// Declares the three conventions of one float ABI, given the floats that its registers take.
macro_rules! conventions {
    ($c:ident $fast:ident $stack:ident: $([$($float:ident)|+])? saves $saved:ident, $bits:literal) => {
        conventions!(@one $c     WORDS      FLOATS      $saved $bits $($($float)+)?);
        conventions!(@one $fast  FAST_WORDS FAST_FLOATS $saved $bits $($($float)+)?);
        conventions!(@one $stack NONE       NONE        $saved $bits $($($float)+)?);
    };
    (@one $name:ident $words:ident $floats:ident $saved:ident $bits:literal $($($float:ident)+)?) => {
        calling_convention! {
            $name {
                arguments {
                    $(
                        $($float)|+ unless VARIADIC => Regs($floats);
                        f16 | bf16  unless VARIADIC => Boxed(Ty::f32, $floats);
                    )?
                    word if NEST            => Regs(&[T2]);
                    i32  if LIBRARY         => SignExtend;
                    any                     => IndirectOver(2);
                    word if VARIADIC & PAIR => AlignPair($words);
                    word                    => Regs($words);
                    word                    => Stack;
                }
                returns {
                    $(
                        $($float)|+ => Regs(&[FA0, FA1]);
                        f16 | bf16  => Boxed(Ty::f32, &[FA0, FA1]);
                    )?
                    word => Regs(&[A0, A1]);
                }
                max_result_registers: 2,
                callee_saved: $saved,
                callee_saved_float_bits: $bits,
                stack_align: 16,
                stub_clobbers: STUB_CLOBBERS,
                exception: Some([A0, A1]),
            }
        }
    };
}

const NONE: &[Reg] = &[];

conventions!(SOFT   FAST_SOFT   STACK_SOFT:               saves SAVED_WORDS, 0);
conventions!(SINGLE FAST_SINGLE STACK_SINGLE: [f32]       saves SAVED_ALL,   32);
conventions!(DOUBLE FAST_DOUBLE STACK_DOUBLE: [f32 | f64] saves SAVED_ALL,   64);

const EMBEDDED_WORDS: &[Reg] = &[A0, A1, A2, A3, A4, A5];

calling_convention! {
    /// ilp32e. Nothing is aligned beyond a word, so a variadic pair may start in any register.
    EMBEDDED {
        arguments {
            word if NEST => Regs(&[T2]);
            any          => IndirectOver(2);
            word         => Regs(EMBEDDED_WORDS);
            word         => Stack;
        }
        returns {
            word => Regs(&[A0, A1]);
        }
        max_result_registers: 2,
        callee_saved: &[S0, S1],
        callee_saved_float_bits: 0,
        stack_align: 4,
        stub_clobbers: &[T0, T1, T2],
        exception: Some([A0, A1]),
    }
}

/// Every general register that a tail call or a PLT entry does not need.
#[rustfmt::skip]
const SAVED_MOST: &[Reg] = &[
    S0, S1, T0, A0, A1, A2, A3, A4, A5, A6, A7, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, T4, T5, T6,
];

/// `preserve_mostcc` for the ABI whose convention is `c`. It preserves no float, not even those that C's does.
const fn preserve_most(c: &Convention, callee_saved: &'static [Reg]) -> Convention {
    Convention {
        name: "PRESERVE_MOST",
        callee_saved,
        callee_saved_float_bits: 0,
        binds_eagerly: true,
        ..*c
    }
}

/// Each convention of C, with its `preserve_mostcc`.
static PRESERVE_MOST: [(&Convention, Convention); 7] = [
    (&SOFT, preserve_most(&SOFT, SAVED_MOST)),
    (&SINGLE, preserve_most(&SINGLE, SAVED_MOST)),
    (&DOUBLE, preserve_most(&DOUBLE, SAVED_MOST)),
    (&STACK_SOFT, preserve_most(&STACK_SOFT, SAVED_MOST)),
    (&STACK_SINGLE, preserve_most(&STACK_SINGLE, SAVED_MOST)),
    (&STACK_DOUBLE, preserve_most(&STACK_DOUBLE, SAVED_MOST)),
    (&EMBEDDED, preserve_most(&EMBEDDED, &[S0, S1, T0, A0, A1, A2, A3, A4, A5])),
];

/// The conventions that IR names by a number.
pub(crate) fn numbered_convention(machine: &Machine, number: u16) -> Option<&'static Convention> {
    let (_, most) = PRESERVE_MOST.iter().find(|(c, _)| std::ptr::eq(*c, machine.abi().c))?;
    (CallConv(number) == CallConv::PRESERVE_MOST).then_some(most)
}

/// Whether `machine` follows ilp32e.
pub(crate) fn is_embedded(machine: &Machine) -> bool {
    std::ptr::eq(machine.abi().c, &EMBEDDED)
}

/// A front end passes C's vectors as integers or by address. One that is left in IR is passed as LLVM
/// passes it: floats that the machine has go one by one, and other lanes are the words of one integer.
pub(crate) fn vector_parts(machine: &Machine, lane: Ty, count: u32) -> VectorParts {
    let lane_bits = lane.bits().next_power_of_two().max(machine.word().bits());
    let is_scalar = if lane.is_float() { machine.is_legal(lane) } else { count == 1 };
    if is_scalar || count.saturating_mul(lane_bits) > MAX_VECTOR_INTEGER_BITS {
        VectorParts::Lanes
    } else {
        VectorParts::Integer { lane_bits }
    }
}

macro_rules! abis {
    ($([$($name:literal),+] $needs:expr => $c:ident, $fast:ident, $library:ident;)+) => {
        &[$(Abi { names: &[$($name),+], requires: $needs, c: &$c, fast: &$fast, library: &$library }),+]
    };
}

const SOFT_FLOAT: Features = Features::empty();

const fn rv32(all: Features) -> Requires {
    Requires { all, none: Features::WORD64.union(E) }
}

/// A stack that is aligned to four bytes cannot hold the registers of D.
const ILP32E: Requires = Requires::NOTHING.without(Features::WORD64).without(D);

const fn rv64(all: Features) -> Requires {
    Requires { all: all.union(Features::WORD64), none: Features::empty() }
}

/// The ABIs of the 32-bit target.
pub static ABIS32: &[Abi] = abis! {
    ["ilp32d"]              rv32(D)          => DOUBLE,       FAST_DOUBLE,  DOUBLE;
    ["ilp32f"]              rv32(F)          => SINGLE,       FAST_SINGLE,  SINGLE;
    ["ilp32", "lp32", "lp"] rv32(SOFT_FLOAT) => SOFT,         FAST_SOFT,    SOFT;
    ["stack", "stack32"]    rv32(D)          => STACK_DOUBLE, STACK_DOUBLE, DOUBLE;
    ["stack", "stack32"]    rv32(F)          => STACK_SINGLE, STACK_SINGLE, SINGLE;
    ["stack", "stack32"]    rv32(SOFT_FLOAT) => STACK_SOFT,   STACK_SOFT,   SOFT;
    ["ilp32e"]              ILP32E           => EMBEDDED,     EMBEDDED,     EMBEDDED;
};

/// The ABIs of the 64-bit target.
pub static ABIS64: &[Abi] = abis! {
    ["lp64d"]              rv64(D)          => DOUBLE,       FAST_DOUBLE,  DOUBLE;
    ["lp64f"]              rv64(F)          => SINGLE,       FAST_SINGLE,  SINGLE;
    ["lp64", "lp", "lp32"] rv64(SOFT_FLOAT) => SOFT,         FAST_SOFT,    SOFT;
    ["stack", "stack32"]   rv64(D)          => STACK_DOUBLE, STACK_DOUBLE, DOUBLE;
    ["stack", "stack32"]   rv64(F)          => STACK_SINGLE, STACK_SINGLE, SINGLE;
    ["stack", "stack32"]   rv64(SOFT_FLOAT) => STACK_SOFT,   STACK_SOFT,   SOFT;
};
