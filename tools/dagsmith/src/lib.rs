//! An LLVM-style retargetable compiler back end, and a drop-in for llc.

use dagsmith_desc::Target;

/// The targets that come with dagsmith.
pub const TARGETS: &[&Target] = &[];

/// Runs the command for `targets`.
pub fn main(_targets: &[&'static Target]) -> std::process::ExitCode {
    std::process::ExitCode::FAILURE
}
