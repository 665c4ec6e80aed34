//! Reads the words of a script.
//!
//! What a word is depends on where it stands: `*(.a-b)` has the name `.a-b`, and `x = .a-b` a
//! subtraction. So there is no list of tokens, and the parser says which kind it wants next.

use std::fmt::Display;

use super::Location;
use crate::{LinkError, Result};

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    /// It starts with a token, or is empty.
    rest: &'a str,
    location: Location,
}

impl<'a> Scanner<'a> {
    pub fn new(file: &str, text: &'a str) -> Scanner<'a> {
        let location = Location { file: file.into(), line: 1 };
        let mut scanner = Scanner { rest: text.trim_start_matches('\u{feff}'), location };
        scanner.advance(0);
        scanner
    }

    pub fn location(&self) -> Location {
        self.location.clone()
    }

    pub fn error(&self, message: impl Display) -> LinkError {
        self.location.error(message)
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// Takes `length` bytes, and the space and comments after them.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let (taken, mut rest) = self.rest.split_at(length);
        loop {
            rest = rest.trim_start();
            let comment = rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/"));
            let Some((_, after)) = comment else { break };
            rest = after;
        }
        // The end of the file counts as its last line that has a token.
        if !rest.is_empty() {
            let passed = &self.rest[..self.rest.len() - rest.len()];
            self.location.line += passed.matches('\n').count() as u32;
        }
        self.rest = rest;
        taken
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let is_there = self.rest.starts_with(punctuation) && !self.rest.starts_with("/*");
        if is_there {
            self.advance(punctuation.len());
        }
        is_there
    }

    pub fn expect(&mut self, punctuation: &str) -> Result {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    pub fn expected(&self, wanted: &str) -> LinkError {
        if self.rest.starts_with("/*") {
            return self.error("this comment has no end");
        }
        let Some(first) = self.rest.chars().next() else {
            return self.error(format!("expected {wanted}, but the file ends"));
        };
        let found = &self.rest[..self.peek_symbol().len().max(first.len_utf8())];
        self.error(format!("expected {wanted}, but found `{}`", found.escape_debug()))
    }

    fn peek_while(&self, is_part: impl Fn(char) -> bool) -> &'a str {
        let mut characters = self.rest.char_indices();
        let end = characters.find(|&(at, it)| !is_part(it) || self.rest[at..].starts_with("/*"));
        &self.rest[..end.map_or(self.rest.len(), |(at, _)| at)]
    }

    /// The symbol, keyword or number that comes next; empty if there is none.
    pub fn peek_symbol(&self) -> &'a str {
        self.peek_while(|it| it.is_alphanumeric() || "_.$".contains(it))
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.peek_symbol() == keyword && self.eat(keyword)
    }

    /// Takes `keyword` and the parenthesis after it, if both are there.
    pub fn eat_call(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let is_there = ahead.eat_keyword(keyword) && ahead.eat("(");
        if is_there {
            *self = ahead;
        }
        is_there
    }

    pub fn symbol(&mut self) -> Result<&'a str> {
        self.word(self.peek_symbol(), "a symbol")
    }

    /// The name of a section, a region or a file.
    pub fn name(&mut self) -> Result<&'a str> {
        let word = self.peek_while(|it| it.is_alphanumeric() || "_.$/\\~+-".contains(it));
        self.word(word, "a name")
    }

    /// A name that may have wildcards.
    pub fn pattern(&mut self) -> Result<&'a str> {
        let length = self.rest.find(|it: char| it.is_whitespace() || "(){};,\"=".contains(it));
        let mut word = &self.rest[..length.unwrap_or(self.rest.len())];
        // In `dir/*.o(.text)` a parenthesis follows; in `.text/* code */` it is a comment.
        if word.starts_with("/*") || !self.rest[word.len()..].starts_with('(') {
            word = word.split("/*").next().unwrap_or_default();
        }
        self.word(word, "a file or a section")
    }

    /// Takes a text in quotes, or else `bare`.
    fn word(&mut self, bare: &str, wanted: &str) -> Result<&'a str> {
        if let Some(inside) = self.rest.strip_prefix('"') {
            let length = inside.find('"').ok_or_else(|| self.error("this string has no end"))?;
            self.advance(length + 2);
            return Ok(&inside[..length]);
        }
        if bare.is_empty() { Err(self.expected(wanted)) } else { Ok(self.advance(bare.len())) }
    }
}
