//! Support for the tests in `tests/suite`: running many cases and reporting all that fail, and
//! generating programs that exercise a calling convention.

pub mod accumulators;
pub mod copies;
pub mod damage;
pub mod debug_script;
pub mod expressions;
pub mod hazards;
pub mod instructions;
pub mod meagre;
pub mod pipelined;
pub mod shapes;
pub mod signatures;
pub mod variables;
pub mod vectors;
pub mod workdir;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use dagsmith_harness::{Failure, Result};
use rayon::prelude::*;

/// `quick`, or `full` when `DAGSMITH_FULL=1` asks for whole suites in place of samples.
pub fn quick_or_full<T>(quick: T, full: T) -> T {
    if std::env::var_os("DAGSMITH_FULL").is_some_and(|value| value == "1") { full } else { quick }
}

/// The path of `name` in this package's folder.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// The files of the fixture folder `name` that have one of `extensions`, sorted.
pub fn fixtures(name: &str, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(fixture(name))? {
        let path = entry?.path();
        if extensions.iter().any(|wanted| path.extension().is_some_and(|found| found == *wanted)) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// What became of a case that did not fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It held.
    Passed,
    /// It is skipped, since it says nothing about a back end: clang rejects it, or llc fails it too.
    Skipped,
}

/// Checks all `cases` in parallel, and fails unless there are some and each passes.
/// `DAGSMITH_ONLY=TEXT` keeps only the cases whose name contains the text.
pub fn check_all<C: Debug + Sync>(
    cases: impl IntoIterator<Item = C>,
    check: impl Fn(&C) -> Result<Verdict> + Sync,
) -> Result {
    check_with_floor(100, cases, check)
}

/// Checks a suite in which some cases are [`Verdict::Skipped`]. None may fail, and at least `percent`
/// in a hundred must pass, so that a broken tool cannot make the suite pass by skipping it.
///
/// A floor under 100 describes the whole of `cases`. Of those that `DAGSMITH_ONLY` picks, one must
/// pass.
pub fn check_with_floor<C: Debug + Sync>(
    percent: usize,
    cases: impl IntoIterator<Item = C>,
    check: impl Fn(&C) -> Result<Verdict> + Sync,
) -> Result {
    let only = std::env::var("DAGSMITH_ONLY").unwrap_or_default();
    let cases: Vec<C> = cases.into_iter().filter(|c| format!("{c:?}").contains(&only)).collect();
    let results: Vec<Result<Verdict>> = cases.par_iter().map(&check).collect();
    let count = |verdict| results.iter().flatten().filter(|&&found| found == verdict).count();
    let passed = count(Verdict::Passed);
    let skipped = count(Verdict::Skipped);
    let failed = cases.len() - passed - skipped;
    let percent = if only.is_empty() || percent == 100 { percent } else { 0 };
    let floor = (cases.len() * percent).div_ceil(100).max(1);
    let mut report =
        format!("{passed} passed, {failed} failed, {skipped} skipped; {floor} must pass");
    for (case, result) in cases.iter().zip(&results) {
        match result {
            Err(failure) => report += &format!("\n{case:?}: {failure}"),
            Ok(Verdict::Skipped) if passed + failed < floor => {
                report += &format!("\n{case:?}: skipped");
            }
            Ok(_) => {}
        }
    }
    if failed > 0 || passed < floor {
        return Err(Failure(report));
    }
    println!("{report}");
    Ok(())
}

/// Passes when a program printed what it should.
pub fn same_output(found: &str, expected: &str) -> Result<Verdict> {
    if found == expected {
        Ok(Verdict::Passed)
    } else {
        Err(Failure(format!("printed\n{found}in place of\n{expected}")))
    }
}

/// The instructions of `assembly` on one line, each ended by a semicolon: `mv a0, a1; ret; `.
pub fn instructions_in(assembly: &str) -> String {
    let statements = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
    let bare = statements.filter_map(|line| line.split(" #").next()?.split("\t#").next());
    let instructions = bare.map(str::trim).filter(|line| !line.starts_with(['.', '#']));
    instructions.map(|line| line.replace('\t', " ") + "; ").collect()
}
