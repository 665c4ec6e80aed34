//! Says which source line each run of a function's instructions came from.

use dagsmith_ir::{Body, DebugLoc, Module, Subprogram, Value};
use dagsmith_mir::Origin;

use super::FunctionContext;
use crate::streamer::{SourceLine, Streamer};
use crate::symbol::Name;

/// The function's entry in the debug information, if its unit asks for any.
pub(super) fn subprogram(module: &Module, body: &Body) -> Option<Box<Subprogram>> {
    let entry = module.subprogram(module.function(body.function()).subprogram?)?;
    (entry.file.is_some() && module.compile_unit(entry.unit?)?.emits_debug_info)
        .then(|| Box::new(entry))
}

impl FunctionContext<'_> {
    /// The IR instruction that `origin` names. Machine IR that was read from a file may name none.
    pub fn value_of(&self, origin: Origin) -> Option<Value> {
        ((origin.0 as usize) < self.body.value_count())
            .then(|| Value::from_index(origin.0 as usize))
    }
}

/// What the last row said.
#[derive(Default)]
pub(super) struct Lines {
    location: Option<DebugLoc>,
    /// `None` in the prologue.
    row: Option<SourceLine>,
}

impl Lines {
    /// Blames the prologue on the line that opens the function.
    pub fn begin(&mut self, context: FunctionContext, out: &mut impl Streamer) {
        let Some(&Subprogram { file: Some(file), line, scope_line, .. }) = context.subprogram
        else {
            return;
        };
        let begin = out.symbol(Name::begin_of(context.body.function()));
        out.place(begin);
        let line = if scope_line == 0 { line } else { scope_line };
        out.source_line(SourceLine {
            file: file.index() as u32,
            line,
            column: 0,
            ends_prologue: false,
        });
    }

    /// Code that belongs to no line stays with the line before it.
    pub fn follow(&mut self, context: FunctionContext, origin: Origin, out: &mut impl Streamer) {
        let Some(location) =
            context.value_of(origin).and_then(|value| context.body.debug_loc(value))
        else {
            return;
        };
        if self.location.replace(location) == Some(location) {
            return;
        }
        let Some(place) =
            context.module.location(context.body, location).filter(|place| place.line != 0)
        else {
            return;
        };
        let Some(file) = place.file else { return };
        let row = SourceLine {
            file: file.index() as u32,
            line: place.line,
            column: place.column,
            ends_prologue: false,
        };
        let before = self.row.replace(row);
        if before != Some(row) {
            out.source_line(SourceLine { ends_prologue: before.is_none(), ..row });
        }
    }
}
