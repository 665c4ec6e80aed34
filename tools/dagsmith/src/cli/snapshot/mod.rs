//! `dagsmith snapshot`: checks a folder of snapshot tests, or blesses what they now give.
//!
//! The files are those of `insta`, so that `cargo insta review` works on the same folder.

mod case;
mod header;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

pub use case::Case;
pub(super) use header::options_of_runs;

use super::args::{self, Action::*, Bound, Group, flag};
use super::{Exit, Result, Targets, console, files};

const USAGE: &str = "Compiles each .ll file in a folder, and compares the result with the .snap file beside it.\n\n\
    Usage: dagsmith snapshot DIR|FILE... [--bless]\n";

const FLAGS: Group<bool> = Group {
    title: "Snapshots",
    flags: &[flag(
        "bless",
        "Write the new results in place of the old",
        Switch(|bless, on| *bless = on),
    )],
};

/// What became of one test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Passed,
    Blessed,
    Differs,
    Failed,
}

pub(super) fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut bless = false;
    let folders = args::parse(words, USAGE, &mut [&mut Bound(&[&FLAGS], &mut bless)])?;
    if folders.is_empty() {
        return Err(Exit::error("name a folder of .ll files"));
    }
    let mut outcomes = Vec::new();
    for folder in folders {
        for case in Case::all_in(&folder).map_err(Exit::error)? {
            outcomes.push(check(targets, &case, bless)?);
        }
    }
    let count = |outcome| outcomes.iter().filter(|&&other| other == outcome).count();
    let differ = count(Outcome::Differs);
    let blessed = count(Outcome::Blessed);
    let failed = differ + count(Outcome::Failed);
    let blessed = if bless { format!(", {blessed} blessed") } else { String::new() };
    let advice =
        if differ > 0 { "; if the new results are right, run again with --bless" } else { "" };
    console::print(&format!(
        "{} passed{blessed}, {failed} failed{advice}\n",
        count(Outcome::Passed)
    ))?;
    if failed > 0 { Err(Exit::Status(1)) } else { Ok(()) }
}

fn check(targets: Targets, case: &Case, bless: bool) -> Result<Outcome> {
    let new = match case.record(targets) {
        Ok(new) => new,
        Err(why) => {
            return console::print(&format!("FAILED {}\n{why}\n\n", case.name))
                .map(|()| Outcome::Failed);
        }
    };
    let path = case.path.with_extension("snap");
    let stored = read(&path)?;
    let (heading, old) = split(&stored);
    if old.trim_end() == new.trim_end() {
        return Ok(Outcome::Passed);
    }
    if bless {
        let source = case.path.file_name().unwrap_or_default().display();
        let heading = heading.map_or_else(
            || format!("---\nsource: \"{}\"\n---\n", source.to_string().escape_debug()),
            String::from,
        );
        files::write(&path, |out| out.write_all((heading + &new).as_bytes()))?;
        return console::print(&format!("blessed {}\n", case.name)).map(|()| Outcome::Blessed);
    }
    let diff = similar::TextDiff::from_lines(old, &new);
    let old_name =
        if stored.is_empty() { "no snapshot yet".into() } else { path.display().to_string() };
    let diff = diff.unified_diff().header(&old_name, "now").to_string();
    console::print(&format!("FAILED {}\n{diff}\n", case.name)).map(|()| Outcome::Differs)
}

/// A stored snapshot, with Unix's line ends; empty if there is none.
fn read(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Exit::error(format!("cannot read {}: {error}", path.display()))),
    }
}

/// The heading of a stored snapshot, between two lines of dashes, and its text.
fn split(stored: &str) -> (Option<&str>, &str) {
    const END: &str = "\n---\n";
    match stored.find(END).filter(|_| stored.starts_with("---\n")) {
        Some(at) => (Some(&stored[..at + END.len()]), &stored[at + END.len()..]),
        None => (None, stored),
    }
}
