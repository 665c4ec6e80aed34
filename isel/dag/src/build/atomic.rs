//! Atomic operations that the machine has an instruction for, and loads and stores between fences.
//! The IR pass `atomic-expand` has rewritten all others.

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, MemAccess, Ordering, RmwOp, SyncScope};

use super::DagBuilder;
use super::memory::memory_of;
use crate::{Memory, Node, Value};

impl DagBuilder<'_> {
    /// One of the machine's atomic operators on a `ty` in memory. The address is the last operand.
    fn atomic(&mut self, op: Op, ty: Ty, operands: &[Value], ordering: Ordering) -> Value {
        let order = self.dag.constant(self.word, ordering.max(Ordering::Monotonic) as i64);
        let mut all = smallvec::SmallVec::<[Value; 5]>::from_slice(operands);
        all.extend([order, self.effect_chain()]);
        let memory = Memory { volatile: true, ..Memory::aligned(ty.bytes().max(1)) };
        let result = if matches!(op, Op::atomic_store | Op::fence) { Ty::none } else { ty };
        let node = Node::new(op, result).with_suffix(ty).with_payload(memory.payload());
        let node = self.dag.add(node, &all);
        self.chain = node.chain();
        node.value()
    }

    pub(super) fn build_fence(&mut self, ordering: Ordering, scope: SyncScope) {
        match scope {
            SyncScope::System => _ = self.atomic(Op::fence, Ty::none, &[], ordering),
            SyncScope::SingleThread => self.compiler_barrier(),
        }
    }

    pub(super) fn build_atomic_load(&mut self, inst: ir::Value, address: Value, access: MemAccess) {
        let ty = self.ty(self.body.ty(inst));
        let ordering = access.ordering;
        let bits = if self.machine.has_atomic(Op::atomic_load, ty.bits()) {
            self.atomic(Op::atomic_load, ty.as_int(), &[address], ordering)
        } else {
            if ordering == Ordering::SeqCst {
                self.build_fence(ordering, access.scope);
            }
            let memory = Memory { volatile: true, ..memory_of(access) };
            let bits = self.load(ty.as_int(), address, memory);
            if ordering.is_acquire() {
                self.build_fence(Ordering::Acquire, access.scope);
            }
            bits
        };
        let value = self.bitcast(bits, ty);
        self.define(inst, value);
    }

    pub(super) fn build_atomic_store(
        &mut self,
        value: ir::Value,
        address: Value,
        access: MemAccess,
    ) {
        let value = self.value(value);
        let ty = self.dag.ty(value).as_int();
        let bits = self.bitcast(value, ty);
        let ordering = access.ordering;
        if self.machine.has_atomic(Op::atomic_store, ty.bits()) {
            self.atomic(Op::atomic_store, ty, &[bits, address], ordering);
            return;
        }
        if ordering.is_release() {
            self.build_fence(Ordering::Release, access.scope);
        }
        self.store(bits, address, Memory { volatile: true, ..memory_of(access) });
        // Code that loads with an acquiring instruction and no fence before it relies on this.
        if ordering == Ordering::SeqCst {
            self.build_fence(ordering, access.scope);
        }
    }

    pub(super) fn build_cmpxchg(&mut self, inst: ir::Value, access: MemAccess, failure: Ordering) {
        let [address, expected, new] =
            self.body.operand_array(inst).map(|operand| self.value(operand));
        let ordering = access.ordering.with_failure(failure);
        let ty = self.dag.ty(new);
        let old = self.atomic(Op::atomic_cmpxchg, ty, &[expected, new, address], ordering);
        let succeeded = self.compare(Op::seteq, old, expected);
        self.define_scalars(inst, &[old, succeeded]);
    }

    pub(super) fn build_rmw(&mut self, inst: ir::Value, op: RmwOp, access: MemAccess) {
        let Some(operator) = Op::for_atomic_rmw(op) else {
            return self.fail(format!("`atomicrmw {}` needs the pass `atomic-expand`", op.name()));
        };
        let [address, value] = self.body.operand_array(inst).map(|operand| self.value(operand));
        let ty = self.dag.ty(value);
        let mut bits = self.bitcast(value, ty.as_int());
        if op == RmwOp::Sub {
            let zero = self.dag.constant(ty, 0);
            bits = self.binary(Op::sub, zero, bits);
        }
        let old = self.atomic(operator, ty.as_int(), &[bits, address], access.ordering);
        let old = self.bitcast(old, ty);
        self.define(inst, old);
    }
}
