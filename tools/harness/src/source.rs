//! Source code that others wrote, fetched with the package managers as this computer has them set up.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Failure, Result, Run, cached, repository, scratch};

/// Where a tree of source code comes from.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Source {
    /// A source package of Debian 12, with Debian's patches applied.
    Debian(&'static str),
    /// A folder of this repository.
    Own(&'static str),
    /// A folder of a crate.
    Crate {
        /// The crate's name.
        package: &'static str,
        /// Its exact version.
        version: &'static str,
        /// The folder's path in the crate.
        folder: &'static str,
    },
}

impl Source {
    /// The tree, which is fetched once. Tests share it, so they must not write in it.
    pub fn folder(&self) -> Result<PathBuf> {
        match *self {
            Source::Debian(package) => cached(package, self, |tree| unpack_debian(package, tree)),
            Source::Own(folder) => Ok(repository().join(folder)),
            Source::Crate { package, version, folder } => {
                let vendored = cached(package, version, |to| vendor_crate(package, version, to))?;
                Ok(vendored.join(package).join(folder))
            }
        }
    }
}

fn vendor_crate(package: &str, version: &str, vendored: &Path) -> Result {
    let project = scratch()?;
    let manifest = project.path().join("Cargo.toml");
    let head = "[package]\nname = 'fetch'\nedition = '2021'\n[lib]\npath = 'lib.rs'";
    fs::write(&manifest, format!("{head}\n[dependencies]\n{package} = '={version}'\n"))?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["vendor", "--respect-source-config", "--manifest-path"]).arg(manifest);
    cargo.arg(vendored).run().map(drop)
}

/// apt gets a list of sources and a state of its own, so the system's stay as they are and root is
/// not needed.
fn unpack_debian(package: &str, tree: &Path) -> Result {
    let state = scratch()?;
    let state = state.path();
    fs::create_dir_all(state.join("lists/partial"))?;
    fs::create_dir(state.join("parts"))?;
    fs::write(state.join("sources.list"), format!("deb-src {} bookworm main\n", debian_mirror()?))?;
    let apt = || {
        let mut apt = Command::new("apt-get");
        for (setting, name) in [
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "parts"),
            ("Dir::State::Lists", "lists"),
            ("Dir::Cache", "."),
        ] {
            apt.arg("-o").arg(format!("{setting}={}", state.join(name).display()));
        }
        apt.current_dir(state).arg("-qq");
        apt
    };
    apt().arg("update").run()?;
    apt().args(["source", "--only-source", "--download-only", package]).run()?;
    let mut unpack = Command::new("sh");
    unpack.args(["-c", "dpkg-source --no-copy --extract ./*.dsc \"$0\""]).arg(tree);
    unpack.current_dir(state).run().map(drop)
}

/// The archive from which this computer takes Debian 12's packages.
fn debian_mirror() -> Result<String> {
    let mut apt = Command::new("apt-get");
    apt.args(["indextargets", "--no-release-info", "--format", "$(REPO_URI)"]);
    let mirrors = apt.args(["Release: bookworm", "Component: main"]).text()?;
    let first = mirrors.lines().next().map(String::from);
    first.ok_or_else(|| Failure("apt's sources name no archive of Debian 12 (bookworm)".into()))
}
