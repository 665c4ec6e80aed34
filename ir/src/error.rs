//! The one error type of the whole compiler: a message, and as much as is known about its place.

use std::fmt;

use crate::{Body, Value};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input cannot be compiled. It is one pointer wide, so a `Result` stays in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    message: String,
    place: Option<Place>,
    function: Option<String>,
    inst: Option<Value>,
    notes: Vec<String>,
}

/// A place in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A place in text.
    Line {
        /// The line, from 1.
        line: u32,
        /// The byte in the line, from 1.
        column: Option<u32>,
    },
    /// A byte offset in a binary input.
    Offset(u64),
}

impl Error {
    /// An error with no place yet. Messages start in lower case and have no final full stop.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            message,
            place: None,
            function: None,
            inst: None,
            notes: Vec::new(),
        }))
    }

    /// Sets the place, unless the error has one: the innermost caller knows best.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    /// Sets the line, unless the error has a place. Line 0 means unknown, and changes nothing.
    #[must_use]
    pub fn at_line(self, line: u32) -> Self {
        if line == 0 { self } else { self.at(Place::Line { line, column: None }) }
    }

    /// Blames an instruction of `body` and its line, unless the error has a place or an instruction.
    #[must_use]
    #[doc(hidden)]
    pub fn at_inst(mut self, body: &Body, inst: Value) -> Self {
        if self.0.place.is_none() {
            self.0.inst.get_or_insert(inst);
        }
        self.at_line(body.line(inst))
    }

    /// The instruction that is to blame. Unlike its line, that is known for bitcode too.
    #[doc(hidden)]
    pub fn inst(&self) -> Option<Value> {
        self.0.inst
    }

    /// Names the function, unless the error names one.
    #[must_use]
    pub fn in_function(mut self, name: impl AsRef<[u8]>) -> Self {
        self.0.function.get_or_insert_with(|| String::from_utf8_lossy(name.as_ref()).into_owned());
        self
    }

    /// Adds a line of explanation or advice.
    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it is wrong.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// The line, if the place is in text.
    pub fn line(&self) -> Option<u32> {
        match self.0.place? {
            Place::Line { line, .. } => Some(line),
            Place::Offset(_) => None,
        }
    }

    /// The function in which it is wrong.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// Further explanation and advice.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.place {
            Some(Place::Line { line, column: Some(column) }) => {
                write!(f, "line {line}:{column}: ")?
            }
            Some(Place::Line { line, column: None }) => write!(f, "line {line}: ")?,
            Some(Place::Offset(offset)) => write!(f, "byte {offset}: ")?,
            None => {}
        }
        if let Some(function) = &self.0.function {
            write!(f, "in function `{function}`: ")?;
        }
        f.write_str(&self.0.message)?;
        self.0.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}

impl std::error::Error for Error {}

/// Returns early with an [`Error`] whose message is formatted like `format!`.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return ::core::result::Result::Err($crate::Error::new(::std::format!($($message)*)))
    };
}
