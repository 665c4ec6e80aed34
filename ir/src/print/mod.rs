//! The printer of the text form. Its output holds all that code generation uses, and LLVM 22
//! reads it.

mod attrs;
mod constants;
mod debug;
mod globals;
mod instructions;
mod listing;
mod locals;
mod metadata;

use indexmap::IndexSet;
pub use listing::{ListedLine, Local};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{AttrSetId, Body, DebugLoc, GlobalId, Module, RawLocation, Result, Type};

/// Appends to a printer's output, like `write!`.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        // Writing to a string cannot fail.
        let _ = std::fmt::Write::write_fmt(&mut $printer.out, format_args!($($format)*));
    }};
}
use put;

struct Printer<'a> {
    module: &'a Module,
    out: String,
    /// Types are left out once the output is longer than this.
    room: usize,
    /// What has been mentioned and so must be defined, in the order of first mention.
    structs: IndexSet<Type, FxBuildHasher>,
    attr_groups: IndexSet<AttrSetId, FxBuildHasher>,
    nodes: IndexSet<debug::Numbered, FxBuildHasher>,
    /// The place of each call that the optimiser has inlined, which only its body knows.
    inlined_calls: FxHashMap<(GlobalId, DebugLoc), RawLocation>,
    /// Whether attribute groups and debug nodes will be defined, so that they may be mentioned.
    is_whole_module: bool,
    /// The first location that was malformed.
    error: Option<crate::Error>,
    /// If it is asked for, where each line and each name is in the output.
    spans: Option<listing::Spans>,
}

impl Module {
    /// The whole module as text. It fails if a body that has not been read yet is invalid.
    pub fn print(&self) -> Result<String> {
        let mut printer = Printer { is_whole_module: true, ..Printer::new(self) };
        printer.globals()?;
        for global in self.missing_declarations() {
            printer.put("\n");
            printer.function(global, None);
        }
        printer.attr_groups();
        printer.metadata()?;
        printer.error.take().map_or(Ok(()), Err)?;
        // Types come first in the text, but only now is it known which there are.
        let rest = std::mem::take(&mut printer.out);
        printer.header();
        Ok(printer.out + &rest)
    }

    /// One definition as text, without its attribute groups and debug information.
    pub fn print_body(&self, body: &Body) -> String {
        let mut printer = Printer::new(self);
        printer.function(self.global(body.function()), Some(body));
        printer.out
    }

    /// A type as text for a message: a very long one is cut short.
    pub fn type_name(&self, ty: Type) -> String {
        const LONGEST: usize = 400;
        let mut printer = Printer { room: LONGEST, ..Printer::new(self) };
        printer.ty(ty);
        if printer.out.len() > LONGEST {
            printer.out.replace_range(LONGEST.., "...");
        }
        printer.out
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let (structs, attr_groups, nodes, spans) = Default::default();
        Self {
            module,
            out: String::new(),
            room: usize::MAX,
            structs,
            attr_groups,
            nodes,
            inlined_calls: FxHashMap::default(),
            spans,
            is_whole_module: false,
            error: None,
        }
    }

    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// Prints items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.put_if(position > 0, ", ");
            print(self, item);
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        self.out.push('"');
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.out.push(byte.into()),
                _ => put!(self, "\\{byte:02X}"),
            }
        }
        self.out.push('"');
    }

    /// Prints a name after its sigil, in quotes if it needs them.
    fn name(&mut self, sigil: &str, name: &[u8]) {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
        self.put(sigil);
        if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().all(is_plain) {
            self.out.extend(name.iter().map(|&byte| char::from(byte)));
        } else {
            self.string(name);
        }
    }
}
