//! Decides where a spilled family is stored.
//!
//! Its slot must be up to date wherever it leaves its register. That holds if it is stored there, or
//! after each definition that reaches there, and without any store if it can only have been reloaded.
//! Definitions and departures that reach one another form a web, and each web takes the cheaper way.

use dagsmith_desc::Reg;

use crate::line::{NONE, Range, row_of, write_point};
use crate::places::Stretch;
use crate::sets::{DenseMap, DisjointSets};
use crate::split::Side;
use crate::values::{Access, LinkKind, Use};
use crate::{Allocator, Parts};

/// Where a store stands.
#[derive(Clone, Copy)]
pub(crate) enum StoreSite {
    BeforeRow(u32),
    /// After the move for the phi input with this link.
    OnEdge(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub family: u32,
    pub from: Reg,
    pub site: StoreSite,
}

#[derive(Clone, Copy)]
enum Event {
    Definition(Store),
    /// The value crosses a bundle in a register.
    Passage,
    Departure(Store),
}

#[derive(Clone, Copy)]
struct Node {
    event: Event,
    frequency: f32,
    /// A definition reaches it with no reload between.
    dirty: bool,
    /// It reaches a departure.
    needed: bool,
    last_arc: [u32; 2],
    /// For the root of a web: how much dearer it is to store at its definitions.
    balance: f32,
}

/// The directions in which an arc is followed, as indices of `ends` and `previous`.
const FORWARD: usize = 0;
const BACKWARD: usize = 1;

#[derive(Clone, Copy)]
struct Arc {
    /// Where it leads in each direction.
    ends: [u32; 2],
    previous: [u32; 2],
}

/// How a family's value flows through registers.
#[derive(Default)]
pub(crate) struct Webs {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
    passages: DenseMap,
    sets: DisjointSets,
    work: Vec<u32>,
}

impl Webs {
    fn add(&mut self, event: Event, frequency: f32) -> u32 {
        let (dirty, needed) =
            (matches!(event, Event::Definition(_)), matches!(event, Event::Departure(_)));
        self.nodes.push(Node {
            event,
            frequency,
            dirty,
            needed,
            last_arc: [NONE; 2],
            balance: 0.0,
        });
        self.nodes.len() as u32 - 1
    }

    fn passage(&mut self, bundle: u32) -> u32 {
        self.passages.get(bundle).unwrap_or_else(|| {
            self.passages.insert(bundle, self.nodes.len() as u32);
            self.add(Event::Passage, 0.0)
        })
    }

    fn connect(&mut self, from: u32, to: u32) {
        if from != NONE && from != to {
            let newest = self.arcs.len() as u32;
            let mut link = |node: u32, direction: usize| {
                std::mem::replace(&mut self.nodes[node as usize].last_arc[direction], newest)
            };
            let previous = [link(from, FORWARD), link(to, BACKWARD)];
            self.arcs.push(Arc { ends: [to, from], previous });
        }
    }

    fn spread(&mut self, direction: usize, mark: fn(&mut Node) -> &mut bool) {
        self.work.extend(
            (0..self.nodes.len() as u32).filter(|&node| *mark(&mut self.nodes[node as usize])),
        );
        while let Some(node) = self.work.pop() {
            let mut next = self.nodes[node as usize].last_arc[direction];
            while let Some(arc) = self.arcs.get(next as usize) {
                if !std::mem::replace(mark(&mut self.nodes[arc.ends[direction] as usize]), true) {
                    self.work.push(arc.ends[direction]);
                }
                next = arc.previous[direction];
            }
        }
    }

    fn choose(&mut self, stores: &mut Vec<Store>) {
        /// Of two ways that run equally often, the one with fewer stores wins.
        const FOR_SIZE: f32 = 1.0 / 1024.0;
        self.spread(FORWARD, |node| &mut node.dirty);
        self.spread(BACKWARD, |node| &mut node.needed);
        self.sets.reset(self.nodes.len());
        let matters = |node: &Node| node.dirty && node.needed;
        for &Arc { ends: [to, from], .. } in &self.arcs {
            if matters(&self.nodes[from as usize]) && matters(&self.nodes[to as usize]) {
                self.sets.unite(from, to);
            }
        }
        for index in 0..self.nodes.len() {
            let node = self.nodes[index];
            let sign = match node.event {
                Event::Definition(_) => 1.0,
                Event::Departure(_) => -1.0,
                Event::Passage => continue,
            };
            self.nodes[self.sets.find(index as u32) as usize].balance +=
                sign * (node.frequency + FOR_SIZE);
        }
        for (node, index) in self.nodes.iter().zip(0..).filter(|(node, _)| matters(node)) {
            let at_definitions = self.nodes[self.sets.find(index) as usize].balance < 0.0;
            match node.event {
                Event::Definition(store) if at_definitions => stores.push(store),
                Event::Departure(store) if !at_definitions => stores.push(store),
                _ => {}
            }
        }
    }
}

impl Allocator {
    /// Adds to `stores` those that a family with a slot needs.
    pub(crate) fn place_stores(&mut self, family: u32, stores: &mut Vec<Store>) {
        let mut departures = self
            .stretches(family)
            .iter()
            .filter_map(|&stretch| self.ends_with_spill(family, stretch));
        if self.disabled.contains(Parts::SPILL_PLACEMENT) {
            return stores.extend(departures.map(|(row, from)| Store {
                family,
                from,
                site: StoreSite::BeforeRow(row),
            }));
        }
        if departures.next().is_none() {
            return;
        }
        self.bundles.ensure(&self.line);
        let mut webs = std::mem::take(&mut self.webs);
        webs.nodes.clear();
        webs.arcs.clear();
        webs.passages.reset(self.bundles.bound());
        for affinity in self.values.affinities(family).filter(|affinity| affinity.incoming) {
            let (link, point) = self.values.link_of(affinity);
            if let Some(from) =
                self.register_at(family, point).filter(|_| link.kind != LinkKind::Copy)
            {
                let store = Store { family, from, site: StoreSite::OnEdge(affinity.link) };
                let definition = webs.add(Event::Definition(store), link.frequency);
                let passage =
                    webs.passage(self.bundles.of(Side::entry(self.line.block_of(row_of(point)))));
                webs.connect(definition, passage);
            }
        }
        let (mut uses, mut latest) = (self.uses(family), NONE);
        for &stretch in self.stretches(family) {
            latest = self.trace(family, stretch, &mut uses, latest, &mut webs);
        }
        webs.choose(stores);
        self.webs = webs;
    }

    /// Follows a stretch from the `latest` event before it, and gives the latest event in it.
    /// That is `NONE` while the register holds what was reloaded.
    fn trace(
        &self,
        family: u32,
        stretch: Stretch,
        uses: &mut &[Use],
        mut latest: u32,
        webs: &mut Webs,
    ) -> u32 {
        let Range { start, end } = stretch.range;
        let Some(from) = self.interval(stretch.interval).reg else { return NONE };
        if !self.starts_with_move(family, stretch) || self.interval_at(family, start - 1) == NONE {
            latest = NONE;
        }
        for position in self.line.block_of(row_of(start))..=self.line.block_of(row_of(end - 1)) {
            let block = self.line.block(position);
            if start <= block.start() {
                latest = webs.passage(self.bundles.of(Side::entry(position)));
            }
            while let [what, rest @ ..] = *uses
                && write_point(what.row) < end.min(block.end())
            {
                *uses = rest;
                if what.has(Access::WRITE) && write_point(what.row) >= start {
                    let store = Store { family, from, site: StoreSite::BeforeRow(what.row + 1) };
                    latest = webs.add(Event::Definition(store), block.frequency);
                }
            }
            if end >= block.end() {
                let passage = webs.passage(self.bundles.of(Side::exit(position)));
                webs.connect(latest, passage);
            }
        }
        if let Some((row, from)) = self.ends_with_spill(family, stretch) {
            let store = Store { family, from, site: StoreSite::BeforeRow(row) };
            let departure = webs.add(Event::Departure(store), self.line.frequency(row));
            webs.connect(latest, departure);
        }
        latest
    }
}
