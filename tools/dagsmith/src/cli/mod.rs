//! The command: picks a subcommand, runs it, and turns its result into an exit status. All of
//! dagsmith's input and output happens below this module.

mod args;
mod assemble;
mod cargo;
mod cc;
mod check_target;
mod command_name;
mod compile;
mod console;
mod files;
mod flags;
mod foreign_flags;
mod hardware;
mod new_target;
mod patterns;
mod program;
pub mod snapshot;
mod targets;
mod temporary;
mod view;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use dagsmith_desc::Target;

use console::{Exit, Result};

/// The targets of this build of the command. The first is the default.
type Targets<'a> = &'a [&'static Target];

/// A word after `dagsmith` that chooses another job than llc's.
struct Subcommand {
    name: &'static str,
    about: &'static str,
    run: fn(Targets, Vec<OsString>) -> Result,
}

#[rustfmt::skip]
const SUBCOMMANDS: &[Subcommand] = &[
    Subcommand { name: "cc",      run: cc::run_c,    about: "Compile and link C, with clang as the front end" },
    Subcommand { name: "c++",     run: cc::run_cxx,  about: "The same for C++" },
    Subcommand { name: "cargo",   run: cargo::run,   about: "Run cargo, and generate the code of every crate" },
    Subcommand { name: "as",      run: assemble::run, about: "Assemble a file into an object" },
    Subcommand { name: "run",     run: program::run, about: "Compile, link and simulate a program" },
    Subcommand { name: "link",    run: program::link, about: "Link a program into an ELF, binary, HEX or $readmemh image" },
    Subcommand { name: "objdump", run: program::objdump, about: "Disassemble an object or an executable" },
    Subcommand { name: "targets", run: targets::run, about: "List the targets, or describe one" },
    Subcommand { name: "check-target", run: check_target::run, about: "Say what is wrong with a target, and what to do next" },
    Subcommand { name: "hardware-tests", run: hardware::write_tests, about: "Write self-checking programs and their traces, for a core" },
    Subcommand { name: "new-target",   run: new_target::run,   about: "Write a crate with a small CPU to edit" },
    Subcommand { name: "view",     run: view::run,     about: "Write an HTML page that shows each step for a function" },
    Subcommand { name: "patterns", run: patterns::run, about: "List a target's selection patterns, and count their uses" },
    Subcommand { name: "snapshot", run: snapshot::run, about: "Check or bless a folder of snapshot tests" },
];

/// Runs the `dagsmith` command on the process's arguments, for `targets`, of which the first is
/// the default. A crate that declares a target wraps this to get a command of its own:
///
/// ```no_run
/// # use dagsmith::myriscvx::MYRISCVX32 as MY_CPU;
/// fn main() -> std::process::ExitCode {
///     dagsmith::main(&[&MY_CPU])
/// }
/// ```
pub fn main(targets: &[&'static Target]) -> ExitCode {
    match run(targets) {
        Ok(()) => ExitCode::SUCCESS,
        Err(exit) => exit.report(),
    }
}

fn run(targets: Targets) -> Result {
    let mut given = std::env::args_os();
    let name = given.next().unwrap_or_default();
    if let Some(role) = cargo::role(&name) {
        return role(targets, given.collect());
    }
    let implied = command_name::implied_words(&name);
    let mut words = args::expand_response_files(implied.into_iter().flatten().chain(given))?;
    let first =
        words.first().filter(|word| !Path::new(word).is_file()).and_then(|word| word.to_str());
    match first {
        Some("help") => {
            words = words.into_iter().skip(1).take(1).chain(["--help".into()]).collect()
        }
        Some(word) => check_spelling(word)?,
        None => {}
    }
    match SUBCOMMANDS.iter().find(|command| words.first().is_some_and(|word| word == command.name))
    {
        Some(command) => (command.run)(targets, words.split_off(1)),
        None => compile::run(targets, words),
    }
}

/// Refuses a first word that is nearly the name of a command.
fn check_spelling(word: &str) -> Result {
    match args::nearest(word, SUBCOMMANDS.iter().map(|command| command.name)) {
        Some(name) if name != word && word.starts_with(char::is_alphabetic) => Err(Exit::error(
            format!("there is no file or command `{word}`; did you mean `{name}`?"),
        )),
        _ => Ok(()),
    }
}

/// Whether `name` is one of the names of `target`.
fn answers_to(target: &Target, name: &str) -> bool {
    target.name == name || target.aliases.contains(&name)
}

/// The target that `name` names, by any of its names.
fn find_target(targets: Targets, name: &str) -> Result<&'static Target> {
    let named = |target: &&Target| answers_to(target, name);
    targets.iter().copied().find(named).ok_or_else(|| {
        let known: Vec<&str> = targets.iter().map(|target| target.name).collect();
        Exit::error(format!("there is no target `{name}`; the targets are {}", known.join(", ")))
    })
}
