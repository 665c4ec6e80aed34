//! Reading an input, and writing an output so that it appears whole or the old file stays.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Exit, Result, temporary};

/// The bytes of an input. Clones share them, so an error can quote what the compiler was given.
#[derive(Clone)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    bytes: Arc<Vec<u8>>,
}

impl Input {
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Input { name, bytes: Arc::new(bytes) }
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, read) = if is_standard_stream(path) {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes = read.map_err(|error| Exit::error(format!("cannot read {name}: {error}")))?;
        Ok(Input::new(name, bytes))
    }
}

impl AsRef<[u8]> for Input {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Whether `path` is `-`.
pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses an output that would replace the input that it is made from.
pub fn check_distinct(input: &Path, output: &Path) -> Result {
    match (fs::canonicalize(input), fs::canonicalize(output)) {
        (Ok(from), Ok(to)) if from == to && from.is_file() => {
            Err(Exit::error(format!("the output would overwrite the input {}", input.display())))
        }
        _ => Ok(()),
    }
}

/// Writes a file, or standard output for `-`.
pub fn write(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    let (name, written) = if is_standard_stream(path) {
        ("to standard output".into(), stream(io::stdout().lock(), content))
    } else {
        (path.to_string_lossy(), replace(path, content))
    };
    written.map_err(|error| Exit::error(format!("cannot write {name}: {error}")))
}

fn stream(
    sink: impl Write,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, sink);
    content(&mut buffered)?;
    buffered.flush()
}

fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device, a pipe or an open descriptor must be written, not replaced.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
    if is_descriptor || old.as_ref().is_some_and(|old| !old.is_file()) {
        return stream(File::options().append(true).open(path)?, content);
    }
    // A symbolic link stays, and its file is replaced.
    let path = follow_links(path)?;
    let mut partial = temporary::file_in(path.parent().unwrap_or(&path))?;
    stream(partial.as_file_mut(), content)?;
    if let Some(old) = old {
        partial.as_file().set_permissions(old.permissions())?;
    }
    partial.persist(&path).map(drop).map_err(|failure| failure.error)
}

/// The absolute path of the file that `path` leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(link) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(link);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
