//! Block splitting and local splitting: only runs of uses inside a block become parts.
//!
//! The uses are divided between blocks and at calls. If that would leave the interval as it is, they
//! are divided at the widest gaps too. So the uses that stay together grow denser, and their parts
//! heavier, with each split.
//!
//! ```text
//! uses            x x  x     call    x x             x
//! first split     ├────┤             ├───────────────┤
//! second split                       ├─┤             │
//! ```

use super::editor::{Cut, PartNumber};
use crate::model::{Access, IntervalId, LiveIntervals, LiveSegment, Numbering, Use};
use crate::options::Parts;
use crate::support::Id;

/// After this many splits, each use gets a part of its own.
const MAX_DEPTH: u8 = 12;

/// Which kind of split was needed.
pub(super) enum Scope {
    AroundBlocks,
    /// The interval was one run of uses already.
    InsideBlock,
}

/// Replaces `cuts` with one for each run of the uses of interval `id`.
#[doc(alias("tryBlockSplit", "tryLocalSplit", "spillAroundUses"))]
pub(super) fn find_cuts(
    numbering: &Numbering,
    intervals: &LiveIntervals,
    id: IntervalId,
    disabled: Parts,
    cuts: &mut Vec<Cut>,
) -> Scope {
    let uses = intervals.uses(id);
    let hull = intervals.hull(id);
    let gap = |first: &Use, second: &Use| second.inst.as_u32() - first.inst.as_u32();
    let are_separated = |first: &Use, second: &Use| {
        let between = LiveSegment { start: first.slots().start, end: second.inst.read_slot() };
        numbering.block_of(first.inst) != numbering.block_of(second.inst)
            || numbering.crosses_call(between)
    };
    let is_one_run = uses.first().is_some_and(|first| hull.start.inst() == first.inst)
        && uses.last().is_some_and(|last| hull.end <= last.slots().end)
        && !uses.windows(2).any(|pair| are_separated(&pair[0], &pair[1]));
    let dividing_gap = if disabled.contains(Parts::LOCAL_SPLIT) || intervals[id].depth >= MAX_DEPTH
    {
        0
    } else if is_one_run {
        let widest = uses.windows(2).map(|pair| gap(&pair[0], &pair[1])).max().unwrap_or(0);
        widest - widest / 4
    } else {
        u32::MAX
    };

    cuts.clear();
    for run in uses.chunk_by(|a, b| gap(a, b) < dividing_gap && !are_separated(a, b)) {
        // A run of copies needs no register: each becomes a spill or a reload.
        if run.iter().any(|operand| operand.has(Access::IN_REGISTER)) {
            let start = run[0].inst.read_slot();
            let end = run[run.len() - 1].slots().end;
            cuts.push(Cut { slots: LiveSegment { start, end }, part: PartNumber::new(cuts.len()) });
        }
    }
    if is_one_run { Scope::InsideBlock } else { Scope::AroundBlocks }
}
