//! What the command says to its user: errors with the line that they are about, warnings, and
//! tables. A closed stream is never a panic.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use dagsmith_codegen::Observer;
use dagsmith_ir::{Error, Place};

use super::files::Input;

pub type Result<T = ()> = std::result::Result<T, Exit>;

/// Why the command ends before its work is done.
#[derive(Debug)]
pub enum Exit {
    /// A failure, with its rendered message.
    Failed(String),
    /// Everything has been said: help was shown, or another program reported its own failure.
    Status(u8),
}

impl Exit {
    /// A failure that is about no place in the input.
    pub fn error(message: impl Display) -> Self {
        Error::new(message.to_string()).into()
    }

    /// A failure about `input`, shown with its line.
    pub fn in_input(error: &Error, input: &Input) -> Self {
        Exit::Failed(render(error, Some(input)))
    }

    /// What it would print, for a caller that shows that elsewhere.
    pub fn into_message(self) -> String {
        match self {
            Exit::Failed(message) => message,
            Exit::Status(_) => "see the message above".to_owned(),
        }
    }

    pub fn report(self) -> ExitCode {
        match self {
            Exit::Failed(message) => {
                eprint(&format!("{message}\n"));
                ExitCode::FAILURE
            }
            Exit::Status(status) => status.into(),
        }
    }
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        Exit::Failed(render(&error, None))
    }
}

fn render(error: &Error, input: Option<&Input>) -> String {
    let mut group = Group::with_title(Level::ERROR.primary_title(error.message()));
    if let Some(input) = input {
        group = match error.place() {
            Some(Place::Line { line, column }) => group.element(snippet(input, line, column)),
            Some(Place::Offset(at)) => {
                group.element(Origin::path(format!("{}, byte {at}", input.name)))
            }
            None => group.element(Origin::path(input.name.as_str())),
        };
    }
    let function = error.function().map(|name| format!("in function `{name}`"));
    let notes = function.into_iter().chain(error.notes().iter().cloned());
    renderer().render(&[group.elements(notes.map(|note| Level::NOTE.message(note)))])
}

/// The line, with the word at `column` marked, or else all of its text.
fn snippet(
    input: &Input,
    line: u32,
    column: Option<u32>,
) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let mut lines = input.as_ref().split(|&byte| byte == b'\n');
    let bytes = lines.nth(line.saturating_sub(1) as usize).unwrap_or_default().trim_ascii_end();
    let text = String::from_utf8_lossy(bytes);
    let span = match column {
        Some(column) => {
            let before = &bytes[..(column.saturating_sub(1) as usize).min(bytes.len())];
            let start = text.floor_char_boundary(String::from_utf8_lossy(before).len());
            let length = text[start..].find([' ', '\t', ',', '(', ')']);
            start..length.map_or(text.len(), |length| start + length.max(1))
        }
        None => text.len() - text.trim_start().len()..text.len(),
    };
    let snippet = Snippet::source(text).path(input.name.as_str()).line_start(line as usize);
    snippet.annotation(AnnotationKind::Primary.span(span))
}

/// Whether messages on standard error are coloured.
pub fn is_coloured() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

fn renderer() -> Renderer {
    if is_coloured() { Renderer::styled() } else { Renderer::plain() }
}

pub fn warn(message: &str) {
    let warning = Group::with_title(Level::WARNING.primary_title(message));
    eprint(&format!("{}\n", renderer().render(&[warning])));
}

/// Writes to standard error. If that fails, there is nobody left to tell.
pub fn eprint(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output.
pub fn print(text: &str) -> Result {
    super::files::write("-".as_ref(), |out| out.write_all(text.as_bytes()))
}

/// Lays out `rows` under `title`, in aligned columns.
pub fn table<const N: usize>(title: &str, rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut text = format!("{title}:\n");
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}"));
        text += cells.collect::<String>().trim_end();
        text.push('\n');
    }
    text
}

/// Passes the compiler's warnings and reports on to standard error.
pub struct Console;

impl Observer for Console {
    fn warning(&mut self, message: &str) {
        warn(message);
    }

    fn report(&mut self, text: &str) {
        eprint(text);
    }
}
