//! Live intervals: a family's life, or a part of it, which gets one register or none.

use dagsmith_desc::{Reg, RegSet};
use dagsmith_mir::MachineFunction;

use crate::line::{Fate, Range, Span, write_point};
use crate::values::{Access, Hint, Use};
use crate::{Allocator, bits};

/// The weight from which an interval cannot be made any shorter.
pub(crate) const UNSPILLABLE: f32 = 1e30;

/// Added to each length, so that the weight of a short interval follows its uses alone.
const LENGTH_BIAS: f32 = 50.0;

/// How far an interval has come. It only moves on, which is why allocation ends.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) enum Stage {
    /// It may evict others.
    #[default]
    Fresh,
    /// It found no register, and is split if it finds none again.
    Deferred,
    /// Its parts have taken its place.
    Split,
}

/// A family's first interval has the number of its leader. Parts are added after those.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Interval {
    pub family: u32,
    pub ranges: Span,
    /// Its uses in [`Allocator::uses`]. They are listed only once it is split.
    pub uses: Span,
    /// The number of its points.
    pub size: u32,
    pub weight: f32,
    pub hint: Option<Reg>,
    pub reg: Option<Reg>,
    pub stage: Stage,
    /// How many splits have led to it.
    pub depth: u8,
}

impl Allocator {
    #[inline]
    pub(crate) fn interval(&self, id: u32) -> &Interval {
        &self.intervals[id as usize]
    }

    #[inline]
    pub(crate) fn ranges(&self, id: u32) -> &[Range] {
        self.values.ranges(self.interval(id).ranges)
    }

    #[inline]
    pub(crate) fn uses(&self, id: u32) -> &[Use] {
        &self.uses[self.interval(id).uses.indices()]
    }

    /// The interval of a whole family.
    #[inline]
    pub(crate) fn whole_interval(&self, family: u32) -> Interval {
        let value = &self.values[family];
        let size = self.values.ranges(value.ranges).iter().map(|range| range.len()).sum();
        let weight = self.weight(family, value.cost, size);
        Interval {
            family,
            ranges: value.ranges,
            size,
            weight,
            hint: value.hint.reg,
            ..Interval::default()
        }
    }

    /// What it costs to spill an interval, for each point at which that frees a register.
    #[inline]
    fn weight(&self, family: u32, cost: f32, size: u32) -> f32 {
        let cost = if self.values[family].rematerialises() { cost * 0.5 } else { cost };
        (cost / (size as f32 + LENGTH_BIAS)).min(UNSPILLABLE / 2.0)
    }

    /// Adds a part of the interval `parent`.
    pub(crate) fn add_part(&mut self, parent: u32, ranges: Span, uses: Span) -> u32 {
        let Interval { family, depth, .. } = *self.interval(parent);
        let (mut cost, mut hint) = (0.0, Hint::default());
        for what in &self.uses[uses.indices()] {
            let frequency = self.line.frequency(what.row);
            cost += frequency
                * (what.access & (Access::READ | Access::WRITE)).bits().count_ones() as f32;
            hint.add(what.hint, frequency);
        }
        let size = self.values.ranges(ranges).iter().map(|range| range.len()).sum();
        let weight = match self.uses[uses.indices()] {
            [only] if only.has(Access::IN_REGISTER) && size == only.range().len() => {
                // Of two that cannot be spilled, the one with less choice goes first.
                let choices = self.classes.order(self.values[family].class).len() as f32;
                UNSPILLABLE * (200.0 - choices + size as f32 / 4.0)
            }
            _ => self.weight(family, cost, size),
        };
        let depth = depth.saturating_add(1);
        self.intervals.push(Interval {
            family,
            ranges,
            uses,
            size,
            weight,
            hint: hint.reg,
            depth,
            ..Interval::default()
        });
        self.intervals.len() as u32 - 1
    }

    /// Lists in order the uses of a whole family.
    pub(crate) fn list_uses(&mut self, family: u32) {
        let (values, list) = (&self.values, &mut self.scratch_uses);
        list.clear();
        list.extend(values.members(family).flat_map(|member| values.uses_of(member)));
        // A definition that can be repeated need not happen where it stands.
        let ignored = if values[family].rematerialises() {
            Access::EDGE | Access::WRITE
        } else {
            Access::EDGE
        };
        list.retain(|what| {
            !what.has(ignored) && self.line.rows[what.row as usize].fate != Fate::Dropped
        });
        list.sort_unstable_by_key(|what| what.row);
        list.dedup_by(|later, first| {
            let same = later.row == first.row;
            first.access |= if same { later.access } else { Access::empty() };
            same
        });
        let first = self.uses.len();
        self.uses.extend_from_slice(list);
        self.intervals[family as usize].uses = Span::since(first, &self.uses);
    }

    /// The registers of an interval's class that survive the calls in it.
    #[inline]
    pub(crate) fn allowed(&self, function: &MachineFunction, id: u32) -> RegSet {
        let value = &self.values[self.interval(id).family];
        let mut allowed = self.classes.get(value.class).allocatable;
        for &range in self.ranges(id).iter().filter(|&&range| self.line.crosses_call(range)) {
            if let [only] = &function.clobbers[..] {
                return allowed - only.for_type(value.ty);
            }
            let across = Range { start: write_point(range.start.div_ceil(2)), end: range.end };
            for (kind, clobbers) in function.clobbers.iter().enumerate() {
                let lost = clobbers.for_type(value.ty) & allowed;
                if !lost.is_empty()
                    && bits::any(self.matrix.lane(self.matrix.call_lane(kind)), across)
                {
                    allowed = allowed - lost;
                }
            }
        }
        allowed
    }
}
