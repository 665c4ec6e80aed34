//! Parses an output section, and the descriptions of its input sections.

use super::parser::{Block, Parser, refuse_unsupported, statement, words};
use super::scanner::Scanner;
use super::{
    Command, FilePattern, Fill, Item, Output, OutputKind, SectionPattern, Selector, SortKey,
};
use crate::Result;

const KINDS: &[(&str, OutputKind)] = &[
    ("NOLOAD", OutputKind::NoLoad),
    ("READONLY", OutputKind::ReadOnly),
    ("INFO", OutputKind::Info),
    ("COPY", OutputKind::Info),
    ("DSECT", OutputKind::Info),
];

const DATA: &[(&str, u8)] = &[("BYTE", 1), ("SHORT", 2), ("LONG", 4), ("QUAD", 8), ("SQUAD", 8)];

const SORTS: &[(&str, Option<SortKey>)] = &[
    ("SORT", Some(SortKey::Name)),
    ("SORT_BY_NAME", Some(SortKey::Name)),
    ("SORT_BY_ALIGNMENT", Some(SortKey::Alignment)),
    ("SORT_BY_INIT_PRIORITY", Some(SortKey::Priority)),
    ("SORT_NONE", None),
];

impl Parser<'_> {
    pub fn output(&mut self, scanner: &mut Scanner) -> Result {
        let output = scanner.output_header()?;
        let index = self.script.outputs.len();
        self.script.commands.push(Command::Output(index));
        self.script.outputs.push(output);
        self.braces(scanner, Block::Output)?;

        let output = &mut self.script.outputs[index];
        if scanner.eat(">") {
            output.region = Some(scanner.name()?.into());
        }
        if scanner.eat_keyword("AT") {
            scanner.expect(">")?;
            output.load_region = Some(scanner.name()?.into());
            if output.load_address.is_some() {
                return Err(output.location.error("a section takes `AT(…)` or `AT>`, not both"));
            }
        }
        while scanner.eat(":") {
            let location = scanner.location();
            let name = scanner.name()?;
            if name != "NONE" && !self.script.headers.iter().any(|header| header == name) {
                return Err(location.error(format!("`PHDRS` has no `{name}`")));
            }
        }
        if scanner.eat("=") {
            output.items.insert(0, Item::Fill(scanner.location(), scanner.fill(Scanner::operand)?));
        }
        Ok(())
    }

    pub fn item(&mut self, scanner: &mut Scanner) -> Result {
        let location = scanner.location();
        let item = if let Some(statement) = statement(scanner)? {
            Item::Statement(statement)
        } else if let Some(&(_, bytes)) = DATA.iter().find(|(name, _)| scanner.eat_call(name)) {
            Item::Datum { location, bytes, value: scanner.argument()? }
        } else if scanner.eat_call("FILL") {
            let fill = scanner.fill(Scanner::expression)?;
            scanner.expect(")")?;
            Item::Fill(location, fill)
        } else if scanner.eat_constructors() {
            return Ok(());
        } else {
            Item::Inputs(scanner.selector()?)
        };
        if let Some(output) = self.script.outputs.last_mut() {
            output.items.push(item);
        }
        Ok(())
    }
}

impl Scanner<'_> {
    /// All that stands before the section's `{`.
    fn output_header(&mut self) -> Result<Output> {
        let location = self.location();
        let name = self.name().map_err(|_| self.expected("an output section or an assignment"))?;
        let mut output = Output::new(location, name.into());
        if !self.at_section_kind() && !self.rest().starts_with([':', '{']) {
            output.address = Some(self.expression()?);
        }
        output.kind = self.section_kind().unwrap_or(OutputKind::Plain);
        if name == "/DISCARD/" {
            output.kind = OutputKind::Discard;
        }
        self.expect(":")?;
        loop {
            refuse_unsupported(self)?;
            if self.eat_call("AT") {
                output.load_address = Some(self.argument()?);
            } else if self.eat_call("ALIGN") {
                output.align = Some(self.argument()?);
            } else if self.eat_call("SUBALIGN") {
                output.subalign = Some(self.argument()?);
            } else if self.eat_keyword("ALIGN_WITH_INPUT") {
                output.align_with_input = true;
            } else {
                return Ok(output);
            }
        }
    }

    /// Whether a type such as `(NOLOAD)` comes next, which is no part of the address before it.
    pub fn at_section_kind(&self) -> bool {
        self.clone().section_kind().is_some()
    }

    fn section_kind(&mut self) -> Option<OutputKind> {
        let mut ahead = self.clone();
        ahead.eat("(").then_some(())?;
        let kind = KINDS.iter().find(|(name, _)| ahead.eat_keyword(name));
        ahead.eat(")").then_some(())?;
        *self = ahead;
        Some(kind.map_or(OutputKind::Plain, |&(_, kind)| kind))
    }

    fn fill(&mut self, expression: fn(&mut Self) -> Result<super::Expr>) -> Result<Fill> {
        let word = self.peek_symbol();
        let digits = word.strip_prefix("0x").unwrap_or_default();
        let mut ahead = self.clone();
        ahead.advance(word.len());
        let is_alone = !ahead.rest().starts_with(['+', '-', '*', '|', '&', '<', '>', '^', '%']);
        let nibbles: Option<Vec<u32>> = digits.chars().map(|digit| digit.to_digit(16)).collect();
        let Some(nibbles) = nibbles.filter(|nibbles| is_alone && !nibbles.is_empty()) else {
            return expression(self).map(Fill::Word);
        };
        *self = ahead;
        let byte = |pair: &[u32]| pair.iter().fold(0, |high, &low| high << 4 | low as u8);
        Ok(Fill::Bytes(nibbles.rchunks(2).rev().map(byte).collect()))
    }

    /// `CONSTRUCTORS` is for other formats than ELF, and means nothing here.
    fn eat_constructors(&mut self) -> bool {
        let mut ahead = self.clone();
        let is_sorted = ahead.eat_call("SORT") || ahead.eat_call("SORT_BY_NAME");
        let is_there = ahead.eat_keyword("CONSTRUCTORS") && (!is_sorted || ahead.eat(")"));
        if is_there {
            *self = ahead;
        }
        is_there
    }

    fn selector(&mut self) -> Result<Selector> {
        let keep = self.eat_call("KEEP");
        refuse_unsupported(self)?;
        let excluded = self.exclusions()?;
        let sorts_files = self.eat_call("SORT") || self.eat_call("SORT_BY_NAME");
        let word = self.pattern()?;
        let file = self.file_pattern(word)?;
        if sorts_files {
            self.expect(")")?;
        }
        let mut sections = Vec::new();
        if self.eat("(") {
            while !self.eat(")") {
                sections.push(self.section_pattern()?);
                self.eat(",");
            }
        } else if word.contains(['*', '.']) {
            let name = self.glob("*")?;
            sections.push(SectionPattern { name, excluded: Vec::new(), order: Vec::new() });
        } else {
            return Err(self.expected(&format!("`(` or `=` after `{word}`")));
        }
        for section in &mut sections {
            section.excluded.extend(excluded.iter().cloned());
        }
        if keep {
            self.expect(")")?;
        }
        Ok(Selector { keep, file, sorts_files, sections })
    }

    fn section_pattern(&mut self) -> Result<SectionPattern> {
        let mut excluded = self.exclusions()?;
        let mut sorts = Vec::new();
        while let Some(&(_, key)) = SORTS.iter().find(|(name, _)| self.eat_call(name)) {
            sorts.push(key);
        }
        refuse_unsupported(self)?;
        excluded.extend(self.exclusions()?);
        let word = self.pattern().map_err(|_| self.expected("a section or `)`"))?;
        let name = self.glob(word)?;
        for _ in &sorts {
            self.expect(")")?;
        }
        Ok(SectionPattern { name, excluded, order: sorts.into_iter().flatten().collect() })
    }

    fn exclusions(&mut self) -> Result<Vec<FilePattern>> {
        let names = if self.eat_call("EXCLUDE_FILE") { words(self)? } else { Vec::new() };
        names.iter().map(|name| self.file_pattern(name)).collect()
    }

    fn file_pattern(&self, word: &str) -> Result<FilePattern> {
        Ok(match word.split_once(':') {
            None => FilePattern::Any(self.glob(word)?),
            Some(("", file)) => FilePattern::Loose(self.glob(file)?),
            Some((archive, "")) => FilePattern::Member(self.glob(archive)?, self.glob("*")?),
            Some((archive, member)) => FilePattern::Member(self.glob(archive)?, self.glob(member)?),
        })
    }

    fn glob(&self, word: &str) -> Result<glob::Pattern> {
        // Two stars are one here, and no walk of folders.
        let mut characters: Vec<char> = word.replace("[^", "[!").chars().collect();
        characters.dedup_by(|next, last| (*last, *next) == ('*', '*'));
        glob::Pattern::new(&String::from_iter(characters))
            .map_err(|error| self.error(format!("`{word}` is no pattern: {}", error.msg)))
    }
}
