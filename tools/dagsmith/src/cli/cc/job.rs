//! One command that clang's driver runs or would run, read from what the driver prints.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_emit::FileType;

use super::pattern::listed;

/// A program and its arguments.
#[derive(Clone)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

/// Which step of a build a job is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// `clang -cc1`, as far as machine code.
    Compile(FileType),
    /// `clang -cc1as`.
    Assemble,
    /// `clang -cc1` for anything else, such as preprocessing.
    FrontEnd,
    /// Another program, such as the linker.
    Tool,
}

/// The flags that say what `clang -cc1` is to make. The last one counts.
const ACTIONS: &str = "-S -E -emit-obj -emit-llvm -emit-llvm-bc -emit-llvm-only -emit-pch -emit-module* \
    -emit-header-* -emit-html -emit-codegen-only -fsyntax-only -analyze -plugin -ast-dump -ast-dump=* \
    -ast-dump-all* -ast-list -ast-print -dump-tokens -dump-raw-tokens -rewrite-*";

impl Job {
    /// Splits what clang printed into its commands and its other lines, up to where bitcode starts.
    /// Returns the length of that text too.
    pub fn parse_all(printed: &[u8]) -> (Vec<Job>, Vec<&[u8]>, usize) {
        let mut jobs = Vec::new();
        let mut lines = Vec::new();
        let mut rest = printed;
        while !rest.is_empty() && !rest.starts_with(b"BC\xC0\xDE") {
            if let Some((job, after)) = Job::parse(rest) {
                jobs.push(job);
                rest = after;
            } else {
                let end = memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1);
                lines.push(&rest[..end]);
                rest = &rest[end..];
            }
        }
        (jobs, lines, printed.len() - rest.len())
    }

    /// Reads ` "program" "argument"...` and the end of its line. A backslash escapes the next byte.
    fn parse(mut text: &[u8]) -> Option<(Job, &[u8])> {
        let mut words = Vec::new();
        while let Some(quoted) = text.strip_prefix(b" \"") {
            let mut bytes = quoted.iter();
            let mut word = Vec::new();
            loop {
                match *bytes.next()? {
                    b'"' => break,
                    b'\\' => word.push(*bytes.next()?),
                    byte => word.push(byte),
                }
            }
            words.push(os_string(word));
            text = bytes.as_slice();
        }
        let rest = text.strip_prefix(b"\n").or(text.strip_prefix(b"\r\n"))?;
        let mut words = words.into_iter();
        Some((Job { program: words.next()?.into(), arguments: words.collect() }, rest))
    }

    pub fn step(&self) -> Step {
        match self.arguments.first().and_then(|word| word.to_str()) {
            Some("-cc1") => {
                let words = self.arguments.iter().filter_map(|word| word.to_str());
                match words.rev().find(|word| word.starts_with('-') && listed(ACTIONS, word)) {
                    Some("-S") => Step::Compile(FileType::Assembly),
                    Some("-emit-obj") => Step::Compile(FileType::Object),
                    _ => Step::FrontEnd,
                }
            }
            Some("-cc1as") => Step::Assemble,
            _ => Step::Tool,
        }
    }

    /// The word after the last `flag`.
    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.arguments.windows(2).rfind(|pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    }

    pub fn triple(&self) -> String {
        self.value("-triple").unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn output(&self) -> Option<&Path> {
        self.value("-o").map(Path::new)
    }

    /// The input of any step but the link.
    pub fn input(&self) -> &Path {
        self.arguments.last().map_or(Path::new(""), Path::new)
    }

    pub fn mentions(&self, path: &Path) -> bool {
        self.arguments.iter().any(|word| word == path)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// A compiling job, changed to write IR to standard output by `action`. With `input`, it reads that
    /// in place of its own: a language, as `-x` names it, and a path.
    pub fn ir_command(&self, action: &str, extra: &[&str], input: Option<[&str; 2]>) -> Command {
        // The job ends with `-x LANGUAGE INPUT`.
        let (flags, own_input) = self.arguments.split_at(self.arguments.len().saturating_sub(3));
        let mut command = Command::new(&self.program);
        for word in flags {
            let is_action = word == "-S" || word == "-emit-obj" || word == "-emit-llvm-bc";
            command.arg(if is_action { OsStr::new(action) } else { word });
        }
        command.args(["-o", "-"]).args(extra);
        match input {
            Some(input) => command.arg("-x").args(input),
            None => command.args(own_input),
        };
        command
    }
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
