//! Tests that cross dagsmith's crates.
