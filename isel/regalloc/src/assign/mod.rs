//! The greedy loop, which gives each live interval a physical register.
//!
//! # The idea
//!
//! Intervals take turns in the order of the [`queue`]: roughly, the hardest to fit go first. On its
//! turn an interval does the first of these that it can.
//!
//! 1. It takes a free register, a hinted one if possible.
//! 2. It [evicts](evict) the intervals that hold a register, if they all have a lower spill weight.
//!    They go back on the queue.
//! 3. It waits until all others have had their turn, so that splitting sees what it has to avoid.
//!    If it finds no free register then, it is split, and its parts go on the queue.
//!
//! So size decides who chooses first, and weight decides who keeps a register. Take one register,
//! a long interval `A` with few uses, and a short one `B`, in a loop in the middle of `A`. `A` goes
//! first, and takes the register. `B` is heavier, and evicts it. `A` cannot evict `B`, so it waits,
//! and is then split. Its parts take the register before and after the loop.
//!
//! # Why it ends
//!
//! An interval evicts only lighter ones, and a split makes only smaller ones. A part that covers a
//! single use is heavier than any other interval. If even that finds no register, the instruction
//! needs more than there are, which is an error.

mod evict;
mod queue;

use dagsmith_desc::{Generic, Reg, RegSet};
use dagsmith_mir::MachineFunction;

use crate::model::{
    CopySource, EdgeBundles, FunctionInfo, IntervalId, LiveIntervals, Matrix, Stage, VReg,
    VRegFlags,
};
use crate::observe::Log;
use crate::options::{Error, Parts, Stats};
use crate::split::{SplitBuffers, Splitter};
use crate::support::Id;
use evict::{Eviction, EvictionBudget};
use queue::Queue;

/// How many of a register's copies are searched for a hint.
const MAX_COPY_HINTS: usize = 16;

#[derive(Default)]
pub(crate) struct AssignBuffers {
    queue: Queue,
    budget: EvictionBudget,
    split: SplitBuffers,
}

#[doc(alias = "RAGreedy")]
pub(crate) struct Greedy<'a, 'm, 'o> {
    // Reads.
    pub function: &'a MachineFunction,
    pub info: &'a FunctionInfo,
    pub disabled: Parts,

    // Writes.
    pub intervals: &'a mut LiveIntervals,
    pub matrix: &'a mut Matrix,
    pub bundles: &'a mut EdgeBundles,
    pub stats: &'a mut Stats,
    pub log: &'a mut Log<'m, 'o>,
    pub own: &'a mut AssignBuffers,
}

impl Greedy<'_, '_, '_> {
    #[doc(alias = "allocatePhysRegs")]
    pub fn run(mut self) -> Result<(), Error> {
        self.own.budget.reset(&self.info.numbering);
        self.own.split.reset(&self.info.numbering);
        self.seed_queue();
        while let Some(id) = self.own.queue.pop() {
            self.take_turn(id)?;
        }
        Ok(())
    }

    fn seed_queue(&mut self) {
        let queue = &mut self.own.queue;
        queue.clear();
        for &vreg in &self.info.vregs.defined {
            if !self.intervals.whole(vreg).segments.is_empty() {
                let is_global = self.info.vregs[vreg].is(VRegFlags::GLOBAL);
                let interval = self.intervals.weigh_whole(self.info, vreg);
                queue.seed(IntervalId::whole(vreg), interval, is_global);
            }
        }
        queue.finish_seeding();
    }

    #[doc(alias = "selectOrSplit")]
    #[inline]
    fn take_turn(&mut self, id: IntervalId) -> Result<(), Error> {
        let usable = self.usable_registers(id);
        match self.free_register(id, usable) {
            Some(reg) => self.assign(id, reg),
            None => self.evict_or_split(id, usable)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn evict_or_split(&mut self, id: IntervalId, usable: RegSet) -> Result<(), Error> {
        if self.intervals[id].stage == Stage::Deferred {
            self.log.unassigned(self.info, self.intervals, id, usable);
            self.split(id);
            return Ok(());
        }
        self.matrix.record_owners(self.intervals);
        if let Some(eviction) = evict::cheapest(self.info, self.intervals, self.matrix, id, usable)
        {
            self.evict(id, eviction);
        } else if self.intervals[id].is_spillable() {
            self.intervals[id].stage = Stage::Deferred;
            self.own.queue.defer(id, &self.intervals[id]);
        } else {
            return Err(self.out_of_registers(id));
        }
        Ok(())
    }

    /// Takes a register from the intervals that hold it, and gives it to interval `id`.
    #[doc(alias = "evictInterference")]
    fn evict(&mut self, id: IntervalId, eviction: Eviction) {
        for victim in eviction.victims {
            self.log.evicted(self.intervals, victim, id, eviction.reg);
            self.matrix.unassign(self.intervals, victim);
            self.own.budget.charge(&self.intervals[victim]);
            self.own.queue.push(victim, &self.intervals[victim]);
            self.stats.evictions += 1;
        }
        self.assign(id, eviction.reg);
    }

    fn split(&mut self, id: IntervalId) {
        let splitter = Splitter {
            function: self.function,
            info: self.info,
            matrix: self.matrix,
            disabled: self.disabled,
            intervals: self.intervals,
            bundles: self.bundles,
            stats: self.stats,
            log: self.log,
        };
        let split = splitter.split(id, &mut self.own.split);
        for (number, part) in split.parts.iter().enumerate() {
            // A part that was cut to fit a register takes one before the other parts can.
            if number < split.fitted
                && let Some(reg) = self.free_register(part, self.usable_registers(part))
            {
                self.assign(part, reg);
            } else {
                self.own.queue.push(part, &self.intervals[part]);
            }
        }
    }

    /// The registers that an interval could have, if no other interval held them.
    #[inline]
    fn usable_registers(&self, id: IntervalId) -> RegSet {
        if self.own.budget.must_be_split(&self.intervals[id]) {
            return RegSet::EMPTY;
        }
        self.matrix.usable_registers(self.function, self.info, self.intervals, id)
    }

    /// The best of the `usable` registers that is free throughout an interval.
    #[doc(alias = "tryAssign")]
    #[inline]
    fn free_register(&self, id: IntervalId, usable: RegSet) -> Option<Reg> {
        let interval = &self.intervals[id];
        let segments = self.intervals.segments(id);
        let fits = |reg: &Reg| usable.contains(*reg) && self.matrix.is_free(*reg, segments);
        if let Some(hint) = interval.hint.filter(fits) {
            return Some(hint);
        }
        let vreg = &self.info.vregs[interval.vreg];
        if vreg.last_copy_hint.is_some()
            && let Some(hint) = self.copy_hinted_registers(interval.vreg).find(fits)
        {
            return Some(hint);
        }
        if !self.info.part_hints.is_empty()
            && let Some(hint) = self.part_hinted_registers(interval.vreg).find(fits)
        {
            return Some(hint);
        }
        let first =
            self.matrix.first_free(self.info.classes.order(vreg.class), usable, segments)?;

        // An instruction whose result has the register of its first input may have a short
        // encoding. That is no gain if short encodings can name `first` and not that register.
        let compact = &self.info.classes[vreg.class].compact;
        for neighbour in [vreg.computed_from, vreg.computed_into] {
            if let Some(neighbour) = neighbour.get()
                && let Some(reg) = self.intervals.whole(self.info.vregs.leader(neighbour)).reg
                && (reg == first
                    || (compact.contains(reg) || !compact.contains(first)) && fits(&reg))
            {
                return Some(reg);
            }
        }
        Some(first)
    }

    /// The registers of the whole intervals that `vreg` is copied from or to.
    #[inline]
    fn copy_hinted_registers(&self, vreg: VReg) -> impl Iterator<Item = Reg> {
        self.info.copy_hints(vreg).take(MAX_COPY_HINTS).filter_map(|hint| {
            let copy = &self.info.copies.all[hint.copy];
            let CopySource::VReg(from) = copy.from else { return None };
            self.intervals.whole(if hint.incoming { from } else { copy.to }).reg
        })
    }

    /// The registers in which `vreg` needs no copy to or from the half of a pair.
    fn part_hinted_registers(&self, vreg: VReg) -> impl Iterator<Item = Reg> {
        let classes = &self.info.classes;
        let word =
            |reg, half: Option<u8>| half.map_or(reg, |half| classes.parts(reg)[usize::from(half)]);
        let hints = self.info.part_hints.get(&vreg).into_iter().flatten();
        hints.take(MAX_COPY_HINTS).filter_map(move |hint| {
            let wanted = word(self.intervals.whole(hint.other).reg?, hint.other_half);
            let mut order = self.info.allocation_order(vreg).iter().copied();
            order.find(|&reg| word(reg, hint.own_half) == wanted)
        })
    }

    #[inline]
    fn assign(&mut self, id: IntervalId, reg: Reg) {
        self.matrix.assign(self.intervals, id, reg);
        self.log.assigned(self.intervals, id, reg);
    }

    /// The error for an interval that covers a single use and finds no register.
    #[cold]
    fn out_of_registers(&self, id: IntervalId) -> Error {
        let numbering = &self.info.numbering;
        let index = self.intervals.hull(id).start.inst();
        let block = &numbering.blocks[numbering.block_of(index)];
        let code = &self.function[block.id];
        let inst = &code.insts[code.phi_count() + index.index() - block.label.next().index()];
        let class = self.info.vregs[self.intervals[id].vreg].class;
        let class = self.info.classes[class].declared.name;
        let what = if inst.is(Generic::InlineAsm) { "inline assembly" } else { inst.desc.name };
        Error {
            origin: inst.origin,
            message: format!("{what} needs more registers of the class {class} than are available"),
        }
    }
}
