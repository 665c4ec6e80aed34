//! Removes copies by moving intervals to the registers of those that they are copied from or to.
//!
//! A hint is often out of reach when an interval has its turn: the other side has no register yet,
//! or what was in the way has been evicted since.

use dagsmith_desc::Reg;

use crate::line::NONE;
use crate::values::{Source, Traits};
use crate::{Allocator, Job};

/// Each round can free registers for the next.
const ROUNDS: usize = 2;
/// How many registers are tried for one interval.
const MOST_TRIED: usize = 4;

#[derive(Clone, Copy)]
enum Partner {
    Interval(u32),
    Fixed(Reg),
}

/// A copy, as one of its sides sees it.
#[derive(Clone, Copy)]
pub(crate) struct Wish {
    interval: u32,
    partner: Partner,
    frequency: f32,
}

impl Allocator {
    pub(crate) fn recolour(&mut self, job: &mut Job) {
        let mut wishes = std::mem::take(&mut self.wishes);
        wishes.clear();
        self.gather_wishes(&mut wishes);
        wishes.sort_by_key(|wish| wish.interval);
        for _ in 0..ROUNDS {
            let before = self.stats.recoloured;
            wishes
                .chunk_by(|a, b| a.interval == b.interval)
                .for_each(|group| self.grant(job, group));
            if self.stats.recoloured == before {
                break;
            }
        }
        self.wishes = wishes;
    }

    fn gather_wishes(&self, wishes: &mut Vec<Wish>) {
        let mut between = |first: u32, second: u32, frequency: f32| {
            if first != NONE && second != NONE && first != second {
                wishes.push(Wish {
                    interval: first,
                    partner: Partner::Interval(second),
                    frequency,
                });
                wishes.push(Wish {
                    interval: second,
                    partner: Partner::Interval(first),
                    frequency,
                });
            }
        };
        for link in &self.values.links {
            if let Source::Value(from) = link.from {
                between(
                    self.interval_at(from, link.from_point),
                    self.interval_at(link.to, link.to_point),
                    link.frequency,
                );
            }
        }
        for &family in &self.split_families {
            for &stretch in self
                .stretches(family)
                .iter()
                .filter(|&&stretch| self.starts_with_move(family, stretch))
            {
                let start = stretch.range.start;
                between(
                    self.interval_at(family, start - 1),
                    stretch.interval,
                    self.line.frequency(start / 2),
                );
            }
        }
        for (interval, id) in self.intervals.iter().zip(0..) {
            let (Some(hint), Some(_)) = (interval.hint, interval.reg) else { continue };
            let value = &self.values[interval.family];
            let frequency = if value.is(Traits::SPLIT) {
                self.uses(id)
                    .iter()
                    .filter(|what| what.hint == Some(hint))
                    .map(|what| self.line.frequency(what.row))
                    .sum()
            } else if interval.reg == Some(hint) && value.last_affinity == NONE {
                continue;
            } else {
                value.hint.frequency
            };
            wishes.push(Wish { interval: id, partner: Partner::Fixed(hint), frequency });
        }
    }

    /// Moves an interval to the free register that saves the most copies.
    fn grant(&mut self, job: &mut Job, wishes: &[Wish]) {
        let id = wishes[0].interval;
        let wished = |wish: &Wish| match wish.partner {
            Partner::Interval(other) => self.interval(other).reg,
            Partner::Fixed(reg) => Some(reg),
        };
        let saving = |reg| {
            wishes.iter().filter(|wish| wished(wish) == reg).map(|wish| wish.frequency).sum::<f32>()
        };
        let current = self.interval(id).reg;
        let mut others =
            wishes.iter().filter_map(wished).filter(|&reg| Some(reg) != current).peekable();
        if others.peek().is_none() {
            return;
        }
        let allowed = self.allowed(job.function, id);
        let (mut best, mut most) = (None, saving(current));
        for reg in others.filter(|&reg| allowed.contains(reg)).take(MOST_TRIED) {
            let saving = saving(Some(reg));
            if saving > most && self.matrix.is_free(reg, self.ranges(id)) {
                (best, most) = (Some(reg), saving);
            }
        }
        if let Some(reg) = best {
            self.unassign(id);
            self.assign(job, id, reg);
            self.stats.recoloured += 1;
        }
    }
}
