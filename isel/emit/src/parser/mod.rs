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
mod macros;
mod notes;
mod reorder;
mod sections;
mod statements;

use std::collections::BTreeMap;
use std::sync::Arc;

use cursor::Cursor;
use dagsmith_desc::object::AttributeValue;
use dagsmith_desc::{Machine, SymbolId};
use dagsmith_ir::{Error, Place, Result, bail};
pub(crate) use notes::AsmNotes;
use rustc_hash::FxHashMap;
use statements::StatementReader;

use crate::binary::{Assembler, ObjectWriter, RangeCheck};
use crate::section::Section;
use crate::streamer::{self, Streamer};
use crate::text::source_text;
use crate::{Includes, Output};

/// Assembles `source` into a relocatable ELF object. The source may change `machine`'s features.
///
/// # Errors
/// The first mistake in the source, with its line.
#[doc(alias = "llvm-mc")]
pub fn assemble(machine: &Machine, source: &[u8], includes: &Includes) -> Result<Output> {
    let mut assembler = Assembler::default();
    assembler.start(machine);
    assembler.section(Section::standard(".text"));
    let mut parser = AsmParser::new(machine, includes, &mut assembler, Definitions::default());
    let text = source_text(source);
    parser.read(text.strip_prefix('\u{feff}').unwrap_or(&text), Source::File)?;
    parser.check_ending()?;
    let whole = parser.machines.whole()?;
    let mut object = ObjectWriter::new(&whole, None);
    object.attributes = parser.all_attributes(object.attributes);
    let mut files = parser.files;

    assembler.lay_out(&whole, RangeCheck::Exact)?;
    let chunk = assembler.finish(&whole)?;
    object.line_tables.extend(files.line_table());
    object.source = files.source;
    object.append(chunk)?;
    object.finish()
}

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
    numbered: FxHashMap<u64, NumberedLabel>,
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

    /// What the assembly of any function needs: the macros, and the names of numbers.
    pub fn into_prelude(self) -> Definitions {
        let constants =
            Arc::new(self.out.numbers().map(|(name, number)| (name.into(), number)).collect());
        Definitions { macros: self.definitions.macros, constants, ..Definitions::default() }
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
            } else if let Some(found) = self.definitions.macros.get(&*name).cloned() {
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

    fn instruction(&mut self, cursor: &mut Cursor) -> Result<()> {
        let machine = self.machines.current();
        while let Some((word, _)) = cursor.rest().split_once(char::is_whitespace)
            && machine.target().object.prefixes.contains(&word)
        {
            self.instruction(&mut Cursor::new(word))?;
            cursor.take(word.len());
            if cursor.at_end() {
                return Ok(());
            }
        }
        let (line, prefix) = split_operand_prefix(cursor.rest(), machine.target().object);
        let parsed = machine.parse(&line, &mut |text| {
            self.operand(text).map_err(|error| error.message().to_owned())
        });
        let parsed = parsed.map_err(|error| {
            cursor.blame_ahead(error.at);
            Error::new(error.message)
        })?;
        cursor.take_rest();
        if let Some(prefix) = prefix {
            self.instruction(&mut Cursor::new(prefix))?;
        }
        self.machines.note_use();
        self.out.align_for_code();
        // The literals of the function around inline assembly have a plan, which these are no part of.
        let planned = std::mem::take(self.out.literals());
        self.out.follows_skip = std::mem::replace(&mut self.last_skips, parsed.inst.skips());
        match machine.pipeline() {
            Some(_) => self.pipelined(&machine, &parsed)?,
            None => streamer::instruction(self.out, &machine, parsed.inst, &parsed.operands),
        }
        self.out.follows_skip = false;
        self.out.defer_literals();
        *self.out.literals() = planned;
        Ok(())
    }
}

/// Blanks out an operand's prefix, such as `%fs:`, and gives its mnemonic. Columns stay as they are.
fn split_operand_prefix<'a>(
    line: &'a str,
    format: &dagsmith_desc::object::ObjectFormat,
) -> (std::borrow::Cow<'a, str>, Option<&'static str>) {
    for &(text, mnemonic) in format.operand_prefixes {
        let is_unquoted = |&at: &usize| line[..at].matches('"').count().is_multiple_of(2);
        if let Some(at) = line.match_indices(text).map(|(at, _)| at).find(is_unquoted) {
            let mut blanked = line.to_owned();
            blanked.replace_range(at..at + text.len(), &" ".repeat(text.len()));
            return (blanked.into(), Some(mnemonic));
        }
    }
    (line.into(), None)
}
