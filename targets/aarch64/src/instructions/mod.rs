//! The instructions of Armv8.0 and of some extensions, a file for each kind, and the layouts that they share.
//!
//! A name that ends in `_W` or `_X` works on 32 or 64 bits, and one in `_S` or `_D` on a single or a double.
//! Such rows are families over the tables in `tables.rs`.

#![allow(
    clippy::eq_op,
    clippy::erasing_op,
    clippy::identity_op,
    reason = "a family computes its fields with the same formula for every row"
)]

mod arithmetic;
mod atomic;
mod bits;
mod control;
mod float;
mod handwritten;
mod lse;
mod memory;
mod neon;
mod stored;
mod system;

pub use arithmetic::*;
pub use atomic::*;
pub use bits::*;
pub use control::*;
pub use float::*;
pub use handwritten::*;
pub use lse::*;
pub use memory::*;
pub use neon::*;
pub use stored::*;
pub use system::*;

use dagsmith_desc::{Alias, Inst};

/// Of two rules that are equally good, and of two spellings that fit, the earlier wins.
#[rustfmt::skip]
pub(crate) static ALL: &[&[&Inst]] = &[
    SUMS, ARITHMETIC, BITS, LOGIC, EXTENDING, DOUBLE_WORDS, PRODUCTS, EXTENSIONS, ACCESSING, PAIRING, ATOMIC, CONTROL,
    FLOAT, CONVERSIONS, INTEGER_LANES, NARROW_LANES, WIDENING_LANES, FLOAT_LANES, OTHER_LANES, VECTOR_BITS, STORED,
    NARROWING_LANES, ACROSS_LANES, BY_LANE, INTEGERS_T, MIXED_T, UNARY_T, FLOATS_T, SHIFTS_T, BY_LANE_T, MOVES_T,
    STRUCTURES, CRYPTOGRAPHY, SINGLE_ATOMIC, SYSTEM_ACCESS, HANDWRITTEN,
];

#[rustfmt::skip]
pub(crate) static ALIASES: &[&[Alias]] = &[
    ARITHMETIC_ALIASES, EXTENDING_ALIASES, BITS_ALIASES, EXTENSION_ALIASES, ACCESS_ALIASES, PAIR_ALIASES,
    CONTROL_ALIASES, FLOAT_ALIASES, INTEGER_ALIASES, MOVE_ALIASES, UPDATE_ALIASES, SYSTEM_ALIASES, HANDWRITTEN_ALIASES,
];

dagsmith_desc::formats! {
    /// Up to three registers.
    THREE:  32 { sf[31] op[30:21] rm[20:16] low[15:10]             rn[9:5] rd[4:0] }
    /// Four registers.
    FOUR:   32 { sf[31] op[30:21] rm[20:16] minus[15] ra[14:10]    rn[9:5] rd[4:0] }
    /// Three registers and a condition.
    CHOICE: 32 { sf[31] op[30:21] rm[20:16] cond[15:12] low[11:10] rn[9:5] rd[4:0] }
    /// An instruction without operands.
    WHOLE:  32 { bits[31:0] }
}
