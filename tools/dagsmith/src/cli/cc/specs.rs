//! gcc's spec files, by which a C library such as picolibc says how to compile for it.
//!
//! Only gcc can read one. So gcc is asked how it would run its own compiler, and clang is given the
//! same folders of headers and the same model for thread-local variables. The link is gcc's anyway.

use std::ffi::OsString;
use std::process::Command;

use super::Driver;
use super::link::Linker;
use super::request::InputKind;
use super::routes::Route;
use super::tools::{self, Capture, Runner};
use crate::cli::{Result, console};

impl Driver<'_> {
    /// The flags for clang that the request's spec files stand for.
    pub fn flags_from_specs(&self) -> Result<Vec<OsString>> {
        let compiles = self.request.inputs().any(|input| input.kind() != InputKind::Binary);
        if !compiles || self.request.flag_for(Route::GccLink).is_none() {
            return Ok(Vec::new());
        }
        let Linker::Gcc(gcc) = self.choose_linker()? else { return Ok(Vec::new()) };
        let mut gcc = Command::new(gcc);
        let specs = self.request.flags().filter(|flag| flag.route == Route::GccLink);
        gcc.args(specs.flat_map(|flag| &flag.words)).args(["-###", "-E", "-xc", "-"]);
        let output = Runner::QUIET.output(&mut gcc, None, Capture::Errors)?;
        let answer = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            console::eprint(&answer);
        }
        tools::check(&gcc, output.status)?;

        let commands = answer.lines().filter(|line| line.starts_with(' '));
        let mut words = commands.filter_map(shlex::split).flatten();
        let mut flags = vec!["--start-no-unused-arguments".to_owned()];
        while let Some(word) = words.next() {
            if word == "-isystem" || word == "-idirafter" {
                flags.push(word);
                flags.extend(words.next());
            } else if word.starts_with("-ftls-model=") {
                flags.push(word);
            }
        }
        flags.push("--end-no-unused-arguments".to_owned());
        Ok(flags.into_iter().map(OsString::from).collect())
    }
}
