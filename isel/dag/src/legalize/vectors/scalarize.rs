//! Scalarisation: an operation as one for each lane. Nodes that only move lanes are here too, since
//! in that form a move is a change to a list.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{ByteOrder, Op, OpTraits, Ty};

use super::split::Packed;
use super::{Values, VectorLegalizer};
use crate::graph::{Node, NodeId, Value};

/// Up to this many lanes, a variable index chooses by a select rather than through memory.
const MAX_SELECTED_LANES: usize = 2;

impl VectorLegalizer<'_, '_> {
    /// Writes `node` once for each lane. An operand that is a scalar serves all lanes.
    #[doc(alias = "UnrollVectorOp", alias = "ScalarizeVectorResult")]
    pub(super) fn scalarize(&mut self, id: NodeId, node: &Node, operands: &[Value]) {
        match node.op {
            Op::bitcast => return self.scalarize_bitcast(id, operands[0]),
            Op::reduce | Op::reduce_in_order => {
                let lanes: Values = operands.iter().flat_map(|&it| self.scalars(it)).collect();
                let all = lanes.into_iter().reduce(|x, y| self.dag.binary(node.reduction(), x, y));
                return self.set_lanes(id.value(), all.into_iter().collect());
            }
            _ => {}
        }
        let vector = self.type_of(id.value());
        let scalar = Node { ty: vector.lane, suffix: self.dag.lane_ty(node.suffix), ..*node };
        let mut firsts = Values::new();
        let mut seconds = Values::new();
        for index in 0..vector.lanes as usize {
            let own: Values = operands.iter().map(|&operand| self.lane(operand, index)).collect();
            let (first, second) = self.scalar_operation(scalar, &own);
            firsts.push(first);
            seconds.extend(second);
        }
        self.set_lanes(id.value(), firsts);
        if !seconds.is_empty() {
            self.set_lanes(id.second(), seconds);
        }
    }

    /// The one or two values of `node` on scalars.
    fn scalar_operation(&mut self, node: Node, operands: &[Value]) -> (Value, Option<Value>) {
        let x = operands[0];
        let value = match node.op {
            Op::freeze if self.dag[x].op == Op::undef => self.dag.zero(node.ty),
            Op::bitcast => self.dag.bitcast(x, node.ty),
            op if op.is(OpTraits::PAIR) => {
                let pair = self.dag.add(node, operands);
                return (pair.value(), Some(pair.second()));
            }
            // A constant stays one, so that it can become a part of a constant vector.
            Op::trunc | Op::zext if self.dag[x].op == Op::constant => {
                self.dag.resize(x, node.ty, Extend::Zero)
            }
            Op::sext | Op::anyext if self.dag[x].op == Op::constant => {
                self.dag.resize(x, node.ty, Extend::Sign)
            }
            op => match (operands, op.swapped()) {
                (&[x, y], Some(swapped)) if self.dag[x].op == Op::constant => {
                    self.dag.add(Node { op: swapped, ..node }, &[y, x]).value()
                }
                _ => self.dag.add(node, operands).value(),
            },
        };
        (value, None)
    }

    /// One lane of an old value. A scalar stands for every lane.
    pub(super) fn lane(&mut self, old: Value, index: usize) -> Value {
        match self.vector_type(old) {
            Some(_) => self.lanes(old)[index],
            None => self.rewrite.get(old),
        }
    }

    /// All lanes of an old value. A scalar is its own one lane.
    pub(super) fn scalars(&mut self, old: Value) -> Values {
        match self.vector_type(old) {
            Some(_) => Values::from_slice(self.lanes(old)),
            None => Values::from_elem(self.rewrite.get(old), 1),
        }
    }

    /// Writes `node` if it only makes a vector, takes one apart or moves lanes, and says whether so.
    pub(super) fn move_lanes(&mut self, id: NodeId, node: &Node, operands: &[Value]) -> bool {
        let lane = self.dag.lane_ty(node.ty);
        let count = self.vector_type(id.value()).map_or(1, |vector| vector.lanes as usize);
        let lanes = match node.op {
            Op::undef => Values::from_elem(self.dag.undef(lane), count),
            Op::splat => Values::from_elem(self.rewrite.get(operands[0]), count),
            Op::build_vector => {
                let mut lanes = self.rewrite.operands(id);
                lanes.resize(count, self.dag.undef(lane));
                lanes
            }
            Op::vector_shuffle => self.shuffle_lanes(node, operands),
            Op::extract_element => {
                Values::from_elem(self.extract_element(lane, operands[0], operands[1]), 1)
            }
            Op::insert_element => self.insert_element(operands),
            // These two carry a vector into and out of the registers of other blocks and of calls.
            Op::build_parts => {
                let width = self.type_of(id.value()).lane_width();
                let parts = self.rewrite.operands(id);
                let registers = parts.into_iter().flat_map(|part| self.split_up(part)).collect();
                self.set_registers(id.value(), Packed { registers, width, count });
                return true;
            }
            Op::extract_part => {
                let width = self.type_of(operands[0]).lane_width();
                let index = node.part_index() as usize;
                Values::from_elem(self.whole_register(node.ty, operands[0], width, index), 1)
            }
            _ => return false,
        };
        self.set_lanes(id.value(), lanes);
        true
    }

    fn shuffle_lanes(&mut self, node: &Node, sources: &[Value]) -> Values {
        let source = self.type_of(sources[0]);
        let mask = self.dag.shuffle_mask(node).to_vec();
        for &vector in sources {
            if let Some(lanes) = self.lanes_behind_mask(vector) {
                self.forms(vector).lanes = Some(lanes);
            }
        }
        let pick = |index: u32| match sources.get((index / source.lanes) as usize) {
            Some(&vector) => self.lanes(vector)[(index % source.lanes) as usize],
            None => self.dag.undef(source.lane),
        };
        mask.into_iter().map(pick).collect()
    }

    fn extract_element(&mut self, lane: Ty, vector: Value, index: Value) -> Value {
        let index = self.rewrite.get(index);
        if let Some(fixed) = self.dag.as_lane_number(index) {
            let found = self.lanes(vector).get(fixed as usize).copied();
            return found.unwrap_or_else(|| self.dag.undef(lane));
        }
        let index = self.dag.resize(index, self.machine.pointer(), Extend::Zero);
        let count = self.type_of(vector).lanes as usize;
        if count > MAX_SELECTED_LANES {
            return self.extract_through_memory(vector, index);
        }
        let [first, last] = [0, count - 1].map(|position| self.lanes(vector)[position]);
        let is_first = self.dag.compare_with(Op::seteq, index, 0);
        self.dag.select(is_first, first, last)
    }

    fn insert_element(&mut self, operands: &[Value]) -> Values {
        let vector = operands[0];
        let [new, index] = [1, 2].map(|at| self.rewrite.get(operands[at]));
        // The last user takes the list itself, so that a chain of insertions copies nothing.
        self.lanes(vector);
        let forms = self.forms(vector);
        let lanes = if forms.users_left == 1 { forms.lanes.take() } else { forms.lanes.clone() };
        let mut lanes = lanes.expect("they were just made");
        if let Some(fixed) = self.dag.as_lane_number(index) {
            // With an index out of range the result is poison, so any lanes will do.
            if let Some(lane) = lanes.get_mut(fixed as usize) {
                *lane = new;
            }
            return lanes;
        }
        let needed = Ty::int((lanes.len().ilog2() + 1).max(self.word.bits()));
        let index = self.dag.resize(index, needed, Extend::Zero);
        for (position, lane) in lanes.iter_mut().enumerate() {
            let is_here = self.dag.compare_with(Op::seteq, index, position as i64);
            *lane = self.dag.select(is_here, new, *lane);
        }
        lanes
    }

    fn scalarize_bitcast(&mut self, id: NodeId, source: Value) {
        let from = self.scalars(source);
        let ty = self.rewrite.old[id].ty;
        let count = self.vector_type(id.value()).map_or(1, |vector| vector.lanes as usize);
        let lanes = self.regroup(&from, self.dag.lane_ty(ty), count);
        self.set_lanes(id.value(), lanes);
    }

    /// The bits of `from` as `count` scalars of type `to`.
    pub(super) fn regroup(&mut self, from: &[Value], to: Ty, count: usize) -> Values {
        if from.len() == count {
            return from.iter().map(|&lane| self.dag.bitcast(lane, to)).collect();
        }
        // The smallest run of bits that is whole lanes of both kinds.
        let from_ty = self.dag.ty(from[0]).as_int();
        let mut runs = (to.bits()..=Ty::MAX_OPERAND_BITS).step_by(to.bits() as usize);
        let Some(run) = runs.find(|bits| bits.is_multiple_of(from_ty.bits())) else {
            let limit = Ty::MAX_OPERAND_BITS;
            let message =
                format!("lanes of {from_ty} cannot be regrouped as {to} within {limit} bits");
            return self.fail(message, to, count);
        };
        let is_big_endian = self.machine.target().hooks.byte_order == ByteOrder::Big;
        let parts = run / to.bits();
        let mut lanes = Values::with_capacity(count);
        for group in from.chunks((run / from_ty.bits()) as usize) {
            let mut pieces: Values =
                group.iter().map(|&it| self.dag.bitcast(it, from_ty)).collect();
            if is_big_endian {
                pieces.reverse();
            }
            let whole = match pieces[..] {
                [only] => only,
                _ => self.dag.op(Op::build_parts, Ty::int(run), &pieces),
            };
            for position in 0..parts {
                let index = if is_big_endian { parts - 1 - position } else { position };
                let bits = if parts == 1 {
                    whole
                } else {
                    self.dag.extract_part(to.as_int(), whole, index)
                };
                lanes.push(self.dag.bitcast(bits, to));
            }
        }
        lanes
    }
}
