//! Reads the directives that switch sections.

use dagsmith_ir::{Error, Result, bail};
use object::elf::SHF_MERGE;

use super::{AsmParser, Cursor};
use crate::binary::Assembler;
use crate::section::{FLAG_LETTERS, Group, KIND_WORDS, LLVM_KIND_WORDS, Section};
use crate::streamer::Streamer;

/// The sections that `.previous` and `.popsection` go back to.
#[derive(Default)]
pub(super) struct History {
    previous: Option<Section>,
    /// Each with the section that was the previous one then.
    pushed: Vec<(Section, Option<Section>)>,
}

impl AsmParser<'_> {
    pub(super) fn switch_to(&mut self, section: Section) -> Result<()> {
        self.drain_pipeline();
        self.sections.previous = Some(self.out.current_section().clone());
        // All subsections have the header with which their section was first named.
        let number = section.key.subsection;
        self.out.section(section.subsection(0));
        if number != 0 {
            self.out.section(self.out.current_section().clone().subsection(number));
        }
        Ok(())
    }

    /// Switches to the subsection of `section` whose number is next, if one is.
    pub(super) fn subsection(&mut self, section: Section, cursor: &mut Cursor) -> Result<()> {
        let number = if cursor.at_end() { 0 } else { self.bounded(cursor)? };
        self.switch_to(section.subsection(number))
    }

    pub(super) fn push_section(&mut self, section: Section) -> Result<()> {
        self.sections
            .pushed
            .push((self.out.current_section().clone(), self.sections.previous.take()));
        self.switch_to(section)
    }

    pub(super) fn pop_section(&mut self) -> Result<()> {
        let Some((section, previous)) = self.sections.pushed.pop() else {
            bail!("there is no `.pushsection` before this")
        };
        self.drain_pipeline();
        self.sections.previous = previous;
        self.out.section(section);
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Result<()> {
        let Some(section) = self.sections.previous.take() else {
            bail!("there is no section before this one")
        };
        self.switch_to(section)
    }

    /// Writes to `section`, and comes back.
    pub(super) fn aside(&mut self, section: Section, write: impl FnOnce(&mut Assembler)) {
        let current = self.out.current_section().clone();
        self.out.section(section);
        write(self.out);
        self.out.section(current);
    }

    pub(super) fn ident(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut text = cursor.string()?;
        text.push(0);
        self.aside(Section::comment(), |out| out.bytes(&text));
        Ok(())
    }

    /// Reads `name, subsection, "flags", @type, entry size, group, comdat, unique, number`, as far as it goes.
    pub(super) fn section(&mut self, cursor: &mut Cursor) -> Result<Section> {
        let mut section = Section::named(section_name(cursor)?);
        if !cursor.eat(",") {
            return Ok(section);
        }
        let mut subsection = 0;
        if !cursor.rest().starts_with('"') {
            subsection = self.bounded(cursor)?;
            if !cursor.eat(",") {
                return Ok(section.subsection(subsection));
            }
        }
        let mut grouped = false;
        let mut linked = false;
        for letter in cursor.string()?.into_iter().map(char::from) {
            match (letter, FLAG_LETTERS.iter().find(|(own, _)| *own == letter)) {
                (_, Some((_, flag))) => section.flags |= flag,
                ('G', _) => grouped = true,
                ('o', _) => linked = true,
                ('?', _) => section.key.group.clone_from(&self.out.current_section().key.group),
                _ => bail!("the section flag `{}` is not supported", letter.escape_default()),
            }
        }
        if cursor.eat(",") {
            section.kind = self.section_kind(cursor)?;
        }
        if section.flags & SHF_MERGE != 0 {
            cursor.expect(",")?;
            section.entry_size = self.bounded(cursor)?;
        }
        if linked {
            cursor.expect(",")?;
            // `0` stands for a symbol that has been optimised away.
            let name = section_name(cursor)?;
            section.key.linked_to = (name != b"0").then(|| name.into());
        }
        if grouped {
            cursor.expect(",")?;
            section.key.group =
                Some(Group { signature: section_name(cursor)?.into(), comdat: false });
        }
        while cursor.eat(",") {
            match (cursor.word(), &mut section.key.group) {
                ("comdat", Some(group)) => group.comdat = true,
                ("unique", _) if cursor.eat(",") => {
                    section.key.unique = Some(self.bounded(cursor)?)
                }
                _ => bail!("expected `comdat` after a group, or `unique` and a number"),
            }
        }
        if self
            .out
            .known_section(&section.key)
            .is_some_and(|known| section.flags & !known.flags != 0)
        {
            bail!("the section `{}` had other flags before", section.display_name());
        }
        Ok(section.subsection(subsection))
    }

    fn section_kind(&mut self, cursor: &mut Cursor) -> Result<u32> {
        cursor.take_while(|c| matches!(c, '@' | '%'));
        if cursor.rest().starts_with(|c: char| c.is_ascii_digit()) {
            return self.bounded(cursor);
        }
        let word = cursor.name()?;
        let kind = KIND_WORDS
            .iter()
            .chain(LLVM_KIND_WORDS)
            .find(|(own, _)| *own == word)
            .map(|&(_, kind)| kind);
        kind.ok_or_else(|| Error::new(format!("the section type `{word}` is not supported")))
    }
}

fn section_name(cursor: &mut Cursor) -> Result<Vec<u8>> {
    let name = if cursor.rest().starts_with('"') {
        cursor.string()?
    } else {
        cursor.take_while(|c| c != ',' && !c.is_ascii_whitespace()).into()
    };
    if name.is_empty() { Err(cursor.expected("a name")) } else { Ok(name) }
}
