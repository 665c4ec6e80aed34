//! The tests that cross crates: they run the `dagsmith` command as its users do.

mod codegen;
mod faults;
mod firmware;
mod input;
mod programs;
#[cfg(target_os = "linux")]
mod projects;
mod suites;
mod targets;
mod tools;

use std::path::{Path, PathBuf};

use dagsmith_harness::{Backend, Machine};
use dagsmith_tests::workdir::{Outcome, Workdir};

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

/// The command for the templates of `new-target`. `-march` takes a template's kind.
const TEMPLATES: &str = env!("CARGO_BIN_EXE_templates-under-test");

/// Where the crates from `new-target` are built. It is kept for the next run.
fn crate_builds() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("new-target")
}

/// Runs `program`, which is cargo or calls it, in the crate `folder`.
fn in_crate(workdir: &Workdir, folder: &str, program: &str, words: &str) -> Outcome {
    let mut command = workdir.tool(program);
    command.current_dir(workdir.path(folder)).args(words.split_whitespace());
    command.env("CARGO_TARGET_DIR", crate_builds()).env("CARGO_PROFILE_DEV_DEBUG", "false");
    Outcome::of(&mut command, "")
}
