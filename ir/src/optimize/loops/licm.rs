//! Loop-invariant code motion: computes once, before a loop, what every turn would compute alike.
//!
//! Only the blocks that every turn runs are searched. What is computed on a rarer path would hold a
//! register through the whole loop for little gain, and the machine pass knows better when to.

use smallvec::SmallVec;

use super::{MAX_DEPTH, MAX_INSTRUCTIONS, stores};
use crate::cfg::LoopId;
use crate::optimize::Context;
use crate::optimize::analysis::alias::{Aliases, Overlap, Reach};
use crate::optimize::analysis::{Flow, can_retarget, is_landing_pad};
use crate::optimize::edit::{BYTE_OFFSET, edges, insert_at_end};
use crate::{Access, Block, Body, Op, Value};

/// The most instructions that write, in a loop that loads are moved out of.
const MAX_WRITES: usize = 64;

pub(in crate::optimize) fn move_invariants(cx: Context, body: &mut Body, flow: &mut Flow) -> u32 {
    flow.find_loops();
    if flow.loops.count() == 0 {
        return 0;
    }
    for id in flow.loops.all() {
        make_preheader(body, flow, id);
    }
    flow.update(body);
    flow.find_loops();
    let aliases = Aliases::new(cx, body, flow);
    let mut count = 0;
    for id in flow.loops.all().rev().filter(|&id| flow.loops.depth(id) <= MAX_DEPTH) {
        if let [preheader] = entries(flow, id)[..]
            && body.is(body.terminator(preheader), Op::Br)
        {
            let contents = Contents::survey(cx, body, flow, &aliases, id);
            let hoister = Hoister { cx, flow, aliases: &aliases, id, preheader, contents };
            count += hoister.run(body);
        }
    }
    count + flow.after(body, |body, flow| stores::sink(cx, body, flow, &aliases))
}

/// The blocks outside a loop that lead to its header, in order.
pub(super) fn entries(flow: &Flow, id: LoopId) -> SmallVec<[Block; 2]> {
    let sources = flow.predecessors(Block(flow.loops.header(id)));
    let mut outside: SmallVec<[_; 2]> =
        sources.filter(|from| !flow.loops.contains(id, from.0)).collect();
    outside.dedup();
    outside
}

fn make_preheader(body: &mut Body, flow: &Flow, id: LoopId) {
    let header = Block(flow.loops.header(id));
    let entries = entries(flow, id);
    let has_one = matches!(entries[..], [only] if body.is(body.terminator(only), Op::Br));
    if !has_one
        && !is_landing_pad(body, header)
        && entries.iter().all(|&from| can_retarget(body, from))
    {
        edges::split_edges(body, &entries, header);
    }
}

/// What a loop does that holds instructions back.
struct Contents {
    /// Absent if there are too many.
    writes: Option<Vec<Reach>>,
    /// The last block that runs before any edge can leave the loop or close it.
    last_certain: Block,
    /// Whether every instruction is followed by the next.
    always_continues: bool,
}

impl Contents {
    fn survey(cx: Context, body: &Body, flow: &Flow, aliases: &Aliases, id: LoopId) -> Self {
        let header = Block(flow.loops.header(id));
        let unknown = Contents { writes: None, last_certain: header, always_continues: false };
        let mut writes = Vec::new();
        let mut always_continues = true;
        let mut last_certain = None;
        let mut size = 0;
        for &node in flow.loops.nodes(id) {
            size += body.insts(Block(node)).len();
            if size > MAX_INSTRUCTIONS {
                return unknown;
            }
            for &inst in body.insts(Block(node)) {
                always_continues &= cx.continues(body, inst);
                match aliases.reach(body, inst, Access::WRITE) {
                    Reach::Nothing => {}
                    _ if writes.len() == MAX_WRITES => return unknown,
                    reach => writes.push(reach),
                }
            }
            let ends_turn = |&to: &u32| {
                !flow.loops.contains(id, to) || flow.is_back_edge(Block(node), Block(to))
            };
            if flow.cfg.successors(node).iter().any(ends_turn) {
                last_certain =
                    Some(last_certain.map_or(node, |it| flow.dominators.common(it, node)));
            }
        }
        Contents {
            writes: Some(writes),
            last_certain: last_certain.map_or(header, Block),
            always_continues,
        }
    }
}

struct Hoister<'a> {
    cx: Context<'a>,
    flow: &'a Flow,
    aliases: &'a Aliases<'a>,
    id: LoopId,
    preheader: Block,
    contents: Contents,
}

impl Hoister<'_> {
    /// The blocks that lie on every path round the loop, in order.
    fn spine(&self) -> Vec<Block> {
        let Hoister { flow, id, .. } = *self;
        let header = flow.loops.header(id);
        let latches =
            flow.cfg.predecessors(header).iter().copied().filter(|&it| flow.loops.contains(id, it));
        let last = latches.reduce(|first, second| flow.dominators.common(first, second));
        let above = |&node: &u32| flow.dominators.idom(node).filter(|_| node != header);
        let own =
            std::iter::successors(last, above).filter(|&it| flow.loops.loop_of(it) == Some(id));
        let mut spine: Vec<Block> = own.map(Block).collect();
        spine.reverse();
        spine
    }

    fn run(&self, body: &mut Body) -> u32 {
        let mut count = 0;
        for (index, block) in self.spine().into_iter().enumerate() {
            let Contents { last_certain, always_continues, .. } = self.contents;
            let mut is_certain =
                index == 0 || always_continues && self.flow.dominates(block, last_certain);
            let old = body.insts(block).to_vec();
            for &inst in &old {
                if self.can_hoist(body, inst, is_certain) {
                    self.hoist(body, inst);
                    count += 1;
                }
                is_certain &= self.cx.continues(body, inst);
            }
            let stays: Vec<Value> =
                old.iter().copied().filter(|&it| body.block_of(it) == Some(block)).collect();
            if stays.len() < old.len() {
                body.set_insts(block, &stays);
            }
        }
        count
    }

    fn is_outside(&self, body: &Body, value: Value) -> bool {
        body.block_of(value).is_none_or(|home| !self.flow.loops.contains(self.id, home.0))
    }

    /// Whether `value` is an invariant address plus a constant. That costs nothing where it is used,
    /// so it is only copied for an instruction that moves.
    fn is_free_address(&self, body: &Body, value: Value) -> bool {
        body.is(value, BYTE_OFFSET)
            && matches!(*body.operands(value), [base, offset] if body.is_constant(offset) && self.is_outside(body, base))
    }

    /// `is_certain` says that `inst` runs whenever the loop is entered.
    fn can_hoist(&self, body: &Body, inst: Value, is_certain: bool) -> bool {
        let is_invariant =
            |&it: &Value| self.is_outside(body, it) || self.is_free_address(body, it);
        if !body.operands(inst).iter().all(is_invariant) {
            return false;
        }
        match body.op(inst) {
            Some(Op::Load(access)) if access.is_plain() => {
                let place = self.aliases.access(body, inst);
                let spares = |reach| {
                    self.aliases.touches(body, reach, Access::WRITE, &place) != Overlap::May
                };
                self.contents.writes.as_ref().is_some_and(|writes| writes.iter().all(spares))
                    && (is_certain
                        || self.aliases.is_dereferenceable(body, &place)
                            && self.is_aligned(body, inst))
            }
            // A branch takes its comparison with it.
            Some(Op::ICmp(_)) => false,
            Some(Op::Binary(_)) => is_certain || self.cx.is_speculatable(body, inst),
            Some(Op::Call) if is_certain && self.cx.is_removable(body, inst) => {
                let call = body.call(inst).filter(|call| call.asm.is_none());
                call.is_some_and(|call| self.cx.effects(body, &call).memory.any().is_empty())
                    && self.cx.is_duplicable(body, inst)
            }
            _ => self.cx.is_speculatable(body, inst) && !self.is_free_address(body, inst),
        }
    }

    /// Whether the object that `load` reads is sure to have the alignment that it counts on.
    fn is_aligned(&self, body: &Body, load: Value) -> bool {
        let Some(Op::Load(access)) = body.op(load) else { return false };
        let place = self.aliases.access(body, load);
        self.aliases.alignment(body, &place) >= access.align
    }

    fn hoist(&self, body: &mut Body, inst: Value) {
        for position in 0..body.operands(inst).len() {
            let operand = body.operands(inst)[position];
            if !self.is_outside(body, operand) {
                let copy = body.duplicate(operand);
                body.set_debug_loc(copy, None);
                insert_at_end(body, self.preheader, copy);
                body.operands_mut(inst)[position] = copy;
            }
        }
        if body.call(inst).is_none() {
            body.set_debug_loc(inst, None);
        }
        body.forget_range(inst);
        insert_at_end(body, self.preheader, inst);
    }
}
