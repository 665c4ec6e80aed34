//! The forest of natural loops. Inner loops are found first and then stand for their nodes, by
//! union-find, so that a deep nest costs no more than a flat one.

use super::{Cfg, Dominators, Lists, NONE, present, refill};
use crate::index_type;

index_type! {
    /// Names a loop. Ids are dense, and each loop is followed by those nested in it.
    LoopId
}

/// The natural loops of a graph: one for each node that dominates one of its predecessors.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<u32>,
    members: Lists,
    found: Vec<Found>,
    pending: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Loop {
    header: u32,
    parent: u32,
    depth: u32,
    /// The number of loops in this one, itself included.
    size: u32,
}

/// A loop in the order of discovery, which is from the inside out.
#[derive(Clone, Copy, Debug)]
struct Found {
    header: u32,
    parent: u32,
    /// Leads towards the outermost loop found so far around this one.
    outer: u32,
    size: u32,
    id: u32,
}

impl Loops {
    /// Finds the loops of `cfg`.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.compute_nesting(cfg, dominators);
        let order = if self.loops.is_empty() { &[] } else { cfg.reverse_post_order() };
        let pairs =
            order.iter().filter_map(|&node| Some((present(self.innermost[node as usize])?, node)));
        self.members.group(self.loops.len(), pairs);
    }

    /// Finds the loops and how they nest, without the lists that [`Loops::nodes`] and [`Loops::own_nodes`] give.
    pub fn compute_nesting(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.members.starts.clear();
        refill(&mut self.innermost, cfg.node_count(), NONE);
        self.found.clear();
        for (position, &header) in cfg.reverse_post_order().iter().enumerate().rev() {
            for &from in cfg.predecessors(header) {
                if cfg.position(from).is_some_and(|from| from as usize >= position)
                    && dominators.dominates(header, from)
                {
                    self.pending.push(from);
                }
            }
            if !self.pending.is_empty() {
                self.gather(cfg, header);
            }
        }
        self.number();
        let innermost = &mut self.innermost;
        for id in innermost.iter_mut().filter(|id| **id != NONE) {
            *id = self.found[*id as usize].id;
        }
    }

    /// Walks back from the latches in `pending` to `header`.
    fn gather(&mut self, cfg: &Cfg, header: u32) {
        let own = self.found.len() as u32;
        self.found.push(Found { header, parent: NONE, outer: own, size: 1, id: 0 });
        self.innermost[header as usize] = own;
        while let Some(mut node) = self.pending.pop() {
            if let Some(inner) = present(self.innermost[node as usize]) {
                let inner = self.outermost(inner);
                if inner == own {
                    continue;
                }
                let nested = &mut self.found[inner as usize];
                nested.parent = own;
                nested.outer = own;
                node = nested.header;
                self.found[own as usize].size += nested.size;
            } else {
                self.innermost[node as usize] = own;
            }
            self.pending
                .extend(cfg.predecessors(node).iter().filter(|&&from| cfg.is_reachable(from)));
        }
    }

    fn outermost(&mut self, mut inner: u32) -> u32 {
        loop {
            let outer = self.found[inner as usize].outer;
            if outer == inner {
                return inner;
            }
            let further = self.found[outer as usize].outer;
            self.found[inner as usize].outer = further;
            inner = further;
        }
    }

    /// Gives ids in preorder. Each size starts at one and grows as nested loops claim their ids.
    fn number(&mut self) {
        self.loops.clear();
        self.loops.resize(self.found.len(), Loop::default());
        let mut next_root = 0;
        for index in (0..self.found.len()).rev() {
            let Found { header, parent, size, .. } = self.found[index];
            let mut own = Loop { header, parent: NONE, depth: 1, size: 1 };
            let mut id = next_root;
            if let Some(parent) = present(parent) {
                own.parent = self.found[parent as usize].id;
                let outer = &mut self.loops[own.parent as usize];
                id = own.parent + outer.size;
                own.depth = outer.depth + 1;
                outer.size += size;
            } else {
                next_root += size;
            }
            self.found[index].id = id;
            self.loops[id as usize] = own;
        }
    }

    /// The number of loops, which bounds their ids.
    #[inline]
    pub fn count(&self) -> usize {
        self.loops.len()
    }

    /// Every loop, each before those nested in it.
    pub fn all(&self) -> impl ExactSizeIterator<Item = LoopId> + DoubleEndedIterator + use<> {
        (0..self.loops.len() as u32).map(LoopId)
    }

    /// The innermost loop that holds a node.
    #[inline]
    pub fn loop_of(&self, node: u32) -> Option<LoopId> {
        present(self.innermost[node as usize]).map(LoopId)
    }

    /// The only node through which a loop is entered.
    #[inline]
    pub fn header(&self, id: LoopId) -> u32 {
        self.loops[id.index()].header
    }

    /// The loop just around a loop.
    #[inline]
    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        present(self.loops[id.index()].parent).map(LoopId)
    }

    /// How deeply a loop is nested: 1 for an outermost loop.
    #[inline]
    pub fn depth(&self, id: LoopId) -> u32 {
        self.loops[id.index()].depth
    }

    /// Whether no loop is nested in this one.
    #[inline]
    pub(crate) fn is_innermost(&self, id: LoopId) -> bool {
        self.loops[id.index()].size == 1
    }

    /// Whether `inner` is `outer` or is nested in it, in constant time.
    #[inline]
    pub fn encloses(&self, outer: LoopId, inner: LoopId) -> bool {
        inner.0.wrapping_sub(outer.0) < self.loops[outer.index()].size
    }

    /// Whether a loop holds a node, in constant time.
    #[inline]
    pub fn contains(&self, id: LoopId, node: u32) -> bool {
        self.encloses(id, LoopId(self.innermost[node as usize]))
    }

    /// The nodes of a loop that are in no nested loop, in reverse post-order: the header first.
    #[inline]
    pub(crate) fn own_nodes(&self, id: LoopId) -> &[u32] {
        self.members.get(id.0)
    }

    /// All the nodes of a loop: its own, then those of each nested loop.
    #[inline]
    pub fn nodes(&self, id: LoopId) -> &[u32] {
        self.members.span(id.0, id.0 + self.loops[id.index()].size)
    }
}
