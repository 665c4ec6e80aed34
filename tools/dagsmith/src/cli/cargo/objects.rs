//! Compiles the bitcode modules of one crate, and keeps the objects so that the next build need not
//! compile those that have not changed.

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
use crate::cli::{Exit, Result, Targets, compile, console};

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
        options.output.file_type = FileType::Object;
        options.output.function_sections = true;
        options.output.data_sections = true;
        let mut key = DefaultHasher::new();
        let program = std::env::current_exe().and_then(|it| it.metadata()?.modified());
        (level, program.map_err(Exit::error)?).hash(&mut key);

        let scratch = tempfile::tempdir().map_err(Exit::error)?;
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
        let malformed = |error| Exit::error(format!("{}: {error}", whole.name));
        let mut replacements = Vec::new();
        let mut has_llvms_code = false;
        for member in ArchiveFile::parse(whole.as_ref()).map_err(malformed)?.members() {
            let member = member.map_err(malformed)?;
            let name = String::from_utf8_lossy(member.name());
            let bytes = member.data(whole.as_ref()).map_err(malformed)?;
            let label = format!("{}({name})", whole.name);
            if bytes.starts_with(BITCODE) {
                let object = self.compile(&Input::new(label, bytes.into()))?;
                let named =
                    self.scratch.path().join(Path::new(&*name).file_name().unwrap_or_default());
                fs::copy(object, &named).map_err(cannot_write(&named))?;
                replacements.push(named);
            } else if name.ends_with(UNIT) && is_own(archive, &name) {
                has_llvms_code = true;
            }
        }
        if has_llvms_code {
            console::warn(&compiled_by_llvm(&whole.name));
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

/// Whether the member `name` is of a crate that this build has compiled, and not of the standard library.
fn is_own(archive: &Path, name: &str) -> bool {
    let stem = archive.file_stem().unwrap_or_default().to_string_lossy();
    let is_built = std::env::var_os(super::HOME).is_some_and(|home| archive.starts_with(home));
    is_built && name.starts_with(stem.strip_prefix("lib").unwrap_or(&stem))
}

fn compiled_by_llvm(name: &str) -> String {
    format!(
        "LLVM has generated the code of {name}, since rustc writes no bitcode for a `#![no_builtins]` crate"
    )
}

fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> Exit {
    move |error| Exit::error(format!("cannot write {}: {error}", path.display()))
}
