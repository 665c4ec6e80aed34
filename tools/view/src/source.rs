//! The IR of a function as text, an instruction at a time.

use dagsmith_ir::{Body, ListedLine, Local, Module, Value};
use dagsmith_mir::Origin;
use rustc_hash::FxHashMap;

/// The text of one function.
#[derive(Default)]
pub(crate) struct Source {
    pub lines: Vec<Line>,
    by_origin: FxHashMap<Origin, usize>,
}

/// An instruction, or a line between instructions.
pub(crate) struct Line {
    pub text: String,
    pub origin: Origin,
    /// The line of the input that has it, or zero.
    pub number: u32,
}

impl Line {
    /// Its number, and the first row of its text.
    pub fn quoted(&self) -> String {
        let first = self.text.lines().next().unwrap_or_default().trim();
        if self.number > 0 { format!("line {}: {first}", self.number) } else { first.into() }
    }
}

impl Source {
    pub fn of(module: &Module, body: &Body) -> Source {
        let mut source = Source::default();
        for ListedLine { defines, text, .. } in module.list_body(body) {
            let inst = if let Some(Local::Value(inst)) = defines { Some(inst) } else { None };
            let origin = inst.map_or(Origin::NONE, origin_of);
            source.by_origin.extend(inst.map(|_| (origin, source.lines.len())));
            source.lines.push(Line {
                text,
                origin,
                number: inst.map_or(0, |inst| body.line(inst)),
            });
        }
        source
    }

    /// The instruction that `origin` names.
    pub fn find(&self, origin: Origin) -> Option<&Line> {
        self.by_origin.get(&origin).map(|&index| &self.lines[index])
    }
}

pub(crate) fn origin_of(value: Value) -> Origin {
    Origin(value.index() as u32)
}
