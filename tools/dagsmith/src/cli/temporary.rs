//! Temporary files and folders. Each is removed when it is dropped, or when a signal ends the process.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tempfile::{Builder, NamedTempFile, TempDir};

use super::{Exit, Result};

/// Every temporary path so far. The names are random, so one that is gone does no harm here.
static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Once it is there, Ctrl-C sets this and ends nothing.
static INTERRUPTED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Keeps Ctrl-C from ending the process, and gives the flag that it sets instead.
pub fn catch_interrupts() -> io::Result<Arc<AtomicBool>> {
    let flag = INTERRUPTED.get_or_init(Arc::default);
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGINT, flag.clone())?;
    Ok(flag.clone())
}

/// A hidden file in `folder`, with the permissions of any new file.
pub fn file_in(folder: &Path) -> io::Result<NamedTempFile> {
    register(|| Builder::new().prefix(".dagsmith-").make_in(folder, |path| File::create_new(path)))
}

/// A private folder in the system's temporary one.
pub fn folder() -> Result<TempDir> {
    register(|| Builder::new().prefix("dagsmith-").tempdir())
        .map_err(|error| Exit::error(format!("cannot make a temporary folder: {error}")))
}

/// The lock is held while `create` runs, so no signal finds a path that exists and is not listed.
fn register<T: AsRef<Path>>(create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let mut paths = paths();
    #[cfg(unix)]
    if paths.is_empty() {
        remove_on_signal()?;
    }
    let created = create()?;
    paths.push(created.as_ref().to_owned());
    Ok(created)
}

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread that waits for a signal, removes the paths, and then lets the signal end the process.
#[cfg(unix)]
fn remove_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    let ignored = ignored_signals().unwrap_or(0);
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ];
    let fatal = fatal.into_iter().filter(|signal| ignored & (1 << (signal - 1)) == 0);
    let mut signals = signal_hook::iterator::Signals::new(fatal)?;
    let wait = move || {
        let is_fatal = |&signal: &i32| signal != SIGINT || INTERRUPTED.get().is_none();
        let Some(signal) = signals.forever().find(is_fatal) else { return };
        let paths = paths();
        for path in paths.iter() {
            let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// A bit for each signal that the parent has had this process ignore, as `nohup` does.
#[cfg(unix)]
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
