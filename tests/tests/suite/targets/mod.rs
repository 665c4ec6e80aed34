//! Descriptions of targets: those that come with dagsmith, and those that users write.

mod aarch64;
mod accumulators;
mod assembler;
mod avr;
mod check_target;
mod eight_bit;
mod encodings;
mod extension;
mod hooks;
mod intrinsics;
mod limits;
mod memories;
mod mips32;
mod missing_operations;
mod mistakes;
mod neon;
mod new_target;
mod pipelines;
mod rows;
mod semantics;
mod unusual;
mod x86_64;
mod x86_64_opcodes;
mod x87;
