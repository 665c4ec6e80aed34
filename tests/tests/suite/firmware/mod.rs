//! Programs with no operating system: the linker, the runtime and the simulator.

mod c_library;
mod riscv;
mod simulator;
mod soft_float;
