//! When one object is touched, and when its bytes hold a value: one that may have been written
//! and may yet be read.
//!
//! A forward walk finds what is written and whether the address has escaped; a backward walk finds
//! what is read later. Both visit only the nodes in which the object has something to lose, so a
//! temporary costs little however large the function.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::effects::{Effects, Touch, TouchKind, Uses};
use super::objects::{ObjectId, Objects};
use super::paths::Paths;
use crate::passes::{Budget, Exhausted};
use crate::{Access, ParamFlags};

/// A set of the object's pieces, a bit each.
type Pieces = u64;

/// A read or a write of the object.
pub(super) struct Event {
    pub time: usize,
    pub step: usize,
    pub bytes: Range<u64>,
    pub writes: bool,
    /// Whether it goes through an address that escaped.
    pub is_indirect: bool,
}

/// The pieces that hold a value just after each of these times.
struct Holding {
    times: Range<usize>,
    pieces: Pieces,
}

pub(super) struct Timeline {
    /// In order of time.
    events: Vec<Event>,
    holdings: Vec<Holding>,
    cuts: Cuts,
    /// Covers every event and holding.
    pub extent: Range<usize>,
}

impl Timeline {
    pub fn trace(
        id: ObjectId,
        objects: &Objects,
        effects: &Effects,
        paths: &Paths,
        budget: &mut Budget,
    ) -> Result<Self, Exhausted> {
        let uses = &effects.uses[id];
        let size = objects.all[id].size;
        let tracer = Tracer { effects, paths, uses, size, cuts: Cuts::new(size, uses, effects) };
        let is_public =
            objects.slot == Some(id) && !objects.slot_flags.contains(ParamFlags::NOALIAS);
        let on_entry = match is_public {
            true => {
                State { written: Pieces::MAX, is_alive: true, is_lent: false, has_leaked: true }
            }
            false => State::default(),
        };
        let visits = tracer.forward(on_entry, budget)?;
        let needed = tracer.backward(&visits, budget)?;

        let mut events = Vec::new();
        let mut holdings = Vec::new();
        for (node, visit) in visits {
            visit.holdings(paths, node, needed_after(paths, &needed, node), &mut holdings);
            events.extend(visit.events);
        }
        let times = events.iter().map(|event| event.time..event.time + 1);
        let times = times.chain(holdings.iter().map(|holding| holding.times.clone()));
        let extent = times.reduce(|all, one| all.start.min(one.start)..all.end.max(one.end));
        Ok(Self { events, holdings, cuts: tracer.cuts, extent: extent.unwrap_or_default() })
    }

    pub fn events_during(&self, times: &Range<usize>) -> &[Event] {
        let position = |time| self.events.partition_point(|event| event.time < time);
        &self.events[position(times.start)..position(times.end)]
    }

    /// Whether any of `bytes` holds a value just after `time`.
    pub fn holds(&self, time: usize, bytes: &Range<u64>) -> bool {
        let index = self.holdings.partition_point(|holding| holding.times.end <= time);
        let holding = self.holdings.get(index).filter(|holding| holding.times.contains(&time));
        holding.is_some_and(|holding| holding.pieces & self.cuts.overlapping(bytes) != 0)
    }
}

/// The offsets that divide an object into pieces, from zero to its size.
struct Cuts(Vec<u64>);

impl Cuts {
    /// Cuts at the ends of copies first, then of other accesses, while bits remain.
    fn new(size: u64, uses: &Uses, effects: &Effects) -> Self {
        let copies = uses.touches.iter().filter(|touch| effects.steps[touch.step].copy.is_some());
        let mut cuts = BTreeSet::from([0, size]);
        for touch in copies.chain(&uses.touches) {
            if cuts.len() + 2 <= Pieces::BITS as usize {
                cuts.extend([touch.bytes.start, touch.bytes.end]);
            }
        }
        Self(cuts.into_iter().collect())
    }

    fn overlapping(&self, bytes: &Range<u64>) -> Pieces {
        let first = self.0[1..].partition_point(|&end| end <= bytes.start);
        let end = self.0.partition_point(|&start| start < bytes.end).min(self.0.len() - 1);
        if bytes.is_empty() { 0 } else { span(first, end) }
    }

    fn covered(&self, bytes: &Range<u64>) -> Pieces {
        let first = self.0.partition_point(|&start| start < bytes.start).min(self.0.len() - 1);
        span(first, self.0[1..].partition_point(|&end| end <= bytes.end))
    }
}

/// The pieces from `first` up to `end`, both below 64.
fn span(first: usize, end: usize) -> Pieces {
    ((1 << end) - 1) & !((1 << first) - 1)
}

/// What may be true of the object at some point. The default is true of one that does not exist.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State {
    written: Pieces,
    is_alive: bool,
    is_lent: bool,
    has_leaked: bool,
}

impl State {
    fn or(self, other: Self) -> Self {
        Self {
            written: self.written | other.written,
            is_alive: self.is_alive | other.is_alive,
            is_lent: self.is_lent | other.is_lent,
            has_leaked: self.has_leaked | other.has_leaked,
        }
    }

    fn is_exposed(self) -> bool {
        self.is_alive && (self.is_lent || self.has_leaked)
    }
}

/// What one step does to the object's pieces.
struct Change {
    time: usize,
    read: Pieces,
    /// Those whose earlier values are gone.
    lost: Pieces,
    /// Those that may have a value afterwards.
    written: Pieces,
}

/// What happens to the object in one node.
#[derive(Default)]
struct Visit {
    on_entry: State,
    changes: Vec<Change>,
    events: Vec<Event>,
}

impl Visit {
    fn needed_before(&self, after: Pieces) -> Pieces {
        self.changes.iter().rfold(after, |needed, change| needed & !change.lost | change.read)
    }

    fn holdings(&self, paths: &Paths, node: u32, mut needed: Pieces, out: &mut Vec<Holding>) {
        let node = &paths.nodes[node as usize];
        let first = out.len();
        let mut end = node.start + node.steps.len();
        let mut add = |times: Range<usize>, pieces| {
            if pieces != 0 && !times.is_empty() {
                out.push(Holding { times, pieces });
            }
        };
        for change in self.changes.iter().rev() {
            add(change.time..end, needed & change.written);
            needed = needed & !change.lost | change.read;
            end = change.time;
        }
        add(node.start..end, needed & self.on_entry.written);
        out[first..].reverse();
    }
}

fn needed_after(paths: &Paths, needed: &BTreeMap<u32, Pieces>, node: u32) -> Pieces {
    let successors = paths.graph.successors(node).iter();
    successors.filter_map(|next| needed.get(next)).fold(0, |all, pieces| all | pieces)
}

struct Tracer<'a> {
    effects: &'a Effects,
    paths: &'a Paths,
    uses: &'a Uses,
    size: u64,
    cuts: Cuts,
}

impl Tracer<'_> {
    fn forward(
        &self,
        on_entry: State,
        budget: &mut Budget,
    ) -> Result<BTreeMap<u32, Visit>, Exhausted> {
        let graph = &self.paths.graph;
        let mut visits = BTreeMap::from([(0, Visit { on_entry, ..Visit::default() })]);
        let touching = self.uses.touches.iter().flat_map(|touch| self.paths.nodes_of(touch.step));
        let in_order = |node| (graph.position(node), node);
        let mut work: BTreeSet<_> = touching.chain([0]).map(in_order).collect();
        while let Some((_, node)) = work.pop_first() {
            let visit = visits.entry(node).or_default();
            let on_exit = self.visit(node, visit);
            budget.spend(8 + visit.changes.len() + graph.successors(node).len())?;
            for &next in graph.successors(node).iter().filter(|_| on_exit != State::default()) {
                let state = &mut visits.entry(next).or_default().on_entry;
                if state.or(on_exit) != *state {
                    *state = state.or(on_exit);
                    work.insert(in_order(next));
                }
            }
        }
        Ok(visits)
    }

    /// The pieces whose values are needed at the start of each node.
    fn backward(
        &self,
        visits: &BTreeMap<u32, Visit>,
        budget: &mut Budget,
    ) -> Result<BTreeMap<u32, Pieces>, Exhausted> {
        let graph = &self.paths.graph;
        let mut needed = BTreeMap::new();
        let in_order = |&node: &u32| (graph.position(node), node);
        let mut work: BTreeSet<_> = visits.keys().map(in_order).collect();
        while let Some((_, node)) = work.pop_last() {
            let Some(visit) = visits.get(&node) else { continue };
            let edges = graph.successors(node).len() + graph.predecessors(node).len();
            budget.spend(8 + visit.changes.len() + edges)?;
            let before = visit.needed_before(needed_after(self.paths, &needed, node));
            if needed.insert(node, before).unwrap_or(0) != before {
                work.extend(graph.predecessors(node).iter().map(in_order));
            }
        }
        Ok(needed)
    }

    /// Runs the steps of a node from `visit.on_entry`, and returns the state at its end.
    fn visit(&self, node: u32, visit: &mut Visit) -> State {
        let node = &self.paths.nodes[node as usize];
        visit.changes.clear();
        visit.events.clear();
        let mut state = visit.on_entry;
        let mut step = node.steps.start;
        let touches = &self.uses.touches;
        let mut touches = &touches[touches.partition_point(|touch| touch.step < step)..];
        loop {
            if !state.is_exposed() {
                step = touches.first().map_or(usize::MAX, |touch| touch.step);
            }
            if step >= node.steps.end {
                return state;
            }
            let own;
            (own, touches) = touches.split_at(touches.partition_point(|touch| touch.step == step));
            self.step(step, node.start + (step - node.steps.start), own, &mut state, visit);
            step += 1;
        }
    }

    fn step(&self, step: usize, time: usize, own: &[Touch], state: &mut State, visit: &mut Visit) {
        let mut change = Change { time, read: 0, lost: 0, written: 0 };
        let mut event = |bytes, writes, is_indirect| {
            visit.events.push(Event { time, step, bytes, writes, is_indirect })
        };
        for Touch { kind, bytes, .. } in own {
            match kind {
                TouchKind::LifetimeStart | TouchKind::LifetimeEnd => {
                    let is_alive = *kind == TouchKind::LifetimeStart;
                    *state = State { is_alive, has_leaked: state.has_leaked, ..State::default() };
                    change.lost = Pieces::MAX;
                }
                TouchKind::Lend | TouchKind::Leak => {
                    state.has_leaked |= *kind == TouchKind::Leak;
                    state.is_lent = true;
                    state.is_alive |= !self.uses.has_lifetime;
                }
                TouchKind::Read => {
                    change.read |= self.cuts.overlapping(bytes);
                    event(bytes.clone(), false, false);
                }
                TouchKind::MayWrite | TouchKind::Overwrite => {
                    state.written |= self.cuts.overlapping(bytes);
                    if *kind == TouchKind::Overwrite {
                        change.lost |= self.cuts.covered(bytes);
                    }
                    event(bytes.clone(), true, false);
                }
            }
        }
        let access = self.effects.steps[step].to_escaped;
        if state.is_exposed() && !access.is_empty() {
            let all_if = |kind| if access.contains(kind) { Pieces::MAX } else { 0 };
            change.read |= all_if(Access::READ);
            state.written |= all_if(Access::WRITE);
            event(0..self.size, access.contains(Access::WRITE), true);
        }
        visit.changes.push(Change { written: state.written, ..change });
    }
}
