//! What becomes of an operation that no pattern covers: other operations, or a library call.

pub(super) mod bits;
mod compare;
pub(super) mod coverage;
pub(super) mod encoding;
pub(super) mod expand;
pub(super) mod float;
pub(super) mod math;
