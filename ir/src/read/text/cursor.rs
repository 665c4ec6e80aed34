//! The lexical level of the text form. A cursor always rests on the first byte of a token: every
//! method that takes a token also takes the blanks and comments after it.

use std::borrow::Cow;
use std::fmt;

use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem, memrchr, memrchr3};

use crate::{Error, Name, Place, Result};

/// What follows a `%`, an `@` or a `$`, or comes before a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ident<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Ident<'_> {
    #[inline]
    pub fn as_name(&self) -> Name<'_> {
        match self {
            &Ident::Number(number) => Name::Number(number),
            Ident::Text(text) => Name::Text(text),
        }
    }

    pub fn into_owned(self) -> Ident<'static> {
        match self {
            Ident::Number(number) => Ident::Number(number),
            Ident::Text(text) => Ident::Text(text.into_owned().into()),
        }
    }
}

impl fmt::Display for Ident<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_name().fmt(f)
    }
}

const WORD: u8 = 1;
/// A blank, or what may start a comment.
const TRIVIA: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' => WORD,
            b' ' | b'\t' | b'\r' | b'\n' | b'\x0c' | b';' | b'/' => TRIVIA,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Whether `byte` may be part of a keyword, a number or an unquoted name.
#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    CLASSES[byte as usize] == WORD
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    pub pos: usize,
    /// The line of `pos`, if the cursor was told the line on which it started.
    pub line: u32,
}

/// Tokens.
impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], pos: usize) -> Self {
        Self { text, pos, line: 1 }
    }

    /// The next byte, or zero at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.pos + ahead).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.pos..).unwrap_or_default()
    }

    pub fn at_end(&self) -> bool {
        self.pos >= self.text.len()
    }

    /// Takes a token of `length` bytes.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        self.pos += length;
        let Some(&[first, second]) = self.text.get(self.pos..self.pos + 2) else {
            return self.skip_trivia();
        };
        self.pos += usize::from(first == b' ');
        if CLASSES[usize::from(if first == b' ' { second } else { first })] == TRIVIA {
            self.skip_trivia();
        }
    }

    #[inline(never)]
    fn skip_trivia(&mut self) {
        if let Some(&[b'\n', b' ', b' ', next]) = self.rest().first_chunk()
            && CLASSES[usize::from(next)] != TRIVIA
        {
            self.line += 1;
            self.pos += 3;
            return;
        }
        if self.at("\n!") {
            self.line += 1;
            self.pos += 1;
            return;
        }
        // LLVM lists a block's predecessors in a comment, far to the right of its label.
        while self.rest().first_chunk() == Some(&[b' '; 16]) {
            self.pos += 16;
        }
        self.pos += self.spaces();
        if self.peek() == b';' {
            self.pos = self.line_end(self.pos);
        }
        loop {
            match self.peek() {
                b'\n' => {
                    self.line += 1;
                    self.pos += 1;
                    self.pos += self.spaces();
                }
                byte if CLASSES[byte as usize] != TRIVIA => return,
                b' ' => self.pos += self.spaces().max(1),
                b';' => self.pos = self.line_end(self.pos),
                b'/' => {
                    let Some(end) = self.block_comment_end(self.pos) else { return };
                    self.jump(end);
                }
                _ => self.pos += 1,
            }
        }
    }

    /// How many of the next sixteen bytes are leading spaces; none at the end of the text.
    #[inline(always)]
    fn spaces(&self) -> usize {
        const SPACES: u128 = u128::from_le_bytes([b' '; 16]);
        let others =
            self.rest().first_chunk().map_or(1, |&next| u128::from_le_bytes(next) ^ SPACES);
        others.trailing_zeros() as usize / 8
    }

    #[inline]
    fn line_end(&self, from: usize) -> usize {
        memchr2(b'\n', b'\r', &self.text[from..]).map_or(self.text.len(), |end| from + end)
    }

    fn block_comment_end(&self, start: usize) -> Option<usize> {
        let inside = self.text[start..].strip_prefix(b"/*")?;
        Some(start + memmem::find(inside, b"*/")? + 4)
    }

    /// Moves forward to `pos`, counting lines.
    fn jump(&mut self, pos: usize) {
        self.line += memchr_iter(b'\n', &self.text[self.pos..pos]).count() as u32;
        self.pos = pos;
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    /// Takes the comma or the `close` after an item of a list, and says whether it was a comma.
    #[inline]
    pub fn continues(&mut self, close: u8) -> Result<bool> {
        if self.eat(b',') {
            Ok(true)
        } else if self.eat(close) {
            Ok(false)
        } else {
            Err(self.expected(&format!("`,` or `{}`", close as char)))
        }
    }

    /// The keyword or number that comes next; empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn at_word(&self, word: &str) -> bool {
        self.at(word) && !is_word_byte(self.peek_at(word.len()))
    }

    /// Whether exactly these bytes come next.
    #[inline(always)]
    pub fn at(&self, bytes: &str) -> bool {
        self.text.get(self.pos..self.pos + bytes.len()) == Some(bytes.as_bytes())
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Takes the next word if `meaning` knows it.
    #[inline]
    pub fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    /// Takes a word that `meaning` must know; `what` describes such words.
    #[inline]
    pub fn keyword<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Result<T> {
        self.eat_keyword(meaning).ok_or_else(|| self.expected(what))
    }

    /// Takes `skip` bytes and then a word of at most 18 digits, if that is what comes next.
    #[inline(always)]
    pub fn eat_digits(&mut self, skip: usize) -> Option<u64> {
        let start = self.pos + skip;
        let next = self.text.get(start..start + 8).and_then(|next| next.first_chunk());
        match next.map(|next| (next, leading_digits(*next))) {
            Some((_, (0, _))) => None,
            Some((next, (count @ 1..8, value))) => (!is_word_byte(next[count])).then(|| {
                self.advance(skip + count);
                value
            }),
            _ => self.eat_many_digits(skip),
        }
    }

    #[cold]
    fn eat_many_digits(&mut self, skip: usize) -> Option<u64> {
        let mut value = 0u64;
        let mut length = skip;
        let mut byte = self.peek_at(length);
        while byte.is_ascii_digit() {
            value = value.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
            length += 1;
            byte = self.peek_at(length);
        }
        if !(1..=18).contains(&(length - skip)) || is_word_byte(byte) {
            return None;
        }
        self.advance(length);
        Some(value)
    }

    #[inline]
    pub fn uint(&mut self) -> Result<u64> {
        match self.eat_digits(0) {
            Some(value) => Ok(value),
            None => self.keyword("a number", |word| str::from_utf8(word).ok()?.parse().ok()),
        }
    }

    pub fn uint32(&mut self) -> Result<u32> {
        let start = self.pos;
        u32::try_from(self.uint()?).map_err(|_| self.error_at(start, "the number is too large"))
    }

    /// Takes a quoted string, and decodes its escapes.
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.raw_string().map(unescape)
    }

    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.pos;
        let end = self.string_end(self.pos)?;
        self.jump(end);
        self.advance(0);
        Ok(&self.text[start + 1..end - 1])
    }

    /// Takes a quoted string that is meant to be Unicode.
    pub fn unicode_string(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    fn string_end(&self, quote: usize) -> Result<usize> {
        let length = memchr(b'"', &self.text[quote + 1..]);
        length.map(|it| quote + it + 2).ok_or_else(|| self.error_at(quote, "the string never ends"))
    }

    /// Takes `sigil` and the name or number after it.
    #[inline(always)]
    pub fn ident(&mut self, sigil: u8) -> Result<Ident<'a>> {
        if self.peek() != sigil {
            return Err(self.expected(&format!("a name that starts with `{}`", sigil as char)));
        }
        self.pos += 1;
        self.bare_ident()
    }

    #[inline(always)]
    pub fn bare_ident(&mut self) -> Result<Ident<'a>> {
        match self.eat_digits(0) {
            Some(number) if number < u32::MAX.into() => Ok(Ident::Number(number as u32)),
            Some(number) => Err(self.error(format_args!("{number} is too large for a name"))),
            None => self.name().map(Ident::Text),
        }
    }

    /// Takes a word or a quoted string.
    pub fn name(&mut self) -> Result<Cow<'a, [u8]>> {
        if is_word_byte(self.peek()) {
            return Ok(self.word().into());
        }
        if self.peek() != b'"' {
            return Err(self.expected("a name"));
        }
        let start = self.pos;
        let name = self.string()?;
        if name.contains(&0) {
            return Err(self.error_at(start, "a name cannot hold a zero byte"));
        }
        Ok(name)
    }

    /// Takes an opening bracket, its partner and all between them.
    pub fn skip_group(&mut self) -> Result<()> {
        let end = match self.peek() {
            b'(' => self.group_end::<b'(', b')'>(),
            b'[' => self.group_end::<b'[', b']'>(),
            b'{' => self.group_end::<b'{', b'}'>(),
            _ => Err(self.expected("`(`, `[` or `{`")),
        };
        self.jump(end?);
        self.advance(0);
        Ok(())
    }

    fn group_end<const OPEN: u8, const CLOSE: u8>(&self) -> Result<usize> {
        let unclosed = || self.error(format_args!("this `{}` is never closed", OPEN as char));
        let mut pos = self.pos + 1;
        let mut depth = 1usize;
        let mut next = 0;
        while depth > 0 {
            if next < pos {
                next = pos + memchr3(OPEN, CLOSE, b'"', &self.text[pos..]).ok_or_else(unclosed)?;
            }
            // Slashes are rare, and a line comment matters only on the line of what was found.
            let found = memchr(b'/', &self.text[pos..next]).map_or(next, |slash| pos + slash);
            let found = match memrchr3(b';', b'\n', b'\r', &self.text[pos..found]) {
                Some(at) if self.text[pos + at] == b';' => pos + at,
                _ => found,
            };
            pos = self.passage_end(found)?;
            depth = depth + usize::from(self.text[found] == OPEN)
                - usize::from(self.text[found] == CLOSE);
        }
        Ok(pos)
    }

    /// The end of the string or comment that starts at `start`, or else of the byte there.
    #[inline]
    fn passage_end(&self, start: usize) -> Result<usize> {
        match self.text[start..] {
            [b'"', ..] => self.string_end(start),
            [b';', ..] => Ok(self.line_end(start)),
            [b'/', b'*', ..] => self
                .block_comment_end(start)
                .ok_or_else(|| self.error_at(start, "the comment never ends")),
            _ => Ok(start + 1),
        }
    }

    /// Moves to the offset `target` and returns true, unless it is inside a string or a comment;
    /// then moves past that. Lines are not counted.
    pub fn seek(&mut self, target: usize) -> Result<bool> {
        let text = self.text;
        let next = |from: usize| Some(from + memchr3(b'"', b';', b'/', text.get(from..target)?)?);
        while let Some(found) = next(self.pos) {
            self.pos = self.passage_end(found)?;
        }
        self.pos = self.pos.max(target);
        Ok(self.pos == target)
    }

    /// Whether the next token is the first of its line.
    pub fn at_line_start(&self) -> bool {
        let mut before = self.text[..self.pos.min(self.text.len())].iter().rev();
        before.find(|byte| !b" \t".contains(byte)).is_none_or(|byte| b"\n\r".contains(byte))
    }

    /// The text between the start of a line and `pos`.
    fn line_before(&self, pos: usize) -> &'a [u8] {
        let before = &self.text[..pos.min(self.text.len())];
        &before[memrchr(b'\n', before).map_or(0, |newline| newline + 1)..]
    }
}

/// Errors.
impl Cursor<'_> {
    /// Gives `error` the place of the offset `pos`.
    #[cold]
    pub fn locate(&self, pos: usize, error: Error) -> Error {
        let line = memchr_iter(b'\n', &self.text[..pos.min(self.text.len())]).count() as u32 + 1;
        error.at(Place::Line { line, column: Some(self.line_before(pos).len() as u32 + 1) })
    }

    /// Gives an error in `result` the place of the offset `pos`.
    #[inline]
    pub fn placed<T>(&self, pos: usize, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.locate(pos, error))
    }

    #[cold]
    pub fn error_at(&self, pos: usize, message: impl fmt::Display) -> Error {
        self.locate(pos, Error::new(message.to_string()))
    }

    #[cold]
    pub fn error(&self, message: impl fmt::Display) -> Error {
        self.error_at(self.pos, message)
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Error {
        self.expected(&format!("`{}`", byte as char))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        const LONGEST_QUOTE: usize = 40;
        let rest = self.rest();
        let sigil = usize::from(b"%@!#".contains(&self.peek()));
        let word = rest.iter().skip(sigil).take_while(|&&byte| is_word_byte(byte)).count();
        let letter = rest[..rest.len().min(4)]
            .utf8_chunks()
            .next()
            .and_then(|chunk| chunk.valid().chars().next());
        if let Some(letter) = letter.filter(|letter| !letter.is_ascii()) {
            let found =
                if letter.is_whitespace() { "the blank".into() } else { format!("`{letter}`") };
            return self
                .error(format_args!("expected {what}, found {found} (U+{:04X})", u32::from(letter)))
                .with_note(
                    "IR is ASCII, apart from comments and what stands between plain quotes",
                );
        }
        let found = match self.peek() {
            _ if rest.is_empty() => "the end of the input".to_owned(),
            b'"' => "a string".to_owned(),
            byte if !byte.is_ascii_graphic() => format!("the byte {byte:#04x}"),
            _ => format!("`{}`", rest[..(sigil + word).clamp(1, LONGEST_QUOTE)].escape_ascii()),
        };
        self.error(format_args!("expected {what}, found {found}"))
    }
}

/// How many of `bytes` are leading digits, and their value. A loop would mispredict their number.
#[inline(always)]
pub(super) fn leading_digits(bytes: [u8; 8]) -> (usize, u64) {
    const EACH: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'));
    let others = (digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80);
    let count = others.trailing_zeros() / 8;
    // With zeros before them, neighbours are joined into numbers of two, four and eight digits.
    let ones = digits.wrapping_shl(64 - 8 * count);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (count as usize, fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', raw).is_none() {
        return raw.into();
    }
    let hex = |digit: u8| (digit as char).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(raw.len());
    let mut rest = raw;
    while let [first, tail @ ..] = rest {
        let escape = match *rest {
            [b'\\', b'\\', ..] => Some((b'\\', 2)),
            [b'\\', high, low, ..] => hex(high).zip(hex(low)).map(|(h, l)| (h << 4 | l, 3)),
            _ => None,
        };
        bytes.push(escape.map_or(*first, |(byte, _)| byte));
        rest = escape.map_or(tail, |(_, length)| &rest[length..]);
    }
    bytes.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_read_wherever_they_end() {
        for length in 1..=18 {
            let digits = &"907182635445362718"[..length];
            for after in ["", ",", " ", ":         ", "/*      */", "\u{e9}       "] {
                let text = format!("%{digits}{after}");
                assert_eq!(
                    Cursor::new(text.as_bytes(), 0).eat_digits(1),
                    digits.parse().ok(),
                    "{text}"
                );
            }
            let word = format!("%{digits}x        ");
            assert_eq!(Cursor::new(word.as_bytes(), 0).eat_digits(1), None);
        }
    }
}
