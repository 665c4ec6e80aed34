//! Finding and running the programs that `dagsmith cc` relies on.

use std::env;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use dagsmith_desc::Target;
use dagsmith_ir::Error;

use crate::cli::Targets;
use crate::cli::console::{self, Exit, Result};

/// `DAGSMITH_CLANG`, or else the newest clang on the path.
pub fn clang() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os("DAGSMITH_CLANG").filter(|chosen| !chosen.is_empty()) {
        return Ok(chosen.into());
    }
    let version_in = |name: &str| name.strip_prefix("clang-")?.parse::<u32>().ok();
    let entries = folders().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let numbered =
        entries.filter_map(|entry| Some((version_in(entry.file_name().to_str()?)?, entry.path())));
    // A plain `clang` is most often a link to a file with the version in its name or its folder's.
    let plain = find("clang").and_then(|path| {
        let file = path.canonicalize().ok()?;
        let parts = file.iter().filter_map(|part| part.to_str());
        let version =
            parts.filter_map(|part| version_in(&part.replace("llvm-", "clang-"))).next_back();
        Some((version.or_else(|| asked_version(&path))?, path))
    });
    // Of equal versions, the first on the path wins.
    let newest = numbered.chain(plain).min_by_key(|&(version, _)| std::cmp::Reverse(version));
    newest.map(|(_, path)| path).ok_or_else(|| {
        let advice =
            "install it (on Debian, `apt install clang-22`), or name one in DAGSMITH_CLANG";
        Error::new("cannot find clang on the path").with_note(advice).into()
    })
}

fn asked_version(clang: &PathBuf) -> Option<u32> {
    let answer = Command::new(clang).arg("-dumpversion").output().ok()?.stdout;
    String::from_utf8_lossy(&answer).split('.').next()?.trim().parse().ok()
}

/// The gcc or g++ (`driver`) for `triple`. One toolchain may serve all widths of an architecture.
pub fn gcc(driver: &str, triple: &str, target: &Target, targets: Targets) -> Option<PathBuf> {
    let (arch, system) = triple.split_once('-').unwrap_or((triple, "elf"));
    let system =
        system.trim_start_matches("unknown-").trim_start_matches("pc-").trim_start_matches("none-");
    let bare = system == "elf";
    let kin = targets.iter().filter(|other| bare && std::ptr::eq(other.object, target.object));
    let arches = [arch].into_iter().chain(kin.map(|other| clang_arch(other)));
    let mut names = arches.flat_map(|arch| {
        ["", "unknown-", "none-", "pc-"].map(|vendor| format!("{arch}-{vendor}{system}-{driver}"))
    });
    names.find_map(|name| find(&name))
}

/// What clang calls the architecture that stands for `target`.
pub fn clang_arch(target: &Target) -> &'static str {
    target.front_end.clang_triple.split('-').next().unwrap_or_default()
}

fn folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

fn find(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    folders().into_iter().map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// Runs programs, which report their own failures.
#[derive(Clone, Copy)]
pub struct Runner {
    /// Whether to show each command.
    pub verbose: bool,
}

impl Runner {
    pub fn run(self, command: &mut Command) -> Result {
        self.show(command);
        let status = command.status().map_err(|error| cannot_run(command, &error))?;
        check(command, status)
    }

    /// What `command` writes when it reads `input`, or with none, this process's standard input.
    pub fn capture(self, command: &mut Command, input: Option<&[u8]>) -> Result<Vec<u8>> {
        self.show(command);
        command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::inherit() });
        let output = command.stdout(Stdio::piped()).spawn().and_then(|mut child| {
            if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
                // clang reads all of its input before it writes. If it stops early, its status says so.
                let _ = pipe.write_all(input);
            }
            child.wait_with_output()
        });
        let output = output.map_err(|error| cannot_run(command, &error))?;
        check(command, output.status).map(|()| output.stdout)
    }

    fn show(self, command: &Command) {
        if self.verbose {
            console::eprint(&format!(" {command:?}\n"));
        }
    }
}

fn cannot_run(command: &Command, error: &std::io::Error) -> Exit {
    Exit::error(format!("cannot run {}: {error}", command.get_program().display()))
}

fn check(command: &Command, status: ExitStatus) -> Result {
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Exit::Status(1)),
        None => {
            Err(Exit::error(format!("{} ended with {status}", command.get_program().display())))
        }
    }
}
