//! Region splitting: keeps a value in a register across the blocks where that pays, and moves its
//! spills and reloads out to colder ones.
//!
//! # The idea
//!
//! Take one physical register. Its *interference* is the slots of the interval at which something
//! else holds it, or a call overwrites it. The value must be out of the register there. At each edge
//! bundle it may be in or out, and each block has a cost for each choice at its entry and its exit.
//! A *trial* finds a cheap set of choices. The connected sets of bundles that are "in" are the
//! *regions*, and each becomes a part.
//!
//! ```text
//!         entry: def           frequency 1
//!    ┌──► head:  use           100
//!    │    cold:  call          2
//!    └─── latch: use           100
//! ```
//!
//! The call interferes with every register. Spilling around the uses would cost 200 reloads. With
//! the value in a register at every bundle, it costs a spill and a reload in `cold` alone.
//!
//! The most promising registers each get a trial. One more trial ignores all registers, and takes
//! just the loops around the hottest uses. Such a part is heavy enough to evict values that only
//! pass through those loops.
//!
//! [`costs`] knows what a block costs, [`trial`] grows the regions and turns them into cuts, and
//! [`solver`] makes the choices.

mod costs;
mod solver;
mod trial;

use dagsmith_desc::Reg;
use dagsmith_mir::MachineFunction;
use smallvec::SmallVec;

use super::editor::Cut;
use crate::model::{
    BlockIndex, EdgeBundles, FunctionInfo, IntervalId, LiveIntervals, Matrix, Numbering,
};
use crate::support::IdRange;
use costs::{Candidate, CandidateBuffers, Interference};
use solver::RegionBundle;
use trial::Trial;

/// An interval that this many splits have led to is not split around regions again.
const MAX_DEPTH: u8 = 4;
/// How many registers get a trial.
const MAX_TRIALS: usize = 2;
/// A register gets no trial once another saves this share of the most that it could.
const GOOD_ENOUGH: f32 = 0.8;
/// The steps that a function's region splitting may take: this many, and `BUDGET_PER_SLOT` for each
/// slot.
const BASE_BUDGET: i64 = 20_000;
const BUDGET_PER_SLOT: i64 = 10;
/// An interval whose uses run less often than this, for each of its slots, is not worth a search.
const MIN_USES_PER_SLOT: f32 = 0.015;
/// No more slots than this count against an interval. The cases of an interpreter are each rare,
/// and together long.
const MAX_COUNTED_SLOTS: u32 = 1000;
/// The loop around a use is hot if the use runs at least this share as often as the hottest.
const HOT_SHARE: f32 = 1.0 / 8.0;
/// The hot loops must save this many times what the best register does: they have yet to evict.
const LOOP_MARGIN: f32 = 1.25;

/// What region splitting reads.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub function: &'a MachineFunction,
    pub info: &'a FunctionInfo,
    pub intervals: &'a LiveIntervals,
    pub matrix: &'a Matrix,
    pub bundles: &'a EdgeBundles,
}

/// The trial that won.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    /// The register that is free in the regions, or `None` if they are the hot loops.
    pub reg: Option<Reg>,
    /// How much less often spill code runs than if the value were spilled around its uses.
    pub saving: f32,
}

#[derive(Default)]
pub(super) struct RegionSplitter {
    candidate: CandidateBuffers,
    search: Search,
}

/// Compares the trials for one interval.
#[derive(Default)]
struct Search {
    /// The steps that the function's region splitting may still take.
    budget: i64,
    trial: Trial,
    /// The interference of the register on trial, as a bit for each slot. Only the words that the
    /// interval's hull touches mean anything.
    busy: Vec<u64>,
    /// The blocks of the hot loops, sorted and disjoint.
    hot_loops: Vec<IdRange<BlockIndex>>,
    /// The regions of the last trial, and of the best trial of a register.
    latest: Vec<RegionBundle>,
    best: Vec<RegionBundle>,
}

impl RegionSplitter {
    /// Starts a function.
    pub fn reset(&mut self, numbering: &Numbering) {
        self.search.budget = BASE_BUDGET + BUDGET_PER_SLOT * i64::from(numbering.all_slots().len());
    }

    /// Whether an interval crosses blocks, and is used often enough to pay for a search.
    pub fn is_worth_trying(
        &self,
        info: &FunctionInfo,
        intervals: &LiveIntervals,
        id: IntervalId,
    ) -> bool {
        let numbering = &info.numbering;
        let hull = intervals.hull(id);
        let uses = intervals.uses(id);
        let first_block = &numbering.blocks[numbering.block_at(hull.start)];
        let is_local = hull.start > first_block.start() && hull.end <= first_block.end();
        if is_local || intervals[id].depth >= MAX_DEPTH || uses.is_empty() || self.search.budget < 0
        {
            return false;
        }
        let frequency: f32 = uses.iter().map(|operand| numbering.frequency(operand.inst)).sum();
        let is_rare =
            frequency < MIN_USES_PER_SLOT * intervals[id].size.min(MAX_COUNTED_SLOTS) as f32;
        !is_rare
    }

    /// Replaces `cuts` with those for the best regions of interval `id`, if any save anything.
    #[doc(alias = "tryRegionSplit")]
    pub fn find_cuts(
        &mut self,
        inputs: Inputs,
        id: IntervalId,
        cuts: &mut Vec<Cut>,
    ) -> Option<Choice> {
        let candidate = Candidate::new(inputs, id, &mut self.candidate);
        self.search.budget -=
            i64::from(candidate.hull.len() / 16) + 8 * candidate.uses.len() as i64;
        self.search.run(&candidate, cuts)
    }
}

impl Search {
    fn run(&mut self, candidate: &Candidate, cuts: &mut Vec<Cut>) -> Option<Choice> {
        let mut best = None::<Choice>;
        for (reg, bound) in self.promising_registers(candidate) {
            if best.is_some_and(|best| best.saving >= GOOD_ENOUGH * bound) {
                break;
            }
            let interference = candidate.interference(reg, &mut self.busy);
            let saving =
                self.trial.run(candidate, interference, &mut self.budget, &mut self.latest);
            if saving > best.map_or(0.0, |best| best.saving) {
                best = Some(Choice { reg: Some(reg), saving });
                std::mem::swap(&mut self.best, &mut self.latest);
            }
        }
        if candidate.interval.depth == 0 && self.find_hot_loops(candidate) {
            let interference = Interference::OutsideLoops(&self.hot_loops);
            let saving =
                self.trial.run(candidate, interference, &mut self.budget, &mut self.latest);
            if saving > LOOP_MARGIN * best.map_or(0.0, |best| best.saving) {
                self.trial.cut(candidate, interference, &self.latest, cuts);
                // Parts that are nearly the whole interval would be no heavier than it is.
                let size: u32 = cuts.iter().map(|cut| cut.slots.len()).sum();
                if size < candidate.interval.size / 4 * 3 {
                    return Some(Choice { reg: None, saving });
                }
            }
        }
        let interference = candidate.interference(best?.reg?, &mut self.busy);
        self.trial.cut(candidate, interference, &self.best, cuts);
        best
    }

    /// The registers that are free at the hottest uses, and of those the least busy elsewhere. Each
    /// comes with the most that it can save.
    fn promising_registers(&mut self, candidate: &Candidate) -> SmallVec<[(Reg, f32); MAX_TRIALS]> {
        struct Ranked {
            reg: Reg,
            bound: f32,
            busy_slots: u32,
        }
        let mut ranked = SmallVec::<[Ranked; 32]>::new();
        for &reg in candidate.inputs.info.allocation_order(candidate.interval.vreg) {
            let bound = candidate.greatest_saving(candidate.interference(reg, &mut self.busy));
            if bound > 0.0 {
                let words = self.busy[candidate.words()].iter();
                let busy_slots = words.map(|word| word.count_ones()).sum();
                ranked.push(Ranked { reg, bound, busy_slots });
            }
        }
        ranked.sort_by(|a, b| b.bound.total_cmp(&a.bound).then(a.busy_slots.cmp(&b.busy_slots)));
        // Registers that agree in both figures most likely have the same interference.
        ranked.dedup_by_key(|entry| (entry.bound, entry.busy_slots));
        ranked.iter().take(MAX_TRIALS).map(|entry| (entry.reg, entry.bound)).collect()
    }

    /// Fills `hot_loops`, and says whether there are any.
    fn find_hot_loops(&mut self, candidate: &Candidate) -> bool {
        let numbering = &candidate.inputs.info.numbering;
        let blocks = candidate.use_blocks.iter().map(|used| &numbering.blocks[used.block]);
        let hottest = blocks.clone().map(|block| block.frequency).fold(0.0, f32::max);
        let hot = blocks.filter(|block| block.frequency >= hottest * HOT_SHARE);
        self.hot_loops.clear();
        self.hot_loops
            .extend(hot.filter_map(|it| Some(numbering.loops.get(it.inner_loop)?.blocks)));
        self.hot_loops.sort_unstable();
        self.hot_loops.dedup_by(|later, earlier| {
            let is_nested = later.start < earlier.end;
            if is_nested {
                earlier.end = earlier.end.max(later.end);
            }
            is_nested
        });
        !self.hot_loops.is_empty()
    }
}
