//! Programs with no operating system: the linker, the runtime and the simulator.

mod boards;
mod c_library;
mod compiler_support;
mod debugger;
mod hardware;
mod libraries;
mod linker;
mod riscv;
mod scripts;
mod simulator;
mod soft_float;
mod traps;
mod verilog;
