//! `dagsmith new-target`: writes a crate with a small working CPU to edit.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::args::{self, Action, Bound, Group, flag};
use super::{Exit, Result, Targets, console};

const USAGE: &str = "Writes a crate that describes a small 32-bit CPU, with a command and tests of its own.\n\n\
    Usage: dagsmith new-target NAME [FLAG...]\n";

#[derive(Default)]
struct Request {
    folder: Option<PathBuf>,
    checkout: Option<PathBuf>,
}

#[rustfmt::skip]
const FLAGS: Group<Request> = Group { title: "Flags", flags: &[
    flag("path", "The folder to make, which must be new or empty; by default NAME",
        Action::Path("DIR", |request, path| request.folder = Some(path))),
    flag("dagsmith-path", "A checkout of dagsmith to depend on; by default what this command was built from",
        Action::Path("CHECKOUT", |request, path| request.checkout = Some(path))),
]};

macro_rules! template {
    ($($path:literal)+) => { &[$(($path, include_str!(concat!("../../template/", $path)))),+] };
}

/// In these files, `new_target` stands for the name of the crate.
const TEMPLATE: &[(&str, &str)] = template!(
    "README.md" "hello.c"
    "src/lib.rs" "src/main.rs" "src/registers.rs" "src/instructions.rs" "src/patterns.rs" "src/abi.rs" "src/frame.rs"
    "hardware/core.v" "hardware/bench.v" "hardware/test.sh"
    "tests/check.rs" "tests/snapshots.rs"
    "tests/snapshots/constant.ll" "tests/snapshots/constant.snap" "tests/snapshots/field.ll" "tests/snapshots/field.snap"
);

/// Words that Rust or cargo would not take for a crate, and the crates that the new one uses.
const TAKEN: &str = "abstract alloc as async await become box break build const continue core crate dagsmith dagsmith_snapshot \
    deps do dyn else enum examples extern false final fn for gen if impl in incremental let loop macro match mod move mut \
    override priv proc_macro pub ref return self static std struct super test trait true try type typeof unsafe unsized use \
    virtual where while yield";

pub fn run(_: Targets, words: Vec<OsString>) -> Result {
    let mut request = Request::default();
    let [name] = &args::parse(words, USAGE, &mut [&mut Bound(&[&FLAGS], &mut request)])?[..] else {
        return Err(Exit::error("give the new target one name"));
    };
    let name = name.to_string_lossy();
    check_name(&name)?;
    let checkout = match request.checkout {
        Some(path) => Some(as_checkout(&path).ok_or_else(|| {
            Exit::error(format!("{} is not a checkout of dagsmith", path.display()))
        })?),
        None => as_checkout(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")),
    };
    let folder = request.folder.unwrap_or_else(|| (*name).into());
    if fs::read_dir(&folder).map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        return Err(Exit::error(format!(
            "{} exists, and is not an empty folder",
            folder.display()
        )));
    }

    let mut files: Vec<_> =
        TEMPLATE.iter().map(|&(path, text)| (path, text.replace("new_target", &name))).collect();
    files.extend([
        ("Cargo.toml", manifest(&name, checkout.as_deref())?),
        (".gitignore", "/target\n*.snap.new\n".into()),
    ]);
    // With the same versions of its dependencies, it builds wherever the checkout does.
    files.extend(
        checkout.and_then(|root| {
            Some(("Cargo.lock", fs::read_to_string(root.join("Cargo.lock")).ok()?))
        }),
    );
    write_all(&folder, &files)
        .map_err(|error| Exit::error(format!("cannot write {}: {error}", folder.display())))?;
    console::print(&format!(
        "Wrote {}. Run `cargo test` there, and read its README.md.\n",
        folder.display()
    ))
}

/// The name is that of a crate, of a command and of an architecture in a triple.
fn check_name(name: &str) -> Result {
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if !is_plain {
        return Err(Exit::error(format!(
            "`{name}` cannot name a target: start with a letter, and use only a-z, 0-9 and _"
        )));
    }
    if TAKEN.split(' ').any(|word| word == name) {
        return Err(Exit::error(format!(
            "`{name}` cannot name a target: Rust or dagsmith uses that word"
        )));
    }
    Ok(())
}

fn as_checkout(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok().filter(|root| root.join("tools/dagsmith/Cargo.toml").is_file())
}

fn manifest(name: &str, checkout: Option<&Path>) -> Result<String> {
    let source = |folder: &str| match checkout
        .map(|root| root.join(folder).into_os_string().into_string())
    {
        Some(Ok(path)) => {
            Ok(format!("path = \"{}\"", path.chars().map(toml_escaped).collect::<String>()))
        }
        Some(Err(path)) => Err(Exit::error(format!(
            "cargo cannot depend on {}, which is not Unicode",
            path.display()
        ))),
        None => Ok(concat!("version = \"=", env!("CARGO_PKG_VERSION"), "\"").to_owned()),
    };
    Ok(format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [dependencies]\ndagsmith = {{ {}, default-features = false }}\n\n\
         [dev-dependencies]\ndagsmith-snapshot = {{ {} }}\n\n\
         [[test]]\nname = \"snapshots\"\nharness = false\n\n\
         # The check runs millions of instructions, so the simulator should be optimised.\n\
         [profile.dev.package.dagsmith-sim]\nopt-level = 1\n\n\
         # This crate is no member of a workspace in a folder above it.\n[workspace]\n",
        source("tools/dagsmith")?,
        source("tools/snapshot")?,
    ))
}

fn toml_escaped(character: char) -> String {
    if character.is_control() || "\"\\".contains(character) {
        format!("\\u{:04x}", u32::from(character))
    } else {
        character.into()
    }
}

/// Makes `folder` whole or not at all.
fn write_all(folder: &Path, files: &[(&str, String)]) -> std::io::Result<()> {
    let folder = fs::canonicalize(folder).or_else(|_| std::path::absolute(folder))?;
    let parent = folder.parent().unwrap_or(&folder);
    fs::create_dir_all(parent)?;
    let scratch = tempfile::Builder::new().prefix(".dagsmith-").tempdir_in(if folder.exists() {
        &folder
    } else {
        parent
    })?;
    let partial = scratch.path().join("crate");
    for (path, text) in files {
        let path = partial.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&partial))?;
        fs::write(path, text)?;
    }
    // A folder that is there may be where the user's shell stands, so it is filled and not replaced.
    if folder.exists() {
        fs::read_dir(&partial)?.try_for_each(|entry| {
            entry.and_then(|entry| fs::rename(entry.path(), folder.join(entry.file_name())))
        })
    } else {
        fs::rename(partial, folder)
    }
}
