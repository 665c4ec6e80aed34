//! Moves a store to after its loop, if every turn overwrites it and nothing in the loop looks.
//!
//! With the loads that `gvn` has carried round the loop, a sum in memory is then kept in a register.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Loop;
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::alias::{Aliases, Base, Object, Overlap, split_address};
use crate::optimize::analysis::effects::synchronises;
use crate::optimize::edit::{edges, insert_at_end, records};
use crate::{Access, Body, Op, Value};

/// The most stores of one loop that are tried.
const MAX_STORES: usize = 8;

pub(super) fn sink(cx: Context, body: &mut Body, flow: &Flow, aliases: &Aliases) -> u32 {
    let innermost = Loop::all(body, flow).into_iter().filter(|it| flow.loops.is_innermost(it.id));
    let moves: Vec<_> = innermost.map(|it| (it, movable(cx, body, it, aliases))).collect();
    let mut stale = FxHashSet::default();
    let mut count = 0;
    for (it, stores) in moves.into_iter().filter(|(_, stores)| !stores.is_empty()) {
        let after = edges::split_edges(body, &[it.latch], it.exit);
        for &store in &stores {
            if let Object::Local(local) = aliases.access(body, store).object {
                stale.insert(local);
            }
            body.remove(store);
            body.set_debug_loc(store, None);
            insert_at_end(body, after, store);
        }
        count += stores.len() as u32;
    }
    records::forget_contents(body, &stale);
    count
}

fn movable(cx: Context, body: &Body, it: Loop, aliases: &Aliases) -> SmallVec<[Value; 2]> {
    let is_fixed = |address| match split_address(cx, body, address).0 {
        Base::Value(base) => it.is_invariant(body, base),
        Base::Global(_) => true,
    };
    let is_candidate = |&inst: &Value| {
        matches!(body.op(inst), Some(Op::Store(access)) if access.is_plain())
            && is_fixed(body.operands(inst)[1])
            && it.flow.dominates(body.node(inst).block, it.latch)
    };
    let mut stores: SmallVec<[Value; 2]> =
        it.insts(body).filter(is_candidate).take(MAX_STORES).collect();
    let stays =
        |block| block == it.latch || body.successors(block).iter().all(|&to| it.contains(to));
    let is_quiet = |inst| cx.continues(body, inst) && !body.op(inst).is_some_and(synchronises);
    if stores.is_empty() || !it.blocks().all(stays) || !it.insts(body).all(is_quiet) {
        return SmallVec::new();
    }
    stores.retain(|&mut store| {
        let place = aliases.access(body, store);
        let overlap =
            |inst, kind| aliases.touches(body, &aliases.reach(body, inst, kind), kind, &place);
        // A store of another type may give the memory that type, so it must stay the later one.
        let spares = |inst| {
            overlap(inst, Access::READ) != Overlap::May
                && overlap(inst, Access::WRITE) == Overlap::No
        };
        it.insts(body).filter(|&inst| inst != store).all(spares)
    });
    stores
}
