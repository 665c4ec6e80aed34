//! Reads the words, names and strings of one statement, and remembers where the last began.

use std::borrow::Cow;

use dagsmith_ir::{Error, Result, bail};

use super::statements::literal_len;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Never at a blank.
    at: usize,
    blamed: usize,
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$') || !c.is_ascii()
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let at = text.len() - text.trim_ascii_start().len();
        Cursor { text, at, blamed: at }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// The offset that an error points at: the start of what was read last, unless it is moved.
    pub fn blamed(&self) -> usize {
        self.blamed
    }

    pub fn blame(&mut self, earlier: &Cursor) {
        self.blamed = earlier.at;
    }

    pub fn blame_ahead(&mut self, bytes: usize) {
        self.blamed = self.at + bytes;
    }

    /// Reads `len` bytes.
    pub fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest().split_at(len);
        self.blamed = self.at;
        self.at = self.text.len() - rest.trim_ascii_start().len();
        taken
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.rest().len()).trim_ascii_end()
    }

    pub fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest().find(|c| !accept(c)).unwrap_or(self.rest().len()))
    }

    /// Reads `token` if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest().starts_with(token) && !self.take(token.len()).is_empty()
    }

    /// Reads `word` if it is next, and is not the start of a longer one.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word);
        after.is_some_and(|after| !after.starts_with(is_name_char)) && self.eat(word)
    }

    pub fn expected(&mut self, what: &str) -> Error {
        self.blame_ahead(0);
        Error::new(format!("expected {what}"))
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// Letters, digits and the like; empty if there are none.
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_name_char)
    }

    /// The word after any labels.
    pub fn first_word(&mut self) -> &'a str {
        loop {
            let word = self.word();
            if word.is_empty() || !self.eat(":") {
                return word;
            }
        }
    }

    /// A name, bare or in quotes, if one is next.
    pub fn symbol(&mut self) -> Result<Option<Cow<'a, str>>> {
        if !self.rest().starts_with('"') {
            return Ok(Some(self.word()).filter(|word| !word.is_empty()).map(Cow::Borrowed));
        }
        match String::from_utf8(self.string()?) {
            Ok(name) if !name.is_empty() => Ok(Some(name.into())),
            _ => bail!("a name must be text, and not empty"),
        }
    }

    pub fn name(&mut self) -> Result<Cow<'a, str>> {
        self.symbol()?.ok_or_else(|| self.expected("a name"))
    }

    /// A string in quotes, with its escapes replaced.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        if !self.rest().starts_with('"') {
            return Err(self.expected("a string in quotes"));
        }
        let mut rest = &self.take(literal_len(self.rest().as_bytes())).as_bytes()[1..];
        let mut bytes = Vec::with_capacity(rest.len());
        while rest != b"\"" {
            bytes.push(
                character(&mut rest)
                    .ok_or_else(|| Error::new("this string has no closing quote"))?,
            );
        }
        Ok(bytes)
    }

    /// A character such as `'a'`, if one is next.
    pub fn character(&mut self) -> Option<u8> {
        let len = self.rest().starts_with('\'').then(|| literal_len(self.rest().as_bytes()))?;
        character(&mut &self.take(len).as_bytes()[1..])
    }

    /// Reads items with commas between them, if there are any.
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = !self.at_end();
        while more {
            item(self)?;
            more = self.eat(",");
        }
        Ok(())
    }
}

/// Takes a byte or an escape from the front of `text`.
fn character(text: &mut &[u8]) -> Option<u8> {
    let digits = |skip: usize, radix: u32, max_bytes: usize| {
        let digits =
            text[skip..].iter().take(max_bytes).map_while(|&byte| char::from(byte).to_digit(radix));
        let (len, value) = digits.fold((skip, 0u8), |(len, value), digit| {
            (len + 1, value.wrapping_mul(radix as u8) | digit as u8)
        });
        (len, value)
    };
    let (len, byte) = match **text {
        [] => return None,
        [b'\\', b'0'..=b'7', ..] => digits(1, 8, 3),
        [b'\\', b'x' | b'X', ..] => digits(2, 16, usize::MAX),
        [b'\\', letter, ..] => (
            2,
            b"btnvfr".iter().position(|&own| own == letter).map_or(letter, |index| 8 + index as u8),
        ),
        [byte, ..] => (1, byte),
    };
    *text = &text[len..];
    Some(byte)
}
