//! Passes that change IR before instruction selection.
//!
//! Some lower what selection cannot do, and run at every level: [`lower_constant_intrinsics`] and
//! the passes of [`expand`]. `keep_addresses` serves debuggers, and the others optimise.

mod constant_intrinsics;
#[doc(alias("AtomicExpand", "ExpandLargeDivRem", "ExpandFp"))]
pub mod expand;
mod global_merge;
mod keep_addresses;
mod loop_reduce;
mod nrvo;
mod promote;
mod prune;
mod rewriter;

pub use constant_intrinsics::lower_constant_intrinsics;
pub use expand::Capabilities;
pub use global_merge::{Packing, anchor_globals, merge_globals};
pub use keep_addresses::keep_addresses;
pub use loop_reduce::{Addressing, LoopReducer};
pub(crate) use nrvo::says_returned;
pub use nrvo::{Remark, RemarkKind, Scope, SourcePlace, nrvo};
pub(crate) use prune::{condition, taken_target};

/// The steps that a pass may still take on one function. It keeps the time linear in the size of
/// the function whatever its shape: a pass that runs out leaves the remaining code as it is.
struct Budget(usize);

/// The [`Budget`] has run out.
struct Exhausted;

impl Budget {
    fn for_body(body: &crate::Body) -> Self {
        Self(500_000 + 50 * body.value_count())
    }

    fn spend(&mut self, steps: usize) -> Result<(), Exhausted> {
        self.0 = self.0.saturating_sub(steps);
        if self.0 == 0 { Err(Exhausted) } else { Ok(()) }
    }
}
