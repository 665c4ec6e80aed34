//! The instructions on vectors, from SSE2 to AVX2.
//!
//! A row of a table is one operation. The forms in [`vector_family!`] repeat it for each encoding, with
//! its second operand in a register and in memory. Where the operators cannot say what it does, its
//! semantics are the intrinsic that names it.

mod across;
mod arithmetic;
mod convert;
mod cryptography;
mod flags;
mod floats;
mod lanes;
mod masked;
mod moves;
mod shuffles;

pub use across::*;
pub use arithmetic::*;
pub use convert::*;
pub use cryptography::*;
pub use flags::*;
pub use floats::*;
pub use lanes::*;
pub use masked::*;
pub use moves::*;
pub use shuffles::*;

/// What each file of rows needs.
mod prelude {
    pub(super) use dagsmith_desc::{instructions, patterns};

    pub(super) use super::vector_family;
    pub(super) use crate::features::*;
    pub(super) use crate::instructions::address::MEM;
    pub(super) use crate::instructions::how::*;
    pub(super) use crate::instructions::*;
    pub(super) use crate::registers::*;
    pub(super) use crate::tables::family;
}

/// `family!` with the forms that vector instructions share.
///
/// A form stands inside a loop over `ENCODINGS`, and is called `$F`. `$rows` is a loop over a table that
/// says `$row` for each operation. The table has the columns `OP`, `op`, `opcode`, `needs` and `wide`,
/// and the operation's `value`, whose inputs are `x`, `$y` and `imm`.
macro_rules! vector_family {
    ($($items:tt)*) => { family! {
        // The value of an intrinsic, which the columns `on_128` and `on_256` name.
        let $named = (intrinsic "llvm.x86.$call" $inputs);
        let $row = [<$V $OP $Y $FROM>] "$v$op" [op = $opcode] where [$gate] { $semantics };
        // Where the input `$y` is: how the row's name ends, its effects and its semantics.
        table SOURCES {
            source    FROM   y                touches  semantics;
            register  []     y                []       [out = $value];
            memory    [_RM]  (load.$vec $at)  [LOADS]  [$folded];
        }

        let $binary = for OPERANDS[$E] {
            let $inputs = x $y;
            form [<$F $E>]: $RF (x: $VEC in $first, y: $VEC in rm) -> (out: $VEC $result)
                    "%{y}, $last" [how = $L] {
                for SOURCES[register] { $rows }
            }
            form [<$F Load $E>]: $MF (x: $VEC in $first, $address) -> (out: $VEC $result)
                    "{@}, $last" [how = $L] {
                for SOURCES[memory] { $rows }
            }
        };

        let $binary_with_number = for OPERANDS[$E] {
            let $inputs = x $y imm;
            form [<$F $E>]: $RF (x: $VEC in $first, y: $VEC in rm, imm: UIMM8) -> (out: $VEC $result)
                    "${imm}, %{y}, $last" [how = $L] {
                for SOURCES[register] { $rows }
            }
            form [<$F Load $E>]: $MF (x: $VEC in $first, $address, imm: UIMM8) -> (out: $VEC $result)
                    "${imm}, {@}, $last" [how = $L] {
                for SOURCES[memory] { $rows }
            }
        };

        let $unary = for OPERANDS[$E] {
            let $inputs = $y;
            form [<$F $E>]: $RF (y: $VEC in rm) -> (out: $VEC in reg)
                    "%{y}, %{out}" [how = $L $no_v] {
                for SOURCES[register] { $rows }
            }
            form [<$F Load $E>]: $MF ($address) -> (out: $VEC in reg)
                    "{@}, %{out}" [how = $L $no_v] {
                for SOURCES[memory] { $rows }
            }
        };

        let $unary_with_number = for OPERANDS[$E] {
            let $inputs = $y imm;
            form [<$F $E>]: $RF (y: $VEC in rm, imm: UIMM8) -> (out: $VEC in reg)
                    "${imm}, %{y}, %{out}" [how = $L $no_v] {
                for SOURCES[register] { $rows }
            }
            form [<$F Load $E>]: $MF ($address, imm: UIMM8) -> (out: $VEC in reg)
                    "${imm}, {@}, %{out}" [how = $L $no_v] {
                for SOURCES[memory] { $rows }
            }
        };
        $($items)*
    }};
}
use vector_family;
