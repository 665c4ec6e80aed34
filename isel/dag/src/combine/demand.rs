//! Simplifies a value for a user that reads only some of its bits.
//!
//! An operation that does not touch those bits is bypassed. One that has no other user is rebuilt
//! from operands that are simplified in turn. LLVM calls this `SimplifyDemandedBits`.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, tree};
use crate::graph::known_bits::{fill_down, low_bits};
use crate::graph::{Node, Value};

/// How many operators deep a demand reaches.
const REACH: u32 = 4;

/// What a user asks of a value.
#[derive(Clone, Copy)]
struct Demand {
    bits: u64,
    reach: u32,
    /// No other user is between the one that asks and the value.
    alone: bool,
}

impl Combiner<'_, '_> {
    /// A value that agrees with `x` in `bits`, and is no more expensive.
    #[inline]
    pub(super) fn demand(&mut self, x: Value, bits: u64) -> Value {
        if !self.is_on(Combines::BITS) {
            return x;
        }
        self.meet(x, Demand { bits, reach: REACH, alone: true })
    }

    #[inline]
    fn meet(&mut self, x: Value, demand: Demand) -> Value {
        use Op::*;
        let op = self.op(x);
        if demand.reach == 0
            || !matches!(
                op,
                and | or
                    | xor
                    | add
                    | sub
                    | mul
                    | shl
                    | srl
                    | sra
                    | srl32
                    | sra32
                    | shl32
                    | sext_inreg
                    | select
                    | zext
                    | sext
            )
        {
            return x;
        }
        let node = self.dag[x];
        let demand = Demand {
            bits: demand.bits & node.ty.mask(),
            reach: demand.reach - 1,
            alone: demand.alone && self.has_one_use(x),
        };
        let known = self.known(x);
        if demand.bits & !(known.zeros | known.ones) == 0 {
            self.constant(node.ty, known.ones as i64)
        } else if let Some(source) = self.pass_by(&node, demand) {
            self.meet(source, demand)
        } else if demand.alone && demand.bits != node.ty.mask() {
            self.remake(&node, demand).unwrap_or(x)
        } else {
            x
        }
    }

    /// The operand of `node` that already has the demanded bits.
    fn pass_by(&mut self, node: &Node, demand: Demand) -> Option<Value> {
        let x = node.operand(0);
        if node.op == Op::sext_inreg {
            // Beside an operator that extends for free, the plain one would be a second instruction.
            let duplicates = !demand.alone && self.extends_itself(x, node.suffix);
            return (demand.bits <= node.suffix.mask() && !duplicates).then_some(x);
        } else if !matches!(node.op, Op::and | Op::or | Op::xor | Op::add | Op::sub) {
            return None;
        }
        let y = node.operand(1);
        let left = self.known(x);
        let right = self.known(y);
        let (bits, keeps_left, keeps_right) = match node.op {
            Op::and => (demand.bits, right.ones | left.zeros, left.ones | right.zeros),
            Op::or => (demand.bits, right.zeros | left.ones, left.zeros | right.ones),
            Op::xor => (demand.bits, right.zeros, left.zeros),
            Op::add => (fill_down(demand.bits), right.zeros, left.zeros),
            _ => (fill_down(demand.bits), right.zeros, 0),
        };
        [(x, keeps_left), (y, keeps_right)]
            .into_iter()
            .find(|(_, kept)| bits & !kept == 0)
            .map(|(source, _)| source)
    }

    fn remake(&mut self, node: &Node, demand: Demand) -> Option<Value> {
        use Op::*;
        let op = node.op;
        let ty = node.ty;
        let x = node.operand(0);
        let bits = demand.bits;
        let asking = |bits| Demand { bits, ..demand };
        match op {
            zext | sext => (bits <= self.dag.ty(x).mask()).then(|| self.convert(anyext, ty, x)),
            sext_inreg => None,
            select => {
                let arms = [node.operand(1), node.operand(2)];
                let needed = arms.map(|arm| self.meet(arm, demand));
                (needed != arms).then(|| self.select(x, needed[0], needed[1]))
            }
            and | or | xor | add | sub | mul => {
                let y = node.operand(1);
                let bits = if matches!(op, and | or | xor) { bits } else { fill_down(bits) };
                let needed = match self.dag.as_constant(y) {
                    Some(c) => {
                        let cheaper = self.cheapest_constant(op, ty, c, bits);
                        let through = if op == and { bits & cheaper as u64 } else { bits };
                        [self.meet(x, asking(through)), self.constant(ty, cheaper)]
                    }
                    None => [x, y].map(|operand| self.meet(operand, asking(bits))),
                };
                (needed != [x, y]).then(|| self.binary(op, needed[0], needed[1]))
            }
            _ => self.remake_shift(node, demand),
        }
    }

    fn remake_shift(&mut self, node: &Node, demand: Demand) -> Option<Value> {
        use Op::*;
        let op = node.op;
        let ty = node.ty;
        let x = node.operand(0);
        let y = node.operand(1);
        let width = if matches!(op, shl | srl | sra) { ty.bits() } else { 32 };
        let amount =
            self.dag.as_constant(y).filter(|amount| (1..width.into()).contains(amount))? as u32;
        let (plain, bits) = match op {
            shl | shl32 if demand.bits <= low_bits(width) => (shl, demand.bits >> amount),
            srl => (srl, demand.bits << amount),
            sra | srl32 | sra32 if demand.bits <= low_bits(width - amount) => {
                (srl, demand.bits << amount)
            }
            _ => return None,
        };
        let needed = self.meet(x, Demand { bits, ..demand });
        (needed != x || plain != op).then(|| tree!(self, ({plain} needed y)))
    }

    /// The second operand for `op` that is cheapest among those that agree with `c` in `bits`.
    pub(super) fn cheapest_constant(&self, op: Op, ty: Ty, c: i64, bits: u64) -> i64 {
        let bits = bits & ty.mask();
        if bits == ty.mask() || bits == 0 {
            return c;
        }
        let mut best = (self.immediate_cost(op, ty, c), c);
        if best.0 > 0 {
            let least = c & bits as i64;
            let most = c | !bits as i64;
            let signed = Ty::int(64 - bits.leading_zeros()).wrap(c);
            for candidate in [signed, least, most].map(|candidate| ty.wrap(candidate)) {
                let cost =
                    if candidate == c { best.0 } else { self.immediate_cost(op, ty, candidate) };
                if cost < best.0 {
                    best = (cost, candidate);
                }
            }
        }
        best.1
    }
}
