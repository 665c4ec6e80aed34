//! What it takes to hold a back end against the outside world: front ends, linkers, emulators,
//! and programs that others wrote. The tests and the benchmark share it.
//!
//! Nothing here links dagsmith. A [`Backend`] is any command that takes llc's flags.

mod cache;
mod machine;
mod programs;
mod small;
mod source;
mod suites;
mod tool;

pub use cache::{cached, repository, target_folder};
pub use machine::{Backend, Front, Machine, System};
pub use programs::Program;
pub use small::{AvrSizes, avr_sizes};
pub use source::Source;
pub use suites::{Language, csmith_program, torture_tests};
pub use tool::{Failure, Result, Run, scratch};
