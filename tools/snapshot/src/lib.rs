//! Snapshot tests for a dagsmith target: one named test for each `.ll` file in a folder.
//!
//! Give the test its own harness in `Cargo.toml`:
//!
//! ```toml
//! [[test]]
//! name = "snapshots"
//! harness = false
//! ```
//!
//! and write one line in `tests/snapshots.rs`:
//!
//! ```no_run
//! # use dagsmith::myriscvx::MYRISCVX32 as MY_CPU;
//! dagsmith_snapshot::main!(&[&MY_CPU], "tests/snapshots");
//! ```
//!
//! The comment at the top of each file says what is recorded:
//!
//! ```llvm
//! ; A multiplication by eight is a shift.
//! ; flags: -mattr=+m
//! ; stages: dag, selected
//! ; has: slli
//! ; lacks: mul
//! ```
//!
//! The result is kept beside it in a `.snap` file. `cargo insta review` shows and accepts changes,
//! and `dagsmith snapshot` works on the same files.

use std::path::Path;
use std::process::ExitCode;

use dagsmith::{SnapshotCase, Target};
use libtest_mimic::{Arguments, Trial};

#[doc(hidden)]
pub use insta;

/// Defines the `main` of a test that runs the `.ll` files in a folder of the package, and below it.
///
/// The first argument is a slice of targets, of which the first is the default.
#[macro_export]
macro_rules! main {
    ($targets:expr, $folder:expr $(,)?) => {
        fn main() -> ::std::process::ExitCode {
            let folder = ::std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join($folder);
            // The assertion is expanded here, since insta finds the workspace from where it stands.
            $crate::run($targets, &folder, |name, text| $crate::insta::assert_snapshot!(name, text))
        }
    };
}

/// The body of [`main!`].
#[doc(hidden)]
pub fn run(targets: &[&'static Target], folder: &Path, assert: fn(&str, &str)) -> ExitCode {
    let cases = match SnapshotCase::all_in(folder) {
        Ok(cases) => cases,
        Err(why) => return run_trials(vec![Trial::test("snapshots", || Err(why.into()))]),
    };
    let trial = |case: SnapshotCase| {
        let targets = targets.to_vec();
        Trial::test(case.name.clone(), move || {
            let text = case.record(&targets)?;
            let mut settings = insta::Settings::clone_current();
            settings.set_snapshot_path(case.path.parent().unwrap_or(&case.path));
            settings.set_input_file(&case.path);
            settings.set_prepend_module_to_snapshot(false);
            settings.set_omit_expression(true);
            let name = case.path.file_stem().unwrap_or_default().to_string_lossy();
            settings.bind(|| assert(&name, &text));
            Ok(())
        })
    };
    run_trials(cases.into_iter().map(trial).collect())
}

fn run_trials(trials: Vec<Trial>) -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
