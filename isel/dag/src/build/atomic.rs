//! Atomic operations that the machine has an instruction for, and loads and stores between fences.
//! The IR pass `atomic-expand` has rewritten all others.

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, MemAccess, Ordering, RmwOp, SyncScope};

use super::memory::memory_of;
use super::{DagBuilder, asm};
use crate::graph::{Memory, Node, Value};

/// One of the machine's atomic operators on a `ty` in memory. The address is the last operand.
fn atomic(
    builder: &mut DagBuilder,
    op: Op,
    ty: Ty,
    operands: &[Value],
    ordering: Ordering,
) -> Value {
    let order = builder.dag.constant(builder.word, ordering.max(Ordering::Monotonic) as i64);
    let mut all = smallvec::SmallVec::<[Value; 5]>::from_slice(operands);
    all.extend([order, builder.effect_chain()]);
    let memory = Memory { volatile: true, ..Memory::aligned(ty.bytes().max(1)) };
    let result = if matches!(op, Op::atomic_store | Op::fence) { Ty::none } else { ty };
    let node = Node::new(op, result).with_suffix(ty).with_memory(memory);
    let node = builder.dag.add(node, &all);
    builder.chain = node.chain();
    node.value()
}

pub(super) fn build_fence(builder: &mut DagBuilder, ordering: Ordering, scope: SyncScope) {
    match scope {
        SyncScope::System => _ = atomic(builder, Op::fence, Ty::none, &[], ordering),
        SyncScope::SingleThread => asm::compiler_barrier(builder),
    }
}

pub(super) fn build_atomic_load(
    builder: &mut DagBuilder,
    inst: ir::Value,
    address: Value,
    access: MemAccess,
) {
    let ty = builder.ty(builder.body.ty(inst));
    let ordering = access.ordering;
    let bits = if builder.machine.has_atomic(Op::atomic_load, ty.bits()) {
        atomic(builder, Op::atomic_load, ty.as_int(), &[address], ordering)
    } else {
        if ordering == Ordering::SeqCst {
            build_fence(builder, ordering, access.scope);
        }
        let memory = Memory { volatile: true, ..memory_of(access) };
        let bits = builder.load(ty.as_int(), address, memory);
        if ordering.is_acquire() {
            build_fence(builder, Ordering::Acquire, access.scope);
        }
        bits
    };
    let value = builder.dag.bitcast(bits, ty);
    builder.define(inst, value);
}

pub(super) fn build_atomic_store(
    builder: &mut DagBuilder,
    value: ir::Value,
    address: Value,
    access: MemAccess,
) {
    let value = builder.value(value);
    let ty = builder.dag.ty(value).as_int();
    let bits = builder.dag.bitcast(value, ty);
    let ordering = access.ordering;
    if builder.machine.has_atomic(Op::atomic_store, ty.bits()) {
        atomic(builder, Op::atomic_store, ty, &[bits, address], ordering);
        return;
    }
    if ordering.is_release() {
        build_fence(builder, Ordering::Release, access.scope);
    }
    builder.store(bits, address, Memory { volatile: true, ..memory_of(access) });
    // Code that loads with an acquiring instruction and no fence before it relies on this.
    if ordering == Ordering::SeqCst {
        build_fence(builder, ordering, access.scope);
    }
}

pub(super) fn build_cmpxchg(
    builder: &mut DagBuilder,
    inst: ir::Value,
    access: MemAccess,
    failure: Ordering,
) {
    let [address, expected, new] =
        builder.body.operand_array(inst).map(|operand| builder.value(operand));
    let ordering = access.ordering.with_failure(failure);
    let ty = builder.dag.ty(new);
    let old = atomic(builder, Op::atomic_cmpxchg, ty, &[expected, new, address], ordering);
    let succeeded = builder.dag.compare(Op::seteq, old, expected);
    builder.define_nodes(inst, &[old, succeeded]);
}

pub(super) fn build_rmw(builder: &mut DagBuilder, inst: ir::Value, op: RmwOp, access: MemAccess) {
    let Some(operator) = Op::for_atomic_rmw(op) else {
        return builder.fail(format!("`atomicrmw {}` needs the pass `atomic-expand`", op.name()));
    };
    let [address, value] = builder.body.operand_array(inst).map(|operand| builder.value(operand));
    let ty = builder.dag.ty(value);
    let mut bits = builder.dag.bitcast(value, ty.as_int());
    if op == RmwOp::Sub {
        let zero = builder.dag.constant(ty, 0);
        bits = builder.dag.binary(Op::sub, zero, bits);
    }
    let old = atomic(builder, operator, ty.as_int(), &[bits, address], access.ordering);
    let old = builder.dag.bitcast(old, ty);
    builder.define(inst, old);
}
