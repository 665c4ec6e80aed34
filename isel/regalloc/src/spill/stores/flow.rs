//! A graph of how one value flows through registers, from its definitions to its departures.
//!
//! Only the nodes on some path from a definition to a departure matter. They fall into connected
//! *webs*. Each web is stored either at all its definitions or at all its departures, whichever run
//! less often.

use super::Store;
use crate::model::Bundle;
use crate::support::{DenseMap, DisjointSets, IdVec, Maybe, id_types};

/// Added to the frequency of each store, so that fewer stores win if the frequencies are equal.
const SIZE_COST: f32 = 1.0 / 1024.0;

id_types! {
    pub(super) struct NodeId;
    struct EdgeId;
}

#[derive(Clone, Copy)]
enum Event {
    Definition(Store),
    /// The value crosses an edge bundle in a register.
    Bundle,
    Departure(Store),
}

/// The directions in which edges are followed, as indices of arrays.
const FORWARD: usize = 0;
const BACKWARD: usize = 1;

#[derive(Clone, Copy)]
struct Node {
    event: Event,
    frequency: f32,
    /// Whether it is reached forward from a definition, and backward from a departure.
    is_reached: [bool; 2],
    /// The heads of the lists of its outgoing and incoming edges.
    last_edge: [Maybe<EdgeId>; 2],
    /// For the node that represents a web: how much more it costs to store at its definitions.
    balance: f32,
}

impl Node {
    fn matters(&self) -> bool {
        self.is_reached[FORWARD] && self.is_reached[BACKWARD]
    }
}

#[derive(Clone, Copy)]
struct Edge {
    /// Where it leads in each direction.
    leads_to: [NodeId; 2],
    previous: [Maybe<EdgeId>; 2],
}

#[derive(Default)]
pub(super) struct FlowGraph {
    nodes: IdVec<NodeId, Node>,
    edges: IdVec<EdgeId, Edge>,
    of_bundle: DenseMap<Bundle, NodeId>,
    webs: DisjointSets<NodeId>,
    worklist: Vec<NodeId>,
}

impl FlowGraph {
    /// Empties the graph. `bundles` is past the number of every bundle.
    pub fn reset(&mut self, bundles: usize) {
        self.nodes.clear();
        self.edges.clear();
        self.of_bundle.reset(bundles);
    }

    fn add(&mut self, event: Event, frequency: f32) -> NodeId {
        self.nodes.push(Node {
            event,
            frequency,
            is_reached: [
                matches!(event, Event::Definition(_)),
                matches!(event, Event::Departure(_)),
            ],
            last_edge: [Maybe::NONE; 2],
            balance: 0.0,
        })
    }

    /// Adds a definition, with the store that would follow it.
    pub fn add_definition(&mut self, store: Store, frequency: f32) -> NodeId {
        self.add(Event::Definition(store), frequency)
    }

    /// Adds a departure, with the store that would precede it.
    pub fn add_departure(&mut self, store: Store, frequency: f32) -> NodeId {
        self.add(Event::Departure(store), frequency)
    }

    /// The node for crossing `bundle`, which is added if it is new.
    pub fn bundle(&mut self, bundle: Bundle) -> NodeId {
        self.of_bundle.get(bundle).unwrap_or_else(|| {
            self.of_bundle.insert(bundle, self.nodes.next_id());
            self.add(Event::Bundle, 0.0)
        })
    }

    /// Records that the value flows to `to`. `from` is `None` if it comes from a reload.
    pub fn connect(&mut self, from: Option<NodeId>, to: NodeId) {
        let Some(from) = from.filter(|&from| from != to) else { return };
        let edge = self.edges.next_id();
        let previous_out = self.nodes[from].last_edge[FORWARD].replace(edge);
        let previous_in = self.nodes[to].last_edge[BACKWARD].replace(edge);
        self.edges.push(Edge { leads_to: [to, from], previous: [previous_out, previous_in] });
    }

    /// Appends the cheaper set of stores of each web.
    pub fn choose(&mut self, stores: &mut Vec<Store>) {
        self.mark_reached(FORWARD);
        self.mark_reached(BACKWARD);
        self.webs.reset(self.nodes.len());
        for &Edge { leads_to: [to, from], .. } in self.edges.iter() {
            if self.nodes[from].matters() && self.nodes[to].matters() {
                self.webs.unite(from, to);
            }
        }
        for id in self.nodes.ids() {
            let cost = self.nodes[id].frequency + SIZE_COST;
            match self.nodes[id].event {
                Event::Definition(_) => self.nodes[self.webs.find(id)].balance += cost,
                Event::Departure(_) => self.nodes[self.webs.find(id)].balance -= cost,
                Event::Bundle => {}
            }
        }
        for (id, node) in self.nodes.entries().filter(|(_, node)| node.matters()) {
            let at_definitions = self.nodes[self.webs.find(id)].balance < 0.0;
            match node.event {
                Event::Definition(store) if at_definitions => stores.push(store),
                Event::Departure(store) if !at_definitions => stores.push(store),
                _ => {}
            }
        }
    }

    /// Spreads `is_reached[direction]` along the edges.
    fn mark_reached(&mut self, direction: usize) {
        self.worklist.extend(self.nodes.ids().filter(|&id| self.nodes[id].is_reached[direction]));
        while let Some(id) = self.worklist.pop() {
            let head = self.nodes[id].last_edge[direction];
            for edge in self.edges.chain(head, |edge| edge.previous[direction]) {
                let next = edge.leads_to[direction];
                if !std::mem::replace(&mut self.nodes[next].is_reached[direction], true) {
                    self.worklist.push(next);
                }
            }
        }
    }
}
