//! What a function asks of its frame: attributes, dynamic allocas, and frame addresses.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Effects, FramePointer, Op, Ty};
use dagsmith_ir::{self as ir, Align, FnFlags, Type};
use dagsmith_mir::{InstFlags, Properties, SlotKind};

use super::asm::{SnippetInput, snippets};
use super::protection::canary;
use super::values::Storage;
use super::{DagBuilder, protection};
use crate::calls::{Glued, argument_address, read_stack_pointer};
use crate::function::bytes_of;
use crate::function::slots::fits_frame;
use crate::graph::{Memory, Node, Value};

/// The most frames that `llvm.frameaddress` and `llvm.returnaddress` climb.
const MAX_FRAMES: u64 = 65_535;

pub(super) fn take_attributes(builder: &mut DagBuilder) {
    let function = builder.function();
    let attrs = builder.module.attrs(function.attrs);
    builder.dag.origin = None;
    let convention = builder.convention_for(function.conv, builder.signature().variadic);
    builder.cx.function.convention =
        Some(convention).filter(|&own| !std::ptr::eq(own, builder.machine.abi().c));
    let mut properties = builder.options.size;
    for (flag, property) in [
        (FnFlags::OPTSIZE, Properties::OPT_SIZE),
        (FnFlags::MINSIZE, Properties::OPT_SIZE | Properties::MIN_SIZE),
        (FnFlags::NAKED, Properties::NAKED),
        (FnFlags::NOREDZONE, Properties::NO_RED_ZONE),
        (FnFlags::UWTABLE, Properties::UNWIND_TABLE),
    ] {
        properties |= if attrs.has(flag) { property } else { Properties::empty() };
    }
    if !attrs.has(FnFlags::NOUNWIND)
        || function.personality.is_some()
        || function.subprogram.is_some()
    {
        properties |= Properties::UNWIND_TABLE;
    }
    properties.set(Properties::INTERRUPT, attrs.string("interrupt").is_some());
    if let Some(frame) = builder.machine.target().hooks.handler_frame
        && let Some(&(_, nests)) = frame.attributes.iter().find(|it| attrs.string(it.0).is_some())
    {
        properties |= Properties::INTERRUPT;
        properties.set(Properties::NESTS_INTERRUPTS, nests);
    }
    properties
        .set(Properties::NO_CALLER_SAVED, attrs.string("no_caller_saved_registers").is_some());
    let realigns = attrs.string("stackrealign").is_some() || attrs.stack_align.is_some();
    properties.set(Properties::REALIGNS_STACK, realigns && !attrs.has(FnFlags::NAKED));
    builder.cx.function.properties = properties;
    if let Some(align) = attrs.stack_align.filter(|_| !attrs.has(FnFlags::NAKED)) {
        // The prologue aligns the stack for the most demanding slot.
        builder.cx.function.frame.new_slot(0, bytes_of(align), SlotKind::Local);
    }
    if !builder.machine.target().hooks.addresses_stack_pointer {
        builder.cx.function.frame.dynamic = may_move_stack_pointer(builder);
    }
    protection::take_protections(builder, attrs);
}

/// Whether the function may move its stack pointer after the prologue. Where that register is no
/// base, the first call must know already how to reach its stack arguments.
pub(super) fn may_move_stack_pointer(builder: &DagBuilder) -> bool {
    let body = builder.body;
    body.all_insts().any(|inst| match body.op(inst) {
        Some(ir::Op::Alloca { align, .. }) => {
            body.block_of(inst) != Some(ir::Block::ENTRY)
                || body.as_uint(body.operands(inst)[0]).is_none()
                || !fits_frame(builder.machine, bytes_of(align))
        }
        Some(ir::Op::Call) => {
            let callee = body.call(inst).and_then(|call| call.intrinsic(builder.module));
            callee == Some(ir::Intrinsic::StackRestore)
        }
        _ => false,
    })
}

/// Decides what depends on the whole function: the frame pointer, and how it returns.
pub(super) fn finish_returns(builder: &mut DagBuilder) {
    let attrs = builder.module.attrs(builder.function().attrs);
    let function = &mut *builder.cx.function;
    function.properties.set(Properties::CALLS_SETJMP, builder.buffers.info.calls_setjmp);
    let has_chain = builder.machine.target().hooks.addresses_stack_pointer;
    // Where the register is reserved, a function without a frame leaves its caller's chain intact.
    let (policy, is_reserved) = match attrs.string("frame-pointer") {
        _ if !has_chain => (FramePointer::None, false),
        Some("all") => (FramePointer::All, true),
        Some("non-leaf") => (FramePointer::NonLeaf, true),
        Some("non-leaf-no-reserve") => (FramePointer::NonLeaf, false),
        Some(other) => (FramePointer::None, other == "reserved"),
        None => {
            (builder.options.frame_pointer, builder.options.frame_pointer != FramePointer::None)
        }
    };
    if is_reserved {
        function.reserved.insert(builder.machine.target().frame.frame_pointer);
    }
    let is_asked =
        policy == FramePointer::All || policy == FramePointer::NonLeaf && function.frame.has_calls;
    function.frame.frame_pointer |= is_asked && !function.properties.contains(Properties::NAKED);
    protection::trust_jump_tables(builder);
    if builder.cx.function.properties.contains(Properties::INTERRUPT) {
        return_from_interrupt(builder, attrs.string("interrupt").unwrap_or_default());
    }
}

fn return_from_interrupt(builder: &mut DagBuilder, kind: &str) {
    builder.dag.origin = None;
    let target = builder.machine.target();
    let Some(special) = (target.hooks.lowering.interrupt_return)(builder.machine, kind) else {
        return builder.fail(format!("{} has no interrupts of the kind `{kind}`", target.name));
    };
    if !builder.signature().params.is_empty() || builder.signature().result != Type::VOID {
        return builder.fail("an interrupt handler has no parameters and no result");
    }
    let function = &mut *builder.cx.function;
    for last in function.blocks.iter_mut().filter_map(|block| block.insts.last_mut()) {
        if last.has(Effects::RETURN) && !last.has(Effects::CALL) {
            *last = function.operands.inst(special, &[], last.origin);
        }
    }
}

pub(super) fn build_alloca(builder: &mut DagBuilder, inst: ir::Value, ty: Type, align: Align) {
    if let Storage::Address(_) = builder.buffers.value_map[inst.index()].storage {
        return;
    }
    let count = builder.value(builder.body.operands(inst)[0]);
    let count = builder.dag.resize(count, builder.pointer, Extend::Zero);
    let size = builder.dag.with_number(Op::mul, count, builder.module.types().size_of(ty) as i64);
    let stack_align = i64::from(stack_boundary(builder));
    let align = i64::from(bytes_of(align));
    let past = builder.dag.offset(size, stack_align - 1);
    let size = builder.dag.with_number(Op::and, past, -stack_align);
    let bias = i64::from(builder.machine.target().hooks.stack_bias);
    let top = stack_pointer(builder);
    let top = builder.dag.offset(top, bias);
    let mut address = builder.dag.binary(Op::sub, top, size);
    if align > stack_align {
        address = builder.dag.with_number(Op::and, address, -align);
    }
    if let Some(interval) = builder.cx.function.frame.probe_interval {
        address = probe_stack(builder, top, address, interval);
    }
    let lowered = builder.dag.offset(address, -bias);
    set_stack_pointer(builder, lowered);
    builder.define(inst, address);
}

/// The alignment that the stack pointer keeps, which serves the `byval` arguments of all calls.
fn stack_boundary(builder: &mut DagBuilder) -> u32 {
    let module = builder.module;
    let body = builder.body;
    let least = builder.own_convention().stack_align;
    *builder.stack_boundary.get_or_insert_with(|| {
        let calls = body.all_insts().filter_map(|inst| body.call(inst));
        let args =
            calls.flat_map(|call| (0..call.args.len()).map(move |at| call.arg_attrs(module, at)));
        let copied = args.filter(|attrs| attrs.has(ir::ParamFlags::BYVAL));
        let aligns = copied
            .filter_map(|attrs| attrs.align.or(attrs.ty.map(|ty| module.types().align_of(ty))));
        aligns.map(bytes_of).fold(least, u32::max)
    })
}

/// Takes the stack pointer from `top` down to `bottom` in steps of at most `interval` bytes, with
/// a probe after each, and gives `bottom` in the block that follows.
fn probe_stack(builder: &mut DagBuilder, top: Value, bottom: Value, interval: u32) -> Value {
    let held = builder.export(bottom, Extend::Any);
    builder.build_loop([top], |builder, [above]| {
        let bottom = builder.import(held);
        // A size so large that `bottom` has wrapped around must run into the guard too.
        let left = builder.dag.binary(Op::sub, above, bottom);
        let step = builder.dag.with_number(Op::umin, left, interval.into());
        let next = builder.dag.binary(Op::sub, above, step);
        set_stack_pointer(builder, next);
        builder.load(builder.pointer, next, canary::volatile_word(builder));
        ([next], builder.dag.compare(Op::setne, next, bottom))
    });
    builder.import(held)
}

pub(super) fn stack_pointer(builder: &mut DagBuilder) -> Value {
    builder.effect_chain();
    let address = read_stack_pointer(&builder.cx, builder.dag, &mut builder.chain);
    builder.as_pointer(address)
}

/// A signal may overwrite what is released, so no access to it may be put off until later.
pub(super) fn release_stack(builder: &mut DagBuilder, address: Value) {
    let mut run = Glued::after(builder.effect_chain());
    let barrier = builder.dag.new_site(&[], InstFlags::empty());
    run.add(builder.dag, Node::new(Op::inline_asm, Ty::none).with_site(barrier), &[]);
    builder.chain = run.chain;
    set_stack_pointer(builder, address);
}

fn set_stack_pointer(builder: &mut DagBuilder, address: Value) {
    builder.cx.function.frame.dynamic = true;
    let mut run = Glued::after(builder.effect_chain());
    run.write(builder.dag, builder.machine.target().frame.stack_pointer, address);
    builder.chain = run.chain;
}

/// The frame pointer of the function `depth` calls up.
pub(super) fn frame_address(builder: &mut DagBuilder, depth: u64) -> Value {
    if depth > MAX_FRAMES {
        builder.fail(format!("at most {MAX_FRAMES} frames can be climbed"));
    }
    if !builder.machine.target().hooks.addresses_stack_pointer {
        // No frame leads to its caller's, and a null address says so.
        return match depth {
            0 => argument_address(&mut builder.cx, builder.dag, 0, 0),
            _ => builder.dag.constant(builder.pointer, 0),
        };
    }
    builder.cx.function.frame.frame_pointer = true;
    let mut run = Glued::after(builder.effect_chain());
    let mut frame =
        run.read(builder.dag, builder.machine.target().frame.frame_pointer, builder.pointer);
    builder.chain = run.chain;
    frame = from_frame_pointer(builder, frame);
    let record = (builder.machine.target().hooks.lowering.frame_record)(builder.machine);
    for _ in 0..depth.min(MAX_FRAMES) {
        let address = builder.dag.offset(frame, record.frame_pointer);
        frame = builder.load(builder.pointer, address, Memory::aligned(builder.pointer.bytes()));
        frame = from_frame_pointer(builder, frame);
    }
    frame
}

/// The pointer to where a value of the frame pointer leads, which may count words.
fn from_frame_pointer(builder: &mut DagBuilder, address: Value) -> Value {
    match builder.machine.address_shift() {
        0 => address,
        shift => builder.dag.with_number(Op::shl, address, shift.into()),
    }
}

/// Where the function `depth` calls up keeps its return address.
pub(super) fn return_address_slot(builder: &mut DagBuilder, depth: u64) -> Value {
    let frame = frame_address(builder, depth);
    if !builder.machine.target().hooks.addresses_stack_pointer {
        return builder.dag.offset(frame, -i64::from(builder.pointer.bytes()));
    }
    builder.dag.offset(
        frame,
        (builder.machine.target().hooks.lowering.frame_record)(builder.machine).return_address,
    )
}

/// The address to which the function `depth` calls up returns.
pub(super) fn return_address(builder: &mut DagBuilder, depth: u64) -> Value {
    if !builder.machine.target().hooks.addresses_stack_pointer && depth > 0 {
        return builder.dag.constant(builder.pointer, 0);
    }
    let slot = return_address_slot(builder, depth);
    let address = builder.load(builder.pointer, slot, Memory::aligned(builder.pointer.bytes()));
    let may_be_signed =
        depth > 0 || builder.cx.function.properties.contains(Properties::SIGNS_RETURN);
    match builder.machine.target().hooks.return_signing.filter(|_| may_be_signed) {
        Some(signing) => {
            snippets::apply_snippet(builder, signing.strip, SnippetInput::Value(address))
        }
        None => address,
    }
}
