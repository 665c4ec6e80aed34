//! How many low bits of a value its users look at, for the guard `low_bits_used`.
//!
//! Demand flows from users to operands, as selection does, and is worked out only as far back as
//! a guard asks.

use dagsmith_desc::Op;

use super::Selector;
use crate::graph::{Dag, Node, NodeId};

const ALL: u32 = u32::MAX;

#[derive(Default, Debug)]
pub(super) struct Demands {
    bits: Vec<u32>,
    /// The nodes from here on have passed their demand to their operands.
    done_from: usize,
    /// Nodes of which a rule needs every bit, whatever the DAG says.
    pinned: Vec<NodeId>,
}

impl Demands {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.bits.clear();
        self.pinned.clear();
    }

    /// The demand on a node, if a guard has asked about it or about an earlier one.
    #[inline]
    pub(super) fn known(&self, id: NodeId) -> Option<u32> {
        self.bits.get(id.index()).copied().filter(|_| id.index() + 1 >= self.done_from)
    }

    #[inline]
    pub(super) fn pin(&mut self, id: NodeId) {
        self.pinned.push(id);
    }
}

impl Selector<'_> {
    /// The number of low bits of the node's value that matter. All of its users have been selected.
    pub(super) fn bits_used(&mut self, id: NodeId) -> u32 {
        let demands = &mut self.worklists.demands;
        if demands.bits.is_empty() {
            demands.bits.resize(self.dag.node_count(), 0);
            demands.done_from = self.dag.node_count();
        }
        for pinned in demands.pinned.drain(..) {
            if let Some(bits) = demands.bits.get_mut(pinned.index()) {
                *bits = ALL;
            }
        }
        if super::is_deferred(self.dag[id].op) {
            return ALL;
        }
        while demands.done_from > id.index() + 1 {
            demands.done_from -= 1;
            let user = NodeId(demands.done_from as u32);
            if !self.out[user].live {
                continue;
            }
            let asked = demands.bits[user.index()];
            for (index, operand) in self.dag.operands(user).iter().enumerate() {
                if !operand.is_token() {
                    let bits = &mut demands.bits[operand.node().index()];
                    *bits = passed_on(self.dag, &self.dag[user], index, asked).max(*bits);
                }
            }
        }
        demands.bits[id.index()]
    }
}

/// The low bits of an operand on which the low `asked` bits of `user` depend.
fn passed_on(dag: &Dag, user: &Node, index: usize, asked: u32) -> u32 {
    use Op::*;
    let second = || dag.as_constant(user.operand(1));
    match (user.op, index) {
        _ if user.ty.is_vector() => ALL,
        (and, 0) => second().map_or(asked, |mask| asked.min(64 - mask.leading_zeros())),
        (shl, 0) if asked != ALL => asked.saturating_sub(second().map_or(0, |by| by as u32)),
        (shl, 0) => second().map_or(ALL, |by| user.ty.bits().saturating_sub(by as u32)),
        (add | sub | mul | and | or | xor, _) | (select, 1..) => asked,
        (trunc, _) => asked.min(user.ty.bits()),
        (sext_inreg, _) => asked.min(user.suffix.bits()),
        (store, 0) => user.suffix.bits(),
        (float_from_bits, _) => user.ty.bits(),
        (shl32 | srl32 | sra32 | rotl32 | rotr32 | sdiv32 | udiv32 | srem32 | urem32, _) => 32,
        (ctlz32 | cttz32 | ctpop32 | si32tofp | ui32tofp, _) => 32,
        _ => ALL,
    }
}
