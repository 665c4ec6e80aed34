//! If-conversion: a branch round a few harmless instructions becomes selects, where the machine has
//! them or arithmetic can stand in.

use smallvec::SmallVec;

use crate::optimize::Context;
use crate::optimize::analysis::{Flow, incoming};
use crate::optimize::edit::{edges, insert_at_end, records};
use crate::optimize::inline::cost::size_of;
use crate::{BinaryOp, Block, Body, Flags, Op, Type, Value};

/// The most instructions that run needlessly, and the most selects, in place of one branch.
const MAX_SPECULATED: u32 = 2;
const MAX_SELECTS: usize = 2;
/// A branch that goes one way this many times as often is predicted well.
const PREDICTABLE: u64 = 16;

/// A branch whose two ways meet again at once.
struct Diamond {
    head: Block,
    /// The block before `join` on each way, which may be `head`.
    sides: [Block; 2],
    join: Block,
}

pub(in crate::optimize) fn make_selects(cx: Context, body: &mut Body, flow: &Flow) -> u32 {
    let mut count = 0;
    for head in flow.order().rev() {
        if let Some(diamond) = Diamond::at(body, flow, head).filter(|it| it.is_cheap(cx, body)) {
            diamond.flatten(body);
            count += 1;
        }
    }
    count
}

impl Diamond {
    fn at(body: &Body, flow: &Flow, head: Block) -> Option<Self> {
        let branch = body.terminator(head);
        let (Op::CondBr, &[first, second]) = (body.op(branch)?, body.targets(branch)) else {
            return None;
        };
        let after = |side: Block| {
            let is_plain =
                flow.only_predecessor(side).is_some() && body.is(body.terminator(side), Op::Br);
            is_plain.then(|| body.successors(side)[0])
        };
        let (sides, join) = match (after(first), after(second)) {
            (Some(one), Some(other)) if one == other => ([first, second], one),
            (Some(join), _) if join == second => ([first, head], join),
            (_, Some(join)) if join == first => ([head, second], join),
            _ => return None,
        };
        Some(Diamond { head, sides, join })
    }

    fn own_sides(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|&side| side != self.head)
    }

    fn speculated(&self, body: &Body) -> SmallVec<[Value; 4]> {
        let insts = |side| body.insts(side).split_last().map_or(&[][..], |parts| parts.1);
        self.own_sides().flat_map(insts).copied().collect()
    }

    fn is_cheap(&self, cx: Context, body: &Body) -> bool {
        let branch = body.terminator(self.head);
        if let Some(&[first, second]) = body.branch_weights(branch)
            && u64::from(first.max(second)) >= PREDICTABLE * u64::from(first.min(second))
        {
            return false;
        }
        let cost = |&inst: &Value| {
            let is_slow = match body.op(inst)? {
                Op::Binary(op) => {
                    op.is_float()
                        || matches!(
                            op,
                            BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem
                        )
                }
                op => matches!(op, Op::Call | Op::FCmp(_)) || body.ty(inst).is_float(),
            };
            (cx.is_speculatable(body, inst) && !is_slow).then(|| size_of(cx, body, inst))
        };
        let Some(speculated) = self.speculated(body).iter().map(cost).sum::<Option<u32>>() else {
            return false;
        };
        let arms = body
            .phis(self.join)
            .iter()
            .map(|&phi| self.sides.map(|side| incoming(body, phi, side)));
        let choices: SmallVec<[_; 4]> = arms.filter(|[first, second]| first != second).collect();
        let is_possible = |&[first, second]: &[Value; 2]| {
            let ty = body.ty(first);
            let fits =
                ty.is_pointer() || ty.int_bits().is_some_and(|bits| bits <= cx.costs.word_bits);
            let difference =
                body.as_int(first).zip(body.as_int(second)).map(|(x, y)| x.abs_diff(y));
            cx.costs.has_select && fits || difference == Some(1) || ty == Type::I1
        };
        let limit = if cx.costs.has_select { MAX_SPECULATED } else { 1 };
        speculated <= limit && choices.len() <= MAX_SELECTS && choices.iter().all(is_possible)
    }

    fn flatten(&self, body: &mut Body) {
        let branch = body.terminator(self.head);
        let condition = body.operands(branch)[0];
        let speculated = self.speculated(body);
        for side in self.own_sides() {
            records::forget_skipped(body, side, self.join);
        }
        for &inst in &speculated {
            body.set_debug_loc(inst, None);
            insert_at_end(body, self.head, inst);
        }
        for phi in edges::phis_of(body, self.join) {
            let [mut value, other] = self.sides.map(|side| incoming(body, phi, side));
            if value != other {
                value = body.create(Op::Select, body.ty(phi), &[condition, value, other], &[]);
                body.copy_place(value, branch);
                body.set_flags(value, body.flags(branch) & Flags::UNPREDICTABLE);
                insert_at_end(body, self.head, value);
            }
            body.retain_incoming(phi, |_, from| !self.sides.contains(&from));
            body.add_incoming(phi, value, self.head);
        }
        for side in self.own_sides() {
            body.set_insts(side, &[body.terminator(side)]);
        }
        edges::make_jump(body, branch, self.join);
    }
}
