//! Programs with no operating system: the linker, the runtime and the simulator.

mod riscv;
mod simulator;
