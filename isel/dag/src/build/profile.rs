//! The calls on entry and exit that `-pg` and `-finstrument-functions-after-inlining` leave to the
//! back end.

use dagsmith_ir::Type;
use dagsmith_mir::Properties;

use super::DagBuilder;

/// The attributes whose values name the functions to call.
pub(super) const ENTRY: &str = "instrument-function-entry-inlined";
pub(super) const EXIT: &str = "instrument-function-exit-inlined";

impl DagBuilder<'_> {
    /// Calls the function that `attribute` names, if any.
    #[inline]
    pub(super) fn call_profiler(&mut self, attribute: &str) {
        if let Some(name) = self.module.attrs(self.function().attrs).string(attribute)
            && !self.cx.function.properties.contains(Properties::NAKED)
        {
            self.report_to(name.trim_start_matches('\u{1}'));
        }
    }

    /// GCC's hooks get the function and its return address. The `mcount` of some targets wants the
    /// latter, and the others pass over it.
    #[cold]
    fn report_to(&mut self, name: &str) {
        let args = [self.global_address(self.body.function(), 0), self.return_address(0)];
        let skipped = usize::from(!name.starts_with("__cyg_profile_func_"));
        self.call_runtime(name.to_owned(), &args[skipped..], Type::VOID);
    }
}
