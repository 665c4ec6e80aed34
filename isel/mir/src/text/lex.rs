//! Takes one line of machine IR apart.

use std::str::FromStr;

use dagsmith_ir::{Error, Place, Result};

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
}

/// What is left of a line.
#[derive(Clone)]
pub(super) struct Line<'a> {
    number: u32,
    length: usize,
    rest: &'a str,
}

impl<'a> Line<'a> {
    pub fn new(number: u32, text: &'a str) -> Self {
        let code = text.split(';').next().unwrap_or_default().trim_end();
        Line { number, length: code.len(), rest: code.trim_start() }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        let column = Some((self.length - self.rest.len() + 1) as u32);
        Error::new(message).at(Place::Line { line: self.number, column })
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix)
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    /// Takes a piece of punctuation, if it is next.
    pub fn eat(&mut self, mark: char) -> bool {
        let found = self.rest.starts_with(mark);
        self.advance(usize::from(found));
        found
    }

    pub fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.error(format!("expected `{mark}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.error("expected the end of the line")) }
    }

    pub fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.bytes().take_while(|&byte| is_word_byte(byte)).count()]
    }

    /// Takes the next word, if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let value = read(word)?;
        self.advance(word.len());
        Some(value)
    }

    /// The next token as `read` takes it, or an error that says what was wanted.
    pub fn need<T>(&mut self, wanted: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take(read).ok_or_else(|| match self.peek_word() {
            "" => self.error(format!("expected {wanted}")),
            word => self.error(format!("expected {wanted}, found `{word:.60}`")),
        })
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.take(|word| (word == keyword).then_some(())).is_some()
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        self.need("a number in range", |word| word.parse().ok())
    }

    /// The number in a word such as `bb3`, if one with that prefix is next.
    pub fn numbered(&mut self, prefix: &str) -> Option<u32> {
        self.take(|word| word.strip_prefix(prefix)?.parse().ok())
    }

    /// A word, or bytes in quotes.
    pub fn name(&mut self) -> Result<Vec<u8>> {
        let Some(inside) = self.rest.strip_prefix('"') else {
            return self.need("a name", |word| (!word.is_empty()).then(|| word.into()));
        };
        let (inside, _) =
            inside.split_once('"').ok_or_else(|| self.error("the string does not end"))?;
        let mut pieces = inside.split('\\');
        let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
        for piece in pieces {
            let byte = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
            bytes.push(byte.ok_or_else(|| self.error("a backslash needs two hexadecimal digits"))?);
            bytes.extend(&piece.as_bytes()[2..]);
        }
        self.advance(inside.len() + 2);
        Ok(bytes)
    }
}
