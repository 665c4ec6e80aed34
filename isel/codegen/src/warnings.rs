//! The warnings that a function's attributes ask for, and that only its finished code can settle.

use std::fmt;

use dagsmith_emit::EmittedFunction;
use dagsmith_ir::Module;
use dagsmith_mir::Symbol;

use crate::worker::FunctionBuffers;

const FRAME_LIMIT: &str = "warn-stack-size";
const UNWANTED_CALLEE: &str = "dontcall-warn";

/// A warning that the input asked for. It prints as its message, and then its name as a flag.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Warning {
    /// Its name in a C compiler's `-W` flags: `frame-larger-than` or `attribute-warning`.
    pub name: &'static str,
    /// The place in the source, and what was found there.
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} [-W{}]", self.message, self.name)
    }
}

/// Whether any function of `module` can earn a warning. If not, none need be searched.
pub(crate) fn are_asked_for(module: &Module) -> bool {
    module
        .attr_sets()
        .any(|set| set.string(FRAME_LIMIT).is_some() || set.string(UNWANTED_CALLEE).is_some())
}

/// The warnings of the function in `unit`, which has become `emitted`.
pub(crate) fn find(
    module: &Module,
    unit: &FunctionBuffers,
    emitted: &EmittedFunction,
) -> Vec<Warning> {
    let body = &unit.body;
    let attribute = |id, key| module.attrs(module.global(id).function()?.attrs).string(key);
    let caller = module.global(body.function()).display_name();
    let usage = emitted.stack_usage(module);
    let own_place = || place(&usage.file, usage.line);
    let mut warnings = Vec::new();
    for inst in body.all_insts() {
        if let Some(callee) = body.call(inst).and_then(|call| call.direct)
            && let Some(why) = attribute(callee, UNWANTED_CALLEE)
            // Selection leaves out the blocks that cannot be reached.
            && unit.function.symbols.iter().any(|it| matches!(it, &Symbol::Global(id) if id == callee))
        {
            let location = body.debug_loc(inst).and_then(|loc| module.location(body, loc));
            let at = location
                .and_then(|at| Some(place(&module.source_file(at.file?)?.name, Some(at.line))))
                .unwrap_or_else(own_place);
            let callee = module.global(callee).display_name();
            let message = format!("{at}`{caller}` calls `{callee}`: {why}");
            warnings.push(Warning { name: "attribute-warning", message });
        }
    }
    let limit = attribute(body.function(), FRAME_LIMIT).and_then(|text| text.parse::<u64>().ok());
    if let Some(limit) = limit.filter(|&limit| usage.bytes > limit) {
        let message = format!(
            "{}the frame of `{caller}` takes {} bytes, and the limit is {limit}",
            own_place(),
            usage.bytes
        );
        warnings.push(Warning { name: "frame-larger-than", message });
    }
    warnings
}

/// The start of a message about `file`, with as much as is known.
fn place(file: &[u8], line: Option<u32>) -> String {
    let file = String::from_utf8_lossy(file);
    match line {
        _ if file.is_empty() => String::new(),
        Some(line) => format!("{file}:{line}: "),
        None => format!("{file}: "),
    }
}
