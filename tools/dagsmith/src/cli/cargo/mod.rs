//! `cargo dagsmith`: runs cargo so that dagsmith generates the code of every crate.
//!
//! Stable rustc has no way to plug in a back end, but under `-C linker-plugin-lto` it writes bitcode
//! wherever it would write an object. So this command stands in three places, under three names:
//!
//! ```text
//! cargo ─ dagsmith-rustc ─── rustc ───┬─ dagsmith-rust-linker ─ cc
//!       └ dagsmith-rustdoc ─ rustdoc ─┘
//! ```
//!
//! The first two add the flag. The first also compiles the bitcode in a library as soon as rustc has
//! written it, and the third compiles all other bitcode on its way to the linker.

mod linker;
mod objects;
mod rustc;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::UNIX_EPOCH;

use super::cc::Runner;
use super::compile::VERSION;
use super::{Exit, Result, Targets, console};

type Role = fn(Targets, Vec<OsString>) -> Result;

const RUSTC: &str = "dagsmith-rustc";
const RUSTDOC: &str = "dagsmith-rustdoc";
const LINKER: &str = "dagsmith-rust-linker";
const ROLES: [(&str, Role); 3] =
    [(RUSTC, rustc::wrap_rustc), (RUSTDOC, rustc::wrap_rustdoc), (LINKER, linker::run)];

/// The variable with the folder that has those names, and the objects of earlier builds.
const HOME: &str = "DAGSMITH_CARGO_HOME";
/// The variable with the rustdoc that cargo would have run.
const REAL_RUSTDOC: &str = "DAGSMITH_CARGO_RUSTDOC";

const USAGE: &str = "Runs a command of cargo's, with dagsmith as the code generator of every crate.\n\n\
    Usage: cargo dagsmith build|run|test|bench [CARGO'S FLAG...]\n\n\
    What it builds is in target/dagsmith.\n";

/// What the program does when it is run under the name `command` by cargo or rustc.
pub fn role(command: &OsStr) -> Option<Role> {
    let name = Path::new(command).file_name()?;
    ROLES.iter().find(|role| name == role.0).map(|role| role.1)
}

pub fn run(_: Targets, mut words: Vec<OsString>) -> Result {
    // Cargo passes a subcommand its own name.
    if words.first().is_some_and(|word| word == "dagsmith") {
        words.remove(0);
    }
    if words.first().is_none_or(|word| word == "--help" || word == "-h") {
        return console::print(USAGE);
    }
    let cargo = env::var_os("CARGO").unwrap_or("cargo".into());
    let home = target_folder(&cargo, &mut words)?.join("dagsmith");
    install_roles(&home)
        .map_err(|error| Exit::error(format!("cannot write {}: {error}", home.display())))?;
    let mut command = Command::new(cargo);
    command.args(words).env("CARGO_TARGET_DIR", &home).env(HOME, &home);
    command.env("RUSTC_WRAPPER", tool(&home, RUSTC)).env("RUSTDOC", tool(&home, RUSTDOC));
    let rustdoc = env::var_os(REAL_RUSTDOC).or_else(|| env::var_os("RUSTDOC"));
    let error = exec(command.env(REAL_RUSTDOC, rustdoc.unwrap_or("rustdoc".into())));
    Err(Exit::error(format!("cannot run cargo: {error}")))
}

/// Becomes `command`, so that the status of the program that cargo runs is this process's own.
#[cfg(unix)]
fn exec(command: &mut Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(command)
}

#[cfg(not(unix))]
fn exec(_: &mut Command) -> std::io::Error {
    std::io::ErrorKind::Unsupported.into()
}

/// Where cargo would build. It must not find dagsmith's objects there later, nor this command LLVM's.
fn target_folder(cargo: &OsStr, words: &mut Vec<OsString>) -> Result<PathBuf> {
    let given = take_flag(words, "--target-dir").or_else(|| env::var_os("CARGO_TARGET_DIR"));
    let folder = match given {
        Some(folder) => PathBuf::from(folder),
        None => {
            let mut locate = Command::new(cargo);
            locate.args(["locate-project", "--workspace", "--message-format=plain"]);
            if let Some(manifest) = take_flag(&mut words.clone(), "--manifest-path") {
                locate.arg("--manifest-path").arg(manifest);
            }
            let manifest = Runner::QUIET.capture(&mut locate, None)?;
            Path::new(String::from_utf8_lossy(&manifest).trim_end()).with_file_name("target")
        }
    };
    std::path::absolute(folder).map_err(Exit::error)
}

/// Removes `flag` and its value from cargo's own `words`, and gives the value.
fn take_flag(words: &mut Vec<OsString>, flag: &str) -> Option<OsString> {
    let joined =
        |word: &OsString| Some(word.to_str()?.strip_prefix(flag)?.strip_prefix('=')?.into());
    let mut own = words.iter().take_while(|word| *word != "--");
    let at = own.position(|word| word == flag || joined(word).is_some())?;
    joined(&words.remove(at)).or_else(|| (at < words.len()).then(|| words.remove(at)))
}

/// What tells this build of dagsmith from any other.
fn identity() -> Result<String> {
    let written = env::current_exe().and_then(|program| program.metadata()?.modified());
    let since = written.map_err(Exit::error)?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{VERSION} ({})", since.as_nanos()))
}

fn tool(home: &Path, name: &str) -> PathBuf {
    home.join("tools").join(name)
}

#[cfg(unix)]
fn install_roles(home: &Path) -> std::io::Result<()> {
    let program = env::current_exe()?;
    let fresh =
        std::fs::create_dir_all(home.join("tools")).and_then(|()| tempfile::tempdir_in(home))?;
    ROLES.iter().try_for_each(|(name, _)| {
        std::os::unix::fs::symlink(&program, fresh.path().join(name))?;
        std::fs::rename(fresh.path().join(name), tool(home, name))
    })
}

#[cfg(not(unix))]
fn install_roles(_: &Path) -> std::io::Result<()> {
    Err(std::io::Error::other("`cargo dagsmith` needs a Unix host"))
}
