//! Loop rotation: `while (c) s` becomes `if (c) do s while (c)`.
//!
//! The edges that enter the loop get a copy of its header, and the old header becomes its last block.
//! A turn then takes one branch, and its first instructions are sure to run, so loads can be hoisted.

use super::licm;
use crate::optimize::Context;
use crate::optimize::analysis::{Flow, can_retarget};
use crate::optimize::control::copy_size;
use crate::optimize::edit::clone::Cloner;
use crate::{Block, Body, FnFlags, Op};

/// The most instructions in a header that is copied.
const MAX_SIZE: u32 = 16;

pub(in crate::optimize) fn rotate_loops(cx: Context, body: &mut Body, flow: &mut Flow) -> u32 {
    if cx.attrs.has(FnFlags::MINSIZE) {
        return 0;
    }
    flow.find_loops();
    let loops = &flow.loops;
    let mut chosen = Vec::new();
    for id in loops.all() {
        let header = Block(loops.header(id));
        let exits =
            |block: Block| body.successors(block).iter().any(|to| !loops.contains(id, to.0));
        let mut latches = flow.predecessors(header).filter(|from| loops.contains(id, from.0));
        // A loop that starts with an inner one would share a header with it.
        let starts_with_loop = body
            .successors(header)
            .iter()
            .any(|&to| loops.contains(id, to.0) && flow.is_header(to));
        let entries = licm::entries(flow, id);
        if body.is(body.terminator(header), Op::CondBr)
            && exits(header)
            && !latches.all(exits)
            && !starts_with_loop
            && entries.iter().all(|&from| can_retarget(body, from))
            && copy_size(cx, body, header).is_some_and(|size| size <= MAX_SIZE)
        {
            chosen.push((header, entries));
        }
    }
    if chosen.is_empty() {
        return 0;
    }
    // The copy of one header may be a new entry of the next loop, so those come first.
    chosen.sort_by_key(|(header, _)| std::cmp::Reverse(flow.cfg.position(header.0)));
    let mut cloner = Cloner::default();
    for (header, entries) in &chosen {
        cloner.copy(body, *header, entries, None);
    }
    cloner.finish(body, flow);
    chosen.len() as u32
}
