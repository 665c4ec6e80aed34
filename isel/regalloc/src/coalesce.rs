//! Merges the two sides of phis and copies whose lives do not overlap, the most frequent first.

use dagsmith_mir::{MachineFunction, Properties};

use crate::line::{Fate, Range, Span, row_of};
use crate::values::{Link, LinkKind, Source, Traits, Values};
use crate::{Allocator, Parts};

/// So many links would take 32 GiB.
const MOST_LINKS: u64 = 1 << 30;

#[derive(Default)]
pub(crate) struct Coalescing {
    /// For each link, its [`urgency`] with its index.
    order: Vec<u64>,
    all: Vec<Link>,
}

/// A multiple of [`MOST_LINKS`] that is smaller for the links that come first.
#[inline]
fn urgency(link: &Link) -> u64 {
    let rank = (link.kind.min(LinkKind::Edge) as u64) << 1 | u64::from(link.apart);
    (rank << 31 | u64::from(!link.frequency.to_bits() << 1 >> 1)) * MOST_LINKS
}

impl Allocator {
    /// Leaves in `preparation.stuck` the phis that need a copy on an edge where none can stand.
    pub(crate) fn coalesce(&mut self, function: &MachineFunction) {
        // After a second return from `setjmp`, a slot must not hold a later value of its family.
        let optional = !self.disabled.contains(Parts::COALESCE)
            && !function.properties.contains(Properties::CALLS_SETJMP);
        let mut links = std::mem::take(&mut self.values.links);
        let Coalescing { mut order, mut all } = std::mem::take(&mut self.coalescing);
        std::mem::swap(&mut all, &mut links);
        order.clear();
        order.extend(all.iter().zip(0..).map(|(link, index)| urgency(link) | index));
        order.sort_unstable();
        links.clear();
        for link in order.iter().map(|key| &all[(key % MOST_LINKS) as usize]) {
            let wanted = optional || link.kind == LinkKind::IsolatedEdge;
            let unread = self.values[link.to].reads == 0 && link.kind != LinkKind::Copy;
            if !(unread || wanted && self.merge(link) || link.from == Source::Value(link.to)) {
                links.push(*link);
            }
        }
        self.coalescing = Coalescing { order, all };
        for (link, index) in links.iter_mut().zip(0..) {
            if link.kind <= LinkKind::RigidEdge {
                self.preparation.stuck.push(link.to);
            }
            link.to = self.values.family(link.to);
            self.note_affinity(link, index);
        }
        self.values.links = links;
    }

    fn note_affinity(&mut self, link: &mut Link, index: u32) {
        self.values.add_affinity(link.to, index, true);
        let Source::Value(from) = link.from else { return };
        let from = self.values.family(from);
        link.from = Source::Value(from);
        if link.kind == LinkKind::Copy {
            return self.values.add_affinity(from, index, false);
        }
        let source = self.values[from];
        if source.is(Traits::CHEAP) && source.rematerialises() {
            link.from = Source::Recipe(source.recipe);
            self.values[from].reads -= 1;
            if source.reads == 1 {
                self.values[from].ranges = Span::default();
            }
        } else {
            self.values[from].cost += link.frequency;
            self.values.add_affinity(from, index, false);
        }
        self.values[link.to].cost += link.frequency;
    }

    fn merge(&mut self, link: &Link) -> bool {
        let Source::Value(from) = link.from else { return false };
        let values = &mut self.values;
        let (mut large, mut small) = (values.family(link.to), values.family(from));
        if large != small {
            if values[large].ranges.len() < values[small].ranges.len() {
                (large, small) = (small, large);
            }
            let joining = values[small];
            let Some(class) = self.classes.common(values[large].class, joining.class) else {
                return false;
            };
            if link.apart
                || !values.types_agree(large, small)
                || overlap(values.ranges(values[large].ranges), values.ranges(joining.ranges))
            {
                return false;
            }
            absorb(values, large, joining.ranges);
            values.join(large, small);
            let family = &mut values[large];
            family.class = class;
            family.cost += joining.cost;
            family.traits |= Traits::MERGED | Traits::GLOBAL & joining.traits;
            family.hint.add(joining.hint.reg, joining.hint.frequency);
        }
        if link.kind == LinkKind::Copy {
            self.line.rows[row_of(link.to_point) as usize].fate = Fate::Dropped;
            values[large].cost = (values[large].cost - 2.0 * link.frequency).max(0.0);
        } else {
            values[large].traits |= Traits::GLOBAL;
        }
        self.stats.coalesced += 1;
        true
    }
}

fn overlap(mut large: &[Range], small: &[Range]) -> bool {
    small.iter().any(|range| {
        large = &large[large.partition_point(|other| other.end <= range.start)..];
        large.first().is_some_and(|other| other.start < range.end)
    })
}

/// Adds the ranges of `small` to those of `family`, from the back, so that only those move which
/// must. A family that outgrows its room gets twice as much, so that a phi of thousands of inputs
/// is not copied for each.
fn absorb(values: &mut Values, family: u32, small: Span) {
    let mut span = values[family].ranges;
    if span.end as usize + small.len() > values[family].room_end as usize {
        let first = values.ranges.len();
        values.ranges.extend_from_within(span.indices());
        let room = 2 * (span.len() + small.len());
        span = Span::since(first, &values.ranges);
        values.ranges.resize(first + room, Range::default());
        values[family].room_end = values.ranges.len() as u32;
    }
    let ranges = &mut values.ranges;
    let (first, mut unmoved) = (span.start as usize, span.end as usize);
    let end = unmoved + small.len();
    let mut free = end;
    for index in small.indices().rev() {
        let range = ranges[index];
        let after =
            first + ranges[first..unmoved].partition_point(|other| other.start < range.start);
        free -= unmoved - after + 1;
        ranges.copy_within(after..unmoved, free + 1);
        ranges[free] = range;
        unmoved = after;
    }
    values[family].ranges = Span { start: span.start, end: end as u32 };
}

/// Joins the ranges of a merged family that touch.
pub(crate) fn join_neighbours(values: &mut Values, family: u32) {
    let span = values[family].ranges;
    let ranges = &mut values.ranges[span.indices()];
    let mut last = 0;
    for index in 1..ranges.len() {
        if ranges[last].end == ranges[index].start {
            ranges[last].end = ranges[index].end;
        } else {
            last += 1;
            ranges[last] = ranges[index];
        }
    }
    values[family].ranges.end = span.start + last as u32 + 1;
}
