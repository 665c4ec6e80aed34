//! Reads an instruction: its prefixes, the other names of its registers, and Intel's syntax.

use std::borrow::Cow;
use std::sync::Arc;

use dagsmith_desc::object::ObjectFormat;
use dagsmith_desc::{Machine, McInst};
use dagsmith_ir::{Error, Result, bail};

use super::cursor::is_name_char;
use super::{AsmParser, Cursor};
use crate::streamer::{self, Streamer};

impl AsmParser<'_> {
    pub(super) fn instruction(&mut self, cursor: &mut Cursor) -> Result<()> {
        let machine = self.machines.current();
        self.note_own_line();
        let mut line = self.with_register_names(cursor.rest());
        if self.is_intel {
            line = self.translated(&machine, &line)?.into();
        }
        let Cow::Owned(line) = line else { return self.prefixed(&machine, cursor) };
        cursor.take_rest();
        self.prefixed(&machine, &mut Cursor::new(&line))
    }

    fn prefixed(&mut self, machine: &Machine, cursor: &mut Cursor) -> Result<()> {
        let format = machine.target().object;
        while let Some((word, _)) = cursor.rest().split_once(char::is_whitespace)
            && format.prefixes.iter().any(|prefix| prefix.eq_ignore_ascii_case(word))
        {
            self.prefixed(machine, &mut Cursor::new(word))?;
            cursor.take(word.len());
            if cursor.at_end() {
                return Ok(());
            }
        }
        let (line, prefix) = split_operand_prefix(cursor.rest(), format);
        let mut evaluate =
            |text: &str| self.operand(text).map_err(|error| error.message().to_owned());
        let error = match machine.parse(&line, &mut evaluate) {
            Ok(parsed) => {
                cursor.take_rest();
                if let Some(prefix) = prefix {
                    self.prefixed(machine, &mut Cursor::new(prefix))?;
                }
                return self.declared(machine, &parsed);
            }
            Err(error) => error,
        };
        match format.encode_line.map_or(Ok(None), |encode| encode(cursor.rest(), &mut evaluate)) {
            Ok(Some(encoded)) => {
                cursor.take_rest();
                self.out.align_for_code();
                self.out.undeclared(machine, &encoded);
                Ok(())
            }
            Ok(None) => {
                cursor.blame_ahead(error.at);
                Err(Error::new(error.message))
            }
            Err(message) => {
                cursor.blame_ahead(0);
                Err(Error::new(message))
            }
        }
    }

    fn declared(&mut self, machine: &Machine, parsed: &McInst) -> Result<()> {
        self.machines.note_use();
        self.out.align_for_code();
        // The literals of the function around inline assembly have a plan, which these are no part of.
        let planned = std::mem::take(self.out.literals());
        self.out.follows_skip = std::mem::replace(&mut self.last_skips, parsed.inst.skips());
        match machine.pipeline() {
            Some(_) => self.pipelined(machine, parsed)?,
            None => streamer::instruction(self.out, machine, parsed.inst, &parsed.operands),
        }
        self.out.follows_skip = false;
        self.out.defer_literals();
        *self.out.literals() = planned;
        Ok(())
    }

    /// Makes `name` stand for the register that is next.
    pub(super) fn define_register_alias(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        let register = self.with_register_names(cursor.take_rest());
        if register.is_empty() {
            return Err(cursor.expected("a register"));
        }
        self.input.charge(register.len() as u64)?;
        Arc::make_mut(&mut self.definitions.register_aliases).insert(name.into(), register.into());
        Ok(())
    }

    pub(super) fn forget_register_alias(&mut self, cursor: &mut Cursor) -> Result<()> {
        Arc::make_mut(&mut self.definitions.register_aliases).remove(&*cursor.name()?);
        Ok(())
    }

    /// `text` with its register in place of each alias. A suffix such as `.4s` stays.
    pub(super) fn with_register_names<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let aliases = &self.definitions.register_aliases;
        if aliases.is_empty() {
            return text.into();
        }
        let prefix = self.machines.current().target().object.register_prefix;
        let replaced = replace_words(text, |word, before| {
            // The first of several words is the mnemonic.
            let is_mnemonic = before.is_empty() && text[word.len()..].starts_with([' ', '\t']);
            if is_mnemonic || !prefix.is_empty() && before.ends_with(prefix) {
                return None;
            }
            let (name, suffix) = word.split_at(word.find('.').unwrap_or(word.len()));
            let whole = aliases.get(word).map(|register| register.to_string());
            whole.or_else(|| Some([aliases.get(name)?, suffix].concat()))
        });
        replaced.into()
    }

    /// `.intel_syntax` or `.att_syntax`.
    pub(super) fn syntax(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        if self.machines.current().target().hooks.lowering.from_intel_dialect.is_none() {
            bail!("the directive `{name}` is not supported");
        }
        self.is_intel = name == ".intel_syntax";
        cursor.eat_word(if self.is_intel { "noprefix" } else { "prefix" });
        Ok(())
    }

    /// A line of Intel's syntax in the target's own. There, only its value tells a number from an address.
    fn translated(&self, machine: &Machine, line: &str) -> Result<String> {
        let translate = machine.target().hooks.lowering.from_intel_dialect;
        let translate = translate.expect("`.intel_syntax` has checked it");
        let line = replace_words(line, |word, before| {
            self.constant(word).filter(|_| !before.is_empty()).map(|number| format!("({number})"))
        });
        let template = translate(machine, &line.replace('$', "$$")).map_err(Error::new)?;
        Ok(template.trim_end().replace("$$", "$"))
    }
}

/// `text` with what `replace` gives for a word, which also gets the text before that word.
fn replace_words(text: &str, replace: impl Fn(&str, &str) -> Option<String>) -> String {
    let mut out = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(is_name_char) {
        let (before, from) = rest.split_at(start);
        let word;
        (word, rest) = from.split_at(from.find(|c| !is_name_char(c)).unwrap_or(from.len()));
        out.push_str(before);
        let replaced = replace(word, &text[..text.len() - from.len()]);
        out.push_str(replaced.as_deref().unwrap_or(word));
    }
    out + rest
}

/// Blanks out an operand's prefix, such as `%fs:`, and gives its mnemonic. Columns stay as they are.
fn split_operand_prefix<'a>(
    line: &'a str,
    format: &ObjectFormat,
) -> (Cow<'a, str>, Option<&'static str>) {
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
