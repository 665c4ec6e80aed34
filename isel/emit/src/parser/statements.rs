//! Cuts assembly into statements, and keeps the stack of macros and files that are being read.

use std::ops::Range;
use std::sync::Arc;

use dagsmith_ir::{Result, bail};

/// How deeply macros, repetitions and included files may nest.
const DEPTH_LIMIT: usize = 1024;
/// How many bytes of text all of those together may come to.
const EXPANSION_LIMIT: u64 = 1 << 25;
/// Once comments are blanked, this stands for a `;` between statements.
const SEPARATOR: u8 = b'\r';

#[derive(Default)]
pub(super) struct StatementReader {
    /// The source first.
    buffers: Vec<SourceBuffer>,
    /// The line of the source's latest statement, and where that line starts.
    line: u32,
    line_start: usize,
    expanded: u64,
}

struct SourceBuffer {
    text: Arc<str>,
    at: usize,
    /// How many more times it is read.
    repeats: u64,
    /// For a macro: how many conditions were open when it began.
    conditions: Option<usize>,
}

pub(super) struct Statement {
    source: Arc<str>,
    range: Range<usize>,
    column: Option<usize>,
}

impl Statement {
    pub fn text(&self) -> &str {
        &self.source[self.range.clone()]
    }

    /// Its offset in its line, if it is in the source itself.
    pub fn column(&self) -> Option<usize> {
        self.column
    }
}

impl StatementReader {
    pub fn new(source: &str, comment: &str) -> StatementReader {
        let buffer = SourceBuffer {
            text: without_comments(source, comment).into(),
            at: 0,
            repeats: 0,
            conditions: None,
        };
        StatementReader { buffers: vec![buffer], line: 1, ..StatementReader::default() }
    }

    /// The line in the source of the latest statement, or of what it was expanded from.
    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn next(&mut self) -> Option<Statement> {
        loop {
            if let Some(statement) = self.next_in_buffer() {
                return Some(statement);
            }
            let buffer = self.buffers.last_mut()?;
            match buffer.repeats.checked_sub(1) {
                Some(repeats) => (buffer.repeats, buffer.at) = (repeats, 0),
                None => _ = self.buffers.pop(),
            }
        }
    }

    fn next_in_buffer(&mut self) -> Option<Statement> {
        let in_source = self.buffers.len() == 1;
        let buffer = self.buffers.last_mut().filter(|buffer| buffer.at < buffer.text.len())?;
        let bytes = buffer.text.as_bytes();
        let start = buffer.at;
        if in_source && bytes[..start].ends_with(b"\n") {
            self.line += 1;
            self.line_start = start;
        }
        let end = memchr::memchr2(b'\n', SEPARATOR, &bytes[start..])
            .map_or(bytes.len(), |len| start + len);
        buffer.at = end + 1;
        Some(Statement {
            source: buffer.text.clone(),
            range: start..end,
            column: in_source.then(|| start - self.line_start),
        })
    }

    /// Takes the statements up to one of `closers`, past any blocks that `openers` begin.
    pub fn block(&mut self, openers: &[&str], closers: &[&str]) -> Result<Arc<str>> {
        let mut depth = 0;
        let mut first = None;
        let line = (self.line, self.line_start);
        while let Some(statement) = self.next_in_buffer() {
            let start = *first.get_or_insert(statement.range.start);
            let word = super::Cursor::new(statement.text()).first_word();
            if closers.iter().any(|closer| word.eq_ignore_ascii_case(closer)) {
                if depth == 0 {
                    // Labels before the closing directive are part of the block.
                    let end = statement.range.start
                        + (word.as_ptr().addr() - statement.text().as_ptr().addr());
                    return Ok(statement.source[start..end].into());
                }
                depth -= 1;
            }
            depth += usize::from(openers.iter().any(|opener| word.eq_ignore_ascii_case(opener)));
        }
        (self.line, self.line_start) = line;
        bail!("there is no `{}` for this", closers[0])
    }

    /// Reads `text` next, `times` times.
    pub fn push(&mut self, text: Arc<str>, times: u64, conditions: Option<usize>) -> Result<()> {
        if self.buffers.len() > DEPTH_LIMIT {
            bail!("macros and included files nest more than {DEPTH_LIMIT} deep");
        }
        self.charge((text.len() as u64 + 1).saturating_mul(times))?;
        if let Some(repeats) = times.checked_sub(1) {
            self.buffers.push(SourceBuffer { text, at: 0, repeats, conditions });
        }
        Ok(())
    }

    /// Counts `bytes` that the source does not spell out against the limit.
    pub fn charge(&mut self, bytes: u64) -> Result<()> {
        self.expanded = self.expanded.saturating_add(bytes);
        self.check_room(0)
    }

    /// Refuses an expansion that has grown to `bytes`, if that is too many.
    pub fn check_room(&self, bytes: usize) -> Result<()> {
        if self.expanded.saturating_add(bytes as u64) > EXPANSION_LIMIT {
            bail!("macros and repetitions expand to more than {} MiB", EXPANSION_LIMIT >> 20);
        }
        Ok(())
    }

    /// Leaves the innermost macro, and says how many conditions were open outside it.
    pub fn leave_macro(&mut self) -> Option<usize> {
        let index = self.buffers.iter().rposition(|buffer| buffer.conditions.is_some())?;
        self.buffers.drain(index..).next()?.conditions
    }

    /// Drops all that is left.
    pub fn stop(&mut self) {
        self.buffers.clear();
    }
}

/// `source` with blanks for its comments and with its separators marked. Each byte keeps its offset.
pub(super) fn without_comments(source: &str, comment: &str) -> String {
    let mut bytes = source.as_bytes().to_vec();
    let mut at = 0;
    let mut line_is_blank = true;
    while let Some(&byte) = bytes.get(at) {
        let rest = &source.as_bytes()[at..];
        let blanked = match rest {
            [b'/', b'*', inside @ ..] => {
                memchr::memmem::find(inside, b"*/").map_or(rest.len(), |len| len + 4)
            }
            _ if rest.starts_with(b"//")
                || (byte == b'#' && line_is_blank)
                || (!comment.is_empty() && rest.starts_with(comment.as_bytes())) =>
            {
                memchr::memchr(b'\n', rest).unwrap_or(rest.len())
            }
            [b'\r', ..] => 1,
            _ => 0,
        };
        for byte in bytes[at..at + blanked].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
        if byte == b';' && blanked == 0 {
            bytes[at] = SEPARATOR;
        }
        line_is_blank = byte == b'\n' || (line_is_blank && byte.is_ascii_whitespace());
        at += if blanked == 0 { literal_len(rest) } else { blanked };
    }
    String::from_utf8(bytes).expect("a comment ends between characters")
}

/// The length of the string or character that starts `text`; one for any other byte.
pub(super) fn literal_len(text: &[u8]) -> usize {
    match text {
        [b'"', ..] => {
            let mut len = 1;
            while text.get(len).is_some_and(|byte| !b"\"\n\r".contains(byte)) {
                len += if text[len] == b'\\'
                    && text.get(len + 1).is_some_and(|next| b"\"\\".contains(next))
                {
                    2
                } else {
                    1
                };
            }
            len + usize::from(text.get(len) == Some(&b'"'))
        }
        [b'\'', b'\\', b' '..=b'~', rest @ ..] => 3 + usize::from(rest.starts_with(b"'")),
        [b'\'', b' '..=b'~', rest @ ..] => 2 + usize::from(rest.starts_with(b"'")),
        _ => 1,
    }
}
