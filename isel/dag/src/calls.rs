//! Calls, returns and parameters, written once and driven by a target's convention tables.
//!
//! A call becomes one run of nodes: `callseq_start`, stores of the stack arguments, glued copies to
//! the argument registers, the call, `callseq_end`, and glued copies from the result registers.
//! Every conversion stands before or after that run, since it may itself become a call.

mod convert;
mod incoming;
mod library;
mod outgoing;

pub use library::{LibraryArg, library_call};

pub(crate) use incoming::{argument_address, lower_formal_arguments, lower_return, read_live_in};
pub(crate) use library::{library_arg, library_call_to};
pub(crate) use outgoing::{
    Call, Glued, hidden_pointer, lower_call, lower_call_result, read_stack_pointer,
};

use dagsmith_desc::cc::{Arg, Extend};
use dagsmith_desc::{ByteOrder, Features, Machine, Op, PicCalls, Ty};
use dagsmith_mir::{SlotKind, SymbolId};
use smallvec::SmallVec;

use crate::{Context, Dag, Node, Value};

/// The nodes of one scalar: one of the scalar's own type, or else its legal [`Parts`](crate::Parts).
pub(crate) type Pieces = SmallVec<[Value; 2]>;

/// Whether nodes may still have illegal types.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Types {
    Any,
    Legal,
}

/// How the linker may resolve a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Binding {
    /// It is in the same image.
    Local,
    /// It may be in another image, and may be bound at its first call.
    Preemptible,
    /// It may be in another image, and is bound when the program starts.
    Eager,
}

/// The operand of a call to `symbol`: the symbol itself, or its address from the global offset table.
pub(crate) fn callee_operand(
    machine: &Machine,
    dag: &mut Dag,
    symbol: SymbolId,
    binding: Binding,
) -> Value {
    let symbol = dag.symbol(symbol, 0);
    let through_got = machine.has(Features::PIC)
        && match binding {
            Binding::Local => false,
            Binding::Preemptible => machine.options().pic_calls == PicCalls::Got,
            Binding::Eager => true,
        };
    if through_got { dag.op(Op::got_address, machine.address(), &[symbol]) } else { symbol }
}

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

/// The message for an argument that a table cannot place.
pub(crate) fn no_place(convention: &str, arg: Arg) -> String {
    format!("the calling convention {convention} has no place for an argument of type {}", arg.ty)
}
