//! Well-known projects, built unmodified by their own build systems, and held to their own tests.
//!
//! [`table`] has a row for each. For a row and a machine, the test
//!
//! 1. configures the project with Debian's hardening flags, and compares what that finds with what it
//!    finds under clang;
//! 2. builds it, while the usual names of other compilers are refused;
//! 3. looks for the marks of other back ends in its objects;
//! 4. runs its tests, under QEMU unless the machine is the host.

mod build;
mod files;
mod table;

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use dagsmith_harness::{Failure, Machine, Result, Source, cached, scratch};
use dagsmith_tests::{Verdict, check_all, quick_or_full};

use self::build::{Build, Compiler};

/// A project. Its steps are scripts for `sh -e`, which run in a folder that starts empty, with the
/// variables and functions that [`Build`] lists.
struct Project {
    name: &'static str,
    /// `$SOURCE`, which the steps only read.
    source: Source,
    /// Further sources, each with the name of its variable.
    other_sources: &'static [(&'static str, Source)],
    machines: &'static [Machine],
    /// Whether it is built without `DAGSMITH_FULL=1` too, for its first machine.
    is_quick: bool,
    /// Runs once in a copy of the source, which then is `$SOURCE`. It has no compiler: `autoreconf`.
    prepare: &'static str,
    configure: &'static str,
    /// Prints the features that `configure` found. It must print something.
    findings: &'static str,
    /// Builds the project and its test programs.
    build: &'static str,
    /// Runs the tests. Another machine's programs that `build` made can be run like the host's.
    test: &'static str,
}

impl Project {
    /// The source, after the step `prepare`.
    fn prepared_source(&self) -> Result<PathBuf> {
        if self.prepare.is_empty() {
            return self.source.folder();
        }
        cached(self.name, (self.source, self.prepare), |copy| {
            build::prepare(&self.source.folder()?, copy, self.prepare)
        })
    }
}

/// A project on one machine.
#[derive(Clone, Copy)]
struct Case {
    project: &'static Project,
    machine: Machine,
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.project.name, self.machine.name)
    }
}

impl Case {
    /// Builds and tests in `folder`, going on from where an earlier run there stopped.
    fn check_in(self, folder: &Path) -> Result {
        let build = Build::new(self, Compiler::Dagsmith, folder)?;
        let configured = folder.join("configured");
        if !configured.exists() {
            build.step("configure", self.project.configure)?;
        }
        same_findings(&build.findings()?, &self.findings_of_clang()?)?;
        fs::write(configured, "")?;
        build.step("build", self.project.build)?;
        files::check_objects(&build.tree())?;
        if !self.machine.is_host() {
            files::emulate_programs(&build.tree(), self.machine)?;
        }
        build.step("test", self.project.test)
    }

    fn findings_of_clang(self) -> Result<String> {
        let Project { source, prepare, configure, findings, .. } = self.project;
        let inputs = (source, prepare, configure, findings, self.machine, build::FUNCTIONS);
        let file = cached("findings.txt", inputs, |file| {
            let folder = scratch()?;
            let build = Build::new(self, Compiler::Clang, folder.path())?;
            build.step("configure", configure)?;
            Ok(fs::write(file, build.findings()?)?)
        })?;
        Ok(fs::read_to_string(file)?)
    }
}

fn same_findings(ours: &str, clangs: &str) -> Result {
    if clangs.trim().is_empty() {
        return Err(Failure("the step `findings` prints nothing".into()));
    }
    if ours == clangs {
        return Ok(());
    }
    let mut report = String::from("it finds other features than under clang");
    for (compiler, found, other) in [("dagsmith", ours, clangs), ("clang", clangs, ours)] {
        for line in found.lines().filter(|line| !other.lines().any(|known| known == *line)) {
            report += &format!("\n    only {compiler}: {line}");
        }
    }
    Err(Failure(report))
}

/// `DAGSMITH_KEEP=FOLDER` builds there, so that a second run redoes only what `make` would.
#[test]
#[ignore = "needs Debian 12's sources, clang-22, the build systems, the cross gcc and qemu-user"]
fn projects_build_as_they_ship() -> Result {
    let cases = table::PROJECTS.iter().flat_map(|project| {
        let count = quick_or_full(usize::from(project.is_quick), project.machines.len());
        project.machines[..count].iter().map(move |&machine| Case { project, machine })
    });
    check_all(cases, |case| {
        match std::env::var_os("DAGSMITH_KEEP") {
            Some(kept) => case.check_in(&std::path::absolute(kept)?.join(format!("{case:?}")))?,
            None => case.check_in(scratch()?.path())?,
        }
        Ok(Verdict::Passed)
    })
}

#[test]
fn a_feature_that_is_lost_or_gained_is_named() {
    assert!(same_findings("AVX2\n", "AVX2\n").is_ok() && same_findings("", "").is_err());
    let report = same_findings("SSE2\nMMX\n", "SSE2\nAVX2\n").unwrap_err().0;
    assert!(report.ends_with("only dagsmith: MMX\n    only clang: AVX2"), "{report}");
}
