//! The instructions, a file for each part of the instruction set, and the layouts and immediates
//! that they share.
//!
//! A name ends in its operands, destination first: `R` is a register, `M` memory and `I` an
//! immediate. An address is the four operands `b`, `i`, `s` and `d`: base, index, scale and
//! displacement. Rows that come in several sizes or conditions are families over the tables in
//! `tables.rs`. A vector instruction has up to three encodings: `PADDB`, `VPADDB`, and `VPADDB_Y` on
//! 256 bits.

#![allow(
    clippy::eq_op,
    clippy::identity_op,
    reason = "a family computes its fields with the same formula for every row"
)]

pub(crate) mod address;
mod arithmetic;
mod atomic;
mod bits;
mod bmi;
mod control;
mod extended;
mod float;
mod moves;
mod stored;
mod system;
mod vector;

pub use arithmetic::*;
pub use atomic::*;
pub use bits::*;
pub use bmi::*;
pub use control::*;
use dagsmith_desc::{Alias, ImmKind, Inst, formats};
pub use extended::*;
pub use float::*;
pub use moves::*;
pub use stored::*;
pub use system::*;
pub use vector::*;

use crate::codec::vex::{VEX_ADDRESS, VEX_REGISTERS};
use crate::codec::{REGISTERS_ONLY, WITH_ADDRESS};

/// Of two rules that are equally good, and of two spellings that fit, the earlier wins.
#[rustfmt::skip]
pub(crate) static ALL: &[&[&Inst]] = &[
    MOVES, COMPARES, ARITHMETIC, UPDATES, OPAQUE_ARITHMETIC, CARRIES, DOUBLE_WORDS, PRODUCTS, BIT_MANIPULATION,
    SHIFTS, BITS, JUMPS, CONDITIONALS, FLOATS, FUSED, VECTOR_MOVES, X87, EXTENDED, CROSSINGS, EXCHANGES, SYSTEM, VECTORS,
    VECTOR_SHIFTS, VECTOR_FLOATS, SHUFFLES, CONVERSIONS, LANE_MOVES, ACROSS_HALVES, MASKED, TESTS, CRYPTOGRAPHY,
    STORED, STORED_EXTENDED,
];

pub(crate) static ALIASES: &[&[Alias]] = &[MOVE_ALIASES, CONDITION_ALIASES, FLOAT_ALIASES];

formats! {
    /// Registers only. `op` is a mandatory prefix, an escape and the opcode, a byte each; the
    /// escape `38` stands for `0f 38`. `how` has the flags of [`how`].
    R: 48 via REGISTERS_ONLY {                  rm[47:36]          reg[35:32] how[31:24] op[23:0] imm[] }
    /// The fields of `R`, with an address in place of the second register.
    M: 56 via WITH_ADDRESS   { s[55:52] i[51:44] b[43:36] d[]      reg[35:32] how[31:24] op[23:0] imm[] }
    /// The fields of `R` in the VEX encoding, with a third register `v`, which is zero if unused.
    V: 64 via VEX_REGISTERS  {          v[63:56] rm[55:36]                        reg[35:32] how[31:24] op[23:0] imm[] }
    /// The fields of `M` in the VEX encoding.
    VM: 64 via VEX_ADDRESS   {          v[63:56] s[55:52] i[51:44] b[43:36] d[]   reg[35:32] how[31:24] op[23:0] imm[] }
    /// `V` with a fourth register.
    V4: 64 via VEX_REGISTERS { w[63:60] v[59:56] rm[55:36]                        reg[35:32] how[31:24] op[23:0] }
    /// `VM` with a fourth register.
    VM4: 64 via VEX_ADDRESS  { w[63:60] v[59:56] s[55:52] i[51:44] b[43:36] d[]   reg[35:32] how[31:24] op[23:0] }
    /// A prefix that is written as an instruction.
    PREFIX: 8  { op[7:0] }
    /// A jump of a few bytes.
    SHORT:  16 { target[15:8] op[7:0] }
    /// A jump or a call.
    NEAR:   40 { target[39:8] op[7:0] }
    /// A branch at any distance.
    BRANCH: 48 { target[47:16] op[15:8] escape[7:0] }
}

/// The flags of the field `how`.
pub mod how {
    /// No prefix for the size: 32 bits, or the instruction's only size.
    pub const L: u64 = 0;
    /// The operands have 16 bits.
    pub const W: u64 = 1;
    /// The operands have 64 bits.
    pub const Q: u64 = 2;
    /// `reg` is a byte register.
    pub const BYTE_REG: u64 = 4;
    /// `rm` is a byte register.
    pub const BYTE_RM: u64 = 8;
    /// `rm` is added to the opcode, and there is no ModRM byte.
    pub const IN_OPCODE: u64 = 16;
    /// There is no ModRM byte, and no register.
    pub const BARE: u64 = 32;
    /// The address counts from the thread pointer.
    pub const FS: u64 = 64;
    /// With VEX: the vectors have 256 bits.
    pub const WIDE: u64 = 128;
    /// With VEX: the last byte names a fourth register.
    pub const FOURTH: u64 = 16;
    /// With VEX: the index of the address is a vector register.
    pub const VECTOR_INDEX: u64 = 8;
}

/// The `BITS` bits of an operand of that size, which may be written with either sign.
const fn either_sign<const BITS: u8>() -> ImmKind {
    ImmKind::signed(BITS).coded(
        |value| {
            (-1 << (BITS - 1)..1 << BITS)
                .contains(&value)
                .then_some(value as u64 & ((1 << BITS) - 1))
        },
        |bits| Some((bits as i64) << (64 - BITS) >> (64 - BITS)),
    )
}

/// A distance of `BITS` bits, which the CPU counts from the end of an instruction of `LEN` bytes.
const fn distance<const BITS: u8, const LEN: i64>() -> ImmKind {
    ImmKind::signed(BITS).pc_relative().coded(
        |value| ImmKind::signed(BITS).encode(value.checked_sub(LEN)?),
        |bits| Some(ImmKind::signed(BITS).decode(bits)? + LEN),
    )
}

/// The immediate of an instruction on bytes.
pub static IMM8: ImmKind = either_sign::<8>();
/// The immediate of an instruction on 16 bits.
pub static IMM16: ImmKind = either_sign::<16>();
/// The immediate of an instruction on 32 bits.
pub static IMM32: ImmKind = either_sign::<32>();
/// The immediate of an instruction on 64 bits, and the displacement of an address.
pub static SIMM32: ImmKind = ImmKind::signed(32);
/// Any number.
pub static IMM64: ImmKind = ImmKind::signed(64);
/// The amount of a shift, or a byte that picks something.
pub static UIMM8: ImmKind = ImmKind::unsigned(8);
/// The bytes of arguments that a return pops.
pub static UIMM16: ImmKind = ImmKind::unsigned(16);
/// What the index of an address is multiplied by.
pub static SCALE: ImmKind = ImmKind::unsigned(4).coded(
    |scale| matches!(scale, 1 | 2 | 4 | 8).then(|| scale.ilog2().into()),
    |bits| (bits < 4).then(|| 1 << bits),
);
static SHORT_OFFSET: ImmKind = distance::<8, 2>();
static NEAR_OFFSET: ImmKind = distance::<32, 5>();
static BRANCH_OFFSET: ImmKind = distance::<32, 6>();
