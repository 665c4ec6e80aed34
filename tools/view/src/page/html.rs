//! What all panes are written with: keys, tags, escaped text, and the records that carry them.

use std::fmt::{self, Display};

use dagsmith_mir::{BlockId, Origin};

use crate::{abridged, put};

/// Names a thing that can be selected, in the page and in its address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Key {
    /// An argument or an instruction of the IR.
    Value(Origin),
    /// A block of the IR, in the order in which they were first seen.
    IrBlock(usize),
    /// A line of a source file.
    SourceLine { file: usize, line: u32 },
    /// A node in one picture.
    Node { dag: usize, stage: usize, number: u32 },
    /// A block of machine IR.
    Block(u32),
    /// A machine instruction, through all passes.
    Inst(usize),
    /// A virtual register.
    Register(usize),
    /// A value's stay in one physical register.
    Bar(usize),
    /// A coalesced register that was split or spilled.
    Spill(u32),
    /// The directives of the assembly.
    Directives,
    /// The function as a whole.
    Function,
}

impl Key {
    pub fn block(block: BlockId) -> Key {
        Key::Block(block.0)
    }

    pub fn values(values: &[Origin]) -> impl Iterator<Item = Key> + Clone {
        values.iter().copied().map(Key::Value)
    }

    /// `text`, which selects the thing when it is clicked.
    pub fn link(self, text: &str) -> String {
        format!("<b data-k=\"{self}\">{}</b>", escape(text))
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Key::Value(origin) => write!(f, "v{}", origin.0),
            Key::IrBlock(index) => write!(f, "B{index}"),
            Key::SourceLine { file, line } => write!(f, "s{file}.{line}"),
            Key::Node { dag, stage, number } => write!(f, "n{dag}.{stage}.{number}"),
            Key::Block(index) => write!(f, "b{index}"),
            Key::Inst(index) => write!(f, "i{index}"),
            Key::Register(index) => write!(f, "r{index}"),
            Key::Bar(index) => write!(f, "c{index}"),
            Key::Spill(family) => write!(f, "f{family}"),
            Key::Directives => f.write_str("directives"),
            Key::Function => f.write_str("function"),
        }
    }
}

/// The attribute `data-NAME` with a list of keys, or nothing if there are none.
pub(super) fn attribute(name: &str, keys: impl IntoIterator<Item = Key>) -> String {
    let keys: Vec<String> = keys.into_iter().map(|key| key.to_string()).collect();
    if keys.is_empty() { String::new() } else { format!(" data-{name}=\"{}\"", keys.join(" ")) }
}

/// The attributes of an element that selects `key`, and is lit when any of `tags` is followed.
pub(super) fn item(key: Key, tags: impl IntoIterator<Item = Key>) -> String {
    format!(" data-k=\"{key}\"{}", attribute("v", tags))
}

/// Any text as HTML on one line, for an element or an attribute.
pub(super) fn escape(text: &str) -> String {
    let escaped = |line| {
        html_escape::encode_double_quoted_attribute(&abridged(line, usize::MAX)).into_owned()
    };
    text.split('\n').map(escaped).collect::<Vec<_>>().join("&#10;")
}

/// `1 store`, `2 stores`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Lines of a listing in bands, each of which is laid out only once it comes into sight.
pub(super) fn in_bands(lines: &[String]) -> String {
    const BAND_LINES: usize = 40;
    let mut html = String::new();
    for band in lines.chunks(BAND_LINES) {
        let band = band.concat();
        let rows = band.matches("</div>").count() + band.matches("&#10;").count();
        put!(html, "<div class=\"band\" style=\"--rows:{rows}\">{band}</div>");
    }
    html
}

/// The pieces of HTML of one function, a line each. The script parses one only when it shows it,
/// which keeps a large function quick.
#[derive(Default)]
pub(super) struct Records {
    pub text: String,
}

impl Records {
    pub fn add(&mut self, name: impl Display, html: &str) {
        debug_assert!(!html.contains('\n'));
        put!(self.text, "{name}\t{html}\n");
    }
}
