//! llc's command-line syntax, which no parser of GNU's style takes: a long name after one dash or
//! two, a value after `=` or as the next word, `-switch=false`, and `-O2`.
//!
//! A command lists its flags in [`Group`]s, each bound to the state that its rows change.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap_lex::OsStrExt;

use super::console::{self, Exit, Result};
use super::files::Input;

/// What a row makes of its value: nothing, or the reason why the value is wrong.
pub type Verdict<T = ()> = std::result::Result<T, String>;

/// A row of a table of flags that change a `T`.
pub struct Flag<T> {
    /// Without a dash.
    pub name: &'static str,
    pub action: Action<T>,
    /// One line for `--help`, which leaves out a row that has none.
    pub about: &'static str,
}

/// What a flag takes and does. The strings are what `--help` calls the value.
pub enum Action<T> {
    /// No value, or `=true` or `=false`.
    Switch(fn(&mut T, bool)),
    /// A value.
    Value(&'static str, fn(&mut T, &str) -> Verdict),
    /// A value that may also follow the name at once, as in `-O2`.
    Joined(&'static str, fn(&mut T, &str) -> Verdict),
    /// A path, which need not be Unicode.
    Path(&'static str, fn(&mut T, PathBuf)),
    /// Nothing but a warning. A value may follow `=`.
    Ignored,
    /// Nothing but a warning, for a flag whose value may also be the next word.
    IgnoredValue,
    /// An error unless it is switched off.
    Unsupported,
}

pub const fn flag<T>(name: &'static str, about: &'static str, action: Action<T>) -> Flag<T> {
    Flag { name, action, about }
}

/// Flags that `--help` shows under one title.
pub struct Group<T: 'static> {
    pub title: &'static str,
    pub flags: &'static [Flag<T>],
}

/// Groups of flags, and the state that they change.
pub struct Bound<'a, T: 'static>(pub &'a [&'a Group<T>], pub &'a mut T);

/// A [`Bound`] of any state, so that a subcommand can add flags of its own to the compiler's.
pub trait Table {
    /// Applies the flag that `word` is, or says that the table has none.
    fn apply(&mut self, word: &Word, rest: &mut Words) -> Option<Verdict>;
    fn names(&self) -> Vec<&'static str>;
    fn help(&self) -> String;
}

type Words = std::vec::IntoIter<OsString>;

/// A flag as it was written.
pub struct Word<'a> {
    name: &'a str,
    value: Option<&'a OsStr>,
}

/// Applies the flags among `words` in order, and returns the other words. For `--help` it prints
/// `usage` and the tables.
pub fn parse(
    words: Vec<OsString>,
    usage: &str,
    tables: &mut [&mut dyn Table],
) -> Result<Vec<PathBuf>> {
    let mut operands = Vec::new();
    let mut words = words.into_iter();
    while let Some(written) = words.next() {
        if written == "--" {
            operands.extend(words.by_ref().map(PathBuf::from));
            break;
        }
        let flag = written.strip_prefix("--").or_else(|| written.strip_prefix("-"));
        let Some(flag) = flag.filter(|flag| !flag.is_empty()) else {
            operands.push(written.into());
            continue;
        };
        let (name, value) =
            flag.split_once("=").map_or((flag, None), |(name, value)| (name, Some(value)));
        let word = Word { name: &name.to_string_lossy(), value };
        if matches!(word.name, "h" | "help" | "help-hidden") {
            let tables: String = tables.iter().map(|table| table.help()).collect();
            console::print(&format!("{usage}{tables}"))?;
            return Err(Exit::Status(0));
        }
        match tables.iter_mut().find_map(|table| table.apply(&word, &mut words)) {
            Some(verdict) => {
                verdict.map_err(|why| Exit::error(format!("-{}: {why}", word.name)))?
            }
            None => return Err(unknown(word.name, tables)),
        }
    }
    Ok(operands)
}

fn unknown(name: &str, tables: &[&mut dyn Table]) -> Exit {
    let advice = match nearest(name, tables.iter().flat_map(|table| table.names())) {
        Some(known) => format!("did you mean -{known}?"),
        None => "--help lists the flags".to_owned(),
    };
    Exit::error(format!("there is no flag -{name}; {advice}"))
}

/// The one of `names` that `word` is most like, if it is near enough to be a slip.
pub fn nearest<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (distance, name) =
        names.map(|name| (strsim::damerau_levenshtein(word, name), name)).min()?;
    (distance <= word.len() / 3).then_some(name)
}

impl<T> Bound<'_, T> {
    fn flags(&self) -> impl Iterator<Item = &'static Flag<T>> {
        self.0.iter().flat_map(|group| group.flags)
    }
}

impl<T> Table for Bound<'_, T> {
    fn apply(&mut self, word: &Word, rest: &mut Words) -> Option<Verdict> {
        let exact = self.flags().find(|flag| flag.name == word.name);
        if let Some(flag) = exact {
            return Some(flag.apply(self.1, word.value, rest));
        }
        let (set, value) = self.flags().find_map(|flag| match flag.action {
            Action::Joined(_, set) => Some((set, word.name.strip_prefix(flag.name)?)),
            _ => None,
        })?;
        // In `-DSIZE=4`, the `=` is part of the value.
        let rest = word.value.map_or(String::new(), |rest| format!("={}", rest.display()));
        Some(set(self.1, &format!("{value}{rest}")))
    }

    fn names(&self) -> Vec<&'static str> {
        self.flags().map(|flag| flag.name).collect()
    }

    fn help(&self) -> String {
        let shown = self.0.iter().filter(|group| !group.title.is_empty());
        let tables = shown.map(|group| {
            let flags = group.flags.iter().filter(|flag| !flag.about.is_empty());
            console::table(group.title, flags.map(|flag| [flag.spelling(), flag.about.to_owned()]))
        });
        tables.map(|table| format!("\n{table}")).collect()
    }
}

impl<T> Flag<T> {
    fn apply(&self, state: &mut T, value: Option<&OsStr>, rest: &mut Words) -> Verdict {
        let mut required =
            || value.map(OsString::from).or_else(|| rest.next()).ok_or("it needs a value");
        let ignore = || console::warn(&format!("-{} has no effect in dagsmith", self.name));
        match self.action {
            Action::Switch(set) => set(state, boolean(value)?),
            Action::Value(_, set) | Action::Joined(_, set) => {
                set(state, &required()?.to_string_lossy())?
            }
            Action::Path(_, set) => set(state, required()?.into()),
            Action::Ignored => ignore(),
            Action::IgnoredValue => required().map(|_| ignore())?,
            Action::Unsupported if boolean(value) == Ok(false) => {}
            Action::Unsupported => return Err("dagsmith does not support this flag".to_owned()),
        }
        Ok(())
    }

    fn spelling(&self) -> String {
        match self.action {
            Action::Value(value, _) | Action::Path(value, _) | Action::Joined(value, _) => {
                let joined = matches!(self.action, Action::Joined(..));
                let separator = if joined {
                    ""
                } else if self.name.len() == 1 {
                    " "
                } else {
                    "="
                };
                format!("-{}{separator}{value}", self.name)
            }
            _ => format!("-{}", self.name),
        }
    }
}

fn boolean(value: Option<&OsStr>) -> Verdict<bool> {
    let value = value.map_or("true".to_owned(), |value| value.to_string_lossy().to_lowercase());
    choose(&value, &[("true", true), ("false", false), ("1", true), ("0", false)])
}

/// What `value` stands for among `choices`.
pub fn choose<T: Copy>(value: &str, choices: &[(&str, T)]) -> Verdict<T> {
    choices.iter().find(|(name, _)| *name == value).map(|&(_, meaning)| meaning).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
        format!("`{value}` is not one of {}", names.join(", "))
    })
}

/// Adds the items of `value`, which commas separate, to `list`.
pub fn extend(list: &mut Vec<String>, value: &str) -> Verdict {
    list.extend(value.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned));
    Ok(())
}

/// Sets a field, as the last step of a row.
pub fn set<T>(field: &mut T, value: impl Into<T>) -> Verdict {
    *field = value.into();
    Ok(())
}

/// The one input among `operands`, or `-` for standard input if there is none.
pub fn single_input(operands: Vec<PathBuf>) -> Result<PathBuf> {
    match &operands[..] {
        [] => Ok("-".into()),
        [input] => Ok(input.clone()),
        [first, second, ..] => Err(Exit::error(format!(
            "one input is allowed, but both {} and {} are given",
            first.display(),
            second.display()
        ))),
    }
}

/// Replaces each `@file` by the words in the file, which may name further files.
pub fn expand_response_files(
    words: impl DoubleEndedIterator<Item = OsString>,
) -> Result<Vec<OsString>> {
    const MAX_FILES: usize = 1000;
    let mut pending: Vec<OsString> = words.rev().collect();
    let mut expanded = Vec::new();
    let mut files = 0;
    while let Some(word) = pending.pop() {
        // As in gcc and llc, a word that names no file is an ordinary word.
        let Some(path) = word.strip_prefix("@").map(PathBuf::from).filter(|path| path.exists())
        else {
            expanded.push(word);
            continue;
        };
        let fail = |why| Exit::error(format!("the response file {} {why}", path.display()));
        files += 1;
        if files > MAX_FILES {
            return Err(fail("includes itself"));
        }
        let text = String::from_utf8_lossy(Input::read(&path)?.as_ref()).replace('\r', "");
        let inner = shlex::split(text.trim_start_matches('\u{feff}'));
        pending.extend(
            inner.ok_or_else(|| fail("has an open quote"))?.into_iter().rev().map(OsString::from),
        );
    }
    Ok(expanded)
}
