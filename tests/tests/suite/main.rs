//! The tests that cross crates: they run the `dagsmith` command as its users do.

mod aarch64;
mod assembler;
mod awkward;
mod calls;
mod cases;
mod cc;
mod check_target;
mod command;
mod conventions;
mod dag_order;
mod debugging;
mod docs;
mod encodings;
mod explorer;
mod expressions;
mod extension;
mod faults;
mod features;
mod frame_registers;
mod graphs;
mod growth;
mod hooks;
mod inputs;
mod intrinsics;
mod library;
mod linking;
mod machine_ir;
mod mistakes;
mod mutation;
mod new_target;
mod nrvo;
mod numeric;
mod passes;
mod programs;
mod semantics;
mod simulator;
mod snapshots;
mod suites;
mod support;
mod vectors;
mod x86_64;

use std::path::PathBuf;

use dagsmith_harness::{Backend, Machine};
use dagsmith_tests::desk::Desk;

/// The command under test: `$DAGSMITH`, such as an optimised build, or the one cargo just built.
fn dagsmith_path() -> PathBuf {
    std::env::var_os("DAGSMITH").unwrap_or(env!("CARGO_BIN_EXE_dagsmith-under-test").into()).into()
}

/// The command as a back end for `machine`, checking its own work as it goes.
fn dagsmith(machine: Machine) -> Backend {
    Backend::new(dagsmith_path(), machine).with(&["-verify-machineinstrs"])
}

/// An empty folder in which to run the command.
fn desk() -> Desk {
    Desk::new(&dagsmith_path())
}
