//! Small groups of nodes that call lowering shares with the other phases.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{ByteOrder, Machine, Op, Reg, Ty};
use dagsmith_mir::{BlockId, SlotKind};

use super::Glued;
use crate::{Context, Dag, Memory, Node, Value};

/// `address + offset`.
#[inline]
pub(crate) fn offset_address(dag: &mut Dag, address: Value, offset: i64) -> Value {
    if offset == 0 {
        return address;
    }
    let ty = dag.ty(address);
    let offset = dag.constant(ty, offset);
    dag.op(Op::add, ty, &[address, offset])
}

/// The address of a new slot in the frame.
pub(crate) fn temporary(cx: &mut Context, dag: &mut Dag, size: u64, align: u32) -> Value {
    let slot = cx.function.frame.new_slot(size, align, SlotKind::Local);
    dag.frame_index(cx.machine.address(), slot)
}

/// The integer `value` as a `ty`: cut, or widened as `extend` says.
#[inline]
pub(crate) fn resize(dag: &mut Dag, value: Value, ty: Ty, extend: Extend) -> Value {
    let from = dag.ty(value);
    if from == ty {
        return value;
    }
    if let Some(constant) = dag.as_constant(value) {
        let zeros = from.bits() < ty.bits()
            && (extend == Extend::Zero || (extend == Extend::Any && from == Ty::i1));
        if !zeros || constant >= 0 {
            return dag.constant(ty, constant);
        } else if from.bits() < 64 {
            return dag.constant(ty, constant & from.mask() as i64);
        }
    }
    let op = match extend {
        _ if from.bits() > ty.bits() => Op::trunc,
        Extend::Any => Op::anyext,
        Extend::Sign => Op::sext,
        Extend::Zero => Op::zext,
    };
    dag.op(op, ty, &[value])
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

/// The address `offset` bytes into the function's own stack arguments.
pub(crate) fn argument_address(cx: &mut Context, dag: &mut Dag, offset: i64, size: u32) -> Value {
    let align = Memory::aligned(cx.function.convention(cx.machine).stack_align).at(offset).align;
    let slot = cx.function.frame.new_slot(size.into(), align, SlotKind::Fixed(offset));
    dag.frame_index(cx.machine.address(), slot)
}
