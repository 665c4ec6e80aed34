//! One trial: grows regions outwards from the uses, and turns them into cuts.
//!
//! Only bundles that may gain from the register are followed. So a trial looks at the blocks that
//! can be reached from a use without meeting interference, and not at the whole interval.

use super::costs::{COPY_SAVING, Candidate, Conflict, Interference, Savings};
use super::solver::{RegionBundle, Solver};
use crate::model::{BlockIndex, Bundle, LiveSegment, Side};
use crate::split::editor::Cut;
use crate::support::{DenseMap, Id};

#[derive(Default)]
pub(super) struct Trial {
    solver: Solver,
    /// The blocks whose costs the solver has.
    added: DenseMap<BlockIndex, ()>,
    /// The bundles of the regions that are being cut.
    in_register: DenseMap<Bundle, ()>,
}

impl Trial {
    /// Replaces `regions` with those that save anything, and returns the sum that they save. Takes
    /// its steps from `budget`.
    #[doc(alias = "growRegion")]
    pub fn run(
        &mut self,
        candidate: &Candidate,
        interference: Interference,
        budget: &mut i64,
        regions: &mut Vec<RegionBundle>,
    ) -> f32 {
        let info = candidate.inputs.info;
        let bundles = candidate.inputs.bundles;
        self.solver.reset(bundles.bound());
        self.added.reset(info.numbering.blocks.len());
        // A phi that was not coalesced is a copy on an edge, which is cheaper from a register.
        for hint in info.copy_hints(candidate.interval.vreg) {
            let (copy, slot) = info.copies.of_hint(hint);
            *budget -= 1;
            if copy.is_phi() && candidate.covers(slot) {
                let entry = Side::entry(info.numbering.block_at(copy.to_slot));
                self.solver.add_bias(bundles.of(entry), copy.frequency * COPY_SAVING);
            }
        }
        for used in candidate.use_blocks {
            *budget -= 2;
            self.add_block(candidate, interference, used.block);
        }
        while let Some(bundle) = self.solver.next_active() {
            for &side in bundles.sides(bundle) {
                *budget -= 1;
                if self.solver.is_forbidden(bundle) {
                    break;
                }
                if !self.added.contains(side.block()) && candidate.is_live(side) {
                    *budget -= 2;
                    self.add_block(candidate, interference, side.block());
                }
            }
        }
        self.solver.solve(regions)
    }

    /// Tells the solver what one block costs.
    #[doc(alias("addSplitConstraints", "addThroughConstraints"))]
    #[inline]
    fn add_block(&mut self, candidate: &Candidate, interference: Interference, block: BlockIndex) {
        self.added.insert(block, ());
        let info = &candidate.inputs.info.numbering.blocks[block];
        let bundle = |side| candidate.is_live(side).then(|| candidate.inputs.bundles.of(side));
        let entry = bundle(Side::entry(block));
        let exit = bundle(Side::exit(block));
        let conflict = candidate.conflict(interference, block);
        let used = candidate.use_block(block);
        let spill = candidate.spill_cost(info.frequency);
        let reload = info.frequency;
        // The bundles between which the value can stay in the register.
        let through = entry.zip(exit).filter(|_| conflict.is_none());

        let savings = match (used, through) {
            (Some(used), _) => candidate.savings(used, conflict),
            (None, Some((entry, exit))) => return self.solver.link(entry, exit, spill, reload),
            (None, None) if conflict.is_some() => Savings { entering: -spill, leaving: -reload },
            (None, None) => Savings::default(),
        };
        // Nothing can be inserted before a label or after the terminators.
        if let Some(entry) = entry {
            match conflict {
                Some(conflict) if conflict.first.inst() == info.label => self.solver.forbid(entry),
                _ => self.solver.add_bias(entry, savings.entering),
            }
        }
        if let Some(exit) = exit {
            match conflict {
                Some(conflict) if conflict.last.inst() == info.terminators => {
                    self.solver.forbid(exit)
                }
                _ => self.solver.add_bias(exit, savings.leaving),
            }
        }
        if let Some(((entry, exit), used)) = through.zip(used) {
            self.solver.link(entry, exit, if used.writes { 0.0 } else { spill }, 0.0);
        }
    }

    /// Replaces `cuts` with the slots that `regions` keep in the register.
    #[doc(alias = "splitAroundRegion")]
    pub fn cut(
        &mut self,
        candidate: &Candidate,
        interference: Interference,
        regions: &[RegionBundle],
        cuts: &mut Vec<Cut>,
    ) {
        let bundles = candidate.inputs.bundles;
        self.in_register.reset(bundles.bound());
        for member in regions {
            self.in_register.insert(member.bundle, ());
        }
        let in_register =
            |side| candidate.is_live(side) && self.in_register.contains(bundles.of(side));
        cuts.clear();
        for member in regions {
            for &side in bundles.sides(member.bundle).iter().filter(|&&it| candidate.is_live(it)) {
                let block = side.block();
                let conflict = candidate.conflict(interference, block);
                let stays = conflict.is_none()
                    && in_register(Side::entry(block))
                    && in_register(Side::exit(block));
                if !stays {
                    let slots = slots_next_to(candidate, side, conflict);
                    cuts.push(Cut { slots, part: member.region });
                } else if side.is_entry() {
                    let info = &candidate.inputs.info.numbering.blocks[block];
                    let slots = LiveSegment { start: info.start(), end: info.end() };
                    cuts.push(Cut { slots, part: member.region });
                }
            }
        }
        cuts.sort_unstable_by_key(|cut| cut.slots.start);
    }
}

/// The slots from one side of a block to the farthest use that can be reached without a conflict.
#[inline]
fn slots_next_to(candidate: &Candidate, side: Side, conflict: Option<Conflict>) -> LiveSegment {
    let info = &candidate.inputs.info.numbering.blocks[side.block()];
    let used = candidate.use_block(side.block()).unwrap_or_default();
    let uses = candidate.uses[used.uses.indices()].iter();
    if side.is_entry() {
        let ends = uses.map(|operand| operand.slots().end);
        let end = ends.take_while(|&end| conflict.is_none_or(|it| end <= it.first)).last();
        LiveSegment { start: info.start(), end: end.unwrap_or(info.label.next().read_slot()) }
    } else {
        let mut starts = uses.map(|operand| operand.inst.read_slot());
        let start = starts.find(|&start| conflict.is_none_or(|it| start > it.last));
        LiveSegment { start: start.unwrap_or(info.terminators.read_slot()), end: info.end() }
    }
}
