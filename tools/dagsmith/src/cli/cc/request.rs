//! Sorting a gcc-style command line: what is for clang, what is for the linker, what is for the
//! back end, and what the driver itself must do. A flag that no table here names goes to clang.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap_lex::OsStrExt;

use crate::cli::console::{self, Exit, Result};

/// What one run of `dagsmith cc` is asked for.
#[derive(Default)]
pub struct Request {
    pub goal: Goal,
    /// `--target`.
    pub target: Option<String>,
    /// `-o`.
    pub output: Option<PathBuf>,
    /// The inputs and the linker's flags, whose order matters.
    pub items: Vec<Item>,
    /// Flags for every run of clang on a source.
    pub front: Vec<OsString>,
    /// Those of them that choose the CPU, its features and the ABI.
    pub machine: Vec<OsString>,
    /// Flags in llc's syntax.
    pub back: Vec<OsString>,
    /// The linker that `-fuse-ld` names.
    pub linker: Option<String>,
    /// `-v`.
    pub verbose: bool,
}

/// How far to go. The earliest that is asked for wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Goal {
    /// `--help`.
    Help,
    /// No machine code: preprocessing, IR, or the answer to a question. clang does it all.
    FrontEnd,
    /// `-S`.
    Assembly,
    /// `-c`.
    Object,
    #[default]
    Program,
}

pub enum Item {
    Source(Source),
    /// An object, a library or a flag.
    ForLinker(OsString),
}

pub struct Source {
    pub path: PathBuf,
    /// As `-x` names it.
    pub language: String,
}

#[rustfmt::skip]
const LANGUAGES: &[(&str, &[&str])] = &[
    ("c",                  &["c"]),
    ("cpp-output",         &["i"]),
    ("c++",                &["cc", "cp", "cpp", "cxx", "c++", "C", "CPP"]),
    ("c++-cpp-output",     &["ii"]),
    ("c-header",           &["h"]),
    ("c++-header",         &["hh", "hpp", "hxx"]),
    ("ir",                 &["ll", "bc"]),
    ("assembler",          &["s"]),
    ("assembler-with-cpp", &["S", "sx"]),
];

// In these lists a final `*` stands for any ending.

/// Flags whose value is the next word.
const SEPARATE: &str = "-o -x -target --target -mllvm -D -U -I -F -B -include -imacros -isystem \
    -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot --sysroot -include-pch \
    -MF -MT -MQ -MJ -Xclang -Xpreprocessor -Xassembler -Xlinker --param -L -l -T -u -z -e";
const LINKER_ONLY: &str = "-l* -L* -Wl,* -Xlinker -T* -u -z -e -r -s -shared* -static* -pie -no-pie \
    -rdynamic -nostdlib* -nostartfiles -nodefaultlibs -nolibc -specs=* --specs=*";
const BOTH: &str = "-pthread --sysroot* -B* -fopenmp -fsanitize=*";
const FRONT_END_GOALS: &str =
    "-E -M -MM -fsyntax-only -emit-llvm -### --version -dump* -print-* --print-*";
const MACHINE: &str = "-march=* -mabi=* -mcpu=*";
const BACK_END: &[(&str, &str)] = &[
    ("-ffunction-sections", "-function-sections"),
    ("-fno-function-sections", "-function-sections=false"),
    ("-fdata-sections", "-data-sections"),
    ("-fno-data-sections", "-data-sections=false"),
    ("-fverbose-asm", "-asm-verbose"),
    ("-fno-verbose-asm", "-asm-verbose=false"),
    ("-O", "-O1"),
    ("-Og", "-O1"),
    ("-Ofast", "-O3"),
    ("-O0", "-O0"),
    ("-O1", "-O1"),
    ("-O2", "-O2"),
    ("-Os", "-Os"),
    ("-Oz", "-Oz"),
    ("-O*", "-O3"),
];

fn listed(list: &str, flag: &str) -> bool {
    let matches =
        |row: &str| row.strip_suffix('*').map_or(row == flag, |start| flag.starts_with(start));
    list.split_whitespace().any(matches)
}

impl Request {
    /// `c_language` is what a `.c` file is taken for.
    pub fn parse(words: Vec<OsString>, c_language: &str) -> Result<Self> {
        let mut request = Request { back: vec!["-O0".into()], ..Request::default() };
        let mut language = None;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if word == "-" || !word.starts_with("-") {
                request.add_input(word, language.as_deref(), c_language);
                continue;
            }
            let flag = word.to_string_lossy();
            let missing = || Exit::error(format!("{flag} needs a value"));
            let next =
                listed(SEPARATE, &flag).then(|| words.next().ok_or_else(missing)).transpose()?;
            let value = |name: &str| {
                word.strip_prefix(name).map(|joined| next.as_deref().unwrap_or(joined))
            };
            let text = |value: &OsStr| value.to_string_lossy().trim_start_matches('=').to_owned();
            if let Some(name) = value("-x") {
                language = Some(text(name)).filter(|name| name != "none");
            } else if let Some(path) = value("-o") {
                request.output = Some(path.into());
            } else if let Some(triple) = value("--target").or(value("-target")) {
                request.target = Some(text(triple));
            } else if let Some(flag) = value("-mllvm") {
                request.back.push(flag.strip_prefix("=").unwrap_or(flag).into());
            } else if let Some(name) = value("-fuse-ld") {
                request.linker = Some(text(name));
            } else {
                request.add_flag(&flag, [word.clone()].into_iter().chain(next).collect());
            }
        }
        Ok(request)
    }

    fn add_input(&mut self, path: OsString, language: Option<&str>, c_language: &str) {
        let extension = Path::new(&path).extension().and_then(OsStr::to_str).unwrap_or_default();
        let by_name = LANGUAGES.iter().find(|row| row.1.contains(&extension)).map(|row| row.0);
        let by_name = if by_name == Some("c") || path == "-" { Some(c_language) } else { by_name };
        self.items.push(match language.or(by_name) {
            Some(language) => {
                Item::Source(Source { path: path.into(), language: language.to_owned() })
            }
            None => Item::ForLinker(path),
        });
    }

    /// `words` are the flag and its value, if that is a word of its own.
    fn add_flag(&mut self, flag: &str, words: Vec<OsString>) {
        let goal = match flag {
            "-c" => Goal::Object,
            "-S" => Goal::Assembly,
            "--help" => Goal::Help,
            _ if listed(FRONT_END_GOALS, flag) => Goal::FrontEnd,
            _ => Goal::Program,
        };
        self.goal = self.goal.min(goal);
        if let Some((_, back)) = BACK_END.iter().find(|(front, _)| listed(front, flag)) {
            self.back.push(back.into());
        }
        if listed(MACHINE, flag) {
            self.machine.extend_from_slice(&words);
        }
        if listed(LINKER_ONLY, flag) || listed(BOTH, flag) {
            self.items.extend(words.iter().cloned().map(Item::ForLinker));
        }
        if flag == "-v" {
            self.verbose = true;
        } else if listed("-flto -flto=*", flag) {
            console::warn(&format!("{flag} has no effect in dagsmith"));
        } else if !listed(LINKER_ONLY, flag) {
            self.front.extend(words);
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.items
            .iter()
            .filter_map(|item| if let Item::Source(source) = item { Some(source) } else { None })
    }

    /// Whether a flag for clang is in `list`.
    pub fn has(&self, list: &str) -> bool {
        self.front.iter().any(|flag| listed(list, &flag.to_string_lossy()))
    }
}

impl Source {
    /// The name in the current folder that its output has by default.
    pub fn output_name(&self, extension: &str) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension(extension)
    }
}
