//! Running a command so that its failure says what ran and what it printed.

use std::fmt;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

/// What went wrong, ready to be read.
pub struct Failure(pub String);

/// The result of a step that runs outside tools.
pub type Result<T = ()> = std::result::Result<T, Failure>;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// A test that returns `Err` is reported through `Debug`, which would escape every newline.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Failure(error.to_string())
    }
}

/// Runs a [`Command`] to completion.
pub trait Run {
    /// Everything that the command printed, or a failure unless it exits with 0.
    fn run(&mut self) -> Result<Output>;

    /// The command's standard output, or a failure unless it exits with 0.
    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?.stdout).into_owned())
    }
}

impl Run for Command {
    fn run(&mut self) -> Result<Output> {
        const LINES_SHOWN: usize = 15;
        let output = self.stdin(Stdio::null()).output();
        let output = output.map_err(|error| Failure(format!("cannot run {self:?}: {error}")))?;
        if output.status.success() {
            return Ok(output);
        }
        let mut message = format!("{self:?}: {}", output.status);
        for stream in [&output.stderr, &output.stdout] {
            for line in String::from_utf8_lossy(stream).lines().take(LINES_SHOWN) {
                message += &format!("\n    {line:.300}");
            }
        }
        Err(Failure(message))
    }
}

/// A new folder that is removed when dropped.
pub fn scratch() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("dagsmith-").tempdir()?)
}
