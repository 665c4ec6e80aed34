//! The calls on entry and exit that `-pg` and `-finstrument-functions-after-inlining` leave to the
//! back end.

use dagsmith_ir::Type;
use dagsmith_mir::Properties;

use super::{DagBuilder, frame};

/// The attributes whose values name the functions to call.
pub(super) const ENTRY: &str = "instrument-function-entry-inlined";
pub(super) const EXIT: &str = "instrument-function-exit-inlined";

/// Calls the function that `attribute` names, if any.
#[inline]
pub(super) fn call_profiler(builder: &mut DagBuilder, attribute: &str) {
    if let Some(name) = builder.module.attrs(builder.function().attrs).string(attribute)
        && !builder.cx.function.properties.contains(Properties::NAKED)
    {
        report_to(builder, name.trim_start_matches('\u{1}'));
    }
}

/// GCC's hooks get the function and its return address. The `mcount` of some targets wants the
/// latter, and the others pass over it.
#[cold]
fn report_to(builder: &mut DagBuilder, name: &str) {
    let args =
        [builder.global_address(builder.body.function(), 0), frame::return_address(builder, 0)];
    let skipped = usize::from(!name.starts_with("__cyg_profile_func_"));
    builder.call_runtime(name.to_owned(), &args[skipped..], Type::VOID);
}
