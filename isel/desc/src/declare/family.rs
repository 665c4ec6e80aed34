//! `family!`.

/// Writes a family of rows once, and repeats it over tables with named columns.
///
/// It wraps any items, such as [`instructions!`](crate::instructions) and
/// [`patterns!`](crate::patterns). These may stand anywhere in them:
///
/// | Written | Means |
/// |---|---|
/// | `table NAME { column …; cell …; … }` | A table, up to the end of the enclosing brackets |
/// | `for NAME { … }` | What is in the braces, once for each row |
/// | `for NAME[key …] { … }` | The same for the rows with these first cells, in this order |
/// | `let $name = …;` | A name for some tokens, up to the end of the enclosing brackets |
/// | `$name` | That, or the cell of the column `name` in the innermost loop that has one |
/// | `"add$name"` | The text of `$name`, within a string |
/// | `[<ADD $name _RR>]` | One identifier made of these; `$name:lower` is in lower case |
///
/// A cell is one word, number, string or group. `[…]` stands for what is in it, which may be
/// nothing. The names within a cell or a `let` are looked up where that is used.
///
/// ```
/// use dagsmith_desc::{family, formats, instructions, registers};
///
/// registers! { R0 = 0, R1 = 1; class GPR: word = [R0, R1]; }
/// formats! { R: 8 { op[7:4] size[3:2] rd[1] rs[0] } }
/// family! {
///     table SIZES {
///         bits  suffix  code  ty;
///         8     "b"     0     i8;
///         16    "h"     1     i16;
///     }
///     instructions! {
///         set LOADS;
///         for SIZES {
///             form [<Load $bits>]: R (rs: GPR) -> (rd: GPR) "{rd}, ({rs})" [size = $code] {
///                 [<LOAD $bits>]  "l$suffix"  [op = 1] { rd = (sextload.$ty rs) }
///                 [<LOADU $bits>] "l$suffixu" [op = 2] { rd = (zextload.$ty rs) }
///             }
///         }
///     }
/// }
/// assert_eq!((LOADS.len(), LOADU16.mnemonic, LOADU16.fixed.value), (4, "lhu", 0x24));
/// ```
///
/// A row with too few cells stops the build, as does a name, a table or a key that is unknown:
///
/// ```compile_fail
/// dagsmith_desc::family! { table SIZES { bits suffix; 8; } }
/// ```
#[macro_export]
macro_rules! family {
    ($($items:tt)*) => {
        $crate::declare::expand_family! { $crate::paste! { $($items)* } }
    };
}
