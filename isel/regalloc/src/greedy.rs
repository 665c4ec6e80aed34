//! The allocation loop: each interval takes a free register, evicts lighter intervals, or is split.

use std::collections::BinaryHeap;

use dagsmith_desc::{Reg, RegSet};
use smallvec::SmallVec;

use crate::interval::{Interval, Stage, UNSPILLABLE};
use crate::line::{NONE, Range, refill, row_of};
use crate::values::{Source, Traits};
use crate::{Allocator, Error, Job, bits, coalesce};

/// An interval inside one block that is longer than this is queued by size, as a global one is.
const LONG: u32 = 256;
/// No more intervals than this are evicted for one.
const MOST_VICTIMS: usize = 10;
/// An interval of more points than this evicts only those that weigh less than this share of it.
/// Among thousands that are nearly alike, each would otherwise evict the one before.
const VAST: (u32, f32) = (1 << 13, 0.9);
/// How many of a family's links are searched for a hint.
const MOST_AFFINITIES: usize = 16;

type Victims = SmallVec<[u32; MOST_VICTIMS]>;

/// The order of allocation.
///
/// Intervals that want a certain register choose first. Then come the long ones, which are the
/// hardest to fit, and then those inside one block, in the order of their definitions, which
/// colours straight code as well as can be. Splitting waits until all have had their turn, so that
/// it sees what it has to avoid.
#[derive(Default)]
pub(crate) struct Queue {
    /// Each entry is a priority over the complement of an interval's number.
    fresh: BinaryHeap<u64>,
    deferred: BinaryHeap<u64>,
    hinted: Vec<u32>,
    global: Vec<u64>,
    local: Vec<u32>,
}

fn entry(id: u32, interval: &Interval) -> u64 {
    u64::from(interval.size) << 32 | u64::from(!id)
}

fn id_of(entry: u64) -> u32 {
    !(entry as u32)
}

impl Allocator {
    pub(crate) fn assign_all(&mut self, job: &mut Job) -> Result<(), Error> {
        self.make_intervals();
        for index in 0..self.queue.hinted.len() {
            self.settle(job, self.queue.hinted[index])?;
        }
        self.queue.global.sort_unstable();
        while let Some(entry) = self.queue.global.pop() {
            self.settle(job, id_of(entry))?;
        }
        for index in 0..self.queue.local.len() {
            self.settle(job, self.queue.local[index])?;
        }
        while let Some(entry) = self.queue.deferred.pop() {
            self.settle(job, id_of(entry))?;
        }
        Ok(())
    }

    fn make_intervals(&mut self) {
        refill(&mut self.intervals, self.values.count() as usize, Interval::default());
        self.uses.clear();
        self.split_families.clear();
        self.used = RegSet::EMPTY;
        let queue = &mut self.queue;
        queue.fresh.clear();
        queue.deferred.clear();
        queue.hinted.clear();
        queue.global.clear();
        queue.local.clear();
        for index in 0..self.values.defined.len() {
            let family = self.values.defined[index];
            let value = &self.values[family];
            if value.leader != family || value.ranges.is_empty() {
                continue;
            }
            let global = value.is(Traits::GLOBAL);
            if value.is(Traits::MERGED) {
                coalesce::join_neighbours(&mut self.values, family);
            }
            let interval = self.whole_interval(family);
            self.intervals[family as usize] = interval;
            if global || interval.size > LONG {
                self.queue
                    .global
                    .push(entry(family, &interval) | u64::from(interval.hint.is_some()) << 63);
            } else if interval.hint.is_some() {
                self.queue.hinted.push(family);
            } else {
                self.queue.local.push(family);
            }
        }
    }

    pub(crate) fn enqueue(&mut self, id: u32) {
        self.queue.fresh.push(entry(id, &self.intervals[id as usize]));
    }

    /// Gives an interval its turn, and then those that it evicts or is split into.
    #[inline]
    fn settle(&mut self, job: &mut Job, mut id: u32) -> Result<(), Error> {
        loop {
            let allowed = self.allowed(job.function, id);
            match self.free_register(id, allowed) {
                Some(reg) => self.assign(job, id, reg),
                None => self.make_room(job, id, allowed)?,
            }
            let Some(next) = self.queue.fresh.pop() else { return Ok(()) };
            id = id_of(next);
        }
    }

    #[inline(never)]
    fn make_room(&mut self, job: &mut Job, id: u32, allowed: RegSet) -> Result<(), Error> {
        let interval = *self.interval(id);
        if interval.stage == Stage::Deferred {
            self.split(job, id);
        } else if let Some((reg, victims)) = self.cheapest_eviction(id, allowed) {
            for victim in victims {
                job.note(format_args!("#{id} evicts #{victim}"));
                self.unassign(victim);
                self.enqueue(victim);
                self.stats.evictions += 1;
            }
            self.assign(job, id, reg);
        } else if interval.weight >= UNSPILLABLE {
            return Err(self.out_of_registers(job, id));
        } else {
            self.intervals[id as usize].stage = Stage::Deferred;
            self.queue.deferred.push(entry(id, &interval));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn free_register(&self, id: u32, allowed: RegSet) -> Option<Reg> {
        let (interval, ranges) = (self.interval(id), self.ranges(id));
        let fits = |reg: &Reg| allowed.contains(*reg) && self.matrix.is_free(*reg, ranges);
        let hinted = interval.hint.filter(fits).or_else(|| self.linked_registers(id).find(fits));
        if hinted.is_some() {
            return hinted;
        }
        let value = &self.values[interval.family];
        let first = self.matrix.first_free(self.classes.order(value.class), allowed, ranges)?;
        let compact = self.classes.get(value.class).compact;
        let is_no_worse = |reg: &Reg| compact.contains(*reg) || !compact.contains(first);
        let kin = value.kin.iter().filter(|&&kin| kin != NONE);
        let mut shared = kin.filter_map(|&kin| self.interval(self.values.family(kin)).reg);
        Some(shared.find(|reg| is_no_worse(reg) && fits(reg)).unwrap_or(first))
    }

    /// The registers of the values that an interval is copied from or to, the most frequent first.
    #[inline]
    fn linked_registers(&self, id: u32) -> impl Iterator<Item = Reg> {
        let affinities = self.values.affinities(self.interval(id).family).take(MOST_AFFINITIES);
        affinities.filter_map(|affinity| {
            let (link, _) = self.values.link_of(affinity);
            let Source::Value(from) = link.from else { return None };
            self.interval(if affinity.incoming { from } else { link.to }).reg
        })
    }

    #[inline]
    pub(crate) fn assign(&mut self, job: &mut Job, id: u32, reg: Reg) {
        let interval = &mut self.intervals[id as usize];
        interval.reg = Some(reg);
        self.matrix.take(reg, self.values.ranges(interval.ranges), id);
        self.used.insert(reg);
        if job.observer.is_some() {
            let (name, interval) = (job.machine.reg(reg).name, self.describe(id));
            job.note(format_args!("{interval} gets ${name}"));
        }
    }

    pub(crate) fn unassign(&mut self, id: u32) {
        let interval = &mut self.intervals[id as usize];
        if let Some(reg) = interval.reg.take() {
            self.matrix.release(reg, self.values.ranges(interval.ranges));
        }
    }

    /// The register whose heaviest occupant is lightest, if that is lighter than the interval.
    fn cheapest_eviction(&mut self, id: u32, allowed: RegSet) -> Option<(Reg, Victims)> {
        if !self.matrix.knows_owners() {
            self.matrix.track_owners();
            for (interval, id) in self.intervals.iter().zip(0..) {
                if let Some(reg) = interval.reg {
                    self.matrix.claim(reg, self.values.ranges(interval.ranges), id);
                }
            }
        }
        let Interval { weight, size, .. } = *self.interval(id);
        let (mut best, mut limit) = (None, if size > VAST.0 { weight * VAST.1 } else { weight });
        let mut victims = Victims::new();
        let order = self.classes.order(self.values[self.interval(id).family].class);
        for &reg in order.iter().filter(|&&reg| allowed.contains(reg)) {
            victims.clear();
            if !self
                .matrix
                .any_unit(reg, |unit| self.occupants(id, unit, limit, &mut victims).is_none())
            {
                limit =
                    victims.iter().map(|&victim| self.interval(victim).weight).fold(0.0, f32::max);
                best = Some((reg, victims.clone()));
            }
        }
        best
    }

    /// Adds the intervals that hold `unit` during interval `id`, if all weigh less than `limit`.
    #[inline]
    fn occupants(&self, id: u32, unit: usize, limit: f32, victims: &mut Victims) -> Option<()> {
        let lane = self.matrix.lane(unit);
        for &Range { mut start, end } in self.ranges(id) {
            while start < end {
                let Some(busy) = bits::first(lane, Range { start, end }) else { break };
                let victim;
                (victim, start) = self.matrix.owner(unit, busy)?;
                if !victims.contains(&victim) {
                    if self.interval(victim).weight >= limit || victims.len() == MOST_VICTIMS {
                        return None;
                    }
                    victims.push(victim);
                }
            }
        }
        Some(())
    }

    #[cold]
    fn out_of_registers(&self, job: &Job, id: u32) -> Error {
        let row = row_of(self.ranges(id)[0].start);
        let block = self.line.block(self.line.block_of(row));
        let code = &job.function[block.id];
        let inst = &code.insts[code.phi_count() + (row - block.label - 1) as usize];
        let class = self.classes.get(self.values[self.interval(id).family].class).declared.name;
        let what = if inst.is(dagsmith_desc::Generic::InlineAsm) {
            "inline assembly"
        } else {
            inst.desc.name
        };
        Error {
            origin: inst.origin,
            message: format!("{what} needs more registers of the class {class} than are available"),
        }
    }
}
