//! Advanced SIMD, or NEON, and the cryptographic instructions that use its registers.
//!
//! There are two sorts of row. One whose name ends in `_T` takes its [arrangement](crate::arrangements) as
//! the operand `t`, and so stands for an instruction in all its shapes. It serves assembly, and the
//! intrinsic that it names. A row in [`whole`] or [`widening`] is one shape of such an instruction, and
//! has the semantics by which ordinary IR selects it.

mod crypto;
mod element;
mod float;
mod integer;
mod moves;
mod shifts;
mod structures;
mod whole;
mod widening;

pub use crypto::*;
pub use element::*;
pub use float::*;
pub use integer::*;
pub use moves::*;
pub use shifts::*;
pub use structures::*;
pub use whole::*;
pub use widening::*;

/// [`family!`](crate::tables::family) with what the rows that take an arrangement share.
macro_rules! arranged {
    ($($items:tt)*) => { crate::tables::family! {
        // The bit `U`. It tells signed from unsigned, or else it is 0 or 1 and adds no letter.
        table SIGNS {
            key  s    u;
            S    "s"  0;
            U    "u"  1;
            0    ""   0;
            1    ""   1;
        }
        // The half of the narrow vector, for an instruction that widens or narrows.
        table PARTS {
            PART   part;
            _LOW   "";
            _HIGH  "2";
        }
        let $NAME = [<$s:upper $op:upper _T>];
        let $PART_NAME = [<$s:upper $op:upper $part _T>];
        // The intrinsic of the row's mnemonic. `intrinsics::neon` gives it the arrangement of its types.
        let $named = "llvm.aarch64.neon.$s$op$part.*";
        let $part = "";
        $($items)*
    }};
}
use arranged;
