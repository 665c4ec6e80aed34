//! Constant propagation across calls: a parameter for which every call passes the same constant is
//! that constant. Only a function that nothing outside can call, or take the address of, qualifies.

use super::{Portable, Program};
use crate::optimize::Context;
use crate::{Body, GlobalId, Module, ParamFlags, ValueKind};

/// Finds those constants. With callers first in `order`, one that is only passed on is found too.
pub(super) fn find(module: &Module, program: &mut Program, order: impl Iterator<Item = GlobalId>) {
    let mut unseen_calls: Vec<u32> = program.globals.iter().map(|state| state.calls).collect();
    let mut passed: Vec<Option<Vec<Option<Portable>>>> = vec![None; program.globals.len()];
    for caller in order {
        let body = program.body(caller);
        let own = passed[caller.index()].clone().filter(|_| unseen_calls[caller.index()] == 0);
        let constant = |value| match body.kind(value) {
            ValueKind::Arg(position) => own.as_ref()?[position as usize],
            _ => Portable::of(body, value),
        };
        for call in body.all_insts().filter_map(|inst| body.call(inst)) {
            let Some((id, callee)) = call.direct.zip(call.function(module)) else { continue };
            if program.is_exposed(id) {
                continue;
            }
            unseen_calls[id.index()] -= 1;
            // A `byval` parameter is the address of a copy.
            let args = call.args.iter().zip(&callee.params);
            let args =
                args.map(|(&arg, attrs)| constant(arg).filter(|_| !attrs.has(ParamFlags::BYVAL)));
            match &mut passed[id.index()] {
                Some(so_far) => {
                    for (known, arg) in so_far.iter_mut().zip(args) {
                        known.take_if(|known| Some(*known) != arg);
                    }
                }
                first => *first = Some(args.collect()),
            }
        }
    }
    for (state, passed) in program.globals.iter_mut().zip(passed) {
        state.arguments = passed.unwrap_or_default();
    }
}

/// Replaces the parameters of `body` that are constant.
pub(in crate::optimize) fn substitute(cx: Context, body: &mut Body) -> u32 {
    let known = &cx.program.globals[body.function().index()].arguments;
    let constants: Vec<_> = known.iter().map(|it| it.map(|it| it.value(body))).collect();
    let count = constants.iter().flatten().count();
    if count > 0 {
        body.replace_uses(|value| constants.get(value.index()).copied().flatten().unwrap_or(value));
    }
    count as u32
}
