//! Exceptions: `invoke`, `landingpad` and `resume`.

use std::hash::Hash;

use dagsmith_desc::RegSet;
use dagsmith_desc::cc::Extend;
use dagsmith_ir::{self as ir, Clause, Intrinsic, Type, ValueKind};
use dagsmith_mir::{BlockId, InstFlags, LandingPad, SlotId, SlotKind};
use rustc_hash::FxHashMap;

use super::branch::RARE;
use super::values::{Nodes, Storage};
use super::{DagBuilder, address_space, frame, machine_block};
use crate::calls::{callee_pops, read_live_in};
use crate::graph::{Memory, Value};

/// What the landing pads of one function share.
#[derive(Default)]
pub(super) struct Exceptions {
    /// Where an `invoke` saves the stack pointer, if it must; found when the first one asks.
    saved_stack: Option<Option<SlotId>>,
    /// The position of each entry of the machine function's `type_infos` and `filters`.
    type_infos: FxHashMap<Option<ir::GlobalId>, usize>,
    filters: FxHashMap<Vec<u32>, usize>,
}

pub(super) fn build_invoke(builder: &mut DagBuilder, inst: ir::Value) {
    let call = builder.body.call(inst).expect("it is a call");
    let &[normal, pad] = builder.body.targets(inst) else {
        unreachable!("an invoke has two targets")
    };
    builder.feed_phis(|to| to == pad);
    match call.intrinsic(builder.module) {
        _ if call.asm.is_some() => {
            return builder.fail("inline assembly that unwinds is not supported");
        }
        Some(_) => return builder.fail("an intrinsic cannot be invoked"),
        None => {}
    }
    if refuses_special_pointers(builder, inst) {
        return;
    }
    if let Some((address, memory)) = saved_stack_pointer(builder) {
        let stack = frame::stack_pointer(builder);
        builder.store(stack, address, memory);
    }
    let mut outgoing = builder.calls().outgoing(&call);
    outgoing.unwind = Some(machine_block(pad));
    outgoing.flags -= InstFlags::NO_UNWIND;
    let results = builder.make_call(outgoing);
    if builder.body.ty(inst) != Type::VOID && builder.error.is_none() {
        builder.define_nodes(inst, &results);
    }
    builder.build_jump(normal);
}

/// Refuses an `invoke` or a `callbr` that would reach memory through a special pointer, and says
/// whether it did.
pub(super) fn refuses_special_pointers(builder: &mut DagBuilder, inst: ir::Value) -> bool {
    let call = builder.body.call(inst).expect("it is a call");
    address_space::has_special_pointer(builder, call.args)
        && address_space::build_call_in_space(builder, &call)
}

/// Ends the block of a call that may leave to `pad`, and opens the one that gets its `results`.
pub(super) fn continue_after_invoke(builder: &mut DagBuilder, pad: BlockId, results: RegSet) {
    let next = builder.new_block();
    builder.cx.function[next].live_ins = results;
    builder.cx.function[builder.block].add_successor(next, 1.0 - RARE);
    builder.cx.function[builder.block].add_successor(pad, RARE);
    builder.close_with_jump(next);
    builder.open(next);
}

pub(super) fn build_landing_pad(builder: &mut DagBuilder, inst: ir::Value, cleanup: bool) {
    let Some(registers) = builder.own_convention().exception else {
        return builder.fail(format!("{} has no exceptions", builder.machine.target().name));
    };
    let leaves = builder.leaves(builder.body.ty(inst));
    if leaves.len() > registers.len() || leaves.iter().any(|leaf| !leaf.ty.is_int()) {
        return builder.fail("a landing pad gives a pointer and an integer");
    }
    let clauses = builder.body.clauses(inst).map(|clause| selector_for(builder, clause)).collect();
    builder.cx.function[builder.block].landing_pad =
        Some(Box::new(LandingPad { clauses, cleanup }));
    let words = registers.map(|reg| {
        let ty = builder.cx.machine.integer_in(reg);
        read_live_in(&mut builder.cx, builder.dag, builder.block, reg, ty)
    });
    let nodes: Nodes = leaves
        .iter()
        .zip(words)
        .map(|(leaf, word)| builder.dag.resize(word, leaf.ty, Extend::Zero))
        .collect();
    builder.define_nodes(inst, &nodes);
    if let Some((address, memory)) = saved_stack_pointer(builder) {
        let stack = builder.load(builder.pointer, address, memory);
        frame::release_stack(builder, stack);
    }
}

/// Where each `invoke` saves the stack pointer for its landing pad, in a function that moves it
/// at run time. There a call makes room for its own arguments, and an exception skips the code
/// that gives the room back.
fn saved_stack_pointer(builder: &mut DagBuilder) -> Option<(Value, Memory)> {
    let size = builder.pointer.bytes();
    if builder.exceptions.saved_stack.is_none() {
        let is_needed = builder.body.all_insts().any(|inst| may_move_stack(builder, inst));
        let frame = &mut builder.cx.function.frame;
        builder.exceptions.saved_stack =
            Some(is_needed.then(|| frame.new_slot(size.into(), size, SlotKind::Local)));
    }
    let address = builder.dag.frame_index(builder.pointer, builder.exceptions.saved_stack??);
    Some((address, Memory::aligned(size)))
}

fn may_move_stack(builder: &DagBuilder, inst: ir::Value) -> bool {
    match builder.body.op(inst) {
        Some(ir::Op::Alloca { .. }) => {
            builder.buffers.info.is_built_in_place(inst)
                && !matches!(builder.buffers.value_map[inst.index()].storage, Storage::Address(_))
        }
        Some(ir::Op::Call | ir::Op::Invoke) => {
            let call = builder.body.call(inst).expect("it is a call");
            callee_pops(builder.options, call.info.conv, false)
                || call.intrinsic(builder.module) == Some(Intrinsic::StackRestore)
        }
        _ => false,
    }
}

fn selector_for(builder: &mut DagBuilder, clause: Clause) -> i32 {
    let list = match clause {
        Clause::Catch(info) => return type_id(builder, info) as i32,
        Clause::Filter(list) => list,
    };
    let filter: Vec<u32> = match builder.body.kind(list) {
        ValueKind::Aggregate(infos) => infos.iter().map(|&info| type_id(builder, info)).collect(),
        _ => (0..builder.module.types().element_count(builder.body.ty(list)))
            .map(|_| type_id(builder, list))
            .collect(),
    };
    let positions = &mut builder.exceptions.filters;
    -1 - position_or_push(&mut builder.cx.function.filters, positions, filter) as i32
}

/// The selector of the type that `info` describes, from one.
pub(super) fn type_id(builder: &mut DagBuilder, info: ir::Value) -> u32 {
    let global = builder.body.as_global(info);
    if global.is_none() && builder.body.kind(info) != ValueKind::Zero {
        builder.fail("an exception's type is described by a global, or by null");
    }
    let positions = &mut builder.exceptions.type_infos;
    position_or_push(&mut builder.cx.function.type_infos, positions, global) as u32 + 1
}

pub(super) fn build_resume(builder: &mut DagBuilder, inst: ir::Value) {
    let Some(&exception) = builder.nodes(builder.body.operands(inst)[0]).first() else {
        return builder.fail("`resume` needs the exception");
    };
    let mut outgoing = builder.runtime("_Unwind_Resume", &[exception], false, Type::VOID);
    outgoing.flags = InstFlags::NO_RETURN;
    builder.make_call(outgoing);
    builder.end_unreachable();
}

fn position_or_push<T: Clone + Eq + Hash>(
    list: &mut Vec<T>,
    positions: &mut FxHashMap<T, usize>,
    item: T,
) -> usize {
    *positions.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() - 1
    })
}
