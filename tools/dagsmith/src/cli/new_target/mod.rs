//! `dagsmith new-target`: writes a crate with a small working CPU to edit.

mod kinds;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use self::kinds::{KINDS, Kind};
use super::args::{self, Action, Bound, Group, flag};
use super::{Exit, Result, Targets, console};

#[derive(Default)]
struct Request {
    kind: Option<&'static Kind>,
    folder: Option<PathBuf>,
    checkout: Option<PathBuf>,
}

#[rustfmt::skip]
const FLAGS: Group<Request> = Group { title: "Flags", flags: &[
    flag("kind", "The CPU to start from; by default the first of the kinds",
        Action::Value("KIND", |request, name| Kind::named(name).map(|kind| request.kind = Some(kind)))),
    flag("path", "The folder to make, which must be new or empty; by default NAME",
        Action::Path("DIR", |request, path| request.folder = Some(path))),
    flag("dagsmith-path", "A checkout of dagsmith to depend on; by default what this command was built from",
        Action::Path("CHECKOUT", |request, path| request.checkout = Some(path))),
]};

/// Words that Rust or cargo would not take for a crate, and the crates that the new one uses.
const TAKEN: &str = "abstract alloc as async await become box break build const continue core crate dagsmith dagsmith_snapshot \
    deps do dyn else enum examples extern false final fn for gen if impl in incremental let loop macro match mod move mut \
    override priv proc_macro pub ref return self static std struct super test trait true try type typeof unsafe unsized use \
    virtual where while yield";

fn usage() -> String {
    let kinds = KINDS.iter().map(|kind| format!("  {:8}{}\n", kind.name, kind.about));
    format!(
        "Writes a crate that describes a small CPU, with a command and tests of its own.\n\n\
         Usage: dagsmith new-target NAME [FLAG...]\n\nKinds:\n{}",
        kinds.collect::<String>()
    )
}

pub fn run(_: Targets, words: Vec<OsString>) -> Result {
    let mut request = Request::default();
    let [name] = &args::parse(words, &usage(), &mut [&mut Bound(&[&FLAGS], &mut request)])?[..]
    else {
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

    let kind = request.kind.unwrap_or(&KINDS[0]);
    let mut files = kind.files(&name);
    files.extend([
        ("Cargo.toml", manifest(&name, kind, checkout.as_deref())?),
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

fn manifest(name: &str, kind: &Kind, checkout: Option<&Path>) -> Result<String> {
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
    let snapshots = match kind.has_snapshots {
        true => format!(
            "[dev-dependencies]\ndagsmith-snapshot = {{ {} }}\n\n\
             [[test]]\nname = \"snapshots\"\nharness = false\n\n",
            source("tools/snapshot")?
        ),
        false => String::new(),
    };
    Ok(format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [dependencies]\ndagsmith = {{ {}, default-features = false }}\n\n\
         {snapshots}\
         # The check runs millions of instructions, so the simulator should be optimised.\n\
         [profile.dev.package.dagsmith-sim]\nopt-level = 1\n\n\
         # This crate is no member of a workspace in a folder above it.\n[workspace]\n",
        source("tools/dagsmith")?,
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
