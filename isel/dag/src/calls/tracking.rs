//! Says where the arguments arrive, for a function whose values are [tracked](dagsmith_mir::tracking).
//! An argument that nothing uses has no node, and one that has is still where it came for a while.

use dagsmith_desc::cc::{Location, Passing, Spot};
use dagsmith_mir::tracking::Source;

use super::{Builder, CallLowering};

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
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
                        Source::StackArgument { offset: offset.into(), bytes: at.ty.bytes() }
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
