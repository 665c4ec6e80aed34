//! Says where arguments are passed, for a function whose values are [tracked](dagsmith_mir::tracking).
//!
//! An argument that nothing uses has no node, and one that has is still where it came for a while.

use dagsmith_desc::cc::{Location, Passing, Spot};
use dagsmith_ir::{self as ir, Type};
use dagsmith_mir::tracking::{CallArgument, Detail, Source};

use super::call::OutgoingCall;
use super::{Builder, CallLowering};

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// Notes the registers of a direct call's integers and pointers, so that a debugger can ask the
    /// caller for a parameter that the callee has overwritten.
    #[cold]
    pub(super) fn note_arguments(&mut self, call: &ir::Call, outgoing: &OutgoingCall) {
        let body = self.body;
        let word = self.machine.word().bits();
        // A larger result may take a hidden argument.
        let is_simple = (outgoing.result == Type::VOID
            || outgoing.results.len() == 1 && outgoing.results[0].ty.bits() <= word)
            && call.direct.is_some()
            && call.args.iter().all(|&arg| body.ty(arg).is_scalar())
            && outgoing.args.len() == call.args.len();
        let (cx, dag) = self.builder.graph();
        let Some(tracker) = cx.function.tracker.as_mut().filter(|it| it.detail > Detail::Frame)
        else {
            return;
        };
        let mut state = outgoing.start.clone();
        let Some(origin) = dag.origin.filter(|_| is_simple) else { return };
        if state.analyze_arguments(&outgoing.args).is_err() {
            return;
        }
        for at in state.locations().iter().filter(|at| at.parts == 1 && at.ty.is_int()) {
            let value = call.args[at.arg as usize];
            if let (Passing::Value, Spot::Reg(reg)) = (at.passing, at.spot)
                && !body.ty(value).is_float()
            {
                tracker.call_arguments.push(CallArgument { call: origin, reg, value });
            }
        }
    }

    /// Each argument has as many scalars as `counts` says, after `hidden` that belong to none.
    #[cold]
    pub(super) fn bind_arguments(&mut self, hidden: usize, counts: &[usize], all: &[Location]) {
        // A tail call may overwrite the stack arguments.
        let keeps_stack = !self.builder.facts().has_tail_calls;
        let mut rest = &all[all.partition_point(|at| (at.arg as usize) < hidden)..];
        let mut end = hidden;
        for (arg, &count) in self.body.args().zip(counts) {
            end += count;
            let (own, later) = rest.split_at(rest.partition_point(|at| (at.arg as usize) < end));
            rest = later;
            if !self.body.ty(arg).is_scalar() {
                continue;
            }
            let width = self.builder.scalar_ty(self.body.ty(arg)).bits();
            for at in own.iter().filter(|at| !at.is_converted) {
                let source = match (at.passing, at.spot) {
                    (Passing::Value, Spot::Reg(reg)) => Source::Entry(reg),
                    (Passing::Value, Spot::Stack(offset)) if keeps_stack => {
                        let offset =
                            i64::from(offset) + i64::from(self.machine.target().hooks.stack_bias);
                        Source::StackArgument { offset, bytes: at.ty.bytes() }
                    }
                    _ => continue,
                };
                let offset = u32::from(at.part) * at.ty.bits();
                let bits = width.saturating_sub(offset).min(at.ty.bits());
                self.function().bind(arg, offset, bits, source);
            }
        }
    }
}
