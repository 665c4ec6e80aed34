//! In the place of rustc and rustdoc: has them write bitcode, and link through dagsmith.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::objects::{self, CRATE, LEVEL, Objects};
use super::{HOME, LINKER, REAL_RUSTDOC, linker, tool};
use crate::cli::cc::Runner;
use crate::cli::{Exit, Result, Targets, console};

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

    fn emits(&self, kind: &str) -> bool {
        let mut outputs = self.values("--emit").flat_map(|outputs| outputs.split(','));
        outputs.any(|output| output.split('=').next() == Some(kind))
    }

    fn level(&self) -> &'a str {
        self.option("opt-level").unwrap_or("0")
    }

    /// Whether the crate takes no part in link-time optimisation.
    fn is_optimised_alone(&self) -> bool {
        self.option("embed-bitcode") == Some("no")
    }

    /// The archives that rustc writes, for the crate whose files are called `stem`.
    fn archives(&self, stem: &str) -> Vec<PathBuf> {
        let Some(folder) = self.values("--out-dir").next().filter(|_| self.emits("link")) else {
            return Vec::new();
        };
        let kinds = self.values("--crate-type").flat_map(|kinds| kinds.split(','));
        let extensions = kinds.filter_map(|kind| match kind {
            "lib" | "rlib" => Some("rlib"),
            "staticlib" => Some("a"),
            _ => None,
        });
        extensions
            .map(|extension| Path::new(folder).join(format!("lib{stem}.{extension}")))
            .collect()
    }

    /// rustc takes the linker for LLVM's, and leaves vectorising, unrolling and inlining across units to
    /// it. These flags have rustc do that work itself.
    fn finishing_flags(&self) -> Vec<&'static str> {
        let passes = match self.level() {
            "0" => return Vec::new(),
            "1" => "-Cpasses=thinlto<O1>",
            "3" => "-Cpasses=thinlto<O3>",
            _ => "-Cpasses=thinlto<O2>",
        };
        let has_units = self.option("codegen-units").or(self.option("incremental")).is_some();
        match self.option("lto") {
            Some("thin") => vec!["-Clto=fat"],
            _ if !self.is_optimised_alone() => Vec::new(),
            _ if has_units => vec![passes],
            _ => vec![passes, "-Ccodegen-units=1"],
        }
    }

    /// `program` with these arguments, and with what leads its code through dagsmith.
    fn command(&self, program: &OsStr) -> Result<Command> {
        let home =
            env::var_os(HOME).ok_or_else(|| Exit::error("this is run by `cargo dagsmith`"))?;
        let mut own_linker = OsString::from("-Clinker=");
        own_linker.push(tool(home.as_ref(), LINKER));
        let mut command = Command::new(program);
        command.args(self.0).arg("-Clinker-plugin-lto").arg(own_linker);
        command.args(self.finishing_flags());
        command.env(linker::REAL_LINKER, self.option("linker").unwrap_or("cc"));
        command.env(LEVEL, self.level());
        Ok(command)
    }
}

/// Cargo gives a wrapper the compiler as its first word.
pub fn wrap_rustc(targets: Targets, words: Vec<OsString>) -> Result {
    let (rustc, words) = words.split_first().ok_or_else(|| Exit::error("no compiler is named"))?;
    let arguments = Arguments(words);
    let stem = arguments.file_stem().unwrap_or_default();
    Runner::QUIET.run(arguments.command(rustc)?.env(CRATE, &stem))?;
    if words.iter().any(|word| word == "-vV") {
        // Cargo reuses only what a compiler with the same answer has built.
        return console::print(&format!("code generator: {}\n", super::identity()?));
    } else if arguments.emits("asm") {
        console::warn("the assembly that `--emit=asm` writes is LLVM's, and is not what is linked");
    }
    let mut archives = arguments.archives(&stem);
    for archive in &archives {
        objects::warn_of_machine_code(archive, &stem)?;
    }
    // Link-time optimisation needs the bitcode of a Rust library.
    archives.retain(|it| arguments.is_optimised_alone() || it.extension() == Some("a".as_ref()));
    if archives.is_empty() {
        return Ok(());
    }
    let mut objects = Objects::new(targets, Some(&stem), arguments.level())?;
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
