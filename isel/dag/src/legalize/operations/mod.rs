//! What becomes of an operation that no pattern covers: other operations, or a library call.

pub(super) mod bits;
mod branch;
mod compare;
pub(super) mod coverage;
pub(super) mod encoding;
pub(super) mod expand;
pub(super) mod float;
mod logic;
pub(super) mod math;
mod shift;
