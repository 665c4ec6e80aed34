//! Jumps and conditional branches, with an estimate of their probabilities.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Effects, Op, Ty};
use dagsmith_ir::{self as ir, BinaryOp, Block, FloatPredicate, IntPredicate, ValueKind};
use dagsmith_mir::{BlockId, Edge, Origin, Probability};

use super::{DagBuilder, machine_block};
use crate::function::info::{ValueUses, as_junction, live_successors};
use crate::graph::{Exit, Node, Value};
use crate::options::Optional;

/// The probability of an edge that leads to an error or an exception.
pub(super) const RARE: Probability = 1.0 / 2048.0;
/// How likely a test is to hold that usually does, such as that two pointers differ.
const USUAL: Probability = 0.625;

impl DagBuilder<'_> {
    /// Adds a node that ends the block.
    #[inline(always)]
    pub(super) fn terminate(&mut self, op: Op, operands: &[Value]) {
        let mut all = [self.last_chain(); 3];
        all[..operands.len()].copy_from_slice(operands);
        self.chain = self.dag.add(Node::new(op, Ty::none), &all[..=operands.len()]).chain();
    }

    /// Ends the machine block with a jump.
    pub(super) fn jump(&mut self, to: BlockId) {
        self.cx.function[self.block].add_successor(to, 1.0);
        self.close_with_jump(to);
    }

    /// Ends the machine block with a jump whose edge is recorded already.
    pub(super) fn close_with_jump(&mut self, to: BlockId) {
        self.close_with_exit(Some(to));
    }

    fn close_with_exit(&mut self, target: Option<BlockId>) {
        let origin = self.dag.origin.unwrap_or(Origin::NONE);
        self.close(Some(Exit { target, origin }));
    }

    /// Ends the machine block with a branch to the first target if `condition` holds, which is
    /// `likely`, and else to the second.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        [yes, no]: [BlockId; 2],
        likely: Probability,
    ) {
        if yes == no {
            return self.jump(yes);
        }
        let edges =
            [Edge { to: yes, probability: likely }, Edge { to: no, probability: 1.0 - likely }];
        for edge in edges {
            self.cx.function[self.block].successors.push(edge);
        }
        let target = self.dag.block(yes);
        self.terminate(Op::brcond, &[condition, target]);
        self.close_with_jump(no);
    }

    /// Ends a machine block that control never leaves.
    pub(super) fn end_unreachable(&mut self) {
        if self.options.trap_unreachable {
            super::intrinsic::build_trap(self, Op::trap);
        }
        self.close_with_exit(None);
    }

    pub(super) fn build_jump(&mut self, to: Block) {
        self.feed_phis(|block| block == to);
        self.jump(machine_block(to));
    }

    pub(super) fn build_indirect_jump(&mut self, inst: ir::Value) {
        let mut targets = self.body.targets(inst).to_vec();
        if targets.is_empty() {
            return self.end_unreachable();
        }
        let address = self.value(self.body.operands(inst)[0]);
        self.feed_phis(|_| true);
        targets.sort_unstable();
        targets.dedup();
        if !self.machine.rules().supports(Op::brind, Ty::none, Ty::none) {
            return self.compare_each_label(address, &targets);
        }
        let probability = 1.0 / targets.len() as Probability;
        let edges = targets.iter().map(|&to| Edge { to: machine_block(to), probability });
        self.cx.function[self.block].successors.extend(edges);
        self.terminate(Op::brind, &[address]);
        self.close(None);
    }

    /// A computed goto on a machine that cannot jump to a register.
    fn compare_each_label(&mut self, address: Value, targets: &[Block]) {
        let labels = self.body.address_taken().iter();
        let labels: Vec<_> =
            labels.filter(|(_, to)| targets[1..].binary_search(to).is_ok()).collect();
        let held = self.export(address, Extend::Any);
        for &(label, to) in labels {
            let next = self.new_block();
            let address = self.import(held);
            let label = self.block_address(label);
            let matches = self.dag.compare(Op::seteq, address, label);
            self.branch(matches, [machine_block(to), next], 0.5);
            self.open(next);
        }
        self.jump(machine_block(targets[0]));
    }

    /// Where the function's one computed goto leads to a phi, moves the label to a new block on that
    /// edge. The phi's copy or constant can then stand there, and not before every such jump.
    pub(super) fn split_goto_edges(&mut self) {
        let body = self.body;
        if body.address_taken().is_empty() || !self.is_on(Optional::GOTO_EDGES) {
            return;
        }
        let takes_labels = |&block: &Block| {
            matches!(body.op(body.terminator(block)), Some(ir::Op::IndirectBr | ir::Op::CallBr))
        };
        let mut sources = body.blocks().filter(takes_labels);
        let (Some(_), None) = (sources.next(), sources.next()) else { return };
        let function = &mut *self.cx.function;
        let is_goto = |&block: &BlockId| {
            let block = &function[block];
            block.jump_table.is_none()
                && block.insts.last().is_some_and(|last| last.has(Effects::INDIRECT))
                && !block.successors.is_empty()
        };
        let Some(from) = function.layout.iter().copied().find(is_goto) else { return };
        let targets = function[from].successors.iter().map(|edge| edge.to);
        let edges: Vec<_> = targets
            .filter(|to| !body.phis(Block::from_index(to.index())).is_empty())
            .map(|to| (from, to))
            .collect();
        let first = function.split_edges(self.machine, &edges);
        for ((_, to), middle) in edges.into_iter().zip((first.0..).map(BlockId)) {
            function[middle].address_taken = std::mem::take(&mut function[to].address_taken);
            function[middle].ir_block = function[to].ir_block;
        }
    }

    pub(super) fn build_conditional(&mut self, inst: ir::Value) {
        let &[yes, no] = live_successors(self.body, self.source) else {
            return self.build_jump(live_successors(self.body, self.source)[0]);
        };
        let condition = self.body.operands(inst)[0];
        let info = &self.buffers.info;
        let known = match (self.body.branch_weights(inst), info.is_cold(yes), info.is_cold(no)) {
            (Some(&[yes, no]), ..) => Some((yes as f32 + 0.5) / (yes as f32 + no as f32 + 1.0)),
            (_, true, false) => Some(RARE),
            (_, false, true) => Some(1.0 - RARE),
            _ => None,
        };
        let likely = known.unwrap_or_else(|| self.guess(condition));
        self.feed_phis(|_| true);
        self.branch_on(condition, [yes, no].map(machine_block), likely);
    }

    /// Branches on `condition`, a part at a time if it is split. Each part is taken to account
    /// for half of the cases that decide early.
    fn branch_on(&mut self, condition: ir::Value, [yes, no]: [BlockId; 2], likely: Probability) {
        if !self.buffers.info.has(condition, ValueUses::SPLIT) {
            let condition = self.value(condition);
            self.branch(condition, [yes, no], likely);
            return;
        }
        let (op, [first, second]) =
            as_junction(self.body, condition).expect("only junctions are split");
        let next = self.new_block();
        let (targets, early) = match op {
            BinaryOp::And => ([next, no], (1.0 + likely) / 2.0),
            _ => ([yes, next], likely / 2.0),
        };
        self.branch_on(first, targets, early);
        self.open(next);
        let late = if op == BinaryOp::And { likely / early } else { early / (1.0 - early) };
        self.branch_on(second, [yes, no], late.min(1.0));
    }

    /// How likely `condition` is to hold, going by what programs usually test for.
    fn guess(&self, condition: ir::Value) -> Probability {
        use IntPredicate::*;
        let body = self.body;
        let usually = |holds| if holds { USUAL } else { 1.0 - USUAL };
        match (body.op(condition), body.operands(condition)) {
            (Some(ir::Op::ICmp(predicate @ (Eq | Ne))), &[x, _]) if body.ty(x).is_pointer() => {
                usually(predicate == Ne)
            }
            (Some(ir::Op::ICmp(_)), &[x, _]) if self.is_single_bit(x) => 0.5,
            (Some(ir::Op::ICmp(predicate)), &[_, y]) => match (predicate, body.as_int(y)) {
                (Eq | Slt, Some(0)) | (Eq, Some(-1)) | (Slt, Some(1)) => usually(false),
                (Ne | Sgt, Some(0 | -1)) => usually(true),
                _ => 0.5,
            },
            (Some(ir::Op::FCmp(predicate)), _) => match predicate {
                FloatPredicate::Oeq | FloatPredicate::Ueq => usually(false),
                FloatPredicate::One | FloatPredicate::Une => usually(true),
                FloatPredicate::Uno => RARE,
                FloatPredicate::Ord => 1.0 - RARE,
                _ => 0.5,
            },
            _ => 0.5,
        }
    }

    /// Whether `value` picks out one flag, which is as likely to be set as not.
    fn is_single_bit(&self, value: ir::Value) -> bool {
        self.body.op(value) == Some(ir::Op::Binary(BinaryOp::And))
            && matches!(self.body.kind(self.body.operands(value)[1]), ValueKind::Int(mask) if mask.is_power_of_two())
    }
}
