//! A command line in clang's syntax, sorted by the table of [`routes`].

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use super::back_end;
use super::pattern::listed;
use super::routes::{self, Route};
use crate::cli::console::{self, Exit, Result};
use crate::cli::files;

/// What one run of `dagsmith cc` is asked for.
#[derive(Default)]
pub struct Request {
    pub goal: Goal,
    /// `--target`.
    pub target: Option<String>,
    /// `-o`.
    pub output: Option<PathBuf>,
    /// `-foptimizer`.
    pub optimizer: Option<String>,
    /// What `-mllvm` gives to the back end, in llc's syntax.
    pub back_end: Vec<OsString>,
    /// The inputs and all other flags, in order.
    pub arguments: Vec<Argument>,
}

/// How far to go. The earliest that is asked for wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Goal {
    /// `--help`.
    Help,
    /// Preprocessing, IR, or the answer to a question.
    NoCode,
    /// `-S`.
    Assembly,
    /// `-c`.
    Object,
    #[default]
    Program,
}

pub enum Argument {
    Input(Input),
    Flag(Flag),
}

pub struct Input {
    pub path: PathBuf,
    /// What the last `-x` before it says.
    language: Option<String>,
}

pub struct Flag {
    /// The first word, as text.
    pub name: String,
    /// That word as it was written, and the value if that is a word of its own.
    pub words: Vec<OsString>,
    pub route: Route,
}

/// What an input holds, as far as the driver cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// C or C++, which one run of clang turns into IR.
    Source,
    /// An object or a library.
    Binary,
    /// Only clang's plan will tell.
    Other,
}

/// Each kind with its names in `-x`, and its extensions.
#[rustfmt::skip]
const INPUT_KINDS: &[(InputKind, &str, &str)] = &[
    (InputKind::Source,   "c c++ cpp-output c++-cpp-output", "c i cc cp cpp cxx c++ C CPP ii"),
    (InputKind::Binary,   "",                                "o a so lo obj"),
];

impl Request {
    pub fn parse(words: Vec<OsString>) -> Result<Self> {
        let mut request = Request::default();
        let mut language = None;
        let mut flags_ended = false;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if flags_ended || word == "-" || !word.starts_with("-") {
                request.add_input(word.into(), language.clone());
            } else if word == "--" {
                flags_ended = true;
            } else {
                let flag = Flag::read(word, &mut words)?;
                if let Some(name) = flag.value("--language").or(flag.value("-x")) {
                    language = Some(text(name)).filter(|name| name != "none");
                }
                request.add_flag(flag);
            }
        }
        Ok(request)
    }

    fn add_input(&mut self, mut path: PathBuf, language: Option<String>) {
        if path.as_os_str().starts_with("-") && !files::is_standard_stream(&path) {
            path = Path::new(".").join(path);
        }
        self.arguments.push(Argument::Input(Input { path, language }));
    }

    fn add_flag(&mut self, mut flag: Flag) {
        let goal = match flag.name.as_str() {
            "-c" | "--compile" => Goal::Object,
            "-S" | "--assemble" => Goal::Assembly,
            "-help" | "--help" => Goal::Help,
            _ if flag.route == Route::NoCode => Goal::NoCode,
            _ => Goal::Program,
        };
        self.goal = self.goal.min(goal);
        if let Some(path) = flag.output() {
            self.output = Some(path.into());
        } else if let Some(triple) = flag.value("--target").or(flag.value("-target")) {
            self.target = Some(text(triple));
        } else if let Some(option) = flag.value("-mllvm").map(OsString::from) {
            if back_end::is_for_optimiser(&option.to_string_lossy()) {
                flag.words = vec!["-mllvm".into(), option];
                self.arguments.push(Argument::Flag(flag));
            } else {
                self.back_end.push(option);
            }
        } else if let Some(name) = flag.name.strip_prefix("-foptimizer=") {
            self.optimizer = Some(name.into());
        } else if flag.route == Route::Lto {
            console::warn(&format!("{} has no effect in dagsmith", flag.name));
        } else {
            self.arguments.push(Argument::Flag(flag));
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Flag(_) => None,
        })
    }

    pub fn flags(&self) -> impl Iterator<Item = &Flag> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(_) => None,
            Argument::Flag(flag) => Some(flag),
        })
    }

    /// The first flag that takes `route`.
    pub fn flag_for(&self, route: Route) -> Option<&Flag> {
        self.flags().find(|flag| flag.route == route)
    }

    /// Whether a flag is in `list`.
    pub fn has(&self, list: &str) -> bool {
        self.flags().any(|flag| listed(list, &flag.name))
    }

    /// The last flag that sets the level of optimisation, unless that turns it off.
    pub fn level(&self) -> Option<&str> {
        let levels = self.flags().filter(|flag| listed("-O* --optimize --optimize=*", &flag.name));
        Some(levels.last()?.name.as_str()).filter(|level| !listed("-O0 --optimize=0", level))
    }

    pub fn is_verbose(&self) -> bool {
        self.has("-v --verbose")
    }

    /// The source, if the whole job is to compile one to a file whose name clang need not know.
    pub fn plain_source(&self) -> Option<&Path> {
        let mut inputs = self.inputs();
        let input = inputs.next()?;
        let is_plain = self.goal != Goal::Program
            && inputs.next().is_none()
            && input.kind() == InputKind::Source
            && !files::is_standard_stream(&input.path)
            && self.flags().all(|flag| !matches!(flag.route, Route::Plan | Route::Database));
        is_plain.then_some(&input.path)
    }
}

impl Input {
    pub fn kind(&self) -> InputKind {
        let extension = self.path.extension().and_then(OsStr::to_str).unwrap_or_default();
        let row = INPUT_KINDS.iter().find(|(_, languages, extensions)| match &self.language {
            Some(language) => listed(languages, language),
            None => listed(extensions, extension),
        });
        row.map_or(InputKind::Other, |&(kind, ..)| kind)
    }
}

impl Flag {
    fn read(word: OsString, rest: &mut impl Iterator<Item = OsString>) -> Result<Flag> {
        let name = word.to_string_lossy().into_owned();
        let mut words = vec![word];
        if routes::takes_next_word(&name) {
            words.push(rest.next().ok_or_else(|| Exit::error(format!("{name} needs a value")))?);
        }
        Ok(Flag { route: routes::route(&name), name, words })
    }

    /// The value, if this is the flag `name`. A value is the next word, or follows a name of one
    /// letter at once, or follows a longer name after `=`.
    pub fn value(&self, name: &str) -> Option<&OsStr> {
        let rest = self.words[0].strip_prefix(name)?;
        match self.words.get(1) {
            Some(next) => rest.is_empty().then_some(next),
            None if name.len() == 2 => Some(rest),
            None => rest.strip_prefix("="),
        }
    }

    fn output(&self) -> Option<&OsStr> {
        let is_another = listed("-objcmt-* -object -object-file-name=*", &self.name);
        self.value("--output").or(self.value("-o")).filter(|_| !is_another)
    }
}

fn text(value: &OsStr) -> String {
    value.to_string_lossy().into_owned()
}
