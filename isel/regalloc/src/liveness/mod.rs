//! Computes the live interval of each virtual register.
//!
//! It reads the numbering and the uses, and writes the segments of the whole intervals.
//!
//! # The idea
//!
//! A register is defined in one block, which dominates its uses. So it is live exactly on the paths
//! that lead back from a use to that block, and no dataflow equations or live-in sets are needed.
//! [`walk`] follows those paths for one register at a time. Most registers never leave their block,
//! and need no walk: their interval runs from the definition to the last use.
//!
//! ```text
//! b0:  %1 = ...        live from here to the end of b0
//!      branch b1, b2
//! b1:  return          dead: a hole in the interval
//! b2:  use %1          live from the top of b2 to here
//! ```
//!
//! # The bound
//!
//! With `n` registers live across `n` blocks, the walks take `n * n` steps, and the intervals can
//! have as many segments. So the walks of a function share a budget. A register whose walk would
//! overdraw it is [widened](widen) to one segment, without holes.
//!
//! # Invariants
//!
//! An interval covers every slot at which its register is live, and may cover more. Later phases
//! must not assume that a register holds a meaningful value all over its interval. Moving a
//! meaningless one is harmless, since every path from there to a use passes the definition.

mod walk;
mod widen;

use crate::model::{FunctionInfo, LiveIntervals, VReg, VRegFlags};
use crate::options::{Parts, Stats};
use crate::support::Span;
use walk::Walk;
use widen::Widening;

/// The steps that a function's walks share: this many, and `BUDGET_PER_SLOT` for each slot. It
/// runs out only if some hundred registers are live in the average block.
const BASE_BUDGET: usize = 50_000;
const BUDGET_PER_SLOT: usize = 16;

/// The steps that a register may take of its own: this many, and `ALLOWANCE_PER_READ` for each
/// read. Short intervals are exact even when the budget is spent.
const BASE_ALLOWANCE: usize = 32;
const ALLOWANCE_PER_READ: usize = 8;

#[doc(alias("LiveIntervalCalc", "LiveVariables"))]
#[derive(Default)]
pub(crate) struct Liveness {
    walk: Walk,
    widening: Widening,
    /// The registers that were not walked to the end, in the order of their definitions.
    unfinished: Vec<VReg>,
}

impl Liveness {
    pub fn compute(
        &mut self,
        info: &FunctionInfo,
        disabled: Parts,
        intervals: &mut LiveIntervals,
        stats: &mut Stats,
    ) {
        intervals.reset(info.vregs.count());
        self.walk.reset(&info.numbering);
        self.unfinished.clear();
        let finds_holes = !disabled.contains(Parts::LIVENESS_HOLES);
        let mut budget = BASE_BUDGET + BUDGET_PER_SLOT * info.numbering.all_slots().len() as usize;
        for &vreg in &info.vregs.defined {
            let facts = &info.vregs[vreg];
            let segments = &mut intervals.segment_arena;
            let first = segments.len();
            if facts.is(VRegFlags::GLOBAL) {
                let allowance = BASE_ALLOWANCE + ALLOWANCE_PER_READ * facts.reads as usize;
                let mut steps = budget + allowance;
                if !(finds_holes && self.walk.run(info, vreg, &mut steps, segments)) {
                    self.unfinished.push(vreg);
                }
                budget = budget.min(steps);
            } else if facts.reads > 0 || !facts.remat.is_some() {
                // A constant that nothing reads gets no interval, and the rewriter drops it.
                segments.push(facts.extent);
            }
            intervals.whole_mut(vreg).segments = Span::since(first, &intervals.segment_arena);
        }
        if !self.unfinished.is_empty() {
            self.widening.run(info, &self.unfinished, intervals);
            stats.widened += self.unfinished.len() as u32;
        }
    }
}
