//! The first pass over the text: where each top-level entity starts and ends, and what it is
//! called. It jumps over brackets, so it never looks into a body, an initialiser or a node.

use std::num::NonZeroU32;

use super::Index;
use super::cursor::{Cursor, Ident, is_word_byte};
use crate::{Error, Result};

/// A bracketed run of text.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub open: usize,
    /// The offset of the token after it.
    pub end: usize,
}

pub(super) enum Kind<'a> {
    /// `target`, `source_filename` or `module asm`.
    Header,
    Type(Ident<'a>),
    Comdat(Ident<'a>),
    Attributes,
    /// A variable, an alias or an ifunc.
    Data(Ident<'a>),
    /// `body` is the last group in braces, if the keyword is `define`.
    Function {
        name: Option<Ident<'a>>,
        defines: bool,
        body: Option<Group>,
    },
    NamedMetadata(&'a [u8]),
}

pub(super) struct Entity<'a> {
    pub kind: Kind<'a>,
    /// Rests on its first token.
    pub start: Cursor<'a>,
    /// The offset of what follows its `=`, if it has a name before one.
    pub value: usize,
    /// The offset of the next entity.
    pub end: usize,
}

struct Outliner<'a, 'i> {
    cursor: Cursor<'a>,
    index: &'i mut Index,
    entities: Vec<Entity<'a>>,
    /// Whether more tokens may belong to the last entity.
    open: bool,
}

/// Lists the entities, and enters numbered metadata into `index`.
pub(super) fn outline<'a>(text: &'a [u8], index: &mut Index) -> Result<Vec<Entity<'a>>> {
    const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
    let mut cursor = Cursor::new(text, 0);
    cursor.advance(if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let mut outliner = Outliner { cursor, index, entities: Vec::new(), open: false };
    while !outliner.cursor.at_end() {
        outliner.token()?;
    }
    Ok(outliner.entities)
}

impl<'a> Outliner<'a, '_> {
    fn token(&mut self) -> Result<()> {
        let start = self.cursor;
        let began = match start.peek() {
            sigil @ (b'@' | b'%' | b'$') => self.name(sigil)?,
            b'!' | b'^' if is_word_byte(start.peek_at(1)) => self.metadata()?,
            byte if is_word_byte(byte) => self.keyword()?,
            _ if !self.open => false,
            b'"' => self.cursor.raw_string().map(|_| false)?,
            b'(' | b'[' | b'{' => self.group().map(|()| false)?,
            b'/' => return Err(start.error("a comment starts with `;`, or is closed by `*/`")),
            _ => {
                self.cursor.advance(1);
                false
            }
        };
        if began || self.open { Ok(()) } else { Err(self.stray(start)) }
    }

    fn stray(&self, at: Cursor<'_>) -> Error {
        let error = at.expected("a definition or a declaration");
        if !self.entities.is_empty() {
            return error;
        }
        match at.text {
            [0x7f, b'E', b'L', b'F', ..] | [b'!', b'<', b'a', b'r', b'c', b'h', ..] => {
                Error::new("the input is machine code, not LLVM IR")
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                Error::new("the input is UTF-16 text").with_note("save it as UTF-8")
            }
            _ => {
                error.with_note("the input must be LLVM IR; `clang -S -emit-llvm` makes it from C")
            }
        }
    }

    fn close(&mut self, end: usize) {
        if let Some(last) = self.entities.last_mut().filter(|_| self.open) {
            last.end = end;
        }
        self.open = false;
    }

    fn begin(&mut self, kind: Kind<'a>, start: Cursor<'a>) {
        self.close(start.pos);
        self.entities.push(Entity { kind, start, value: self.cursor.pos, end: start.text.len() });
        self.open = true;
    }

    fn current(&mut self) -> Option<&mut Kind<'a>> {
        self.entities.last_mut().map(|entity| &mut entity.kind)
    }

    fn name(&mut self, sigil: u8) -> Result<bool> {
        let start = self.cursor;
        let ident = self.cursor.ident(sigil)?;
        let begins = self.cursor.eat(b'=');
        match (sigil, begins) {
            (b'@', true) => self.begin(Kind::Data(ident), start),
            (b'%', true) => self.begin(Kind::Type(ident), start),
            (_, true) => self.begin(Kind::Comdat(ident), start),
            (b'@', false) => {
                if let Some(Kind::Function { name, .. }) = self.current() {
                    name.get_or_insert(ident);
                }
            }
            (_, false) => {}
        }
        Ok(begins)
    }

    fn keyword(&mut self) -> Result<bool> {
        let start = self.cursor;
        let kind = match self.cursor.word() {
            b"define" => Kind::Function { name: None, defines: true, body: None },
            b"declare" => Kind::Function { name: None, defines: false, body: None },
            b"attributes" => Kind::Attributes,
            b"source_filename" | b"module" => Kind::Header,
            b"target" if self.cursor.peek() != b'(' => Kind::Header,
            b"uselistorder" | b"uselistorder_bb" => {
                self.close(start.pos);
                return self.cursor.skip_use_list_order().map(|()| true);
            }
            _ => return Ok(false),
        };
        self.begin(kind, start);
        Ok(true)
    }

    fn group(&mut self) -> Result<()> {
        let open = self.cursor.pos;
        let braces = self.cursor.peek() == b'{';
        self.cursor.skip_group()?;
        let end = self.cursor.pos;
        if let Some(Kind::Function { name: Some(_), defines: true, body }) = self.current()
            && braces
        {
            *body = Some(Group { open, end });
        }
        Ok(())
    }

    /// Takes `!name` or `^number`, and its definition if one follows.
    fn metadata(&mut self) -> Result<bool> {
        let start = self.cursor;
        let number = self.cursor.eat_digits(1);
        let name = if number.is_some() { &[] } else { self.cursor.metadata_name() };
        if !self.cursor.eat(b'=') {
            return Ok(false);
        }
        self.close(start.pos);
        if start.peek() == b'^' {
            // A summary for link-time optimisation, such as `module: (...)` or `flags: 8`.
            self.cursor.word();
            self.cursor.expect(b':')?;
            return self.cursor.skip_argument().map(|()| true);
        }
        let Some(number) = number else {
            self.begin(Kind::NamedMetadata(name), start);
            return Ok(true);
        };
        let node = self.cursor.skip_node()?;
        let entry = u32::try_from(number).ok().zip(NonZeroU32::new(node.0));
        let (number, offset) = entry.ok_or_else(|| start.error("the number is too large"))?;
        match self.index.metadata.insert(number, offset) {
            Some(_) => Err(start.error(format_args!("`!{number}` is defined twice"))),
            None => Ok(true),
        }
    }
}

impl Cursor<'_> {
    /// Takes a group in brackets, or else a word.
    pub(super) fn skip_argument(&mut self) -> Result<()> {
        if self.word().is_empty() { self.skip_group() } else { Ok(()) }
    }

    /// Takes what follows `uselistorder`, which ends with `, { indices }`.
    pub(super) fn skip_use_list_order(&mut self) -> Result<()> {
        loop {
            match self.peek() {
                b'(' | b'[' | b'{' => self.skip_group()?,
                b'"' => self.raw_string().map(drop)?,
                b',' => {
                    self.advance(1);
                    if self.peek() == b'{' {
                        return self.skip_group();
                    }
                }
                b'/' | b'}' | 0 => return Err(self.expected("a list of indices")),
                _ => self.advance(self.peek_word().len().max(1)),
            }
        }
    }
}
