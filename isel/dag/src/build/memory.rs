//! Loads and stores of values of any type.

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Flags, MemAccess, Ordering, Type};
use dagsmith_mir::SlotId;

use super::types::Leaf;
use super::values::Nodes;
use super::{DagBuilder, atomic};
use crate::function::bytes_of;
use crate::graph::{Dag, Memory, Value};

#[inline]
pub(super) fn memory_of(access: MemAccess) -> Memory {
    Memory { volatile: access.volatile, ..Memory::aligned(bytes_of(access.align)) }
}

impl DagBuilder<'_> {
    #[inline]
    pub(super) fn build_load(&mut self, inst: ir::Value, access: MemAccess) {
        let ty = self.body.ty(inst);
        let pointer = self.body.operands(inst)[0];
        let address = self.value(pointer);
        let memory = self.realigned(memory_of(access), address);
        if access.ordering != Ordering::NotAtomic {
            atomic::build_atomic_load(self, inst, address, access);
        } else if ty.is_scalar() {
            let invariant = !memory.volatile
                && self.body.flags(inst).contains(Flags::INVARIANT)
                && self.body.cannot_fault(self.module, pointer, ty);
            let ty = self.ty(ty);
            let value = self.load(ty, address, Memory { invariant, ..memory });
            self.define(inst, value);
        } else {
            let nodes = self.load_value(ty, address, memory);
            self.define_nodes(inst, &nodes);
        }
    }

    #[inline]
    pub(super) fn build_store(&mut self, inst: ir::Value, access: MemAccess) {
        let [value, pointer] = self.body.operand_array(inst);
        let ty = self.body.ty(value);
        let address = self.value(pointer);
        let memory = self.realigned(memory_of(access), address);
        if access.ordering != Ordering::NotAtomic {
            atomic::build_atomic_store(self, value, address, access);
        } else if ty.is_scalar() {
            let value = self.value(value);
            self.store(value, address, memory);
        } else {
            let nodes = self.nodes(value);
            self.store_value(ty, &nodes, address, memory);
        }
    }

    /// `memory`, with the alignment that a slot's `address` is known to have.
    #[inline(always)]
    pub(super) fn realigned(&self, memory: Memory, address: Value) -> Memory {
        if memory.align >= self.word.bytes() {
            return memory;
        }
        let known = self.slot_at(address).map(|(slot, offset)| {
            Memory::aligned(self.cx.function.frame.slots[slot.index()].align).at(offset).align
        });
        Memory { align: memory.align.max(known.unwrap_or(1)), ..memory }
    }

    /// The slot that `address` is at a constant offset from.
    #[inline]
    pub(super) fn slot_at(&self, address: Value) -> Option<(SlotId, i64)> {
        let node = &self.dag[address];
        let (base, offset) = match node.op {
            Op::add => (&self.dag[node.operand(0)], self.dag.as_constant(node.operand(1))?),
            _ => (node, 0),
        };
        (base.op == Op::frame_index).then_some((base.slot(), offset))
    }

    /// Loads a scalar or a vector. Only a side effect waits for an ordinary load.
    #[inline]
    pub(super) fn load(&mut self, ty: Ty, address: Value, memory: Memory) -> Value {
        if memory.volatile {
            let chain = self.effect_chain();
            let load = self.dag.load(ty, address, chain, memory);
            self.chain = load.chain();
            return load.value();
        } else if memory.invariant {
            return self.dag.load(ty, address, Dag::ENTRY, memory).value();
        }
        let load = self.dag.load(ty, address, self.chain, memory);
        self.buffers.loads.push(load.chain());
        load.value()
    }

    #[inline]
    pub(super) fn store(&mut self, value: Value, address: Value, memory: Memory) {
        if self.dag[value].op != Op::undef || memory.volatile {
            let chain = self.effect_chain();
            self.chain = self.dag.store(self.dag.ty(value), value, address, chain, memory);
        }
    }

    /// Stores the leaves of a value of any type.
    pub(super) fn store_value(&mut self, ty: Type, nodes: &[Value], base: Value, memory: Memory) {
        for (leaf, &node) in self.leaves(ty).iter().zip(nodes) {
            let address = self.dag.offset(base, leaf.offset as i64);
            self.store(node, address, memory.at(leaf.offset as i64));
        }
    }

    /// Loads the leaves of a value of any type.
    pub(super) fn load_value(&mut self, ty: Type, base: Value, memory: Memory) -> Nodes {
        let leaves = self.leaves(ty);
        let load = |leaf: Leaf| {
            let address = self.dag.offset(base, leaf.offset as i64);
            self.load(leaf.ty, address, memory.at(leaf.offset as i64))
        };
        leaves.into_iter().map(load).collect()
    }

    pub(super) fn load_from_slot(&mut self, ty: Type, slot: SlotId) -> Nodes {
        let address = self.dag.frame_index(self.pointer, slot);
        self.load_value(
            ty,
            address,
            Memory::aligned(self.cx.function.frame.slots[slot.index()].align),
        )
    }

    /// The address of a new slot for a value of type `ty`, and how it is accessed.
    pub(super) fn temporary_for(&mut self, ty: Type) -> (Value, Memory) {
        let memory = self.natural(ty);
        (self.temporary(self.module.types().size_of(ty), memory.align), memory)
    }

    /// An access to a `ty` at its own alignment, as far as the stack has that.
    pub(super) fn natural(&self, ty: Type) -> Memory {
        Memory::aligned(
            bytes_of(self.module.types().align_of(ty)).min(self.machine.abi().c.stack_align),
        )
    }

    pub(super) fn temporary(&mut self, size: u64, align: u32) -> Value {
        let address = crate::calls::temporary(&mut self.cx, self.dag, size, align);
        self.as_pointer(address)
    }

    /// An address that call lowering made, whose type is a register's.
    pub(super) fn as_pointer(&mut self, address: Value) -> Value {
        self.dag.resize(address, self.pointer, dagsmith_desc::cc::Extend::Any)
    }

    pub(super) fn argument_address(&mut self, offset: i64, size: u32) -> Value {
        let address = crate::calls::argument_address(&mut self.cx, self.dag, offset, size);
        self.as_pointer(address)
    }
}
