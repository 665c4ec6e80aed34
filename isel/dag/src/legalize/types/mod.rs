//! What becomes of an operation on an integer type that no register holds: a narrow one is
//! [promoted](promote), and a wide one is [split] into words.

#[doc(alias("PromoteIntegerResult"))]
mod chains;
mod pairs;
pub(super) mod promote;
#[doc(alias("ExpandIntegerResult"))]
pub(super) mod split;
