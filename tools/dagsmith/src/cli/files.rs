//! Reading an input, and writing an output so that it appears whole or the old file stays.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

use super::{Exit, Result};

/// The bytes of an input. Clones share them, so an error can quote what the compiler was given.
#[derive(Clone)]
pub struct Input {
    /// What messages call it.
    pub name: String,
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
}

impl Input {
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Input { name, bytes: Arc::new(bytes) }
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Self> {
        if let Some(bytes) = map(path) {
            return Ok(Input { name: path.display().to_string(), bytes: Arc::new(bytes) });
        }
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
        (*self.bytes).as_ref()
    }
}

/// Maps a large file, since copying it would take a fiftieth of the time to compile it.
#[expect(unsafe_code, reason = "no mapping of a file is safe")]
fn map(path: &Path) -> Option<Mmap> {
    const LARGE: u64 = 1 << 18;
    if is_standard_stream(path) || fs::metadata(path).ok()?.len() < LARGE {
        return None;
    }
    // SAFETY: nobody may write an input while it is compiled, as with llc. We do not: an output
    // takes the place of a file by renaming.
    unsafe { MmapOptions::new().populate().map(&File::open(path).ok()?) }.ok()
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
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    let create = |path: &Path| File::create_new(path);
    let mut partial = tempfile::Builder::new().prefix(".dagsmith-").make_in(folder, create)?;
    stream(partial.as_file_mut(), content)?;
    if let Some(old) = old {
        partial.as_file().set_permissions(old.permissions())?;
    }
    partial.persist(&path).map(drop).map_err(|failure| failure.error)
}
