//! The tests that cross crates: they run the `dagsmith` command as its users do.

mod codegen;
mod faults;
mod firmware;
mod input;
mod programs;
mod suites;
mod targets;
mod tools;

use std::path::PathBuf;

use dagsmith_harness::{Backend, Machine};
use dagsmith_tests::workdir::Workdir;

/// The command under test: `$DAGSMITH`, such as an optimised build, or the one cargo just built.
fn dagsmith_path() -> PathBuf {
    std::env::var_os("DAGSMITH").unwrap_or(env!("CARGO_BIN_EXE_dagsmith-under-test").into()).into()
}

/// The command as a back end for `machine`, checking its own work as it goes.
fn dagsmith(machine: Machine) -> Backend {
    Backend::new(dagsmith_path(), machine).with(&["-verify-machineinstrs"])
}

/// An empty folder in which to run the command.
fn workdir() -> Workdir {
    Workdir::new(&dagsmith_path())
}
