//! `dagsmith as`: assembly to an object.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use dagsmith_codegen::Compiler;
use dagsmith_emit::Includes;

use super::args::{self, Action, Bound, Group, flag};
use super::files::{self, Input};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets};

const USAGE: &str = "Assembles a file in the syntax of GNU as into an ELF object.\n\n\
    Usage: dagsmith as [FLAG...] [FILE]\n";

#[derive(Default)]
struct Request {
    output: Option<PathBuf>,
    folders: Vec<PathBuf>,
}

#[rustfmt::skip]
const FILES: Group<Request> = Group { title: "Files", flags: &[
    flag("o", "Where to write; - is standard output. By default, beside the input",
        Action::Path("FILE", |request, path| request.output = Some(path))),
    flag("I", "Where .include and .incbin look, after the working folder",
        Action::Joined("FOLDER", |request, folder| { request.folders.push(folder.into()); Ok(()) })),
]};

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let mut request = Request::default();
    let tables: &mut [&mut dyn args::Table] =
        &mut [&mut Bound(&[&FILES], &mut request), &mut Bound(&[&flags::TARGET], &mut settings)];
    let path = args::single_input(args::parse(words, USAGE, tables)?)?;
    let machine = Compiler::new(targets, settings.options)?.machine()?;
    let beside =
        || if files::is_standard_stream(&path) { path.clone() } else { path.with_extension("o") };
    let destination = request.output.unwrap_or_else(beside);
    files::check_distinct(&path, &destination)?;
    let input = Input::read(&path)?;
    let object = dagsmith_emit::assemble(&machine, input.as_ref(), &includes(request.folders));
    let object = object.map_err(|error| Exit::in_input(&error, &input))?;
    files::write(&destination, |out| object.write_to(out))
}

/// Finds a file in the working folder, or else in the first of `folders` that has it.
pub fn includes(folders: Vec<PathBuf>) -> Includes {
    Includes::new(move |name| {
        let elsewhere = folders.iter().map(|folder| folder.join(name));
        let found =
            [Path::new(name).to_owned()].into_iter().chain(elsewhere).find(|path| path.is_file());
        std::fs::read(found.ok_or_else(|| std::io::Error::other("there is no such file"))?)
    })
}
