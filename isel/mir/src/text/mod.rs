//! Machine IR as text, for people to read and for a later run to start from.
//!
//! ```text
//! function @add_one {
//!   stage ssa
//! bb0: live_ins $a0
//!   %0:GPR.i64 = COPY.i64 $a0
//!   %1:GPR.i64 = ADDI %0, 1
//!   $a0 = COPY.i64 %1
//!   RET $a0
//! }
//! ```
//!
//! A line is words and punctuation, and `;` starts a comment. `docs/machine-ir.md` has the rest.

mod lex;
mod parse;
mod print;

use std::fmt;

pub use parse::{Listing, parse_function, split_functions};
pub use print::{Printer, Style};

/// Bytes in double quotes, with `\XX` for each that is not printable ASCII.
struct Quoted<'a>(&'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("\"")?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if !b"\"\\;".contains(&byte) => write!(f, "{}", byte as char)?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_str("\"")
    }
}

/// A name as it is where it is a plain word, and quoted otherwise.
struct Name<'a>(&'a [u8]);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match std::str::from_utf8(self.0) {
            Ok(word) if !word.is_empty() && word.bytes().all(lex::is_word_byte) => {
                f.write_str(word)
            }
            _ => Quoted(self.0).fmt(f),
        }
    }
}
