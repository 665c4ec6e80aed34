//! Linker scripts: the part of GNU ld's language that firmware uses, as a tree.

mod expression;
mod parser;
mod scanner;
mod sections;

use std::fmt::{self, Display};
use std::sync::Arc;

pub(super) use expression::{Binary, Expr, Query, Unary};

use crate::{LinkError, Result};

/// A linker script that has been read.
#[derive(Clone, Default, Debug)]
pub struct Script {
    pub(super) entry: Option<String>,
    /// The symbols of `EXTERN`.
    pub(super) externs: Vec<String>,
    pub(super) regions: Vec<Region>,
    /// Each `REGION_ALIAS`: the new name, and the region's.
    pub(super) aliases: Vec<(String, String)>,
    /// The names in `PHDRS`.
    headers: Vec<String>,
    pub(super) commands: Vec<Command>,
    pub(super) outputs: Vec<Output>,
}

/// Gives the text of the file that an `INCLUDE` names.
pub type Include<'a> = &'a dyn Fn(&str) -> std::io::Result<Vec<u8>>;

impl Script {
    /// Adds the commands in `text`, which messages call `name`.
    pub fn read(&mut self, name: &str, text: &[u8], include: Include) -> Result {
        parser::read(self, name, text, include)
    }

    /// Every assignment and assertion, inside output sections too.
    pub(super) fn statements(&self) -> impl Iterator<Item = &Statement> {
        let outer = self.commands.iter().filter_map(|command| match command {
            Command::Statement(statement) => Some(statement),
            Command::Output(_) => None,
        });
        let items = self.outputs.iter().flat_map(|output| &output.items);
        outer.chain(items.filter_map(|item| match item {
            Item::Statement(statement) => Some(statement),
            _ => None,
        }))
    }

    /// The expressions that are evaluated whatever the inputs define: all but those of `PROVIDE`.
    pub(super) fn unconditional_expressions(&self) -> Vec<&Expr> {
        let statements = self.statements().filter(|it| !matches!(it.action, Action::Provide(_)));
        let mut all: Vec<_> = statements.map(|statement| &statement.value).collect();
        all.extend(self.regions.iter().flat_map(|region| [&region.origin, &region.length]));
        for output in &self.outputs {
            let header = [&output.address, &output.load_address, &output.align, &output.subalign];
            all.extend(header.into_iter().flatten());
            all.extend(output.items.iter().filter_map(|item| match item {
                Item::Datum { value, .. } => Some(value),
                _ => None,
            }));
        }
        all
    }

    /// The index of the region that `name` or its alias stands for.
    pub(super) fn region(&self, name: &str) -> Option<usize> {
        let mut name = name;
        for (alias, original) in self.aliases.iter().rev() {
            if alias == name {
                name = original;
            }
        }
        self.regions.iter().position(|region| region.name == name)
    }
}

/// A line of a script.
#[derive(Clone, Debug)]
pub(super) struct Location {
    file: Arc<str>,
    line: u32,
}

impl Location {
    pub fn error(&self, message: impl Display) -> LinkError {
        LinkError(format!("{self}: {message}"))
    }
}

impl Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// A line of `MEMORY`.
#[derive(Clone, Debug)]
pub(super) struct Region {
    pub location: Location,
    pub name: String,
    /// Its attributes in lower case: those before any `!`, and those that it negates.
    pub allowed: String,
    pub denied: String,
    pub origin: Expr,
    pub length: Expr,
}

#[derive(Clone, Debug)]
pub(super) enum Command {
    Statement(Statement),
    /// An index into [`Script::outputs`].
    Output(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub location: Location,
    pub action: Action,
    pub value: Expr,
}

/// What a statement does with its value.
#[derive(Clone, Debug)]
pub(super) enum Action {
    MoveDot,
    Assign(String),
    /// Assigns the symbol if something refers to it and no input defines it.
    Provide(String),
    /// Fails with this message if the value is zero.
    Assert(String),
}

/// The description of an output section.
#[derive(Clone, Debug)]
pub(super) struct Output {
    pub location: Location,
    pub name: String,
    pub kind: OutputKind,
    pub address: Option<Expr>,
    pub load_address: Option<Expr>,
    pub align: Option<Expr>,
    pub subalign: Option<Expr>,
    /// Whether the load address is padded by as much as the address is.
    pub align_with_input: bool,
    pub items: Vec<Item>,
    pub region: Option<String>,
    pub load_region: Option<String>,
}

impl Output {
    pub fn new(location: Location, name: String) -> Output {
        Output {
            location,
            name,
            kind: OutputKind::Plain,
            address: None,
            load_address: None,
            align: None,
            subalign: None,
            align_with_input: false,
            items: Vec::new(),
            region: None,
            load_region: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum OutputKind {
    /// As its inputs are.
    Plain,
    ReadOnly,
    /// It takes memory, and the image has no bytes for it.
    NoLoad,
    /// It takes no memory.
    Info,
    Discard,
}

/// What an output section holds.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Statement(Statement),
    Inputs(Selector),
    /// `BYTE`, `SHORT`, `LONG` or `QUAD`.
    Datum {
        location: Location,
        bytes: u8,
        value: Expr,
    },
    /// The pattern for the gaps that follow.
    Fill(Location, Fill),
}

#[derive(Clone, Debug)]
pub(super) enum Fill {
    /// A hexadecimal number alone, which may have any length.
    Bytes(Vec<u8>),
    /// Four bytes, the most significant first.
    Word(Expr),
}

/// An input section description, such as `KEEP(*crt0.o(.init .init.*))`.
#[derive(Clone, Debug)]
pub(super) struct Selector {
    pub keep: bool,
    pub file: FilePattern,
    pub sorts_files: bool,
    pub sections: Vec<SectionPattern>,
}

#[derive(Clone, Debug)]
pub(super) struct SectionPattern {
    pub name: glob::Pattern,
    pub excluded: Vec<FilePattern>,
    /// The keys to sort by, the most significant first.
    pub order: Vec<SortKey>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum SortKey {
    Name,
    Alignment,
    Priority,
}

#[derive(Clone, Debug)]
pub(super) enum FilePattern {
    /// A file, or a member of any archive.
    Any(glob::Pattern),
    /// `:file`, which is in no archive.
    Loose(glob::Pattern),
    /// `archive:member`.
    Member(glob::Pattern, glob::Pattern),
}
