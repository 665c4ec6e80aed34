//! The passes that change control flow.

mod blocks;
mod conditions;
mod expectations;
mod selects;
mod tables;
mod threading;

pub(super) use blocks::simplify;
pub(super) use expectations::weigh_expectations;
pub(super) use selects::make_selects;
pub(super) use tables::{PendingTable, make_tables};
pub(super) use threading::thread_jumps;

use super::Context;
use super::analysis::incoming;
use super::inline::cost::size_of;
use crate::{Block, Body, Op};

/// The size of a copy of `block` without its terminator, if one can be made.
pub(super) fn copy_size(cx: Context, body: &Body, block: Block) -> Option<u32> {
    let (_, insts) = body.insts(block).split_last()?;
    let size = |&inst| cx.is_duplicable(body, inst).then(|| size_of(cx, body, inst));
    insts.iter().map(size).sum()
}

/// Where `block` leads, if all that it does is jump.
fn only_jump(body: &Body, block: Block) -> Option<Block> {
    match *body.insts(block) {
        [jump] if body.is(jump, Op::Br) => Some(body.targets(jump)[0]),
        _ => None,
    }
}

/// An edge, after any block on it that only jumps.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Arrival {
    from: Block,
    to: Block,
}

impl Arrival {
    fn of(body: &Body, from: Block, to: Block) -> Self {
        only_jump(body, to).map_or(Self { from, to }, |next| Self { from: to, to: next })
    }

    /// Whether it makes no difference by which of the two control comes.
    fn is_like(self, body: &Body, other: Self) -> bool {
        let is_same = |&phi| incoming(body, phi, self.from) == incoming(body, phi, other.from);
        self.to == other.to && body.phis(self.to).iter().all(is_same)
    }
}
