//! Answers the intrinsics that ask what the compiler knows, and removes the code that the answers
//! rule out.
//!
//! It runs at every level, because programs rely on it: behind a false `__builtin_constant_p` may
//! stand a call to a function that exists nowhere, or assembly that needs a constant. One sweep in
//! reverse post-order folds what follows from the answers, along the edges that can still be taken.

mod object_size;

use std::cmp::Ordering as Order;

use super::prune::{condition, prune, taken_target};
use super::rewriter::{Rewriter, rewrite};
use crate::cfg::{Cfg, Dominators};
use crate::constant::fold;
use crate::{
    BinaryOp, Block, Body, CastOp, IntPredicate, Intrinsic, Module, Op, Result, Value, ValueKind,
};

/// Whether [`lower_constant_intrinsics`] replaces calls of `intrinsic`.
pub(super) fn is_lowered(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, IsConstant | ObjectSize | AllowRuntimeCheck | AllowUbsanCheck)
}

/// Replaces `llvm.is.constant`, `llvm.objectsize` and the `llvm.allow.*` checks, and gives their number.
pub fn lower_constant_intrinsics(module: &Module, body: &mut Body) -> Result<u32> {
    let is_size = |body: &Body, inst| {
        (Rewriter::intrinsic_of(module, body, inst)? == Intrinsic::ObjectSize).then_some(())
    };
    let sizes = rewrite(module, body, is_size, |out, ()| Ok(Some(object_size::lower(out))))?;
    let cfg = prune(body);
    let mut dominators = Dominators::default();
    dominators.compute(&cfg);
    let mut folder = Folder {
        module,
        replacements: (0..body.value_count()).map(Value::from_index).collect(),
        is_dead: vec![false; body.block_count()],
        only_target: vec![None; body.block_count()],
        answers: 0,
        cfg: &cfg,
        dominators: &dominators,
        body,
    };
    folder.sweep();
    let Folder { replacements, answers, .. } = folder;
    body.retain_insts(|inst| replacements[inst.index()] == inst);
    body.replace_uses(|value| replacements.get(value.index()).copied().unwrap_or(value));
    prune(body);
    Ok(sizes + answers)
}

struct Folder<'a> {
    module: &'a Module,
    body: &'a mut Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// What stands for each value; the value itself if it stays.
    replacements: Vec<Value>,
    /// For each block, whether the sweep has found that it cannot run.
    is_dead: Vec<bool>,
    /// For each block whose condition has become constant, where it goes.
    only_target: Vec<Option<Block>>,
    answers: u32,
}

impl Folder<'_> {
    fn sweep(&mut self) {
        for block in self.cfg.reverse_post_order().iter().map(|&node| Block(node)) {
            let enters = |&from: &u32| {
                !self.dominators.dominates(block.0, from) && self.may_take_edge(Block(from), block)
            };
            self.is_dead[block.index()] =
                block != Block::ENTRY && !self.cfg.predecessors(block.0).iter().any(enters);
            for position in 0..self.body.insts(block).len() {
                let inst = self.body.insts(block)[position];
                if let Some(value) = self.fold(block, inst) {
                    self.replacements[inst.index()] = value;
                }
            }
            let branch = self.body.terminator(block);
            let key = condition(self.body, branch).map(|key| self.resolve(key));
            let key = key.and_then(|key| self.body.as_uint(key));
            self.only_target[block.index()] = key.map(|key| taken_target(self.body, branch, key));
        }
    }

    fn may_take_edge(&self, from: Block, to: Block) -> bool {
        !self.is_dead[from.index()] && self.only_target[from.index()].is_none_or(|only| only == to)
    }

    fn resolve(&self, value: Value) -> Value {
        self.replacements.get(value.index()).copied().unwrap_or(value)
    }

    /// A simpler value that equals `inst`.
    fn fold(&mut self, block: Block, inst: Value) -> Option<Value> {
        let body = &*self.body;
        let ty = body.ty(inst);
        let operand = |index: usize| self.resolve(body.operands(inst)[index]);
        let number = match body.op(inst)? {
            Op::Phi => {
                let live = body.incoming(inst).filter(|edge| self.may_take_edge(edge.1, block));
                let mut values = live.map(|edge| self.resolve(edge.0));
                let first = values.next().filter(|&first| body.is_constant(first))?;
                return values.all(|value| value == first).then_some(first);
            }
            Op::Select if operand(1) == operand(2) => return Some(operand(1)),
            Op::Select => return Some(operand(if body.as_uint(operand(0))? == 1 { 1 } else { 2 })),
            Op::Freeze => body.as_int(operand(0))?,
            Op::Cast(CastOp::Trunc | CastOp::SExt) => body.as_int(operand(0))?,
            Op::Cast(CastOp::ZExt) => {
                let number = body.as_uint(operand(0))?;
                return Some(self.body.const_words(ty, &[number]));
            }
            Op::Binary(op) => fold_binary(body, op, operand(0), operand(1))?,
            Op::ICmp(predicate) => compare(body, predicate, operand(0), operand(1))?.into(),
            Op::Call => match Rewriter::intrinsic_of(self.module, body, inst)? {
                Intrinsic::Expect | Intrinsic::ExpectWithProbability => body.as_int(operand(0))?,
                Intrinsic::IsConstant => {
                    self.answers += 1;
                    is_manifest(body, self.resolve(body.operands(inst)[0])).into()
                }
                Intrinsic::AllowRuntimeCheck | Intrinsic::AllowUbsanCheck => {
                    self.answers += 1;
                    1
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(self.body.const_int(ty, number))
    }
}

/// Whether `value` is a constant whose bits are known before linking.
fn is_manifest(body: &Body, value: Value) -> bool {
    match body.kind(value) {
        ValueKind::Aggregate(members) => members.iter().all(|&member| is_manifest(body, member)),
        ValueKind::Global { .. } | ValueKind::BlockAddress(_) => false,
        _ => body.is_constant(value),
    }
}

fn fold_binary(body: &Body, op: BinaryOp, x: Value, y: Value) -> Option<i64> {
    match (op, body.as_int(x), body.as_int(y)) {
        (BinaryOp::And | BinaryOp::Mul, Some(0), _)
        | (BinaryOp::And | BinaryOp::Mul, _, Some(0)) => Some(0),
        (BinaryOp::Or, Some(-1), _) | (BinaryOp::Or, _, Some(-1)) => Some(-1),
        (BinaryOp::Add, Some(x), Some(y)) => Some(x.wrapping_add(y)),
        (BinaryOp::Sub, Some(x), Some(y)) => Some(x.wrapping_sub(y)),
        (_, left, right) => fold(op, left?, right?, body.ty(x).int_bits()?),
    }
}

fn compare(body: &Body, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
    use IntPredicate::*;
    // An unknown object size is the greatest or the least number, which decides a test against any length.
    let range = |value| match predicate {
        Sgt | Sge | Slt | Sle => body.as_int(value).map(|number| [i128::from(number); 2]),
        _ => match body.as_uint(value) {
            Some(number) => Some([i128::from(number); 2]),
            None => Some([0, (1 << body.ty(value).int_bits().filter(|&bits| bits <= 64)?) - 1]),
        },
    };
    let [x_min, x_max] = range(x)?;
    let [y_min, y_max] = range(y)?;
    let holds = |order: Order| match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    };
    let possible = x_min.cmp(&y_max)..=x_max.cmp(&y_min);
    let first = holds(*possible.start());
    let orders = [Order::Less, Order::Equal, Order::Greater].into_iter();
    orders
        .filter(|order| possible.contains(order))
        .all(|order| holds(order) == first)
        .then_some(first)
}
