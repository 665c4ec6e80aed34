//! Decides at which bundles a value is better off in a register than in memory.
//!
//! The bundles are the nodes of a graph. Each has a *bias*: what the blocks next to it save if the
//! value is in the register there. A block through which the value can stay in the register *links*
//! the bundles at its two sides, with the cost of a spill or a reload if they disagree.
//!
//! The best answer is a minimum cut. This finds a near one in linear time. All bundles start in the
//! register. Each leaves it once that is no worse, given the neighbours that remain, and never comes
//! back. So reloads come late and spills early.

use crate::model::Bundle;
use crate::split::editor::PartNumber;
use crate::support::{DenseMap, Id, IdVec, Maybe, id_types};

/// Makes a link slightly weaker than it is, so that rounding does not decide a draw.
const DRAW: f64 = 0.999;

id_types! {
    struct NodeId;
    struct LinkId;
}

#[derive(Clone, Copy)]
struct Node {
    bundle: Bundle,
    /// What is saved if the value is in the register here, whatever the neighbours do.
    bias: f64,
    /// What is saved if the value is in the register here, given the neighbours that still are.
    advantage: f64,
    /// It may gain from the register, so all its blocks are looked at.
    is_active: bool,
    is_forbidden: bool,
    in_register: bool,
    last_link: Maybe<LinkId>,
}

/// A block between two bundles, as one of them sees it.
#[derive(Clone, Copy)]
struct Link {
    other: NodeId,
    /// The cost if only this end is in the register.
    alone: f32,
    /// The cost if only the other end is in the register.
    left_out: f32,
    previous: Maybe<LinkId>,
}

/// A bundle at which the value is in the register, and the connected region that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct RegionBundle {
    pub bundle: Bundle,
    pub region: PartNumber,
}

#[doc(alias = "SpillPlacement")]
#[derive(Default)]
pub(super) struct Solver {
    node_of: DenseMap<Bundle, NodeId>,
    nodes: IdVec<NodeId, Node>,
    links: IdVec<LinkId, Link>,
    worklist: Vec<NodeId>,
}

impl Solver {
    /// Starts a trial. `bundles` is past the number of every bundle.
    pub fn reset(&mut self, bundles: usize) {
        self.node_of.reset(bundles);
        self.nodes.clear();
        self.links.clear();
        self.worklist.clear();
    }

    #[inline]
    fn node(&mut self, bundle: Bundle) -> NodeId {
        self.node_of.get(bundle).unwrap_or_else(|| {
            self.node_of.insert(bundle, self.nodes.next_id());
            self.nodes.push(Node {
                bundle,
                bias: 0.0,
                advantage: 0.0,
                is_active: false,
                is_forbidden: false,
                in_register: true,
                last_link: Maybe::NONE,
            })
        })
    }

    #[inline]
    fn activate(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.nodes[node].is_active, true) {
            self.worklist.push(node);
        }
    }

    /// An active bundle whose blocks have yet to be looked at.
    #[inline]
    pub fn next_active(&mut self) -> Option<Bundle> {
        self.worklist.pop().map(|node| self.nodes[node].bundle)
    }

    /// Records that having the value in the register at `bundle` saves this much.
    #[inline(always)]
    pub fn add_bias(&mut self, bundle: Bundle, saving: f32) {
        let node = self.node(bundle);
        self.nodes[node].bias += f64::from(saving);
        if saving > 0.0 {
            self.activate(node);
        }
    }

    /// Records that the value cannot be in the register at `bundle`.
    #[doc(alias = "MustSpill")]
    #[inline]
    pub fn forbid(&mut self, bundle: Bundle) {
        let node = self.node(bundle);
        self.nodes[node].is_forbidden = true;
    }

    #[inline]
    pub fn is_forbidden(&self, bundle: Bundle) -> bool {
        self.node_of.get(bundle).is_some_and(|node| self.nodes[node].is_forbidden)
    }

    /// Records a block that leads from `entry` to `exit`, and can spill or reload at these costs.
    #[inline]
    pub fn link(&mut self, entry: Bundle, exit: Bundle, spill: f32, reload: f32) {
        if entry != exit {
            let entry = self.node(entry);
            let exit = self.node(exit);
            self.add_link(entry, exit, spill, reload);
            self.add_link(exit, entry, reload, spill);
        }
    }

    #[inline]
    fn add_link(&mut self, node: NodeId, other: NodeId, alone: f32, left_out: f32) {
        let end = &mut self.nodes[node];
        end.advantage += f64::from(left_out) * DRAW;
        let previous = end.last_link.replace(self.links.next_id());
        self.links.push(Link { other, alone, left_out, previous });
        self.activate(node);
    }

    /// Replaces `regions` with those that save anything, and returns the sum that they save.
    pub fn solve(&mut self, regions: &mut Vec<RegionBundle>) -> f32 {
        self.remove_losing_nodes();
        regions.clear();
        let mut total = 0.0;
        let mut region = PartNumber::new(0);
        for seed in self.nodes.ids() {
            if !self.nodes[seed].in_register || !self.nodes[seed].is_active {
                continue;
            }
            let first = regions.len();
            let saving = self.gather_region(seed, region, regions);
            if saving > 0.0 {
                total += saving;
                region = region.next();
            } else {
                regions.truncate(first);
            }
        }
        total as f32
    }

    /// Takes nodes out of the register until each that remains is better off in it.
    fn remove_losing_nodes(&mut self) {
        for (id, node) in self.nodes.ids().zip(self.nodes.iter_mut()) {
            node.advantage += node.bias;
            if node.is_forbidden || !node.is_active || node.advantage < 0.0 {
                node.in_register = false;
                self.worklist.push(id);
            }
        }
        while let Some(removed) = self.worklist.pop() {
            for link in self.links.chain(self.nodes[removed].last_link, |link| link.previous) {
                let other = &mut self.nodes[link.other];
                other.advantage -= f64::from(link.alone) * DRAW + f64::from(link.left_out);
                if other.in_register && other.advantage <= 0.0 {
                    other.in_register = false;
                    self.worklist.push(link.other);
                }
            }
        }
    }

    /// Lists the region around `seed`, whose nodes are then no longer active, and returns its saving.
    fn gather_region(
        &mut self,
        seed: NodeId,
        region: PartNumber,
        regions: &mut Vec<RegionBundle>,
    ) -> f64 {
        let mut saving = 0.0;
        self.nodes[seed].is_active = false;
        self.worklist.push(seed);
        while let Some(node) = self.worklist.pop() {
            let Node { bundle, bias, last_link, .. } = self.nodes[node];
            regions.push(RegionBundle { bundle, region });
            saving += bias;
            for link in self.links.chain(last_link, |link| link.previous) {
                let other = &mut self.nodes[link.other];
                if !other.in_register {
                    saving -= f64::from(link.alone);
                } else if std::mem::take(&mut other.is_active) {
                    self.worklist.push(link.other);
                }
            }
        }
        saving
    }
}
