//! Accumulator machines that differ from the template's, for the tests of the search for recipes.

pub mod paged;
pub mod paired;
