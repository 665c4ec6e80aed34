//! Removes instructions that nothing needs, and stores that nothing can read.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Context;
use super::analysis::Flow;
use super::analysis::alias::{Aliases, Base, Object, Overlap, Place, Reach, UNBOUNDED};
use super::analysis::usage::Usage;
use super::edit::records;
use crate::alias_tag::AliasTag;
use crate::{Access, Body, Intrinsic, Op, Value};

/// The most places that are known to be dead at one point.
const MAX_PLACES: usize = 16;

/// Keeps what has an effect, and what that uses. So a cycle of phis that only feed each other goes.
pub(super) fn remove_instructions(cx: Context, body: &mut Body) -> u32 {
    let mut is_live = vec![false; body.value_count()];
    let mut pending = Vec::new();
    let mut markers = Vec::new();
    for block in body.blocks() {
        for &inst in body.insts(block) {
            if body.is(inst, Op::Call) && cx.is_lifetime_marker(body, inst) {
                markers.push(inst);
            } else if !cx.is_removable(body, inst) {
                is_live[inst.index()] = true;
                pending.push(inst);
            }
        }
    }
    while let Some(inst) = pending.pop() {
        for &operand in body.operands(inst) {
            if !std::mem::replace(&mut is_live[operand.index()], true) {
                pending.push(operand);
            }
        }
    }
    for marker in markers {
        is_live[marker.index()] = is_live[body.operands(marker)[0].index()];
    }
    let count = body.all_insts().filter(|inst| !is_live[inst.index()]).count();
    if count > 0 {
        body.retain_insts(|inst| is_live[inst.index()]);
    }
    count as u32
}

/// Removes the stores to a local that is never read, and within a block, those that are overwritten
/// or whose local ends before anything can read them.
pub(super) fn remove_stores(cx: Context, body: &mut Body, flow: &Flow) -> u32 {
    let aliases = Aliases::new(cx, body, flow);
    if aliases.usages.returns_twice {
        return 0;
    }
    let mut search = Search { cx, body, aliases, dead: SmallVec::new(), has_ended: false };
    let mut stores = FxHashSet::default();
    let mut locals = FxHashSet::default();
    for block in flow.order() {
        search.dead.clear();
        search.has_ended = body.is(body.terminator(block), Op::Ret);
        for &inst in body.insts(block).iter().rev() {
            if let Some(place) = search.visit(inst) {
                stores.insert(inst);
                let is_missed = !search.is_overwritten_on_its_line(inst, &place);
                locals.extend(search.alloca_of(&place).filter(|_| is_missed));
            }
        }
    }
    if !stores.is_empty() {
        body.retain_insts(|inst| !stores.contains(&inst));
        records::forget_contents(body, &locals);
    }
    stores.len() as u32
}

/// Walks a block backwards.
struct Search<'a> {
    cx: Context<'a>,
    body: &'a Body,
    aliases: Aliases<'a>,
    /// Places that are written, or end, before anything reads them, each with the instruction.
    dead: SmallVec<[(Place, Value); MAX_PLACES]>,
    /// The function returns before anything reads memory.
    has_ended: bool,
}

impl Search<'_> {
    fn alloca_of(&self, place: &Place) -> Option<Value> {
        let Object::Local(root) = place.object else { return None };
        matches!(self.body.op(root), Some(Op::Alloca { .. })).then_some(root)
    }

    fn add(&mut self, place: Place, inst: Value) {
        if self.dead.len() < MAX_PLACES {
            self.dead.push((place, inst));
        }
    }

    fn is_dead(&self, place: &Place) -> bool {
        let is_unread = |alloca| self.has_ended || self.aliases.usages.of(alloca) == Usage::WRITTEN;
        let hides = |(later, _): &(Place, Value)| match later.size {
            UNBOUNDED => later.object == place.object,
            _ => later.covers(place),
        };
        self.alloca_of(place).is_some_and(is_unread) || self.dead.iter().any(hides)
    }

    /// Whether a debugger that goes by lines cannot miss `store`, as within an initialiser.
    fn is_overwritten_on_its_line(&self, store: Value, place: &Place) -> bool {
        let Search { cx, body, .. } = *self;
        let line = |inst| Some(cx.module.raw_location(body, body.debug_loc(inst)?)?.line);
        let overwrites =
            |&(later, inst): &(Place, Value)| later.covers(place) && line(inst) == line(store);
        line(store).is_some() && self.dead.iter().any(overwrites)
    }

    /// The place that `inst` writes, if that is all it does and nothing reads it.
    fn visit(&mut self, inst: Value) -> Option<Place> {
        let Search { cx, body, .. } = *self;
        if let Some(marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) =
            cx.intrinsic(body, inst)
        {
            let place = self.aliases.place(body, body.operands(inst)[0], UNBOUNDED, AliasTag::NONE);
            let is_whole =
                matches!(place.base, Base::Value(base) if Some(base) == self.alloca_of(&place));
            if marker == Intrinsic::LifetimeEnd && is_whole && place.offset == 0 {
                self.add(place, inst);
            }
            return None;
        }
        let is_plain = match body.op(inst)? {
            Op::Store(access) => access.is_plain(),
            _ => cx.transfer(body, inst).is_some(),
        };
        if is_plain && let Reach::Place(place) = self.aliases.reach(body, inst, Access::WRITE) {
            if self.is_dead(&place) {
                return Some(place);
            } else if place.size != UNBOUNDED {
                self.add(place, inst);
            }
        }
        if self.dead.is_empty() && !self.has_ended {
            return None;
        }
        let reach = self.aliases.reach(body, inst, Access::READ);
        // What is left behind when a call unwinds or exits can be seen, unless it is in the frame.
        let continues = cx.continues(body, inst);
        self.has_ended &= continues && matches!(reach, Reach::Nothing);
        let mut dead = std::mem::take(&mut self.dead);
        // An earlier store may have another type than the one that hides it, so types tell nothing.
        dead.retain(|(place, _)| {
            let is_hidden =
                self.alloca_of(place).is_some() && self.aliases.is_private(place.object);
            (continues || is_hidden)
                && self.aliases.touches(body, &reach, Access::READ, place) == Overlap::No
        });
        self.dead = dead;
        None
    }
}
