//! The body of `dagsmith-cc`, `dagsmith-cxx` and `cargo-dagsmith`, which run the `dagsmith` beside them. They link
//! none of the compiler, so it is built and stored once.

#[path = "cli/command_name.rs"]
mod command_name;

use std::env;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

/// `subcommand` serves when the launcher has a name that implies none, such as `cc`.
pub fn launch(subcommand: &str) -> ExitCode {
    let mut words = env::args_os();
    let implied = words.next().and_then(|name| command_name::implied_words(&name));
    let outcome = env::current_exe().and_then(std::fs::canonicalize).and_then(|launcher| {
        let name = format!("dagsmith{}", env::consts::EXE_SUFFIX);
        let mut dagsmith = Command::new(launcher.with_file_name(name));
        run(dagsmith.args(implied.unwrap_or_else(|| vec![subcommand.into()])).args(words))
    });
    outcome.unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "error: cannot run the `dagsmith` beside this one: {error}");
        ExitCode::FAILURE
    })
}

#[cfg(unix)]
fn run(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn run(command: &mut Command) -> io::Result<ExitCode> {
    Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
