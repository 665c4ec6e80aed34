//! The nodes that stand for IR values, and the virtual registers that carry them between blocks.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Type, ValueKind};
use dagsmith_mir::{Register, SlotId};
use smallvec::{SmallVec, smallvec};

use super::DagBuilder;
use super::parts::Boundary;
use super::types::leaf_count;
use crate::function::info::ValueUses;
use crate::graph::{Dag, Node, Parts, Value};
use crate::options::Optional;

/// The nodes of a value of any type: one for each leaf.
pub(super) type Nodes = SmallVec<[Value; 4]>;

/// Where an IR value is.
#[derive(Clone, Copy)]
pub(super) struct ValueLocation {
    /// The DAG in which `node` holds.
    stamp: u32,
    /// For a scalar, its node. Otherwise where its leaves start in the builder's table.
    node: Value,
    pub storage: Storage,
}

/// Where other blocks find a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Storage {
    None,
    /// In consecutive virtual registers. A narrow scalar is extended as it says.
    Registers(Register, Extend),
    /// It is the address of the slot.
    Address(SlotId),
    /// It is in the slot.
    Memory(SlotId),
}

impl ValueLocation {
    pub const NOWHERE: ValueLocation =
        ValueLocation { stamp: 0, node: Value::NONE, storage: Storage::None };
}

/// A scalar that was put in registers for a later machine block.
#[derive(Clone, Copy)]
#[doc(alias = "RegsForValue")]
pub(crate) struct ValueRegisters {
    pub ty: Ty,
    pub first: Register,
    /// Its node in the DAG that exported it, which has this stamp.
    node: Value,
    stamp: u32,
}

impl ValueRegisters {
    #[inline]
    pub fn new(ty: Ty, first: Register) -> ValueRegisters {
        ValueRegisters { ty, first, node: Value::NONE, stamp: 0 }
    }
}

#[inline]
pub(super) fn nth_register(first: Register, index: u32) -> Register {
    Register::from_code(first.code() + index)
}

impl DagBuilder<'_> {
    /// The node of a scalar.
    #[inline(always)]
    pub(super) fn value(&mut self, value: ir::Value) -> Value {
        let location = &self.buffers.value_map[value.index()];
        if location.stamp == self.stamp { location.node } else { self.fetch(value) }
    }

    /// What the table has for `value`, if this DAG has defined or used it.
    pub(super) fn node_here(&self, value: ir::Value) -> Option<Value> {
        let location = &self.buffers.value_map[value.index()];
        (location.stamp == self.stamp).then_some(location.node)
    }

    fn fetch(&mut self, value: ir::Value) -> Value {
        let ty = self.ty(self.body.ty(value));
        let node = match self.buffers.value_map[value.index()].storage {
            // A DAG fetches a value once, so there is no equal node to look for.
            Storage::Registers(first, _) if self.machine.is_legal(ty) => {
                let copy = Node::new(Op::copy_from_reg, ty).with_register(first);
                self.dag.add_unshared(copy, &[Dag::ENTRY]).value()
            }
            Storage::Registers(first, _) => self.import(ValueRegisters::new(ty, first)),
            Storage::Address(slot) => self.dag.frame_index(self.pointer, slot),
            Storage::Memory(slot) => self.load_from_slot(self.body.ty(value), slot)[0],
            Storage::None => self.compute(value, ty),
        };
        let location = &mut self.buffers.value_map[value.index()];
        location.stamp = self.stamp;
        location.node = node;
        node
    }

    /// A constant, or an instruction that is sunk.
    #[inline]
    fn compute(&mut self, value: ir::Value, ty: Ty) -> Value {
        match self.body.kind(value) {
            ValueKind::Int(bits) => self.dag.constant(ty, bits as i64),
            ValueKind::Zero => self.dag.zero(ty),
            ValueKind::WideInt(words) => self.wide_integer(ty, words),
            ValueKind::Float(bits) => self.dag.float(ty, bits),
            ValueKind::Global { id, offset } if ty == self.pointer => {
                self.global_address(id, offset)
            }
            ValueKind::Global { id, offset } => {
                let address = self.global_address(id, 0);
                let address = self.dag.resize(address, ty, Extend::Zero);
                self.dag.offset(address, offset)
            }
            ValueKind::BlockAddress(address) => self.block_address(address),
            ValueKind::Undef | ValueKind::Poison => self.dag.leaf(Op::undef, ty, 0),
            ValueKind::Inst(op) if self.buffers.info.has(value, ValueUses::SUNK) => {
                self.pure_scalar(value, op)
            }
            _ => {
                self.fail("a value is used where its definition does not reach");
                self.dag.leaf(Op::undef, ty, 0)
            }
        }
    }

    fn wide_integer(&mut self, ty: Ty, words: &[u64]) -> Value {
        let fill = (words[0] as i64 >> 63) as u64;
        let is_fill = |(&word, index): (&u64, u32)| {
            (word ^ fill) & crate::graph::known_bits::low_bits(ty.bits().saturating_sub(64 * index))
                == 0
        };
        match words.iter().zip(0..).skip(1).all(is_fill) {
            true => self.dag.constant(ty, words[0] as i64),
            false => self.dag.wide_constant(ty, words),
        }
    }

    /// The node of a scalar or a vector.
    pub(super) fn operand(&mut self, value: ir::Value) -> Value {
        self.leaf(value, 0)
    }

    /// One leaf of a value. A scalar stands for every leaf.
    pub(super) fn leaf(&mut self, value: ir::Value, index: usize) -> Value {
        if self.body.ty(value).is_scalar() {
            return self.value(value);
        }
        let first = self.first_of(value);
        self.buffers.nodes[first + index]
    }

    /// The nodes of a value of any type.
    pub(super) fn nodes(&mut self, value: ir::Value) -> Nodes {
        let ty = self.body.ty(value);
        if ty.is_scalar() {
            return smallvec![self.value(value)];
        }
        let count = leaf_count(self.module.types(), ty);
        let start = self.first_of(value);
        Nodes::from_slice(&self.buffers.nodes[start..][..count])
    }

    /// Where the leaves of an aggregate or vector start in the table.
    pub(super) fn first_of(&mut self, value: ir::Value) -> usize {
        if self.buffers.value_map[value.index()].stamp != self.stamp {
            let nodes = self.fetch_nodes(value);
            self.remember(value, &nodes);
        }
        self.buffers.value_map[value.index()].node.0 as usize
    }

    fn fetch_nodes(&mut self, value: ir::Value) -> Nodes {
        let ty = self.body.ty(value);
        match (self.buffers.value_map[value.index()].storage, self.body.kind(value)) {
            (Storage::Registers(mut first, _), _) => {
                let types = self.part_types(ty, Boundary::Block);
                let import = |ty: Ty| {
                    let held = ValueRegisters::new(ty, first);
                    first = nth_register(first, Parts::of(self.machine, ty).count);
                    self.import(held)
                };
                let parts: Nodes = types.into_iter().map(import).collect();
                self.join_parts(ty, &parts, Boundary::Block)
            }
            (Storage::Memory(slot), _) => self.load_from_slot(ty, slot),
            (_, ValueKind::Aggregate(lanes)) if ty.is_vector() => {
                let lanes: Nodes = lanes.iter().map(|&lane| self.value(lane)).collect();
                self.ty(ty);
                smallvec![self.dag.build_vector(&lanes)]
            }
            (_, ValueKind::Aggregate(elements)) => {
                elements.iter().flat_map(|&element| self.nodes(element)).collect()
            }
            (_, ValueKind::Zero) => {
                self.leaves(ty).iter().map(|leaf| self.dag.zero(leaf.ty)).collect()
            }
            (_, ValueKind::Undef | ValueKind::Poison) => self.undefined(ty),
            _ => {
                self.fail("a value is used where its definition does not reach");
                self.undefined(ty)
            }
        }
    }

    pub(super) fn undefined(&mut self, ty: Type) -> Nodes {
        self.leaves(ty).iter().map(|leaf| self.dag.leaf(Op::undef, leaf.ty, 0)).collect()
    }

    fn remember(&mut self, value: ir::Value, nodes: &[Value]) {
        let location = &mut self.buffers.value_map[value.index()];
        location.stamp = self.stamp;
        location.node = Value(self.buffers.nodes.len() as u32);
        self.buffers.nodes.extend_from_slice(nodes);
    }

    /// Gives a scalar instruction or argument its node.
    #[inline(always)]
    pub(super) fn define(&mut self, value: ir::Value, node: Value) {
        let location = &mut self.buffers.value_map[value.index()];
        location.stamp = self.stamp;
        location.node = node;
        if self.buffers.info.has(value, ValueUses::EXPORTED) {
            let extend = self.extension(value, self.dag.ty(node));
            let first = self.export(node, extend).first;
            self.buffers.value_map[value.index()].storage = Storage::Registers(first, extend);
        }
    }

    /// Gives an instruction or argument of any type its nodes.
    pub(super) fn define_nodes(&mut self, value: ir::Value, nodes: &[Value]) {
        if self.body.ty(value).is_scalar() {
            return self.define(value, nodes[0]);
        }
        self.remember(value, nodes);
        self.export_if_needed(value);
    }

    /// Gives `inst` the leaves of the aggregate `source`, with `member` in place from `first` on.
    ///
    /// Where nothing else uses `source` it takes them over, so a chain of insertions copies nothing.
    pub(super) fn define_with_member(
        &mut self,
        inst: ir::Value,
        source: ir::Value,
        first: usize,
        member: &[Value],
    ) {
        let start = self.first_of(source);
        if self.buffers.info.has_one_use(source) {
            let location = &mut self.buffers.value_map[inst.index()];
            location.stamp = self.stamp;
            location.node = Value(start as u32);
        } else {
            let copy = self.nodes(source);
            self.remember(inst, &copy);
        }
        let start = self.first_of(inst) + first;
        self.buffers.nodes[start..][..member.len()].copy_from_slice(member);
        self.export_if_needed(inst);
    }

    /// Puts an aggregate or a vector in registers, if another block uses it.
    fn export_if_needed(&mut self, value: ir::Value) {
        if self.buffers.info.has(value, ValueUses::EXPORTED) {
            let nodes = self.nodes(value);
            let first = self.export_all(&nodes);
            self.buffers.value_map[value.index()].storage = Storage::Registers(first, Extend::Any);
        }
    }

    /// How the register of a scalar is filled.
    #[inline(always)]
    pub(super) fn extension(&self, value: ir::Value, ty: Ty) -> Extend {
        let is_narrow = ty.is_int() && ty.bits() < self.word.bits() && !self.machine.is_legal(ty);
        if is_narrow && self.is_on(Optional::EXTEND_EXPORTS) {
            self.buffers.info.extension(value, ty)
        } else {
            Extend::Any
        }
    }

    /// The register that the next new one will be.
    #[inline]
    pub(super) fn next_register(&self) -> Register {
        Register::from_virtual(self.cx.function.vregs.len())
    }

    /// New registers for a scalar.
    #[inline]
    pub(super) fn new_registers(&mut self, ty: Ty) -> ValueRegisters {
        let parts = Parts::of(self.machine, ty);
        let first = self.next_register();
        let class = self.machine.class_for(parts.ty).expect("a part is legal");
        for _ in 0..parts.count {
            self.cx.function.new_vreg(class, parts.ty);
        }
        ValueRegisters::new(ty, first)
    }

    /// Puts the leaves of a value in consecutive new registers, and gives the first.
    pub(super) fn export_all(&mut self, nodes: &[Value]) -> Register {
        let first = self.next_register();
        for scalar in self.split_parts(nodes, Boundary::Block) {
            self.export(scalar, Extend::Any);
        }
        first
    }

    /// Puts a scalar in new registers.
    pub(super) fn export(&mut self, scalar: Value, extend: Extend) -> ValueRegisters {
        let held = self.new_registers(self.dag.ty(scalar));
        for (part, index) in self.split(scalar, extend).into_iter().zip(0..) {
            let reg = nth_register(held.first, index);
            let copy = Node::new(Op::copy_to_reg, Ty::none).with_register(reg);
            let chain = self.dag.add(copy, &[part, Dag::ENTRY]).chain();
            self.buffers.exports.push(chain);
        }
        ValueRegisters { node: scalar, stamp: self.stamp, ..held }
    }

    /// The legal [`Parts`] of a scalar.
    #[inline]
    pub(super) fn split(&mut self, scalar: Value, extend: Extend) -> SmallVec<[Value; 2]> {
        let ty = self.dag.ty(scalar);
        let parts = Parts::of(self.machine, ty);
        if parts.ty == ty {
            return smallvec![scalar];
        }
        let bits = self.dag.bitcast(scalar, ty.as_int());
        if parts.count == 1 {
            return smallvec![self.dag.resize(bits, parts.ty, extend)];
        }
        let part = |index: u32| Node::new(Op::extract_part, parts.ty).with_part_index(index);
        (0..parts.count).map(|index| self.dag.add(part(index), &[bits]).value()).collect()
    }

    /// The scalar of type `ty` that has these legal [`Parts`].
    #[inline]
    pub(super) fn join(&mut self, ty: Ty, parts: &[Value]) -> Value {
        let bits = match *parts {
            [only] if self.dag.ty(only) == ty => return only,
            [only] => self.dag.resize(only, ty.as_int(), Extend::Any),
            _ => self.dag.op(Op::build_parts, ty.as_int(), parts),
        };
        self.dag.bitcast(bits, ty)
    }

    /// The scalar that this or an earlier machine block put in registers.
    #[inline]
    pub(super) fn import(&mut self, held: ValueRegisters) -> Value {
        if held.stamp == self.stamp {
            return held.node;
        }
        let parts = Parts::of(self.machine, held.ty);
        if parts.count == 1 {
            let only = self.dag.virtual_reg(parts.ty, held.first);
            return self.join(held.ty, &[only]);
        }
        let read = |index| self.dag.virtual_reg(parts.ty, nth_register(held.first, index));
        let words: Nodes = (0..parts.count).map(read).collect();
        self.join(held.ty, &words)
    }
}
