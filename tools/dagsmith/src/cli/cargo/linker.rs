//! In the place of rustc's linker: compiles the bitcode among the inputs, and runs the real one.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use super::objects::{CRATE, LEVEL, Objects};
use crate::cli::cc::Runner;
use crate::cli::{Result, Targets, args, temporary};

/// The variable with the linker that rustc would have run.
pub const REAL_LINKER: &str = "DAGSMITH_CARGO_LINKER";

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let name = env::var(CRATE).ok().filter(|name| !name.is_empty()).map(|name| name + ".linked");
    let mut objects = Objects::new(targets, name.as_deref(), &env::var(LEVEL).unwrap_or_default())?;
    let copies = temporary::folder()?;
    let mut linker = Command::new(env::var_os(REAL_LINKER).unwrap_or("cc".into()));
    for (word, number) in args::expand_response_files(words.into_iter())?.iter().zip(0..) {
        let path = Path::new(word);
        match path.extension().filter(|_| path.is_file()).and_then(|it| it.to_str()) {
            Some("o") => _ = linker.arg(objects.compile_file(path)?),
            Some("rlib") => {
                let copy = copies.path().join(format!("{number}.rlib"));
                linker.arg(if objects.compile_archive(path, &copy)? { &copy } else { path });
            }
            // These are for LLVM's plugin, which is not loaded.
            _ if word.to_string_lossy().starts_with("-Wl,-plugin-opt") => {}
            _ => _ = linker.arg(word),
        }
    }
    Runner::QUIET.run(&mut linker)?;
    objects.forget_unused();
    Ok(())
}
