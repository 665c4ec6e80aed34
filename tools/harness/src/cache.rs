//! Slow steps that do not depend on the back end are done once, and kept in `target/harness`.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::Result;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).expect("this crate is in tools/")
}

/// Where cargo builds.
pub fn target_folder() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The file or folder `name`, which `make` writes the first time that it is asked for with these
/// `inputs`. Threads and processes that ask meanwhile wait for it.
pub fn cached(
    name: &str,
    inputs: impl Hash,
    make: impl FnOnce(&Path) -> Result,
) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let folder = target_folder().join("harness");
    let entry = folder.join(format!("{:016x}-{name}", hasher.finish()));
    if entry.exists() {
        return Ok(entry);
    }
    fs::create_dir_all(&folder)?;
    let lock = File::create(entry.with_added_extension("lock"))?;
    lock.lock()?;
    if !entry.exists() {
        let partial = tempfile::tempdir_in(&folder)?;
        let made = partial.path().join(name);
        make(&made)?;
        fs::rename(made, &entry)?;
    }
    Ok(entry)
}
