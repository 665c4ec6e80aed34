//! Conditions for a machine with flags, and the patterns that take comparisons to them.
//!
//! A condition is a truth table for [`Op::flags_hold`](crate::Op::flags_hold): bit `n` says whether
//! it holds when the flags are `n`. Tables combine with `&`, `|` and `^`, and `ALWAYS ^ c` is the
//! opposite of `c`. Those named after comparisons hold after `(sub_flags x y)`.

/// Any flags.
pub const ALWAYS: i64 = 0xffff;
/// The result's top bit is set.
pub const NEGATIVE: i64 = 0xff00;
/// The result is zero.
pub const ZERO: i64 = 0xf0f0;
/// A sum carried, or a difference borrowed.
pub const CARRY: i64 = 0xcccc;
/// The result overflowed as a signed number.
pub const OVERFLOW: i64 = 0xaaaa;

/// The negative flag as a bit of the flags, for a mask.
pub const N_FLAG: i64 = 8;
/// The zero flag as a bit of the flags.
pub const Z_FLAG: i64 = 4;
/// The carry flag as a bit of the flags.
pub const C_FLAG: i64 = 2;
/// The overflow flag as a bit of the flags.
pub const V_FLAG: i64 = 1;

/// `x == y`.
pub const EQ: i64 = ZERO;
/// `x != y`.
pub const NE: i64 = ALWAYS ^ EQ;
/// Signed `x < y`.
pub const LT: i64 = NEGATIVE ^ OVERFLOW;
/// Signed `x >= y`.
pub const GE: i64 = ALWAYS ^ LT;
/// Signed `x <= y`.
pub const LE: i64 = LT | EQ;
/// Signed `x > y`.
pub const GT: i64 = ALWAYS ^ LE;
/// Unsigned `x < y`.
pub const ULT: i64 = CARRY;
/// Unsigned `x >= y`.
pub const UGE: i64 = ALWAYS ^ ULT;
/// Unsigned `x <= y`.
pub const ULE: i64 = ULT | EQ;
/// Unsigned `x > y`.
pub const UGT: i64 = ALWAYS ^ ULE;

/// After `(float_flags x y)`: either is a NaN. [`EQ`], [`GT`] and [`GE`] hold only for ordered
/// floats, as do [`NEGATIVE`] for less and [`ULE`]; their opposites also hold for unordered ones.
pub const UNORDERED: i64 = OVERFLOW;
/// After `(float_flags x y)`: neither is a NaN.
pub const ORDERED: i64 = ALWAYS ^ UNORDERED;
/// The result's top bit is clear.
pub const NOT_NEGATIVE: i64 = ALWAYS ^ NEGATIVE;

/// Declares the patterns that turn the ten comparisons of a register class into `sub_flags` and
/// `flags_hold`. Those are selected in turn, so the target only gives its instructions semantics.
///
/// | Row | Needs, for each of the [conditions](crate::conditions) |
/// |---|---|
/// | `set NAME: branch(GPR);` | `(brcond (flags_hold f {EQ}) target)` |
/// | `set NAME: value(GPR);` | `rd = (flags_hold f {EQ})` |
/// | `set NAME: select(GPR, FPR);` | `rd = (select (flags_hold f {EQ}) x y)`, with `x` and `y` in `FPR` |
#[macro_export]
macro_rules! flag_patterns {
    ($($(#[$doc:meta])* set $set:ident : $use:ident ($class:ident $(, $chosen:ident)?);)+) => {$(
        $crate::__flag_patterns!($use [$(#[$doc])*] $set $class $($chosen)?;
            seteq EQ  setne NE  setlt LT  setge GE  setle LE  setgt GT  setult ULT  setuge UGE  setule ULE  setugt UGT);
    )+};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __flag_patterns {
    (branch [$($doc:tt)*] $set:ident $class:ident; $($op:ident $table:ident)+) => { $crate::paste! { $crate::patterns! {
        $($doc)* set $set;
        $([<$set:lower _ $table:lower>](x: $class, y: $class, to: LABEL) (brcond ($op x y) to)
            => (brcond (flags_hold (sub_flags x y) {$crate::conditions::$table}) to);)+
        [<$set:lower _set>](c: $class, to: LABEL) (brcond c to)
            => (brcond (flags_hold (sub_flags c 0) {$crate::conditions::NE}) to);
    }}};
    (value [$($doc:tt)*] $set:ident $class:ident; $($op:ident $table:ident)+) => { $crate::paste! { $crate::patterns! {
        $($doc)* set $set;
        $([<$set:lower _ $table:lower>](x: $class, y: $class) ($op x y)
            => (flags_hold (sub_flags x y) {$crate::conditions::$table});)+
    }}};
    (select [$($doc:tt)*] $set:ident $class:ident $chosen:ident; $($op:ident $table:ident)+) => { $crate::paste! { $crate::patterns! {
        $($doc)* set $set;
        $([<$set:lower _ $table:lower>](x: $class, y: $class, yes: $chosen, no: $chosen) (select ($op x y) yes no)
            => (select (flags_hold (sub_flags x y) {$crate::conditions::$table}) yes no);)+
        [<$set:lower _set>](c: $class, yes: $chosen, no: $chosen) (select c yes no)
            => (select (flags_hold (sub_flags c 0) {$crate::conditions::NE}) yes no);
    }}};
}
