//! Loads and stores of vectors, as accesses to registers and to lanes that together touch exactly
//! the vector's bytes. A narrow vector, or the end of a wide one, is accessed as a float, which the
//! same registers hold.

use std::ops::Range;

use dagsmith_desc::{Op, Ty};
use smallvec::SmallVec;

use super::split::{Packed, lanes_in_register};
use super::{Values, VectorLegalizer};
use crate::graph::vector::VectorType;
use crate::graph::{Dag, Memory, Node, NodeId, Value};

/// An access to several lanes at once.
struct Piece {
    ty: Ty,
    lanes: Range<usize>,
}

/// An old vector as a table on the stack, and the chain that has stored it.
#[derive(Clone, Copy)]
pub(super) struct Indexed {
    old: Value,
    base: Value,
    chain: Value,
}

/// Where a vector lies in memory, and the chain that its accesses take.
#[derive(Clone, Copy)]
struct Location {
    base: Value,
    memory: Memory,
    chain: Value,
}

impl VectorLegalizer<'_, '_> {
    /// Writes the access `node`, and gives its chain.
    pub(super) fn access_memory(&mut self, id: NodeId, node: &Node, operands: &[Value]) -> Value {
        let chain = self.rewrite.get(operands[operands.len() - 1]);
        let at = |this: &Self, address| Location {
            base: this.rewrite.get(address),
            memory: node.memory(),
            chain,
        };
        match node.op {
            Op::load => self.load_vector(id.value(), at(self, operands[0])),
            Op::store => self.store_vector(operands[0], at(self, operands[1])),
            _ => self.access_masked(id, node, operands, chain),
        }
    }

    /// The accesses that cover the first lanes of `vector`, each at least two of them.
    fn pieces(&self, vector: VectorType) -> SmallVec<[Piece; 2]> {
        let mut pieces = SmallVec::new();
        let Some(width) = self.working_width(vector) else { return pieces };
        let mut done = 0;
        for ty in [self.machine.widest_vector(), Ty::v128, Ty::f64, Ty::f32] {
            let each = (ty.bits() / width) as usize;
            let is_usable =
                each > 1 && ty.shape().is_none_or(|it| self.has_rule(Op::first_lane, it));
            while is_usable && done + each <= vector.lanes as usize {
                pieces.push(Piece { ty, lanes: done..done + each });
                done += each;
            }
        }
        pieces
    }

    /// The one integer that a vector is in memory, if its lanes are not whole bytes.
    fn as_bit_string(&mut self, vector: VectorType) -> Option<Ty> {
        if vector.lane.bits().is_multiple_of(8) {
            return None;
        }
        let limit = Ty::MAX_OPERAND_BITS;
        if vector.bits() > limit.into() {
            let message = format!("a vector of {} in memory has at most {limit} bits", vector.lane);
            self.fail(message, self.word, 0);
        }
        Some(Ty::int(vector.bits().min(limit.into()) as u32))
    }

    fn load_at(&mut self, ty: Ty, at: Location, offset: i64, chains: &mut Values) -> Value {
        let address = self.dag.offset(at.base, offset);
        let load = self.dag.load(ty, address, at.chain, at.memory.at(offset));
        chains.push(load.chain());
        load.value()
    }

    fn store_at(&mut self, value: Value, at: Location, offset: i64, chains: &mut Values) {
        if self.dag[value].op != Op::undef || at.memory.volatile {
            let address = self.dag.offset(at.base, offset);
            let memory = at.memory.at(offset);
            chains.push(self.dag.store(self.dag.ty(value), value, address, at.chain, memory));
        }
    }

    fn load_vector(&mut self, old: Value, at: Location) -> Value {
        let vector = self.type_of(old);
        let count = vector.lanes as usize;
        let mut chains = Values::new();
        if let Some(whole) = self.as_bit_string(vector) {
            let bits = self.load_at(whole, at, 0, &mut chains);
            let lanes = self.regroup(&[bits], vector.lane, count);
            self.set_lanes(old, lanes);
            return chains[0];
        }
        let width = vector.lane.bits();
        let offset_of = |lane: usize| lane as i64 * i64::from(vector.lane.bytes());
        let pieces = self.pieces(vector);
        let mut loaded = SmallVec::<[Packed; 2]>::new();
        for piece in &pieces {
            let bits = self.load_at(piece.ty, at, offset_of(piece.lanes.start), &mut chains);
            let shape = piece.ty.shape();
            let register = shape.map_or(bits, |it| self.on_lanes(Op::first_lane, it, &[bits]));
            loaded.push(Packed {
                registers: self.split_up(register),
                width,
                count: piece.lanes.len(),
            });
        }
        let registers: Values = loaded.iter().flat_map(|it| it.registers.iter().copied()).collect();
        let done = pieces.last().map_or(0, |piece| piece.lanes.end);
        if done == count && registers.len() == count.div_ceil(lanes_in_register(width)) {
            self.set_registers(old, Packed { registers, width, count });
        } else {
            let mut lanes = Values::new();
            for packed in &loaded {
                lanes.extend(self.unpack(packed, vector.lane));
            }
            lanes.extend(
                (done..count).map(|it| self.load_at(vector.lane, at, offset_of(it), &mut chains)),
            );
            self.set_lanes(old, lanes);
        }
        self.dag.token_factor(&chains)
    }

    fn store_vector(&mut self, old: Value, at: Location) -> Value {
        let vector = self.type_of(old);
        let mut chains = Values::new();
        if let Some(whole) = self.as_bit_string(vector) {
            let lanes = self.scalars(old);
            let bits = self.regroup(&lanes, whole, 1)[0];
            self.store_at(bits, at, 0, &mut chains);
            return chains.first().copied().unwrap_or(at.chain);
        }
        let offset_of = |lane: usize| lane as i64 * i64::from(vector.lane.bytes());
        let mut pieces = self.pieces(vector);
        if !pieces.is_empty() && !at.memory.volatile && !self.is_worth_packing(old) {
            pieces.clear();
        }
        for piece in &pieces {
            let register = self.register_from(old, piece.lanes.clone());
            let bits = piece.ty.shape().map_or(register, |shape| self.first_float(shape, register));
            self.store_at(bits, at, offset_of(piece.lanes.start), &mut chains);
        }
        for index in pieces.last().map_or(0, |piece| piece.lanes.end)..vector.lanes as usize {
            let lane = self.lanes(old)[index];
            self.store_at(lane, at, offset_of(index), &mut chains);
        }
        if chains.is_empty() { at.chain } else { self.dag.token_factor(&chains) }
    }

    /// Whether a store of the old vector had better go through registers than lane by lane.
    fn is_worth_packing(&mut self, old: Value) -> bool {
        if self.present_width(old).is_some() {
            return true;
        }
        let lanes = self.scalars(old);
        let is_constant =
            |&lane: &Value| matches!(self.dag[lane].op, Op::constant | Op::float_constant);
        let fills_register = lanes.len() >= lanes_in_register(self.type_of(old).lane.bits());
        lanes.len() > 2 && lanes.iter().all(|&lane| lane == lanes[0])
            || fills_register && lanes.iter().all(is_constant)
    }

    /// A register that starts with these `lanes` of the old vector.
    fn register_from(&mut self, old: Value, lanes: Range<usize>) -> Value {
        let width = self.type_of(old).lane.bits();
        let each = lanes_in_register(width);
        let registers = match &self.forms(old).registers {
            Some(packed) if lanes.start.is_multiple_of(each) => {
                Values::from_slice(&packed.registers[lanes.start / each..lanes.end.div_ceil(each)])
            }
            _ => {
                let own = Values::from_slice(&self.lanes(old)[lanes]);
                self.pack(&own, width).registers
            }
        };
        if registers.len() == 1 { registers[0] } else { self.join(&registers) }
    }

    fn first_float(&mut self, shape: Ty, register: Value) -> Value {
        match self.dag[register] {
            node if (node.op, node.suffix) == (Op::first_lane, shape) => node.operand(0),
            _ => self.extract(shape, register, 0),
        }
    }

    /// The lane of the old vector that the variable `index` names, from a table on the stack.
    pub(super) fn extract_through_memory(&mut self, old: Value, index: Value) -> Value {
        let VectorType { lane, lanes } = self.type_of(old);
        // The table has room for every index under the mask, so one out of range reads no further.
        let stride = lane.bytes().next_power_of_two();
        let room = lanes.next_power_of_two();
        let size = u64::from(stride) * u64::from(room);
        let memory = Memory::aligned(size.min(self.machine.abi().c.stack_align.into()) as u32);
        let known = self.indexed.filter(|it| it.old == old);
        let base = known.map_or_else(|| self.temporary(size, memory.align), |it| it.base);
        let table = Location { base, memory, chain: Dag::ENTRY };
        let chain = if let Some(known) = known {
            known.chain
        } else if lane.bits() == 8 * stride {
            self.store_vector(old, table)
        } else {
            let mut chains = Values::new();
            for (scalar, position) in self.scalars(old).into_iter().zip(0..) {
                self.store_at(scalar, table, position * i64::from(stride), &mut chains);
            }
            self.dag.token_factor(&chains)
        };
        self.indexed = Some(Indexed { old, base, chain });
        if chain == Dag::ENTRY {
            return self.dag.undef(lane);
        }
        let index = self.dag.with_number(Op::and, index, i64::from(room) - 1);
        let offset = self.dag.with_number(Op::shl, index, stride.ilog2().into());
        let address = self.dag.binary(Op::add, table.base, offset);
        self.dag.load(lane, address, chain, memory.at(stride.into())).value()
    }

    /// A masked access. A lane that is off goes to a slot of its own, so nothing branches.
    fn access_masked(
        &mut self,
        id: NodeId,
        node: &Node,
        operands: &[Value],
        mut chain: Value,
    ) -> Value {
        let stores = matches!(node.op, Op::masked_store | Op::compress_store);
        let (data, pointer, mask) = match *operands {
            [data, pointer, mask, _] if stores => (data, pointer, mask),
            [pointer, mask, otherwise, _] => (otherwise, pointer, mask),
            _ => unreachable!("a masked access has three values and a chain"),
        };
        let is_scattered = self.vector_type(pointer).is_some();
        let is_dense = matches!(node.op, Op::expand_load | Op::compress_store);
        let lane_ty = self.type_of(data).lane;
        let size = i64::from(lane_ty.bytes());
        let memory = Memory::aligned(node.memory().align.min(self.word.bytes())).at(size);
        let spare = self.temporary(size as u64, memory.align);

        let mut lanes = self.scalars(data);
        let mut loads = Values::new();
        let mut next = self.lane(pointer, 0);
        for (index, lane) in lanes.iter_mut().enumerate() {
            let is_on = self.lane(mask, index);
            let wanted = if is_scattered { self.lane(pointer, index) } else { next };
            let base = self.dag.select(is_on, wanted, spare);
            if stores {
                chain = self.dag.store(lane_ty, *lane, base, chain, memory);
            } else {
                let loaded = self.load_at(lane_ty, Location { base, memory, chain }, 0, &mut loads);
                *lane = self.dag.select(is_on, loaded, *lane);
            }
            let after = self.dag.offset(next, size);
            next = if is_dense { self.dag.select(is_on, after, next) } else { after };
        }
        if stores {
            return chain;
        }
        self.set_lanes(id.value(), lanes);
        self.dag.token_factor(&loads)
    }
}
