//! Marks `tail` the calls that cannot reach the caller's frame. The selector makes jumps of those
//! that come last.

use super::Context;
use super::analysis::Flow;
use crate::{Block, Body, Op, ParamFlags, TailKind, Value};

pub(super) fn mark(cx: Context, body: &mut Body, flow: &Flow) -> u32 {
    if body.all_insts().any(|inst| body.call(inst).is_some_and(|call| cx.returns_twice(&call))) {
        return 0;
    }
    let is_in_frame = frame_addresses(cx, body, flow);
    let is_in_frame = |value: Value| is_in_frame[value.index()];
    // From the first instruction that lets an address in the frame go, any callee may have it.
    let leaks = |body: &Body, inst: Value| {
        let is_harmless = |position: usize| match body.op(inst) {
            Some(Op::Load(_) | Op::ICmp(_)) => true,
            Some(Op::GetElementPtr { .. }) => body.ty(inst).is_pointer(),
            Some(Op::Store(_)) => position == 1,
            _ => body
                .call(inst)
                .is_some_and(|it| position < it.args.len() && cx.is_uncaptured(&it, position)),
        };
        let mut operands = body.operands(inst).iter().enumerate();
        operands.any(|(position, &it)| is_in_frame(it) && !is_harmless(position))
            || cx.intrinsic(body, inst).is_some_and(exposes_frame)
    };
    let mut has_leaked = vec![false; body.block_count()];
    let mut pending: Vec<Block> =
        flow.order().filter(|&block| body.insts(block).iter().any(|&it| leaks(body, it))).collect();
    while let Some(block) = pending.pop() {
        let successors = body.successors(block).iter();
        pending
            .extend(successors.filter(|to| !std::mem::replace(&mut has_leaked[to.index()], true)));
    }
    let mut count = 0;
    for block in flow.order().filter(|block| !has_leaked[block.index()]) {
        for position in 0..body.insts(block).len() {
            let inst = body.insts(block)[position];
            if leaks(body, inst) {
                break;
            }
            let call = body.call(inst).filter(|_| body.is(inst, Op::Call));
            if call.is_some_and(|call| {
                call.info.tail == TailKind::None && !call.args.iter().any(|&it| is_in_frame(it))
            }) {
                body.call_info_mut(inst).tail = TailKind::Tail;
                count += 1;
            }
        }
    }
    count
}

/// By value, whether it is the address of a local or a `byval` argument, or is stepped from one.
fn frame_addresses(cx: Context, body: &Body, flow: &Flow) -> Vec<bool> {
    let params = &cx.module.function(body.function()).params;
    let mut is_in_frame: Vec<bool> = params.iter().map(|it| it.has(ParamFlags::BYVAL)).collect();
    is_in_frame.resize(body.value_count(), false);
    for block in flow.order() {
        for &inst in body.insts(block) {
            is_in_frame[inst.index()] = match body.op(inst) {
                Some(Op::Alloca { .. }) => true,
                Some(Op::GetElementPtr { .. }) => is_in_frame[body.operands(inst)[0].index()],
                _ => false,
            };
        }
    }
    is_in_frame
}

fn exposes_frame(intrinsic: crate::Intrinsic) -> bool {
    use crate::Intrinsic::*;
    matches!(
        intrinsic,
        FrameAddress | AddressOfReturnAddress | StackAddress | StackSave | EhDwarfCfa | VaStart
    )
}
