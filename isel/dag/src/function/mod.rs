//! What is decided about a function before any of its DAGs is built.
//!
//! A DAG sees one block, so whatever spans blocks is worked out first, from the IR alone.
//!
//! | Module | Decides |
//! |---|---|
//! | [`info`] | Which values leave their block, and in what form |
//! | [`phis`] | What each block gives the phis of its successors |
//! | [`slots`] | The stack slot of each fixed `alloca`, and which share one |
//! | [`stack_protector`] | Whether the frame has a canary |

pub(crate) mod info;
pub(crate) mod phis;
pub(crate) mod slots;
mod stack_protector;

use dagsmith_desc::Machine;
use dagsmith_ir::{Align, AttrSet, Module};

/// The attribute, or module flag, that asks for stack probes.
pub(crate) const PROBE_REQUEST: &str = "probe-stack";

/// Whether a function with these attributes probes its stack.
pub(crate) fn asks_for_probes(module: &Module, attrs: &AttrSet) -> bool {
    attrs.string(PROBE_REQUEST).or_else(|| module.string_flag(PROBE_REQUEST)).is_some()
}

/// The part of a large offset that an access takes, if the rest is then a round number.
pub(crate) fn near_part(machine: &Machine, offset: i64) -> Option<i64> {
    const ROUND: i64 = 1 << 12;
    let fits = |offset| machine.rules().fits_offset(machine.word(), offset);
    let low = offset & (ROUND - 1);
    [low, low - ROUND].into_iter().find(|&near| fits(near & -8))
}

/// An alignment in bytes, as far as a frame or an access can have it.
#[inline]
pub(crate) fn bytes_of(align: Align) -> u32 {
    1 << align.log2().min(30)
}

/// Makes `table` hold `count` times `value`.
pub(crate) fn refill<T: Clone>(table: &mut Vec<T>, count: usize, value: T) {
    table.clear();
    table.resize(count, value);
}
