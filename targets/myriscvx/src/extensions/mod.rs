//! Optional parts of the instruction set. Each uses only what a crate outside dagsmith can.

pub mod cache_blocks;
pub mod kernels;
pub mod zba;
pub mod zbb;
pub mod zbs;
pub mod zicond;
