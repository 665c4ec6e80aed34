//! MYRISCVX, which is RISC-V in 32 and 64 bits, as a dagsmith target.
pub mod object;
