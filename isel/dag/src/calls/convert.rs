//! Turns a scalar into the values that its locations hold, and back.

use dagsmith_desc::cc::{Arg, Extend, Location};
use dagsmith_desc::{Op, Ty};
use smallvec::smallvec;

use super::nodes::{assert_extended, is_big_endian, temporary};
use super::{Pieces, Types};
use crate::context::Context;
use crate::graph::{Dag, Memory, Node, Parts, Value};

/// What the locations `at` of the scalar `arg` hold, lowest part first.
#[doc(alias = "getCopyToParts")]
pub(super) fn to_locations(
    cx: &mut Context,
    dag: &mut Dag,
    types: Types,
    arg: &Arg,
    value: &[Value],
    at: &Location,
) -> Pieces {
    if at.ty == arg.ty {
        return smallvec![value[0]];
    } else if at.is_converted {
        return smallvec![dag.op(Op::fpext, at.ty, &[value[0]])];
    }
    let mut bits = match types {
        Types::Any => cut_whole(dag, value[0], at),
        Types::Legal => cut_legal(cx, dag, arg, value, at),
    };
    if at.ty.is_float() {
        let ty = dag.ty(bits[0]);
        let ones = dag.constant(ty, !arg.ty.mask() as i64);
        let boxed = dag.op(Op::or, ty, &[bits[0], ones]);
        bits[0] = float_from(dag, boxed, at.ty);
    }
    bits
}

fn cut_whole(dag: &mut Dag, value: Value, at: &Location) -> Pieces {
    let bits = bitcast(dag, value, dag.ty(value).as_int());
    let wide = dag.resize(bits, Ty::int(at.ty.bits() * u32::from(at.parts)), at.extend);
    if at.is_left_justified {
        return smallvec![shift_by_padding(dag, Op::shl, wide, dag.ty(bits))];
    } else if at.parts == 1 {
        return smallvec![wide];
    }
    let part = |index: u16| Node::new(Op::extract_part, at.ty).with_part_index(index.into());
    (0..at.parts).map(|index| dag.add(part(index), &[wide]).value()).collect()
}

/// Shifts `word` by the bits that it has more than `scalar`.
#[cold]
fn shift_by_padding(dag: &mut Dag, op: Op, word: Value, scalar: Ty) -> Value {
    let ty = dag.ty(word);
    let amount = dag.constant(ty, (ty.bits() - scalar.bits().next_multiple_of(8)).into());
    dag.op(op, ty, &[word, amount])
}

fn cut_legal(cx: &mut Context, dag: &mut Dag, arg: &Arg, value: &[Value], at: &Location) -> Pieces {
    let held = dag.ty(value[0]);
    if let Some(regrouped) = regroup(cx, dag, value, at.ty) {
        return cut_legal(cx, dag, arg, &regrouped, at);
    } else if value.len() != usize::from(at.parts) {
        return through_memory(cx, dag, arg, value, Parts { ty: at.ty, count: at.parts.into() });
    } else if !held.is_int() {
        return smallvec![bits_of(dag, value[0], at.ty)];
    }
    let ty = Parts::of(cx.machine, at.ty.as_int()).ty;
    let mut bits = Pieces::from_slice(value);
    let top = bits.len() - 1;
    let used = Ty::int(arg.ty.bits() - top as u32 * held.bits());
    bits[top] = match at.extend {
        Extend::Sign if used != held => {
            dag.add(Node::new(Op::sext_inreg, held).with_suffix(used), &[bits[top]]).value()
        }
        Extend::Zero if used != held => {
            let mask = dag.constant(held, used.mask() as i64);
            dag.op(Op::and, held, &[bits[top], mask])
        }
        _ => bits[top],
    };
    bits[top] = dag.resize(bits[top], ty, at.extend);
    bits
}

/// The scalar `arg` from what its locations `at` hold, lowest part first.
#[doc(alias = "getCopyFromParts")]
pub(super) fn from_locations(
    cx: &mut Context,
    dag: &mut Dag,
    types: Types,
    arg: &Arg,
    mut held: Pieces,
    at: &Location,
) -> Pieces {
    if at.ty == arg.ty {
        return held;
    } else if at.is_converted {
        return smallvec![dag.op(Op::fptrunc, arg.ty, &[held[0]])];
    }
    let top = held.len() - 1;
    let used = Ty::int(arg.ty.bits() - top as u32 * at.ty.bits());
    held[top] = match at.is_left_justified {
        true => shift_by_padding(dag, Op::srl, held[top], used),
        false => assert_extended(dag, held[top], used, at.extend),
    };
    if types == Types::Any {
        let bits = if top == 0 {
            let bits = bitcast(dag, held[0], at.ty.as_int());
            dag.resize(bits, arg.ty.as_int(), Extend::Any)
        } else {
            dag.op(Op::build_parts, arg.ty.as_int(), &held)
        };
        return smallvec![bitcast(dag, bits, arg.ty)];
    }
    let parts = Parts::of(cx.machine, arg.ty);
    if let Some(regrouped) = regroup(cx, dag, &held, parts.ty) {
        return regrouped;
    } else if parts.count as usize != held.len() {
        return through_memory(cx, dag, arg, &held, parts);
    }
    if at.ty.is_float() {
        held[0] = bits_of(dag, held[0], Parts::of(cx.machine, at.ty.as_int()).ty);
    }
    held[top] = match parts.ty {
        ty if ty.is_int() => dag.resize(held[top], ty, at.extend),
        ty => float_from(dag, held[top], ty),
    };
    held
}

/// `pieces` as pairs if they are words, or as words if they are pairs, where that makes them `to`.
fn regroup(cx: &Context, dag: &mut Dag, pieces: &[Value], to: Ty) -> Option<Pieces> {
    let types = [cx.machine.pairs()?.ty, cx.machine.word()];
    let from = dag.ty(pieces[0]);
    if [from, to] == types {
        Some(pieces.iter().flat_map(|&pair| [0, 1].map(|half| dag.word_of(pair, half))).collect())
    } else if [to, from] == types && pieces.len().is_multiple_of(2) {
        Some(pieces.chunks(2).map(|two| dag.make_pair(two[0], two[1])).collect())
    } else {
        None
    }
}

fn bitcast(dag: &mut Dag, value: Value, ty: Ty) -> Value {
    if dag.ty(value) == ty { value } else { dag.op(Op::bitcast, ty, &[value]) }
}

fn bits_of(dag: &mut Dag, float: Value, ty: Ty) -> Value {
    let op = if dag.ty(float).bits() == ty.bits() { Op::bitcast } else { Op::float_bits };
    dag.op(op, ty, &[float])
}

fn float_from(dag: &mut Dag, bits: Value, ty: Ty) -> Value {
    let op = if dag.ty(bits).bits() == ty.bits() { Op::bitcast } else { Op::float_from_bits };
    dag.op(op, ty, &[bits])
}

/// The bits of `from` as other parts, where no instruction moves them: a double and two 32-bit words.
fn through_memory(cx: &mut Context, dag: &mut Dag, arg: &Arg, from: &[Value], to: Parts) -> Pieces {
    let memory = Memory::aligned(arg.align.min(cx.machine.abi().c.stack_align));
    let slot = temporary(cx, dag, (to.bits() / 8).into(), memory.align);
    let mut chain = store_pieces(cx, dag, from, slot, Dag::ENTRY, memory);
    load_pieces(cx, dag, to, slot, &mut chain, memory)
}

fn piece_offset(cx: &Context, parts: Parts, index: u32) -> i64 {
    let position = if is_big_endian(cx.machine) { parts.count - 1 - index } else { index };
    (position * parts.ty.bytes()).into()
}

/// The chain after storing all of `pieces`.
pub(super) fn store_pieces(
    cx: &Context,
    dag: &mut Dag,
    pieces: &[Value],
    address: Value,
    mut chain: Value,
    memory: Memory,
) -> Value {
    let parts = Parts { ty: dag.ty(pieces[0]), count: pieces.len() as u32 };
    for (&piece, index) in pieces.iter().zip(0..) {
        let offset = piece_offset(cx, parts, index);
        let address = dag.offset(address, offset);
        chain = dag.store(parts.ty, piece, address, chain, memory.at(offset));
    }
    chain
}

/// Loads a value as `parts`, and moves `chain` past the loads.
pub(super) fn load_pieces(
    cx: &Context,
    dag: &mut Dag,
    parts: Parts,
    address: Value,
    chain: &mut Value,
    memory: Memory,
) -> Pieces {
    let load = |index| {
        let offset = piece_offset(cx, parts, index);
        let address = dag.offset(address, offset);
        let load = dag.load(parts.ty, address, *chain, memory.at(offset));
        *chain = load.chain();
        load.value()
    };
    (0..parts.count).map(load).collect()
}
