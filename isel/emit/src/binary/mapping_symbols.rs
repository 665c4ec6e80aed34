//! Mapping symbols: `$x` where instructions begin in a section of code, and `$d` where data does.
//!
//! A disassembler decodes by them, and a linker looks for the sequences that a processor's errata
//! concern only between a `$x` and the next `$d`. A section that holds no code needs none.

use super::{Definition, Location, Part, Symbol};
use crate::symbol::Name;

/// Adds the mapping symbols of a whole object.
pub(super) fn add(object: &mut Part) {
    for (piece, index) in object.pieces.iter().zip(0..) {
        if !piece.section.is_code() {
            continue;
        }
        let mut mark = |name: &str, offset| {
            let at = Definition::At(Location { piece: index, offset });
            object.symbols.push(Symbol::new(Name::text(name), at, 0));
        };
        let mut data_end = None;
        for run in piece.data.iter().filter(|run| !run.is_empty()) {
            let code_start = data_end.unwrap_or(0);
            if code_start < run.start {
                mark("$x", code_start);
            }
            if data_end != Some(run.start) {
                mark("$d", run.start);
            }
            data_end = Some(run.end);
        }
        let code_start = data_end.unwrap_or(0);
        if code_start < piece.bytes.len() {
            mark("$x", code_start);
        }
    }
}
