//! Decides at which bundles a value is better off in a register than in memory.
//!
//! Each bundle has a bias, and blocks tie pairs of bundles, at a cost if they disagree. The best
//! answer is a minimum cut. This finds a near one in linear time: all bundles start in the register,
//! and each leaves it once that is no worse, so reloads come late and spills early.

use crate::line::NONE;
use crate::sets::DenseMap;

/// Makes a tie slightly weaker than it is, so that rounding does not decide a draw.
const DRAW: f64 = 0.999;

#[derive(Clone, Copy)]
struct Node {
    bundle: u32,
    /// What is saved if the value is in the register here, whatever the neighbours do.
    bias: f64,
    /// The same, given the neighbours that are still in the register.
    advantage: f64,
    /// It may gain from the register, so all its blocks are looked at.
    wanted: bool,
    barred: bool,
    in_register: bool,
    last_tie: u32,
}

#[derive(Clone, Copy)]
struct Tie {
    other: u32,
    /// The cost if only this end is in the register.
    alone: f32,
    /// The cost if only the other end is.
    left_out: f32,
    previous: u32,
}

/// A bundle at which the value is in the register, and the connected region that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub bundle: u32,
    pub region: u32,
}

#[derive(Default)]
pub(super) struct Network {
    numbers: DenseMap,
    nodes: Vec<Node>,
    ties: Vec<Tie>,
    work: Vec<u32>,
}

impl Network {
    pub fn reset(&mut self, bundles: usize) {
        self.numbers.reset(bundles);
        self.nodes.clear();
        self.ties.clear();
        self.work.clear();
    }

    #[inline]
    fn node(&mut self, bundle: u32) -> u32 {
        self.numbers.get(bundle).unwrap_or_else(|| {
            self.numbers.insert(bundle, self.nodes.len() as u32);
            let (wanted, barred, in_register) = (false, false, true);
            self.nodes.push(Node {
                bundle,
                bias: 0.0,
                advantage: 0.0,
                wanted,
                barred,
                in_register,
                last_tie: NONE,
            });
            self.nodes.len() as u32 - 1
        })
    }

    #[inline]
    fn want(&mut self, node: u32) {
        if !std::mem::replace(&mut self.nodes[node as usize].wanted, true) {
            self.work.push(node);
        }
    }

    #[inline]
    pub fn bias(&mut self, bundle: u32, saving: f32) {
        let node = self.node(bundle);
        self.nodes[node as usize].bias += f64::from(saving);
        if saving > 0.0 {
            self.want(node);
        }
    }

    /// The register is not to be had at `bundle`.
    #[inline]
    pub fn bar(&mut self, bundle: u32) {
        let node = self.node(bundle);
        self.nodes[node as usize].barred = true;
    }

    #[inline]
    pub fn is_barred(&self, bundle: u32) -> bool {
        self.numbers.get(bundle).is_some_and(|node| self.nodes[node as usize].barred)
    }

    /// A block leads from `entry` to `exit`, and may spill or reload the value at these costs.
    #[inline]
    pub fn tie(&mut self, entry: u32, exit: u32, spill: f32, reload: f32) {
        if entry == exit {
            return;
        }
        let (entry, exit) = (self.node(entry), self.node(exit));
        for (node, other, alone, left_out) in
            [(entry, exit, spill, reload), (exit, entry, reload, spill)]
        {
            let end = &mut self.nodes[node as usize];
            end.advantage += f64::from(left_out) * DRAW;
            let previous = std::mem::replace(&mut end.last_tie, self.ties.len() as u32);
            self.ties.push(Tie { other, alone, left_out, previous });
            self.want(node);
        }
    }

    /// A bundle whose blocks have yet to be looked at.
    #[inline]
    pub fn next_wanted(&mut self) -> Option<u32> {
        self.work.pop().map(|node| self.nodes[node as usize].bundle)
    }

    /// Lists the regions that save anything, and gives the sum that they save.
    pub fn solve(&mut self, members: &mut Vec<Member>) -> f32 {
        self.erode();
        members.clear();
        let (mut total, mut region) = (0.0, 0);
        for seed in 0..self.nodes.len() as u32 {
            if !self.nodes[seed as usize].in_register || !self.nodes[seed as usize].wanted {
                continue;
            }
            let first = members.len();
            let saving = self.gather(seed, region, members);
            if saving > 0.0 {
                (total, region) = (total + saving, region + 1);
            } else {
                members.truncate(first);
            }
        }
        total as f32
    }

    fn erode(&mut self) {
        for (node, number) in self.nodes.iter_mut().zip(0..) {
            node.advantage += node.bias;
            if node.barred || !node.wanted || node.advantage < 0.0 {
                node.in_register = false;
                self.work.push(number);
            }
        }
        while let Some(node) = self.work.pop() {
            let mut next = self.nodes[node as usize].last_tie;
            while let Some(tie) = self.ties.get(next as usize) {
                let other = &mut self.nodes[tie.other as usize];
                other.advantage -= f64::from(tie.alone) * DRAW + f64::from(tie.left_out);
                if other.in_register && other.advantage <= 0.0 {
                    other.in_register = false;
                    self.work.push(tie.other);
                }
                next = tie.previous;
            }
        }
    }

    /// Lists the region around `seed`, whose nodes are then no longer `wanted`, and gives its saving.
    fn gather(&mut self, seed: u32, region: u32, members: &mut Vec<Member>) -> f64 {
        let mut saving = 0.0;
        self.nodes[seed as usize].wanted = false;
        self.work.push(seed);
        while let Some(node) = self.work.pop() {
            let Node { bundle, bias, last_tie: mut next, .. } = self.nodes[node as usize];
            members.push(Member { bundle, region });
            saving += bias;
            while let Some(tie) = self.ties.get(next as usize) {
                let other = &mut self.nodes[tie.other as usize];
                if !other.in_register {
                    saving -= f64::from(tie.alone);
                } else if std::mem::take(&mut other.wanted) {
                    self.work.push(tie.other);
                }
                next = tie.previous;
            }
        }
        saving
    }
}
