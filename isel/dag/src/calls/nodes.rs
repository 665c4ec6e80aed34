//! Small groups of nodes that call lowering shares with the other phases.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{ByteOrder, Machine, Op, Reg, Ty};
use dagsmith_mir::{BlockId, SlotId, SlotKind};

use super::Glued;
use crate::context::Context;
use crate::graph::{Dag, Memory, Node, Value};

/// The address of a new slot in the frame.
pub(crate) fn temporary(cx: &mut Context, dag: &mut Dag, size: u64, align: u32) -> Value {
    let slot = cx.function.frame.new_slot(size, align, SlotKind::Local);
    dag.frame_index(cx.machine.address(), slot)
}

/// `value`, with the promise that it is extended from `from` as `extend` says.
#[inline]
pub(crate) fn assert_extended(dag: &mut Dag, value: Value, from: Ty, extend: Extend) -> Value {
    let ty = dag.ty(value);
    let op = match extend {
        Extend::Sign if from.bits() < ty.bits() => Op::assert_sext,
        Extend::Zero if from.bits() < ty.bits() => Op::assert_zext,
        _ => return value,
    };
    dag.add(Node::new(op, ty).with_suffix(from), &[value]).value()
}

pub(crate) fn is_big_endian(machine: &Machine) -> bool {
    machine.target().hooks.byte_order == ByteOrder::Big
}

/// Reads a register that holds a value on entry to `block`. Nothing that may become a call
/// precedes such a read.
pub(crate) fn read_live_in(
    cx: &mut Context,
    dag: &mut Dag,
    block: BlockId,
    reg: Reg,
    ty: Ty,
) -> Value {
    cx.function[block].live_ins.insert(reg);
    Glued::after(Dag::ENTRY).read(dag, reg, ty)
}

/// Reads the stack pointer, and moves `chain` past the read.
pub(crate) fn read_stack_pointer(cx: &Context, dag: &mut Dag, chain: &mut Value) -> Value {
    let mut run = Glued::after(*chain);
    let value = run.read(dag, cx.machine.target().frame.stack_pointer, cx.machine.address());
    *chain = run.chain;
    value
}

/// The address of the stack arguments of a call. Moves `chain` past any read of the stack pointer.
pub(crate) fn outgoing_arguments(cx: &mut Context, dag: &mut Dag, chain: &mut Value) -> Value {
    let hooks = &cx.machine.target().hooks;
    if hooks.addresses_stack_pointer || cx.function.frame.dynamic {
        let stack_pointer = read_stack_pointer(cx, dag, chain);
        return dag.offset(stack_pointer, hooks.stack_bias.into());
    }
    let frame = &mut cx.function.frame;
    let known = frame.slots.iter().position(|slot| slot.kind == SlotKind::Outgoing);
    let slot =
        known.map_or_else(|| frame.new_slot(0, 1, SlotKind::Outgoing), |at| SlotId(at as u32));
    frame.slots[slot.index()].size = frame.outgoing_bytes.into();
    dag.frame_index(cx.machine.address(), slot)
}

/// The address `offset` bytes into the function's own stack arguments.
pub(crate) fn argument_address(cx: &mut Context, dag: &mut Dag, offset: i64, size: u32) -> Value {
    let align = Memory::aligned(cx.function.convention(cx.machine).stack_align).at(offset).align;
    let slot = cx.function.frame.new_slot(size.into(), align, SlotKind::Fixed(offset));
    dag.frame_index(cx.machine.address(), slot)
}
