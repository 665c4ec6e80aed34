//! Finding and running the programs that `dagsmith cc` relies on.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};

use dagsmith_ir::Error;

use crate::cli::console::{self, Exit, Result};
use crate::cli::{files, temporary};

/// The names `clang-N` that are looked for. Asking for each costs less than listing `/usr/bin`.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 14..=32;

/// The front end.
pub struct Clang {
    pub path: PathBuf,
    /// Its major version, if its path tells.
    pub version: Option<u32>,
}

impl Clang {
    /// `DAGSMITH_CLANG`, or else the newest clang on the path.
    pub fn find() -> Result<Clang> {
        if let Some(chosen) = chosen("DAGSMITH_CLANG") {
            let is_bare = chosen.components().count() == 1;
            let on_path = chosen.to_str().filter(|_| is_bare).and_then(find);
            return Ok(Clang::at(on_path.unwrap_or(chosen)));
        }
        let numbered = CLANG_VERSIONS.rev().find_map(|version| {
            Some(Clang { path: find(&format!("clang-{version}"))?, version: Some(version) })
        });
        let plain = find_all("clang").find(|path| !is_dagsmith(path)).map(Clang::at);
        match (plain, numbered) {
            (Some(plain), Some(numbered)) => {
                let version = plain.version.or_else(|| plain.ask_version());
                Ok(if version > numbered.version { Clang { version, ..plain } } else { numbered })
            }
            (Some(only), None) | (None, Some(only)) => Ok(only),
            (None, None) => Err(Error::new("cannot find clang on the path")
                .with_note(
                    "install it (on Debian, `apt install clang-22`), or name one in DAGSMITH_CLANG",
                )
                .into()),
        }
    }

    /// A plain `clang` is most often a link to a file with the version in its name or its folder's.
    fn at(path: PathBuf) -> Clang {
        let version_in = |part: &OsStr| {
            let name = part.to_str()?;
            name.strip_prefix("clang-").or(name.strip_prefix("llvm-"))?.parse().ok()
        };
        let version =
            path.canonicalize().ok().and_then(|file| file.iter().rev().find_map(version_in));
        Clang { path, version }
    }

    fn ask_version(&self) -> Option<u32> {
        let answer = Command::new(&self.path).arg("-dumpversion").output().ok()?.stdout;
        String::from_utf8_lossy(&answer).split('.').next()?.trim().parse().ok()
    }
}

/// Whether `path` is a link to one of dagsmith's commands, which would run itself without end.
fn is_dagsmith(path: &Path) -> bool {
    let file = path.canonicalize().unwrap_or_default();
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("dagsmith"))
}

/// The program that an environment variable names.
pub fn chosen(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|name| !name.is_empty()).map(PathBuf::from)
}

/// The first program of this name on the path.
pub fn find(name: &str) -> Option<PathBuf> {
    find_all(name).next()
}

fn find_all(name: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(&name)).filter(|path| path.is_file())
}

/// Which streams of a program are kept. The others are this process's.
#[derive(Clone, Copy)]
pub enum Capture {
    Nothing,
    Output,
    Errors,
    Both,
}

/// Runs programs, which report their own failures.
#[derive(Clone, Copy)]
pub struct Runner {
    /// Whether to show each command.
    pub verbose: bool,
}

impl Runner {
    pub const QUIET: Runner = Runner { verbose: false };

    pub fn run(self, command: &mut Command) -> Result {
        let status = self.output(command, None, Capture::Nothing)?.status;
        check(command, status)
    }

    /// What `command` writes when it reads `input`, or with none, this process's standard input.
    pub fn capture(self, command: &mut Command, input: Option<&[u8]>) -> Result<Vec<u8>> {
        let output = self.output(command, input, Capture::Output)?;
        check(command, output.status).map(|()| output.stdout)
    }

    /// How `command` ends. Arguments that are too long for the system go through a response file.
    pub fn output(
        self,
        command: &mut Command,
        input: Option<&[u8]>,
        capture: Capture,
    ) -> Result<Output> {
        if self.verbose {
            show(command);
        }
        let output = match spawn(command, input, capture) {
            Err(error) if error.kind() == io::ErrorKind::ArgumentListTooLong => {
                let folder = temporary::folder()?;
                let mut short = with_response_file(command, &folder.path().join("arguments"))?;
                spawn(&mut short, input, capture).and_then(Child::wait_with_output)
            }
            child => child.and_then(Child::wait_with_output),
        };
        output.map_err(|error| {
            Exit::error(format!("cannot run {}: {error}", command.get_program().display()))
        })
    }
}

fn spawn(command: &mut Command, input: Option<&[u8]>, capture: Capture) -> io::Result<Child> {
    match capture {
        Capture::Nothing => &mut *command,
        Capture::Output => command.stdout(Stdio::piped()),
        Capture::Errors => command.stderr(Stdio::piped()),
        Capture::Both => command.stdout(Stdio::piped()).stderr(Stdio::piped()),
    };
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn()?;
    if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
        // clang reads all of its input before it writes. If it stops early, its status says so.
        let _ = pipe.write_all(input);
    }
    Ok(child)
}

/// `command`, with its arguments moved to the file `path`.
fn with_response_file(command: &Command, path: &Path) -> Result<Command> {
    files::write(path, |out| {
        command.get_args().try_for_each(|word| out.write_all(&[&quoted(word)[..], b"\n"].concat()))
    })?;
    let mut argument = std::ffi::OsString::from("@");
    argument.push(path);
    let mut short = Command::new(command.get_program());
    short.arg(argument).envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(short)
}

/// `word` as a shell, and a reader of response files, take it.
fn quoted(word: &OsStr) -> Vec<u8> {
    let bytes = word.as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"+,-./:=_".contains(byte);
    if !bytes.is_empty() && bytes.iter().all(is_plain) {
        return bytes.to_vec();
    }
    let mut quoted = vec![b'"'];
    for &byte in bytes {
        if b"\"\\$`".contains(&byte) {
            quoted.push(b'\\');
        }
        quoted.push(byte);
    }
    quoted.push(b'"');
    quoted
}

/// Prints a command as clang does. CMake reads the linker's from there.
fn show(command: &Command) {
    let mut line = Vec::new();
    for word in [command.get_program()].into_iter().chain(command.get_args()) {
        line.push(b' ');
        line.extend(quoted(word));
    }
    console::eprint(&format!("{}\n", String::from_utf8_lossy(&line)));
}

pub fn check(command: &Command, status: ExitStatus) -> Result {
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Exit::Status(1)),
        None => {
            Err(Exit::error(format!("{} ended with {status}", command.get_program().display())))
        }
    }
}
