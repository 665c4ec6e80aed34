//! The dominator tree. Where every cycle has one entry, one pass in reverse post-order finds it.
//! Elsewhere it takes Lengauer and Tarjan's algorithm with path compression: repeating that pass is
//! quadratic on ladders of `goto`s, which generated code does contain.

use super::{Cfg, NONE, present};

/// Which nodes lie on every path from the entry to which others.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<TreeNode>,
    preorder: Vec<u32>,
    search: Vec<Search>,
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: u32,
    /// An ancestor chosen so that any climb takes a logarithmic number of steps.
    skip: u32,
    depth: u32,
    /// The subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
}

const UNREACHABLE: TreeNode = TreeNode { parent: NONE, skip: NONE, depth: 0, start: NONE, size: 0 };

/// The state of a node during the search. Nodes are named by when the depth-first walk met them.
#[derive(Clone, Copy, Debug)]
struct Search {
    semi: u32,
    ancestor: u32,
    /// The node of least `semi` from here up to but not including `ancestor`.
    best: u32,
    idom: u32,
    /// The nodes whose semidominator this is, as a linked list.
    bucket: u32,
    next: u32,
}

impl Dominators {
    /// Finds the dominators of `cfg`.
    pub fn compute(&mut self, cfg: &Cfg) {
        self.clear_tree(cfg);
        self.follow_forward_edges(cfg);
        self.number(cfg);
        let is_exact = self.path.chunks(2).all(|edge| self.dominates(edge[1], edge[0]));
        self.path.clear();
        if !is_exact {
            self.search_all_paths(cfg);
        }
    }

    fn clear_tree(&mut self, cfg: &Cfg) {
        let entry = cfg.reverse_post_order()[0];
        self.nodes.clear();
        self.nodes.resize(cfg.node_count(), UNREACHABLE);
        self.nodes[entry as usize] = TreeNode { skip: entry, start: 0, ..UNREACHABLE };
    }

    /// Builds the tree of the graph without the edges that close cycles, and lists those in `path`.
    /// They change nothing if each leads to a dominator.
    fn follow_forward_edges(&mut self, cfg: &Cfg) {
        for (position, &node) in cfg.reverse_post_order().iter().enumerate().skip(1) {
            let mut parent = NONE;
            for &from in cfg.predecessors(node) {
                match cfg.position[from as usize] {
                    NONE => {}
                    later if later as usize >= position => self.path.extend([from, node]),
                    _ if parent == NONE => parent = from,
                    _ => parent = self.meet(parent, from),
                }
            }
            self.attach(node, parent);
        }
    }

    /// The closest common ancestor in a tree that is not numbered yet.
    #[inline]
    fn meet(&self, mut first: u32, mut second: u32) -> u32 {
        let at = |node: u32| &self.nodes[node as usize];
        if at(first).depth < at(second).depth {
            (first, second) = (second, first);
        }
        let depth = at(second).depth;
        while at(first).depth > depth {
            let TreeNode { parent, skip, .. } = *at(first);
            first = if at(skip).depth >= depth { skip } else { parent };
        }
        while first != second {
            let a = at(first);
            let b = at(second);
            (first, second) =
                if a.skip != b.skip { (a.skip, b.skip) } else { (a.parent, b.parent) };
        }
        first
    }

    #[inline]
    fn attach(&mut self, node: u32, parent: u32) {
        let nodes = &mut self.nodes;
        let above = nodes[parent as usize];
        let far = nodes[above.skip as usize];
        let even = above.depth - far.depth == far.depth - nodes[far.skip as usize].depth;
        let skip = if even { far.skip } else { parent };
        nodes[node as usize] = TreeNode { parent, skip, depth: above.depth + 1, ..UNREACHABLE };
    }

    fn search_all_paths(&mut self, cfg: &Cfg) {
        let count = cfg.met.len();
        self.search.clear();
        self.search.extend(cfg.parent.iter().zip(0..).map(|(&ancestor, own)| Search {
            semi: own,
            ancestor,
            best: own,
            idom: 0,
            bucket: NONE,
            next: NONE,
        }));
        for own in (1..count as u32).rev() {
            self.find_semidominator(cfg, own);
        }
        for own in 1..count {
            let Search { idom, semi, .. } = self.search[own];
            if idom != semi {
                self.search[own].idom = self.search[idom as usize].idom;
            }
        }
        self.clear_tree(cfg);
        for &node in &cfg.reverse_post_order()[1..] {
            let idom = self.search[cfg.met_at[node as usize] as usize].idom;
            self.attach(node, cfg.met[idom as usize]);
        }
        self.number(cfg);
    }

    #[inline]
    fn find_semidominator(&mut self, cfg: &Cfg, own: u32) {
        let mut waiting = self.search[own as usize].bucket;
        while waiting != NONE {
            let best = self.least_above(waiting, own);
            let lower = self.search[best as usize].semi < own;
            let entry = &mut self.search[waiting as usize];
            entry.idom = if lower { best } else { own };
            waiting = entry.next;
        }
        let parent = cfg.parent[own as usize];
        let mut semi = parent;
        for &from in cfg.predecessors(cfg.met[own as usize]) {
            match cfg.met_at[from as usize] {
                NONE => {}
                from if from <= own => semi = semi.min(from),
                from => {
                    let best = self.least_above(from, own);
                    semi = semi.min(self.search[best as usize].semi);
                }
            }
        }
        self.search[own as usize].semi = semi;
        if semi == parent {
            self.search[own as usize].idom = parent;
        } else {
            let next = std::mem::replace(&mut self.search[semi as usize].bucket, own);
            self.search[own as usize].next = next;
        }
    }

    /// The node of least semidominator among `node` and those of its ancestors met after `limit`.
    #[inline]
    fn least_above(&mut self, node: u32, limit: u32) -> u32 {
        if self.search[node as usize].ancestor > limit {
            self.compress(node, limit);
        }
        self.search[node as usize].best
    }

    fn compress(&mut self, node: u32, limit: u32) {
        let mut top = node;
        while self.search[top as usize].ancestor > limit {
            self.path.push(top);
            top = self.search[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let Search { best, ancestor, .. } = self.search[top as usize];
            let own_best = self.search[below as usize].best;
            if self.search[best as usize].semi < self.search[own_best as usize].semi {
                self.search[below as usize].best = best;
            }
            self.search[below as usize].ancestor = ancestor;
            top = below;
        }
    }

    /// Puts the tree in preorder.
    fn number(&mut self, cfg: &Cfg) {
        let order = cfg.reverse_post_order();
        let nodes = &mut self.nodes[..];
        for &node in order[1..].iter().rev() {
            nodes[node as usize].size += 1;
            let TreeNode { parent, size, .. } = nodes[node as usize];
            nodes[parent as usize].size += size;
        }
        nodes[order[0] as usize].size = 1;
        super::refill(&mut self.preorder, order.len(), order[0]);
        // Each size drops to one and grows back as the node's children claim their places.
        for &node in &order[1..] {
            let TreeNode { parent, size, .. } = nodes[node as usize];
            let above = &mut nodes[parent as usize];
            let start = above.start + above.size;
            above.size += size;
            nodes[node as usize].start = start;
            nodes[node as usize].size = 1;
            self.preorder[start as usize] = node;
        }
    }

    /// The closest strict dominator. The entry and unreachable nodes have none.
    #[inline]
    pub fn idom(&self, node: u32) -> Option<u32> {
        present(self.nodes[node as usize].parent)
    }

    /// Whether every path from the entry to `node` meets `dominator`, in constant time. A node
    /// dominates itself. It is false if either is unreachable.
    #[inline]
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        let above = &self.nodes[dominator as usize];
        self.nodes[node as usize].start.wrapping_sub(above.start) < above.size
    }

    /// How many strict dominators a node has.
    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.nodes[node as usize].depth
    }

    /// The closest node that dominates both, in logarithmic time. If one is unreachable, the other.
    pub fn common(&self, mut first: u32, second: u32) -> u32 {
        if self.nodes[first as usize].size == 0 {
            return second;
        }
        while self.nodes[second as usize].size != 0 && !self.dominates(first, second) {
            let TreeNode { parent, skip, .. } = self.nodes[first as usize];
            first = if self.dominates(skip, second) { parent } else { skip };
        }
        first
    }

    /// The reachable nodes, each followed by those that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }
}
