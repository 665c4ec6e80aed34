//! Marks `tail` the calls that cannot reach the caller's frame. The selector makes jumps of those
//! that come last.

use super::Context;
use super::analysis::Flow;
use super::analysis::usage::Usages;
use crate::{Block, Body, Op, ParamFlags, TailKind, Value, ValueKind};

pub(super) fn mark(cx: Context, body: &mut Body, flow: &Flow) -> u32 {
    let usages = Usages::scan(cx, body, flow);
    if usages.returns_twice {
        return 0;
    }
    let params = &cx.module.function(body.function()).params;
    let is_in_frame = |body: &Body, value: Value| match body.kind(usages.root(value)) {
        ValueKind::Arg(position) => params[position as usize].has(ParamFlags::BYVAL),
        kind => matches!(kind, ValueKind::Inst(Op::Alloca { .. })),
    };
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
        operands.any(|(position, &it)| is_in_frame(body, it) && !is_harmless(position))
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
                call.info.tail == TailKind::None
                    && !call.args.iter().any(|&it| is_in_frame(body, it))
            }) {
                body.call_info_mut(inst).tail = TailKind::Tail;
                count += 1;
            }
        }
    }
    count
}

fn exposes_frame(intrinsic: crate::Intrinsic) -> bool {
    use crate::Intrinsic::*;
    matches!(
        intrinsic,
        FrameAddress | AddressOfReturnAddress | StackAddress | StackSave | EhDwarfCfa | VaStart
    )
}
