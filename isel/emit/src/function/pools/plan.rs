//! Chooses where a function's islands stand, and what is in each.
//!
//! Literals are gathered from the first load on, until one more instruction would put one of them out
//! of reach. The island goes there, or back to a point that needs no jump round it, if that leaves it
//! at least a quarter of the code. So each instruction is looked at a bounded number of times. A load
//! that also reaches backwards uses an earlier island's entry while it can.
//!
//! Where loads reach only backwards, the same is done on the function's mirror image.

use std::ops::Range;

use dagsmith_ir::{Error, Result};
use rustc_hash::FxHashMap;

use super::reach::Reach;
use crate::symbol::Value;

/// A place where an island may stand. The first is before the function, and the last after it.
#[derive(Clone, Copy)]
pub(in crate::function) struct Point {
    /// Its offset without islands, at most.
    pub offset: u64,
    /// Whether an island here needs a jump round it.
    pub falls_through: bool,
    /// How many loads come before it.
    pub first_load: usize,
}

/// An instruction's need for a literal.
#[derive(Clone, Copy)]
pub(super) struct Load {
    /// What it holds, unless it shares its entry with no other.
    pub value: Option<Value>,
    pub bytes: u8,
    pub align: u64,
    pub reach: Reach,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The most bytes of the jump round an island, and of the padding after it.
    pub overhead: u64,
    pub jump_reach: u64,
}

#[derive(Default)]
pub(in crate::function) struct Plan {
    /// In the order of their points.
    pub(super) islands: Vec<Island>,
    pub(super) entries: Vec<Entry>,
    pub(super) entry_of_load: Vec<usize>,
    /// The largest alignment of an entry.
    pub(super) align: u64,
}

pub(super) struct Island {
    pub point: usize,
    pub entries: Vec<usize>,
}

pub(super) struct Entry {
    pub value: Option<Value>,
    /// A load that reads it.
    pub load: usize,
    pub bytes: u8,
    pub align: u64,
}

/// What makes two literals equal.
type Key = (Value, u8, u64);

impl Load {
    fn key(&self) -> Option<Key> {
        Some((self.value?, self.bytes, self.align))
    }
}

impl Plan {
    pub(super) fn new(points: &[Point], loads: &[Load], limits: Limits) -> Result<Plan> {
        if loads.iter().all(|load| load.reach.ahead > 0) {
            return Planner::new(points, loads, limits).run();
        }
        let end = points[points.len() - 1].offset;
        let mirror = |point: &Point| Point {
            offset: end - point.offset,
            first_load: loads.len() - point.first_load,
            ..*point
        };
        let points: Vec<_> = points.iter().rev().map(mirror).collect();
        let loads: Vec<_> =
            loads.iter().rev().map(|it| Load { reach: it.reach.mirrored(), ..*it }).collect();
        let mut plan = Planner::new(&points, &loads, limits).run()?;
        plan.islands.reverse();
        for island in &mut plan.islands {
            island.point = points.len() - 1 - island.point;
            island.entries.reverse();
        }
        for entry in &mut plan.entries {
            entry.load = loads.len() - 1 - entry.load;
        }
        plan.entry_of_load.reverse();
        Ok(plan)
    }
}

struct Planner<'a> {
    points: &'a [Point],
    loads: &'a [Load],
    limits: Limits,
    /// The size of the smallest literal, of which all offsets in an island are multiples.
    granule: u64,
    /// The most bytes that the islands so far take.
    added: u64,
    /// The latest entry for each literal, with the offset of its start.
    placed: FxHashMap<Key, (usize, u64)>,
    plan: Plan,
}

/// An island that is being filled.
#[derive(Default)]
struct Draft {
    /// For each entry, its first load and the size of the island up to its end.
    entries: Vec<(usize, u64)>,
    by_key: FxHashMap<Key, usize>,
    /// The last offset at which its first entry may start.
    deadline: Option<i64>,
}

impl Draft {
    fn size(&self) -> u64 {
        self.entries.last().map_or(0, |&(_, end)| end)
    }
}

impl<'a> Planner<'a> {
    fn new(points: &'a [Point], loads: &'a [Load], limits: Limits) -> Self {
        let align = loads.iter().map(|load| load.align).max().unwrap_or(1);
        Planner {
            points,
            loads,
            limits: Limits { overhead: limits.overhead + align, ..limits },
            granule: loads.iter().map(|load| load.bytes.into()).min().unwrap_or(1),
            added: 0,
            placed: FxHashMap::default(),
            plan: Plan { align, ..Plan::default() },
        }
    }

    fn run(mut self) -> Result<Plan> {
        let mut start = 0;
        while start + 1 < self.points.len() {
            let end = self.next_island(start)?;
            self.commit(start..end);
            start = end;
        }
        Ok(self.plan)
    }

    fn offset(&self, point: usize) -> u64 {
        self.points[point].offset + self.added
    }

    fn loads_after(&self, point: usize) -> Range<usize> {
        self.points[point].first_load..self.points[point + 1].first_load
    }

    /// The point for the island that serves the loads from the point `start` on.
    fn next_island(&self, start: usize) -> Result<usize> {
        let mut draft = Draft::default();
        let mut first = start;
        let mut without_jump = None;
        for point in start..self.points.len() - 1 {
            if draft.entries.is_empty() {
                first = point;
            }
            for load in self.loads_after(point) {
                self.entry_for(&mut draft, point, load);
            }
            let Some(deadline) = draft.deadline else { continue };
            let overhead = self.limits.overhead;
            let is_in_reach = (self.offset(point + 1) + overhead) as i64 <= deadline;
            let is_last = point + 2 == self.points.len();
            if is_in_reach && (is_last || draft.size() + overhead <= self.limits.jump_reach) {
                without_jump =
                    Some(point + 1).filter(|&it| !self.points[it].falls_through).or(without_jump);
            } else if point == first {
                return Err(Error::new(
                    "a load from a literal pool reaches no place where the pool can stand",
                )
                .with_note(
                    "all such loads must reach ahead, or all must reach back, past a jump",
                ));
            } else {
                let served = |point| self.offset(point) - self.offset(first);
                return Ok(without_jump
                    .filter(|&it| 4 * served(it) >= served(point))
                    .unwrap_or(point));
            }
        }
        Ok(self.points.len() - 1)
    }

    /// The entry for the load number `index`, which follows `point`: an earlier one, or one of `draft`.
    fn entry_for(&self, draft: &mut Draft, point: usize, index: usize) -> usize {
        let load = &self.loads[index];
        if let Some(&(entry, offset)) = load.key().and_then(|key| self.placed.get(&key))
            && self.offset(point + 1) - offset <= load.reach.behind
        {
            return entry;
        }
        let new = draft.entries.len();
        let own = load.key().map_or(new, |key| *draft.by_key.entry(key).or_insert(new));
        if own == new {
            let padding = load.align - self.granule;
            draft.entries.push((index, draft.size() + padding + u64::from(load.bytes)));
        }
        let deadline = (self.offset(point) + load.reach.ahead) as i64 - draft.entries[own].1 as i64;
        draft.deadline = Some(draft.deadline.map_or(deadline, |other| other.min(deadline)));
        self.plan.entries.len() + own
    }

    /// Gives entries to the loads after each of `points`, in an island where those end.
    fn commit(&mut self, points: Range<usize>) {
        let mut draft = Draft::default();
        for point in points.clone() {
            for load in self.loads_after(point) {
                let entry = self.entry_for(&mut draft, point, load);
                self.plan.entry_of_load.push(entry);
            }
        }
        if draft.entries.is_empty() {
            return;
        }
        let first = self.plan.entries.len();
        // All the overhead may follow the entries.
        let mut offset = self.offset(points.end);
        let start = offset;
        for &(index, end) in &draft.entries {
            let Load { value, bytes, align, .. } = self.loads[index];
            self.placed.extend(
                self.loads[index].key().map(|key| (key, (self.plan.entries.len(), offset))),
            );
            self.plan.entries.push(Entry { value, load: index, bytes, align });
            offset = start + end;
        }
        self.added += draft.size() + self.limits.overhead;
        let entries = (first..self.plan.entries.len()).collect();
        self.plan.islands.push(Island { point: points.end, entries });
    }
}
