//! Control-flow analyses of any graph whose nodes are dense `u32`s, so that IR and machine IR share
//! them. Each keeps its buffers from one `compute` to the next, none recurses, and all take
//! near-linear time.

mod dominators;
mod loops;

pub use dominators::Dominators;
pub use loops::{LoopId, Loops};

use crate::{Block, Body};

const NONE: u32 = u32::MAX;

/// Makes `table` hold `length` copies of `value`.
#[inline]
fn refill(table: &mut Vec<u32>, length: usize, value: u32) {
    table.clear();
    table.resize(length, value);
}

#[inline]
fn present(entry: u32) -> Option<u32> {
    (entry != NONE).then_some(entry)
}

/// A list of nodes for each key, all in one array.
#[derive(Clone, Debug, Default)]
struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    #[inline]
    fn get(&self, key: u32) -> &[u32] {
        self.span(key, key + 1)
    }

    /// The lists of the keys from `first` up to but not including `end`.
    #[inline]
    fn span(&self, first: u32, end: u32) -> &[u32] {
        &self.items[self.starts[first as usize] as usize..self.starts[end as usize] as usize]
    }

    /// Groups `(key, item)` pairs by key, keeping their order.
    fn group(&mut self, keys: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) {
        refill(&mut self.starts, keys + 2, 0);
        for (key, _) in pairs.clone() {
            self.starts[key as usize + 2] += 1;
        }
        for key in 2..keys + 2 {
            self.starts[key] += self.starts[key - 1];
        }
        refill(&mut self.items, self.starts[keys + 1] as usize, 0);
        for (key, item) in pairs {
            let next = &mut self.starts[key as usize + 1];
            self.items[*next as usize] = item;
            *next += 1;
        }
    }
}

/// A graph's edges in both directions, and the order of a depth-first walk from its entry.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    successors: Lists,
    /// Where each edge in `successors` starts.
    sources: Vec<u32>,
    predecessors: Lists,
    order: Vec<u32>,
    position: Vec<u32>,
    /// The nodes as the walk met them, each node's place in that list, and by place, its parent's.
    met: Vec<u32>,
    met_at: Vec<u32>,
    parent: Vec<u32>,
    stack: Vec<Visit>,
}

#[derive(Clone, Copy, Debug)]
struct Visit {
    node: u32,
    /// Its edges that remain. The last is walked first, so the first comes first in the order.
    first: u32,
    end: u32,
}

impl Cfg {
    /// Takes in the graph of the nodes `0..count`, which must include `entry`.
    pub fn compute<I: IntoIterator<Item = u32>>(
        &mut self,
        count: usize,
        entry: u32,
        mut successors: impl FnMut(u32) -> I,
    ) {
        let forward = &mut self.successors;
        refill(&mut forward.starts, 1, 0);
        forward.items.clear();
        self.sources.clear();
        for node in 0..count as u32 {
            for to in successors(node) {
                forward.items.push(to);
                self.sources.push(node);
            }
            forward.starts.push(forward.items.len() as u32);
        }
        self.predecessors
            .group(count, forward.items.iter().copied().zip(self.sources.iter().copied()));
        self.walk(count, entry);
    }

    /// Takes in the blocks of a body, by index.
    pub(crate) fn compute_body(&mut self, body: &Body) {
        let successors = |block| body.successors(Block(block)).iter().map(|to| to.0);
        self.compute(body.block_count(), 0, successors);
    }

    /// Whether [`Cfg::compute_body`] would change nothing.
    pub(crate) fn describes(&self, body: &Body) -> bool {
        let is_same = |block: Block| {
            body.successors(block).iter().map(|to| &to.0).eq(self.successors(block.0))
        };
        self.node_count() == body.block_count() && body.blocks().all(is_same)
    }

    fn walk(&mut self, count: usize, entry: u32) {
        refill(&mut self.met_at, count, NONE);
        refill(&mut self.position, count, NONE);
        self.order.clear();
        self.met.clear();
        self.parent.clear();
        let mut visit = self.meet(entry, 0);
        loop {
            if visit.first == visit.end {
                self.order.push(visit.node);
                let Some(above) = self.stack.pop() else { break };
                visit = above;
                continue;
            }
            visit.end -= 1;
            let next = self.successors.items[visit.end as usize];
            if self.met_at[next as usize] == NONE {
                self.stack.push(visit);
                visit = self.meet(next, self.met_at[visit.node as usize]);
            }
        }
        self.order.reverse();
        for (position, &node) in self.order.iter().enumerate() {
            self.position[node as usize] = position as u32;
        }
    }

    #[inline(always)]
    fn meet(&mut self, node: u32, parent: u32) -> Visit {
        self.met_at[node as usize] = self.met.len() as u32;
        self.met.push(node);
        self.parent.push(parent);
        let starts = &self.successors.starts;
        Visit { node, first: starts[node as usize], end: starts[node as usize + 1] }
    }

    /// The number of nodes, reachable or not.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.position.len()
    }

    /// Where a node leads, once for each edge.
    #[inline]
    pub fn successors(&self, node: u32) -> &[u32] {
        self.successors.get(node)
    }

    /// The nodes that lead to a node, reachable or not, in rising order and once for each edge.
    #[inline]
    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.predecessors.get(node)
    }

    /// The reachable nodes, each before its successors except along edges that close a cycle.
    #[inline]
    pub fn reverse_post_order(&self) -> &[u32] {
        &self.order
    }

    /// A node's place in [`Cfg::reverse_post_order`], if it is reachable.
    #[inline]
    pub fn position(&self, node: u32) -> Option<u32> {
        present(self.position[node as usize])
    }

    /// Whether a path leads from the entry to the node.
    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.position[node as usize] != NONE
    }
}

#[cfg(test)]
mod tests;
