//! Parses assembly in the syntax of GNU as: whole files, and what the IR embeds.
//!
//! A [`StatementReader`] cuts the text into statements and expands macros. Each statement is a label, a
//! directive or an instruction, and goes straight to an [`Assembler`]: there is no syntax tree and no
//! second pass, since a symbol that is not defined yet simply becomes a fixup. Instructions are read by
//! the target's declared syntax. Everything else is the same for all targets.

mod cursor;
mod data;
mod debug;
mod directives;
mod expression;
mod features;
mod file;
mod instruction;
mod macros;
mod notes;
mod own_lines;
mod reorder;
mod sections;
mod statements;

use std::collections::BTreeMap;
use std::sync::Arc;

use cursor::Cursor;
use dagsmith_desc::object::AttributeValue;
use dagsmith_desc::{Machine, SymbolId};
use dagsmith_ir::{Error, Place, Result, bail};
pub use file::{AssemblyOptions, assemble, assemble_with};
pub(crate) use notes::AsmNotes;
use rustc_hash::FxHashMap;
use statements::StatementReader;

use crate::Includes;
use crate::binary::Assembler;
use crate::streamer::Streamer;

/// Where assembly comes from, which decides how errors name their place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    File,
    /// A string in the IR, at this line or 0.
    Embedded {
        line: u32,
    },
}

/// What one piece of assembly leaves for the next.
#[derive(Clone, Default)]
pub(crate) struct Definitions {
    macros: Arc<FxHashMap<Box<str>, Arc<macros::Macro>>>,
    /// The numbers that the module's assembly gave names to.
    constants: Arc<FxHashMap<Box<str>, i64>>,
    /// Other names for registers.
    register_aliases: Arc<FxHashMap<Box<str>, Box<str>>>,
    numbered: FxHashMap<u64, NumberedLabel>,
    /// `.altmacro` holds.
    has_alternate_macros: bool,
    /// How many macros have been expanded, which `\@` stands for.
    expansions: u64,
    /// The machines that `.option` has led to, whose tables take a while to make.
    machines: Vec<Arc<Machine>>,
}

/// What `1b` and `1f` stand for.
#[derive(Clone, Copy, Default)]
struct NumberedLabel {
    behind: Option<SymbolId>,
    ahead: Option<SymbolId>,
}

#[doc(alias = "MCAsmParser")]
pub(crate) struct AsmParser<'a> {
    out: &'a mut Assembler,
    includes: &'a Includes,
    source: Source,
    definitions: Definitions,
    input: StatementReader,
    conditions: Vec<macros::Condition>,
    machines: features::Machines<'a>,
    sections: sections::History,
    reordering: reorder::Reordering,
    attributes: BTreeMap<u32, AttributeValue>,
    files: debug::Files,
    /// The lines of the text itself, if debuggers are to show those.
    own_lines: Option<own_lines::OwnLines>,
    /// `.intel_syntax` holds.
    is_intel: bool,
    /// The word after the `@` in the expression that is being read.
    operator: Option<String>,
    /// What is added to `.`, while an instruction's operand is read.
    location_bias: i64,
    /// The last instruction may skip the next.
    last_skips: bool,
}

impl<'a> AsmParser<'a> {
    /// `out` is in a section already.
    pub fn new(
        machine: &'a Machine,
        includes: &'a Includes,
        out: &'a mut Assembler,
        definitions: Definitions,
    ) -> Self {
        AsmParser {
            out,
            includes,
            source: Source::File,
            definitions,
            input: StatementReader::default(),
            conditions: Vec::new(),
            machines: features::Machines::new(machine),
            sections: sections::History::default(),
            reordering: reorder::Reordering::new(machine),
            attributes: BTreeMap::new(),
            files: debug::Files::default(),
            own_lines: None,
            is_intel: false,
            operator: None,
            location_bias: 0,
            last_skips: false,
        }
    }

    pub fn read(&mut self, text: &str, source: Source) -> Result<()> {
        self.source = source;
        self.input = StatementReader::new(text, self.machines.comment());
        while let Some(statement) = self.input.next() {
            self.out.line =
                if let Source::Embedded { line } = source { line } else { self.input.line() };
            let mut cursor = Cursor::new(statement.text());
            if let Err(error) = self.statement(&mut cursor).and_then(|()| self.out.check()) {
                return Err(self.locate(error, &statement, cursor.blamed()));
            }
        }
        match self.conditions.last() {
            Some(open) => Err(Error::new("this `.if` has no `.endif`").at_line(open.line)),
            None => Ok(()),
        }
    }

    /// What a later piece of the same function needs.
    pub fn into_definitions(self) -> Definitions {
        self.definitions
    }

    /// What the assembly of any function needs: the macros, and the names of numbers and registers.
    pub fn into_prelude(self) -> Definitions {
        let constants =
            Arc::new(self.out.numbers().map(|(name, number)| (name.into(), number)).collect());
        let Definitions { macros, register_aliases, .. } = self.definitions;
        Definitions { macros, constants, register_aliases, ..Definitions::default() }
    }

    fn check_ending(&self) -> Result<()> {
        let missing =
            self.definitions.numbered.iter().filter_map(|(number, label)| {
                Some((self.out.symbol_info(label.ahead?).line, number))
            });
        if let Some((line, number)) = missing.min() {
            return Err(
                Error::new(format!("no label `{number}` follows `{number}f`")).at_line(line)
            );
        }
        if self.out.has_open_frame() {
            return Err(Error::new("the last `.cfi_startproc` has no `.cfi_endproc`")
                .at_line(self.out.line));
        }
        Ok(())
    }

    fn locate(&self, error: Error, statement: &statements::Statement, at: usize) -> Error {
        let text = statement.text();
        let pointed = |error: Error, label: String| {
            let indent = text.len() - text.trim_start().len();
            let shown = text.trim().replace('\t', " ");
            let before = text.get(indent..at).unwrap_or_default().chars().count();
            error.with_note(format!("{label}: {shown}")).with_note(format!(
                "{}  {}^",
                " ".repeat(label.len()),
                " ".repeat(before)
            ))
        };
        let line = self.input.line();
        match (self.source, statement.column()) {
            (Source::File, Some(column)) => {
                error.at(Place::Line { line, column: Some((column + at) as u32 + 1) })
            }
            (Source::File, None) => pointed(error, "which leads to".into()).at_line(line),
            (Source::Embedded { line: own }, _) => {
                pointed(error, format!("in line {line} of the assembly")).at_line(own)
            }
        }
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        if self.is_skipping() {
            return self.skipped_statement(cursor);
        }
        while !cursor.at_end() {
            let start = cursor.clone();
            if cursor.rest().starts_with('{') {
                return self.instruction(cursor);
            }
            let Some(name) = cursor.symbol()? else {
                bail!("expected an instruction, a directive or a label")
            };
            if cursor.eat(":") {
                cursor.blame(&start);
                self.label(&name)?;
                continue;
            }
            if cursor.rest().starts_with('=') && !cursor.rest().starts_with("==") {
                cursor.eat("=");
                self.assign(&name, cursor, true)?;
            } else if cursor.eat_word(".req") {
                self.define_register_alias(&name, cursor)?;
            } else if let Some(found) = self.macro_named(&name) {
                self.invoke(&found, cursor)?;
            } else if name.starts_with('.')
                && name != ".insn"
                && !self.machines.current().is_mnemonic(&name)
            {
                cursor.blame(&start);
                self.directive(&name.to_ascii_lowercase(), cursor)?;
            } else {
                *cursor = start;
                self.instruction(cursor)?;
            }
            return cursor.finish();
        }
        Ok(())
    }

    fn label(&mut self, name: &str) -> Result<()> {
        let symbol = if name.starts_with(|c: char| c.is_ascii_digit()) {
            let Ok(number) = name.parse() else {
                bail!("a label that starts with a digit must be a number")
            };
            let label = self.definitions.numbered.entry(number).or_default();
            *label.behind.insert(label.ahead.take().unwrap_or_else(|| self.out.new_label()))
        } else {
            self.out.named(name)
        };
        self.out.place(symbol);
        self.out.check()
    }
}
