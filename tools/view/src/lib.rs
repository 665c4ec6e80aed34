//! Shows what dagsmith does to a function.
//!
//! Everything here is made from what an [`Observer`](dagsmith_codegen::Observer) is told, so it
//! works for any target, and gives text: the caller writes the files.

mod clusters;
mod coverage;
mod dot;
mod explain;
mod file_names;
mod page;
mod source;

pub use coverage::Coverage;
pub use dot::{cfg_to_dot, dag_to_dot};
pub use explain::Explainer;
pub use file_names::FileNames;
pub use page::Explorer;

/// Appends to a string, like `write!`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        // Writing to a string cannot fail.
        let _ = write!($out, $($format)*);
    }};
}
use put;

/// The first characters of a text that may be of any length, with control characters spelt out.
fn abridged(text: &str, most: usize) -> String {
    let mut short = String::new();
    for (index, c) in text.chars().enumerate() {
        match c {
            _ if index == most => return short + "…",
            _ if c.is_control() => short.extend(c.escape_default()),
            _ => short.push(c),
        }
    }
    short
}
