//! What becomes of an operation on an integer type that no register holds: a narrow one is
//! [promoted](promote), and a wide one is [split] into words.

pub(super) mod promote;
pub(super) mod split;
