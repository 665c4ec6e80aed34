//! Small data structures that know nothing of register allocation.

pub(crate) mod bits;
mod ids;
mod sets;

pub(crate) use ids::{Id, IdRange, IdVec, Maybe, Span, covers, id_types, refill};
pub(crate) use sets::{DenseMap, DisjointSets};
