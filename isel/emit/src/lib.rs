//! Assembly text and ELF objects from dagsmith's machine IR.

pub mod frame;
