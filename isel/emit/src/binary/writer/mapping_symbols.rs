//! Mapping symbols: `$x` where instructions begin in a section of code, and `$d` where data does.
//!
//! A disassembler decodes by them, and a linker looks for the sequences that a processor's errata
//! concern only between a `$x` and the next `$d`. A section that holds no code needs none.

use crate::binary::{Chunk, Definition, Location, Symbol};
use crate::symbol::Name;

/// Adds the mapping symbols of a whole object.
pub(super) fn add(object: &mut Chunk) {
    for (section, index) in object.sections.iter().zip(0..) {
        if !section.header.is_code() {
            continue;
        }
        let mut mark = |name: &str, offset| {
            let at = Definition::At(Location { section: index, offset });
            object.symbols.push(Symbol::new(Name::text(name), at, 0));
        };
        let mut data_end = None;
        for run in section.data_runs.iter().filter(|run| !run.is_empty()) {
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
        if code_start < section.bytes.len() {
            mark("$x", code_start);
        }
    }
}
