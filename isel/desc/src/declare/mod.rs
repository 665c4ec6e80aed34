//! The macros that declare features, registers, formats and instructions, and their checks.
//!
//! The macros only turn tokens into static data, by repetition. rustc resolves the names, and the
//! `const` functions here check each row and name it when they stop the build.

mod check;
mod double_word;
mod family;
mod instructions;
mod registers;

pub(crate) use check::same;
pub use check::{
    Row, check_alias, check_class, check_expansion, check_form, check_format, placeholder,
};
pub use dagsmith_family::{at_row, expand as expand_family};

use crate::Extension;

/// Declares features, each a `pub const` of [`Features`](crate::Features), and their table.
///
/// A row gives the constant, the name in `-mattr`, the features that come with it and a line of
/// help. Bits are numbered in order, from zero or from the number after `from`.
///
/// ```
/// dagsmith_desc::features! {
///     set FEATURES from 8;
///     SINGLE "f"          "single-precision floats";
///     DOUBLE "d" [SINGLE] "double-precision floats";
/// }
/// assert_eq!(FEATURES[1].implies, SINGLE);
/// assert_eq!(DOUBLE.bits(), 1 << 9);
/// ```
#[macro_export]
macro_rules! features {
    (set $set:ident $(from $first:expr)?;
     $($feature:ident $name:literal $([$($implied:ident),+])? $about:literal;)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum $set { $($feature),+ }
        impl $set { const FIRST: u32 = [$($first,)? 0][0]; }
        $(#[doc = concat!("The feature `", $name, "`: ", $about, ".")]
        pub const $feature: $crate::Features = $crate::Features::bit($set::FIRST + $set::$feature as u32);)+
        /// A table of features.
        pub static $set: &[$crate::Feature] = &[$($crate::Feature {
            name: $name,
            bit: $feature,
            implies: $crate::Features::empty()$($(.union($implied))+)?,
            about: $about,
        }),+];
    };
}

/// A [`Target`](crate::Target) with more [`Extension`]s: `extend!(BASE, MORE, …)`, for a `static`.
#[macro_export]
macro_rules! extend {
    ($base:path, $($extension:path),+ $(,)?) => {{
        // Items are not hygienic, so these names must be none that a caller would pass.
        const __ADDED: &[&$crate::Extension] = &[$(&$extension),+];
        static __ALL: [&$crate::Extension; $base.extensions.len() + __ADDED.len()] =
            $crate::declare::joined($base.extensions, __ADDED);
        $crate::Target { extensions: &__ALL, ..$base }
    }};
}

/// The extensions of a target, and then those that are added.
pub const fn joined<const N: usize>(
    own: &[&'static Extension],
    added: &[&'static Extension],
) -> [&'static Extension; N] {
    let mut all = [&Extension::EMPTY; N];
    let (head, tail) = all.split_at_mut(own.len());
    head.copy_from_slice(own);
    tail.copy_from_slice(added);
    all
}

/// The condition `FEATURE, !FEATURE, …`, on top of another.
#[doc(hidden)]
#[macro_export]
macro_rules! __requires {
    ($so_far:expr;) => { $so_far };
    ($so_far:expr; , $($rest:tt)*) => { $crate::__requires!($so_far; $($rest)*) };
    ($so_far:expr; !$off:ident $($rest:tt)*) => { $crate::__requires!($so_far.without($off); $($rest)*) };
    ($so_far:expr; $on:ident $($rest:tt)*) => { $crate::__requires!($so_far.with($on); $($rest)*) };
}
