//! Merges the two sides of copies and phi inputs whose intervals do not overlap.
//!
//! Merged registers get one physical register and one spill slot, so the copy disappears. A merge
//! can stand in the way of later ones, so the copies that run most often go first. Before them go
//! the phi inputs on edges that cannot hold a copy.
//!
//! ```text
//! entry:  %1 = LI 0
//! loop:   %2 = PHI %1, entry, %3, loop
//!         %3 = ADDI %2, 1
//!         BNE %3, %9, loop
//! ```
//!
//! `%2` dies where `%3` is defined, so the two merge, and the back edge needs no copy. Had the
//! branch compared `%2`, they would overlap. The copy would then stay, and be a hint.
//!
//! Afterwards only leaders have segments, and the copies that remain name leaders.

mod segment_sets;

use dagsmith_mir::{MachineFunction, Properties};

use crate::model::{
    CopyAction, CopyId, CopyKind, CopySource, FunctionInfo, LiveIntervals, RegCopy, VReg, VRegFlags,
};
use crate::options::{Parts, Stats};
use crate::support::{Id, IdVec, Span};
use segment_sets::SegmentSets;

/// The bits of a sort key that hold a copy's index. So many copies would take 32 GiB.
const INDEX_BITS: u32 = 30;

#[derive(Default)]
pub(crate) struct CoalesceBuffers {
    /// The copies as they were collected.
    candidates: IdVec<CopyId, RegCopy>,
    /// The [`sort_key`] of each candidate.
    order: Vec<u64>,
    sets: SegmentSets,
    stuck: Vec<VReg>,
}

#[doc(alias = "RegisterCoalescer")]
pub(crate) struct Coalescer<'a> {
    // Reads.
    pub function: &'a MachineFunction,
    pub disabled: Parts,

    // Writes.
    pub info: &'a mut FunctionInfo,
    pub intervals: &'a mut LiveIntervals,
    pub stats: &'a mut Stats,
}

/// A key that is smaller for the copies that are tried first. Its low bits are the copy's index.
#[inline]
fn sort_key(id: CopyId, copy: &RegCopy) -> u64 {
    let rank = (copy.kind.min(CopyKind::Phi) as u64) << 1 | u64::from(copy.apart);
    // The bits of a positive float are in the order of its value.
    let rarity = u64::from(!copy.frequency.to_bits() & (u32::MAX >> 1));
    (rank << 31 | rarity) << INDEX_BITS | u64::from(id.as_u32())
}

impl Coalescer<'_> {
    /// Returns, sorted, the results of the phis that need a copy on an edge that cannot hold one.
    pub fn run(mut self, buffers: &mut CoalesceBuffers) -> &[VReg] {
        let CoalesceBuffers { candidates, order, sets, stuck } = buffers;
        stuck.clear();
        if self.info.copies.all.is_empty() {
            return stuck;
        }
        std::mem::swap(candidates, &mut self.info.copies.all);
        self.info.copies.all.clear();
        order.clear();
        order.extend(candidates.entries().map(|(id, copy)| sort_key(id, copy)));
        order.sort_unstable();
        sets.reset(self.info.vregs.count());

        // After a second return from `setjmp`, a slot must not hold a later value than the first saw.
        let is_enabled = !self.disabled.contains(Parts::COALESCE)
            && !self.function.properties.contains(Properties::CALLS_SETJMP);
        for key in order.iter() {
            let copy = &candidates[CopyId::from_u32(*key as u32 % (1 << INDEX_BITS))];
            let is_dead = copy.is_phi() && self.info.vregs[copy.to].reads == 0;
            let may_merge = is_enabled || copy.kind == CopyKind::IsolatedPhi;
            let is_gone = is_dead
                || may_merge && self.coalesce(copy, sets)
                || copy.from == CopySource::VReg(copy.to);
            if !is_gone {
                self.info.copies.all.push(*copy);
            }
        }
        sets.finish(self.intervals);

        for id in self.info.copies.all.ids() {
            let copy = &self.info.copies.all[id];
            if copy.kind <= CopyKind::UnsplittablePhi {
                stuck.push(copy.to);
            }
            self.keep_as_hint(id);
        }
        stuck.sort_unstable();
        stuck
    }

    /// Makes the two sides of `copy` one register if it can, and says whether they are.
    #[doc(alias = "joinCopy")]
    fn coalesce(&mut self, copy: &RegCopy, sets: &mut SegmentSets) -> bool {
        let CopySource::VReg(from) = copy.from else { return false };
        let mut leader = self.info.vregs.leader(copy.to);
        let mut joining = self.info.vregs.leader(from);
        if leader != joining {
            if sets.len(self.intervals, leader) < sets.len(self.intervals, joining) {
                std::mem::swap(&mut leader, &mut joining);
            }
            if copy.apart || !self.merge(leader, joining, sets) {
                return false;
            }
        }
        let merged = &mut self.info.vregs[leader];
        if copy.is_phi() {
            merged.flags |= VRegFlags::GLOBAL;
        } else {
            merged.cost = (merged.cost - 2.0 * copy.frequency).max(0.0);
            self.info.numbering.insts[copy.to_slot.inst()].action = CopyAction::Drop;
        }
        self.stats.coalesced += 1;
        true
    }

    /// Merges two coalesced registers if their classes, types and intervals allow, and says whether
    /// it did. `joining` has no more segments than `leader`.
    fn merge(&mut self, leader: VReg, joining: VReg, sets: &mut SegmentSets) -> bool {
        let vregs = &mut self.info.vregs;
        let joined = vregs[joining];
        let Some(class) = self.info.classes.common(&vregs[leader], &joined) else {
            return false;
        };
        if !vregs.types_agree(leader, joining) || !sets.try_union(self.intervals, leader, joining) {
            return false;
        }
        vregs.join(leader, joining);
        let merged = &mut vregs[leader];
        merged.class = class;
        merged.cost += joined.cost;
        merged.flags |= VRegFlags::MERGED | (joined.flags & VRegFlags::GLOBAL);
        merged.hint.add(joined.hint.reg, joined.hint.frequency);
        true
    }

    /// Makes a copy that stays name leaders, and records it as a hint for them. A phi's input is
    /// no instruction, so its cost is counted only now that it is known to need a move.
    fn keep_as_hint(&mut self, id: CopyId) {
        let FunctionInfo { vregs, copies, .. } = &mut *self.info;
        let copy = copies.all[id];
        let to = vregs.leader(copy.to);
        copies.all[id].to = to;
        copies.add_hint(&mut vregs[to].last_copy_hint, id, true);
        let CopySource::VReg(from) = copy.from else { return };
        let from = vregs.leader(from);
        let source = &mut vregs[from];
        let is_cheap = copy.is_phi() && source.is(VRegFlags::CHEAP) && source.rematerialises();
        if let Some(remat) = source.remat.get().filter(|_| is_cheap) {
            copies.all[id].from = CopySource::Remat(remat);
            source.reads -= 1;
            if source.reads == 0 {
                self.intervals.whole_mut(from).segments = Span::default();
            }
        } else {
            copies.all[id].from = CopySource::VReg(from);
            copies.add_hint(&mut source.last_copy_hint, id, false);
            if copy.is_phi() {
                source.cost += copy.frequency;
            }
        }
        if copy.is_phi() {
            vregs[to].cost += copy.frequency;
        }
    }
}
