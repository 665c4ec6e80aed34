//! The instructions of Armv8.0 that compilers use, a file for each kind, and the layouts that they share.
//!
//! A name that ends in `_W` or `_X` works on 32 or 64 bits, and one in `_S` or `_D` on a single or a double.

mod arithmetic;
mod atomic;
mod bits;
mod control;
mod float;
mod memory;
mod vector;

pub use arithmetic::*;
pub use atomic::*;
pub use bits::*;
pub use control::*;
pub use float::*;
pub use memory::*;
pub use vector::*;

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

/// Calls a macro for each width, with its letter, the bit that selects it, and its number of bits.
macro_rules! each_width {
    ($declare:ident $($more:tt)*) => {
        $declare!(W 0 32 $($more)*);
        $declare!(X 1 64 $($more)*);
    };
}
pub(crate) use each_width;
