//! Tells the author of a target what is wrong with its description, and what to do next.
//!
//! The parts run from the cheapest to the most expensive: encodings, conventions, patterns, the
//! operations that can be compiled, and programs, whose compiled code must do on the simulator what
//! their IR does in the interpreter. Given a C compiler, it runs C programs last.
//!
//! All of those trust the semantics. [`hardware`] makes the tests that hold a core against them.

mod c_programs;
mod conventions;
mod coverage;
mod encodings;
pub mod hardware;
mod patterns;
mod programs;
mod random;
mod report;
mod rng;
mod spaces;
mod subject;

use dagsmith_desc::Target;
pub use report::{Fault, Report, Section};
use subject::Subject;

/// What to check, and how hard. Start from `Settings::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The CPU, features, ABI and missing instructions. If it names no CPU, feature or ABI, the
    /// target is checked twice: as its default CPU, and with every feature.
    pub machine: dagsmith_codegen::TargetChoice,
    /// The number of random programs for each machine.
    pub programs: u64,
    /// The seed of the first random program, and of all other random choices.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { machine: Default::default(), programs: 100, seed: 0 }
    }
}

/// Hears how far the check has come. `()` ignores it.
pub trait Progress {
    /// A part begins that has so many steps.
    fn begin(&mut self, _title: &str, _steps: usize) {}
    /// One step is done.
    fn step(&mut self) {}
    /// The part is done.
    fn end(&mut self, _section: &Section) {}
}

impl Progress for () {}

/// One part of the check.
type Part = fn(&Subject, &mut Section, &mut dyn Progress);

const PARTS: &[(&str, Part)] = &[
    ("encodings", encodings::check),
    ("conventions", conventions::check),
    ("patterns", patterns::check),
    ("operations", coverage::check),
    ("built-in programs", |subject, section, progress| {
        programs::check_built_in(subject, section, progress);
        if !section.blocks_programs {
            spaces::check(subject, section);
        }
    }),
    ("random programs", programs::check_random),
    ("C programs", c_programs::check),
];

/// Compiles the text of a C file to an object under the given options, or says why it cannot.
pub type CCompiler<'a> = &'a dyn Fn(&str, &dagsmith_codegen::Options) -> Result<Vec<u8>, String>;

/// Checks `target`, all but its C programs.
///
/// # Errors
/// If the settings describe no machine of the target. What is wrong with the target is in the report.
pub fn check(
    target: &'static Target,
    settings: &Settings,
    progress: &mut dyn Progress,
) -> dagsmith_ir::Result<Report> {
    check_with_c(target, settings, None, progress)
}

/// Checks `target`, and with a `c_compiler` its front end too.
///
/// # Errors
/// As for [`check`].
pub fn check_with_c(
    target: &'static Target,
    settings: &Settings,
    c_compiler: Option<CCompiler>,
    progress: &mut dyn Progress,
) -> dagsmith_ir::Result<Report> {
    let mut subject = Subject::new(target, settings)?;
    subject.c_compiler = c_compiler;
    let mut report = Report::new(target.name);
    for &(title, part) in PARTS {
        let mut section = Section::new(title);
        // A missing operation would fail nearly every program, and say nothing new.
        match report.sections.iter().find(|earlier| earlier.blocks_programs) {
            Some(earlier) => section.waits_for = Some(earlier.title),
            None => part(&subject, &mut section, progress),
        }
        progress.end(&section);
        report.sections.push(section);
    }
    Ok(report)
}

/// Checks `target` with the default settings, for a test.
///
/// # Panics
/// With the report, if anything is wrong.
#[track_caller]
pub fn assert_sound(target: &'static Target) {
    match check(target, &Settings::default(), &mut ()) {
        Ok(report) => assert!(report.passed(), "\n{report}"),
        Err(error) => panic!("{error}"),
    }
}
