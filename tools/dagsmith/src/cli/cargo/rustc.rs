//! In the place of rustc and rustdoc: has them write bitcode, and link through dagsmith.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::objects::{CRATE, LEVEL, Objects};
use super::{HOME, LINKER, REAL_RUSTDOC, linker, tool};
use crate::cli::cc::Runner;
use crate::cli::{Exit, Result, Targets};

/// The arguments of rustc or rustdoc.
struct Arguments<'a>(&'a [OsString]);

impl<'a> Arguments<'a> {
    /// The values of `flag`, which may follow it directly, after `=`, or as the next word.
    fn values(&self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        let words = self.0;
        words.iter().enumerate().filter_map(move |(at, word)| {
            match word.to_str()?.strip_prefix(flag)? {
                "" => words.get(at + 1)?.to_str(),
                joined => Some(joined.strip_prefix('=').unwrap_or(joined)),
            }
        })
    }

    /// The last value of the option `-C name`.
    fn option(&self, name: &str) -> Option<&'a str> {
        let all = self.values("-C").chain(self.values("--codegen"));
        all.filter_map(|option| option.strip_prefix(name)?.strip_prefix('=')).last()
    }

    /// What the crate's files are called, without `lib` and an extension.
    fn file_stem(&self) -> Option<String> {
        let name = self.values("--crate-name").next()?;
        Some(format!("{name}{}", self.option("extra-filename").unwrap_or_default()))
    }

    /// The archives that rustc writes, and whose bitcode no later link-time optimisation needs.
    fn finished_archives(&self) -> Vec<PathBuf> {
        let links =
            self.values("--emit").flat_map(|kinds| kinds.split(',')).any(|kind| kind == "link");
        let (Some(folder), Some(stem), true) =
            (self.values("--out-dir").next(), self.file_stem(), links)
        else {
            return Vec::new();
        };
        let extensions = self.values("--crate-type").filter_map(|kind| match kind {
            "lib" | "rlib" if self.option("embed-bitcode") == Some("no") => Some("rlib"),
            "staticlib" => Some("a"),
            _ => None,
        });
        extensions
            .map(|extension| Path::new(folder).join(format!("lib{stem}.{extension}")))
            .collect()
    }

    /// `program` with these arguments, and with what leads its code through dagsmith.
    fn command(&self, program: &OsStr) -> Result<Command> {
        let home =
            env::var_os(HOME).ok_or_else(|| Exit::error("this is run by `cargo dagsmith`"))?;
        let mut own_linker = OsString::from("-Clinker=");
        own_linker.push(tool(home.as_ref(), LINKER));
        let mut command = Command::new(program);
        command.args(self.0).arg("-Clinker-plugin-lto").arg(own_linker);
        command.env(linker::REAL_LINKER, self.option("linker").unwrap_or("cc"));
        command.env(LEVEL, self.option("opt-level").unwrap_or("0"));
        Ok(command)
    }
}

/// Cargo gives a wrapper the compiler as its first word.
pub fn wrap_rustc(targets: Targets, words: Vec<OsString>) -> Result {
    let (rustc, words) = words.split_first().ok_or_else(|| Exit::error("no compiler is named"))?;
    let arguments = Arguments(words);
    let stem = arguments.file_stem();
    Runner::QUIET.run(arguments.command(rustc)?.env(CRATE, stem.as_deref().unwrap_or_default()))?;
    let archives = arguments.finished_archives();
    if archives.is_empty() {
        return Ok(());
    }
    let mut objects =
        Objects::new(targets, stem.as_deref(), arguments.option("opt-level").unwrap_or("0"))?;
    for archive in archives {
        // Cargo would take a library that is left with bitcode for a finished one.
        let compiled = objects.compile_archive(&archive, &archive);
        compiled.inspect_err(|_| _ = std::fs::remove_file(&archive))?;
    }
    objects.forget_unused();
    Ok(())
}

pub fn wrap_rustdoc(_: Targets, words: Vec<OsString>) -> Result {
    let rustdoc = env::var_os(REAL_RUSTDOC).unwrap_or("rustdoc".into());
    Runner::QUIET.run(Arguments(&words).command(&rustdoc)?.env_remove(CRATE))
}
