//! Which optimiser a source goes through: LLVM's, inside clang, or dagsmith's, with clang only parsing.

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

/// Whether `request` asks for dagsmith's optimiser, at a level that optimises.
pub fn is_asked_for(request: &Request) -> Result<bool> {
    let last = |prefix| request.flags().filter(|flag| flag.name.starts_with(prefix)).last();
    match request.optimizer.as_deref() {
        None | Some("llvm") => Ok(false),
        Some("dagsmith") => Ok(last("-O").is_some_and(|level| level.name != "-O0")),
        Some(other) => {
            Err(Exit::error(format!("-foptimizer is `dagsmith` or `llvm`, not `{other}`")))
        }
    }
}

/// Whether `ir`, which `job` has made without LLVM's passes, needs them after all.
pub fn needs_llvm(job: &Job, ir: &[u8]) -> bool {
    job.arguments.iter().any(|flag| listed(NEED_LLVM, &flag.to_string_lossy()))
        || memchr::memmem::find(ir, b"llvm.coro.").is_some()
}
