//! Puts the headers of the runtime's C library where clang finds them, after all others.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use dagsmith_desc::Machine;
use tempfile::TempDir;

use super::front::MachineFrom;
use super::request::Request;
use crate::cli::{Exit, Result, files, temporary};

/// The flags by which a user chooses another C library, or none.
const OWN_LIBRARY: &str = "-nostdinc -nostdlibinc --sysroot* -isysroot* --specs* -specs*";

/// The folder of headers.
pub struct Headers {
    /// What tells clang of it.
    pub flags: Vec<OsString>,
    /// Keeps a temporary folder until clang has run.
    _temporary: Option<TempDir>,
}

impl Headers {
    /// Nothing, if the request names a library of its own.
    pub fn for_request(
        request: &Request,
        machine: &Machine,
        source: MachineFrom,
    ) -> Result<Option<Headers>> {
        if request.has(OWN_LIBRARY) {
            return Ok(None);
        }
        let headers = dagsmith_sim::headers(machine);
        // A dependency file names each header, and make needs them to be there later.
        let lasts = request.has("-M -MD -Wp,-MD* --dependencies --write-dependencies");
        let temporary = (!lasts).then(temporary::folder).transpose()?;
        let folder = match &temporary {
            Some(folder) => folder.path().to_owned(),
            None => cache_folder(BuildHasherDefault::<DefaultHasher>::new().hash_one(&headers))?,
        };
        for (name, text) in headers {
            let path = folder.join(name);
            if !path.exists() {
                files::write(&path, |out| out.write_all(text.as_bytes()))?;
            }
        }
        // The folder's name, which varies, must not reach the debug information.
        let mut renaming = OsString::from("-fdebug-prefix-map=");
        renaming.extend([folder.as_os_str(), "=dagsmith/include".as_ref()]);
        let mut flags = vec!["-idirafter".into(), folder.into(), renaming];
        // Where clang has no toolchain for a bare machine, it would search the host's `/usr/include`.
        flags.extend(["-Xclang", "-nostdsysteminc"].map(OsString::from));
        // The runtime has no C++ library, and the system's goes with the system's C headers.
        let is_c = |path: &Path| path.extension().is_some_and(|it| it == "c" || it == "S");
        if source == MachineFrom::Options && request.inputs().all(|input| is_c(&input.path)) {
            flags.push("-nostdlibinc".into());
        }
        Ok(Some(Headers { flags, _temporary: temporary }))
    }
}

/// A folder in the user's cache, for the headers that have this hash.
fn cache_folder(hash: u64) -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = cache.ok_or_else(|| Exit::error("there is no home folder; set XDG_CACHE_HOME"))?;
    let folder = cache.join("dagsmith").join(format!("include-{hash:016x}"));
    fs::create_dir_all(&folder)
        .map_err(|error| Exit::error(format!("cannot make {}: {error}", folder.display())))?;
    Ok(folder)
}
