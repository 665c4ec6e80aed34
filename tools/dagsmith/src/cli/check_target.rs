//! `dagsmith check-target`: the check of a description, with its progress shown.

use std::ffi::OsString;

use dagsmith_check::{CCompiler, Progress, Section};
use dagsmith_codegen::{Compiler, Options};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::{self, Action::Value, Bound, Group, Verdict, flag, set};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets, cc, console, files, temporary};

const USAGE: &str = "Checks a target's encodings, conventions and patterns, says which operations it lacks, and runs\n\
    programs on its simulator, C among them if clang is there.\n\
    Unless flags choose a machine, it checks the default CPU and one with every feature.\n\n\
    Usage: dagsmith check-target [NAME] [FLAG...]\n";

#[rustfmt::skip]
const CHECK: Group<dagsmith_check::Settings> = Group { title: "Check", flags: &[
    flag("programs", "How many random programs to run on each machine; the default is 100",
        Value("N", |s, v| set(&mut s.programs, number(v)?))),
    flag("seed", "The seed of the first; the default is 0",
        Value("N", |s, v| set(&mut s.seed, number(v)?))),
]};

fn number(value: &str) -> Verdict<u64> {
    value.parse().map_err(|_| format!("`{value}` is not a whole number"))
}

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let mut check = dagsmith_check::Settings::default();
    let names = args::parse(
        words,
        USAGE,
        &mut [&mut Bound(&[&CHECK], &mut check), &mut Bound(&[&flags::TARGET], &mut settings)],
    )?;
    match &names[..] {
        [] => {}
        [name] => settings.options.target.march = Some(name.to_string_lossy().into_owned()),
        _ => return Err(Exit::error("name one target at most")),
    }
    check.machine = settings.options.target.clone();
    let target = Compiler::new(targets, settings.options)?.target()?;
    let mut display = Display { bar: ProgressBar::hidden(), written: Ok(()) };
    let compile = |text: &str, options: &Options| {
        compile_c(targets, text, options).map_err(Exit::into_message)
    };
    let c_compiler = cc::has_front_end().then_some(&compile as CCompiler);
    let report = dagsmith_check::check_with_c(target, &check, c_compiler, &mut display)?;
    display.written?;
    console::print(&format!("{}\n", report.verdict()))?;
    if report.passed() { Ok(()) } else { Err(Exit::Status(1)) }
}

/// The object of a C file, as `dagsmith run` would make it. clang optimises as hard as the back end.
fn compile_c(targets: Targets, text: &str, options: &Options) -> Result<Vec<u8>> {
    let folder = temporary::folder()?;
    let path = folder.path().join("check.c");
    files::write(&path, |out| out.write_all(text.as_bytes()))?;
    let level = format!("-{:?}", options.level).into();
    Ok(cc::compile_alone(targets, &path, &[level], options)?.to_vec())
}

/// A bar on the terminal while a part runs, and its result as soon as it is done.
struct Display {
    bar: ProgressBar,
    written: Result,
}

impl Progress for Display {
    fn begin(&mut self, title: &str, steps: usize) {
        let style = ProgressStyle::with_template("      {msg} {wide_bar} {pos}/{len}")
            .expect("the template is valid");
        self.bar = ProgressBar::new(steps as u64)
            .with_style(style)
            .with_message(title.to_owned())
            .with_finish(ProgressFinish::AndClear);
    }

    fn step(&mut self) {
        self.bar.inc(1);
    }

    fn end(&mut self, section: &Section) {
        self.bar.finish_and_clear();
        if self.written.is_ok() {
            self.written = console::print(&section.to_string());
        }
    }
}
