//! Programs with no operating system: the linker, the runtime and the simulator.

mod c_library;
mod hardware;
mod riscv;
mod simulator;
mod soft_float;
mod verilog;
