//! The IR of a function as text, an instruction at a time.

use dagsmith_ir::{Body, ListedLine, Local, Module};
use dagsmith_mir::Origin;
use rustc_hash::FxHashMap;

/// The first row of each instruction, after its line in the input if it has one.
pub(crate) fn quotes(module: &Module, body: &Body) -> FxHashMap<Origin, String> {
    let quote = |line: ListedLine| {
        let Local::Value(inst) = line.defines? else { return None };
        let first = line.text.lines().next()?.trim();
        let text = match body.line(inst) {
            0 => first.into(),
            number => format!("line {number}: {first}"),
        };
        Some((Origin::of(inst), text))
    };
    module.list_body(body).into_iter().filter_map(quote).collect()
}
