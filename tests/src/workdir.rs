//! Running the command as a user does: in a folder of its own, looking at what it says and leaves.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A scratch folder, and the command to run in it. Any trouble with the folder is a panic.
pub struct Workdir {
    folder: TempDir,
    program: PathBuf,
}

/// How a run ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status, unless a signal ended it.
    pub status: Option<i32>,
    /// Standard output.
    pub out: String,
    /// Standard error.
    pub err: String,
}

impl Workdir {
    /// An empty folder in which to run `program`.
    pub fn new(program: &Path) -> Self {
        Self {
            folder: dagsmith_harness::scratch().unwrap(),
            program: std::path::absolute(program).unwrap(),
        }
    }

    /// Writes a file, and the folders that lead to it.
    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// The path of `name` in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The text of a file.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// Another program, to run in the folder.
    pub fn tool(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }

    /// The command with `words`, which white space separates.
    pub fn command(&self, words: &str) -> Command {
        let mut command = self.tool(&self.program);
        command.args(words.split_whitespace());
        command
    }

    /// Runs the command with `words` and nothing on standard input.
    pub fn run(&self, words: &str) -> Outcome {
        Outcome::of(&mut self.command(words), "")
    }
}

impl Outcome {
    /// Runs `command` on `input`, which must fit in a pipe.
    pub fn of(command: &mut Command, input: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    /// Standard output, having checked that the run succeeded and warned of nothing.
    #[track_caller]
    pub fn quiet(self) -> String {
        assert!(self.status == Some(0) && self.err.is_empty(), "{:?}\n{}", self.status, self.err);
        self.out
    }

    /// Checks that the run succeeded, with each of `parts` on standard error.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        self.ended(0, parts)
    }

    /// Checks that the run failed with status 1, and each of `parts` on standard error.
    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> Self {
        self.ended(1, parts)
    }

    #[track_caller]
    fn ended(self, status: i32, parts: &[&str]) -> Self {
        let has_all = parts.iter().all(|part| self.err.contains(part));
        assert!(
            self.status == Some(status) && has_all,
            "{:?}, wanted {parts:?} in\n{}",
            self.status,
            self.err
        );
        self
    }
}
