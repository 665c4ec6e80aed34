//! What functions and variables have in common as globals: a section, a symbol, and constant data.

pub(crate) mod data;
pub(crate) mod linkage;
pub(crate) mod placement;
