//! Compiles the bitcode modules of one crate, and keeps the objects so that the next build need not
//! compile those that have not changed.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_codegen::{Compiler, Options};
use dagsmith_desc::OptLevel;
use dagsmith_emit::FileType;
use object::read::archive::ArchiveFile;
use tempfile::TempDir;

use crate::cli::cc::Runner;
use crate::cli::files::{self, Input};
use crate::cli::{Exit, Result, Targets, compile, console, temporary};

/// The variables with the name of the crate that is being linked, and with its `-C opt-level`.
pub const CRATE: &str = "DAGSMITH_CARGO_CRATE";
pub const LEVEL: &str = "DAGSMITH_CARGO_LEVEL";

const BITCODE: &[u8] = b"BC\xc0\xde";
/// How the names of rustc's code generation units end.
const UNIT: &str = ".rcgu.o";

pub struct Objects {
    compiler: Compiler,
    /// All that decides an object besides its module.
    key: DefaultHasher,
    /// Where the objects are kept, each under the hash of its module.
    folder: PathBuf,
    used: HashSet<PathBuf>,
    scratch: TempDir,
}

impl Objects {
    /// For the crate with this `name`. Without one, nothing is kept.
    pub fn new(targets: Targets, name: Option<&str>, level: &str) -> Result<Objects> {
        let mut options = Options::default();
        options.level = match level {
            "0" | "" => OptLevel::O0,
            "1" => OptLevel::O1,
            _ => OptLevel::O2,
        };
        // rustc asks its own back end for these, and the IR does not say so.
        options.trap_unreachable = true;
        options.output.function_sections = true;
        options.output.data_sections = true;
        options.output.file_type = FileType::Object;
        let mut key = DefaultHasher::new();
        (level, super::identity()?).hash(&mut key);

        let scratch = temporary::folder()?;
        let kept = std::env::var_os(super::HOME).zip(name);
        let folder = kept.map_or(scratch.path().into(), |(home, name)| {
            Path::new(&home).join("objects").join(name)
        });
        fs::create_dir_all(&folder).map_err(cannot_write(&folder))?;
        Ok(Objects {
            compiler: Compiler::new(targets, options)?,
            key,
            folder,
            used: HashSet::new(),
            scratch,
        })
    }

    /// The object for the file at `path`, which may be one already.
    pub fn compile_file(&mut self, path: &Path) -> Result<PathBuf> {
        let input = Input::read(path)?;
        if input.as_ref().starts_with(BITCODE) {
            self.compile(&input)
        } else if input.name.ends_with(UNIT) {
            // rustc hides the warnings of a linker that succeeds.
            Err(Exit::error(compiled_by_llvm(&input.name)))
        } else {
            Ok(path.into())
        }
    }

    /// Writes `archive` to `destination` with objects for its bitcode, if it has any, and says whether so.
    pub fn compile_archive(&mut self, archive: &Path, destination: &Path) -> Result<bool> {
        let whole = Input::read(archive)?;
        let mut replacements = Vec::new();
        for (name, bytes) in members(&whole)? {
            if bytes.starts_with(BITCODE) {
                let label = format!("{}({name})", whole.name);
                let object = self.compile(&Input::new(label, bytes.into()))?;
                let named =
                    self.scratch.path().join(Path::new(&*name).file_name().unwrap_or_default());
                fs::copy(object, &named).map_err(cannot_write(&named))?;
                replacements.push(named);
            }
        }
        if replacements.is_empty() {
            return Ok(false);
        } else if archive != destination {
            fs::copy(archive, destination).map_err(cannot_write(destination))?;
        }
        Runner::QUIET.run(Command::new("ar").arg("rsD").arg(destination).args(replacements))?;
        Ok(true)
    }

    fn compile(&mut self, module: &Input) -> Result<PathBuf> {
        let mut key = self.key.clone();
        module.as_ref().hash(&mut key);
        let path = self.folder.join(format!("{:016x}.o", key.finish()));
        if !path.exists() {
            let output = compile::compile(&self.compiler, module)?;
            files::write(&path, |out| output.write_to(out))?;
        }
        self.used.insert(path.clone());
        Ok(path)
    }

    /// Deletes the objects of modules that the crate no longer has.
    pub fn forget_unused(&self) {
        let kept =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for stale in kept.filter(|path| !self.used.contains(path)) {
            _ = fs::remove_file(stale);
        }
    }
}

/// The name and the content of each member of `archive`.
fn members(archive: &Input) -> Result<Vec<(Cow<'_, str>, &[u8])>> {
    let bytes = archive.as_ref();
    let malformed = |error| Exit::error(format!("{}: {error}", archive.name));
    let mut all = Vec::new();
    for member in ArchiveFile::parse(bytes).map_err(malformed)?.members() {
        let member = member.map_err(malformed)?;
        all.push((String::from_utf8_lossy(member.name()), member.data(bytes).map_err(malformed)?));
    }
    Ok(all)
}

/// Warns if `archive` has machine code of the crate whose files are called `stem`. That of other
/// crates, in a static library, has had its own warning or is the standard library's.
pub fn warn_of_machine_code(archive: &Path, stem: &str) -> Result {
    let whole = Input::read(archive)?;
    let is_llvms = |(name, bytes): &(Cow<str>, &[u8])| {
        let is_own = name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('.'));
        is_own && name.ends_with(UNIT) && !bytes.starts_with(BITCODE)
    };
    if members(&whole)?.iter().any(is_llvms) {
        console::warn(&compiled_by_llvm(&whole.name));
    }
    Ok(())
}

fn compiled_by_llvm(name: &str) -> String {
    format!(
        "LLVM has generated the code of {name}, since rustc writes no bitcode for a `#![no_builtins]` crate"
    )
}

fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> Exit {
    move |error| Exit::error(format!("cannot write {}: {error}", path.display()))
}
