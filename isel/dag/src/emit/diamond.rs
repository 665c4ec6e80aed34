//! Makes a branch and phis of a `select` that the machine has no instruction for.
//!
//! One edge leads straight to the join and the other through an empty block, in which the
//! allocator puts the move. Neighbouring selects on one condition share the branch.

use dagsmith_desc::{Op, OpTraits, generic};
use dagsmith_mir::{BlockId, Operand, Register};
use smallvec::{SmallVec, smallvec};

use super::InstrEmitter;
use crate::graph::{NodeId, Value};
use crate::select::{Placement, is_deferred};

/// The most selects that share a branch, and the most nodes between two of them.
const MAX_RUN: usize = 16;

impl InstrEmitter<'_> {
    pub(super) fn branch_and_join(&mut self, first: NodeId) {
        if self.values[first.index()][0].is_some() {
            return;
        }
        let selects = self.run_of_selects(first);
        let arms = |emitter: &mut Self, id: NodeId| {
            [1, 2].map(|index| emitter.virtual_register(emitter.dag[id].operand(index)))
        };
        let arms: SmallVec<[_; 2]> = selects.iter().map(|&id| arms(self, id)).collect();

        let [middle, join] = [(); 2].map(|()| self.function.new_block());
        let head = self.block;
        // Of two arms that are alike, the one for equal operands is needed less often.
        let is_rare = self.dag[self.dag[first].operand(0)].op == Op::seteq;
        let true_is_direct =
            (self.stays_in_place(first, 1), !is_rare) > (self.stays_in_place(first, 2), is_rare);
        let [taken, other] = if true_is_direct { [join, middle] } else { [middle, join] };
        self.select_target = taken;
        self.write_machine_nodes(first, None);
        self.hand_over(head, join);
        self.function[middle].ir_block = self.function[head].ir_block;
        self.function.layout.extend([middle, join]);
        self.function[head].add_successor(taken, 0.5);
        self.jump(head, other, 0.5);
        self.jump(middle, join, 1.0);

        self.block = join;
        let [if_true, if_false] = if true_is_direct { [head, middle] } else { [middle, head] };
        for (&id, [x, y]) in selects.iter().zip(arms) {
            let ty = self.dag[id].ty;
            let hint = self.selection[id].hint;
            let hint = hint.filter(|&reg| self.function.vreg(reg).is_some_and(|reg| reg.ty == ty));
            let reg = hint.unwrap_or_else(|| self.function.new_vreg(self.home(ty), ty));
            let operands = [
                Operand::write(reg),
                Operand::read(x),
                Operand::Block(if_true),
                Operand::read(y),
                Operand::Block(if_false),
            ];
            self.function.push(join, &generic::PHI, &operands, self.dag[id].origin);
            self.values[id.index()][0] = Some(reg);
        }
    }

    /// `first` and the selects after it that have its condition and whose arms are ready.
    fn run_of_selects(&self, first: NodeId) -> SmallVec<[NodeId; 2]> {
        let condition = self.dag[first].operand(0);
        let mut run: SmallVec<[NodeId; 2]> = smallvec![first];
        if self.selection[condition.node()].uses == 1 {
            return run;
        }
        let is_ready = |arm: Value| {
            is_deferred(self.dag[arm].op) || self.values[arm.node().index()][arm.result()].is_some()
        };
        let later = (first.0 + 1..self.dag.node_count() as u32).map(NodeId).take(MAX_RUN);
        run.extend(later.filter(|&id| {
            let node = &self.dag[id];
            self.selection[id].placement == Placement::Diamond
                && self.values[id.index()][0].is_none()
                && node.operand(0) == condition
                && is_ready(node.operand(1))
                && is_ready(node.operand(2))
        }));
        run
    }

    /// How likely an arm of a select is to share a register with its result.
    fn stays_in_place(&self, select: NodeId, index: usize) -> u32 {
        let arm = self.dag[select].operand(index);
        let compared = self.dag.operands(self.dag[select].operand(0).node()).contains(&arm);
        let dies = self.selection[arm.node()].uses <= 1 + u32::from(compared);
        let is_private = |value: Value| {
            let op = self.dag[value].op;
            self.selection[value.node()].uses == 1
                && !is_deferred(op)
                && !op.is(OpTraits::CHAINED)
                && op != Op::select
        };
        match self.dag[arm].op {
            op if is_deferred(op) => 1,
            // What only the select needs can be computed behind the branch, in place of the move.
            _ if is_private(arm) => {
                let mut operands = self.dag.operands(arm.node()).iter();
                let is_placed =
                    |value: Value| self.selection[value.node()].placement == Placement::Placed;
                if operands.any(|&operand| is_private(operand) && is_placed(operand)) {
                    0
                } else {
                    3
                }
            }
            // An earlier value that the select may replace is often a loop's, with the same register.
            Op::copy_from_reg | Op::select if dies => 5,
            _ if dies => 4,
            _ => 2,
        }
    }

    fn virtual_register(&mut self, value: Value) -> Register {
        let reg = self.register(value);
        let ty = self.dag.ty(value);
        if reg.is_virtual() {
            return reg;
        }
        let copy = self.function.new_vreg(self.home(ty), ty);
        self.copy(ty, copy, reg);
        copy
    }

    /// Makes `to` end as `from` was to end.
    fn hand_over(&mut self, from: BlockId, to: BlockId) {
        let from = &mut self.function[from];
        let successors = std::mem::take(&mut from.successors);
        let jump_table = from.jump_table.take();
        let ir_block = from.ir_block;
        let to = &mut self.function[to];
        to.successors = successors;
        to.jump_table = jump_table;
        to.ir_block = ir_block;
    }

    fn jump(&mut self, from: BlockId, to: BlockId, probability: f32) {
        let jump = self.machine.target().frame.jump;
        self.function.push(from, jump, &[Operand::Block(to)], self.origin);
        self.function[from].add_successor(to, probability);
    }
}
