//! Which optimiser a source goes through: LLVM's, inside clang, or dagsmith's, with clang only parsing.

use dagsmith_codegen::{Options, SizeLevel};
use dagsmith_desc::OptLevel;
use dagsmith_ir::optimize::Pass;

use super::job::Job;
use super::pattern::listed;
use super::request::Request;
use crate::cli::{Exit, Result};

/// The flag of `clang -cc1` that leaves its IR as the front end made it.
pub const ONLY_PARSE: &str = "-disable-llvm-passes";

/// The flags of `clang -cc1` whose work is done by LLVM's passes.
const NEED_LLVM: &str = "-fsanitize=* -fsanitize-coverage* -fexperimental-sanitize-metadata* -fmemory-profile* \
    -fprofile-instrument* -fprofile-sample-use* -coverage-notes-file* -coverage-data-file* -fpseudo-probe-for-profiling \
    -finstrument-function* -pg -fxray-instrument -fpass-plugin=* -fenable-matrix -fembed-bitcode=all \
    -fembed-bitcode=bitcode -fmerge-functions -fwhole-program-vtables -ffat-lto-objects -Rpass* -opt-record-file";

/// The levels at which dagsmith's optimiser is the default.
const OWN_LEVELS: &str = "-O -O1 -O2 -Og --optimize --optimize=1 --optimize=2 --optimize=g";
/// The flags that ask for a transformation that only LLVM's has.
const ASK_FOR_LLVM: &str = "-fvectorize -ftree-vectorize -fslp-vectorize -ftree-slp-vectorize -funroll-loops \
    -fopenmp-simd -fveclib=* -mllvm";

/// What a `#pragma` that asks for one leaves in the IR.
const LOOP_PRAGMAS: [&str; 4] = [
    "llvm.loop.vectorize.enable",
    "llvm.loop.unroll.enable",
    "llvm.loop.unroll.full",
    "llvm.loop.unroll.count",
];

/// Whether dagsmith's optimiser runs for `request`, given the `options` of the back end.
pub fn is_chosen(request: &Request, options: &Options) -> Result<bool> {
    let level = request.level().filter(|_| options.level != OptLevel::O0);
    match request.optimizer.as_deref() {
        Some("llvm") => Ok(false),
        Some("dagsmith") => Ok(level.is_some()),
        Some(other) => {
            Err(Exit::error(format!("-foptimizer is `dagsmith` or `llvm`, not `{other}`")))
        }
        None => {
            let wants_no_passes =
                request.flags().any(|flag| flag.words.iter().any(|word| word == ONLY_PARSE));
            Ok(level.is_some_and(|level| listed(OWN_LEVELS, level))
                && options.level != OptLevel::O3
                && options.size == SizeLevel::default()
                && !request.has(ASK_FOR_LLVM)
                && !wants_no_passes)
        }
    }
}

/// Whether `ir`, which `job` has made without LLVM's passes, needs them after all.
pub fn needs_llvm(request: &Request, job: &Job, ir: &[u8]) -> bool {
    let has_pragma = || LOOP_PRAGMAS.iter().any(|name| mentions(ir, name));
    job.arguments.iter().any(|flag| listed(NEED_LLVM, &flag.to_string_lossy()))
        || mentions(ir, "llvm.coro.")
        || request.optimizer.is_none() && has_pragma()
}

/// Turns off the passes that `ir` asks to be spared. clang marks loops for `#pragma nounroll`, and
/// all of them for `-fno-unroll-loops` and below `-O2`.
pub fn restrain(options: &mut Options, ir: &[u8]) {
    if mentions(ir, "llvm.loop.unroll.disable") {
        options.passes.disabled.push(Pass::Unroll.name().into());
    }
}

/// Names stand as plain bytes in text and in bitcode.
fn mentions(ir: &[u8], name: &str) -> bool {
    memchr::memmem::find(ir, name.as_bytes()).is_some()
}
