//! The order in which intervals take their turns.
//!
//! 1. Short intervals inside one block that have a hint, since any other register costs a copy.
//! 2. Global and long intervals, which are the hardest to fit: those with a hint first, and then
//!    from the largest down.
//! 3. The other intervals inside one block, in the order of their definitions. For straight code
//!    that needs the fewest registers.
//! 4. Deferred intervals, from the largest down.
//!
//! An interval that is evicted, or made by a split, goes before all of these. Most intervals take
//! one turn, so only those and the deferred ones go through a heap.

use std::collections::BinaryHeap;

use crate::model::{IntervalId, LiveInterval};
use crate::support::Id;

/// An interval inside one block with more slots than this is queued as a global one is.
const MAX_LOCAL_SIZE: u32 = 256;

/// An interval with its priority. The larger interval goes first, and then the lower number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority(u64);

impl Priority {
    #[inline]
    fn by_size(id: IntervalId, interval: &LiveInterval) -> Priority {
        Priority(u64::from(interval.size) << 32 | u64::from(!id.as_u32()))
    }

    #[inline]
    fn by_hint_and_size(id: IntervalId, interval: &LiveInterval) -> Priority {
        Priority(Priority::by_size(id, interval).0 | u64::from(interval.hint.is_some()) << 63)
    }

    #[inline]
    fn interval(self) -> IntervalId {
        IntervalId::from_u32(!(self.0 as u32))
    }
}

#[derive(Default)]
pub(super) struct Queue {
    requeued: BinaryHeap<Priority>,
    /// The first turns of the whole intervals, in order. While the queue is seeded, it holds only
    /// the first group.
    first_turns: Vec<IntervalId>,
    /// How many of `first_turns` have been taken.
    taken: usize,
    deferred: BinaryHeap<Priority>,
    /// The second and third groups, while the queue is seeded.
    global: Vec<Priority>,
    local: Vec<IntervalId>,
}

impl Queue {
    pub fn clear(&mut self) {
        self.requeued.clear();
        self.first_turns.clear();
        self.taken = 0;
        self.deferred.clear();
    }

    /// Adds a whole interval. They must come in the order of their definitions.
    #[doc(alias = "seedLiveRegs")]
    #[inline]
    pub fn seed(&mut self, id: IntervalId, interval: &LiveInterval, is_global: bool) {
        if is_global || interval.size > MAX_LOCAL_SIZE {
            self.global.push(Priority::by_hint_and_size(id, interval));
        } else if interval.hint.is_some() {
            self.first_turns.push(id);
        } else {
            self.local.push(id);
        }
    }

    pub fn finish_seeding(&mut self) {
        self.global.sort_unstable();
        self.first_turns.extend(self.global.drain(..).rev().map(Priority::interval));
        self.first_turns.append(&mut self.local);
    }

    /// Adds an interval that was evicted, or made by a split.
    #[doc(alias = "enqueue")]
    pub fn push(&mut self, id: IntervalId, interval: &LiveInterval) {
        self.requeued.push(Priority::by_size(id, interval));
    }

    /// Adds an interval that waits until all others have had their turn.
    pub fn defer(&mut self, id: IntervalId, interval: &LiveInterval) {
        self.deferred.push(Priority::by_size(id, interval));
    }

    #[doc(alias = "dequeue")]
    #[inline]
    pub fn pop(&mut self) -> Option<IntervalId> {
        if self.requeued.is_empty()
            && let Some(&id) = self.first_turns.get(self.taken)
        {
            self.taken += 1;
            return Some(id);
        }
        self.requeued.pop().or_else(|| self.deferred.pop()).map(Priority::interval)
    }
}
