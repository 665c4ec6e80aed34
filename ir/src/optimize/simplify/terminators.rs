//! Branches whose way is known, or whose condition has a simpler form.

use super::{Exits, Simplifier};
use crate::optimize::analysis::facts::width;
use crate::optimize::edit::edges;
use crate::{BinaryOp, Block, FnFlags, IntPredicate, Op, Value};

impl Simplifier<'_> {
    pub(super) fn visit_terminator(&mut self, inst: Value, op: Op) -> Exits {
        let block = self.editor.block;
        let taken = match op {
            Op::CondBr => self.visit_branch(inst),
            Op::Switch => self.visit_switch(inst),
            Op::Invoke => return self.visit_invoke(inst),
            _ => None,
        };
        let Some(taken) = taken else { return Exits::All };
        edges::fold_branch(self.body, block, inst, taken);
        self.changes += 1;
        Exits::Only(taken)
    }

    fn visit_branch(&mut self, branch: Value) -> Option<Block> {
        let [condition] = self.body.operand_array(branch);
        let &[if_true, if_false] = self.body.targets(branch) else { return None };
        if if_true == if_false || self.body.is_constant(condition) {
            return Some(if self.body.as_uint(condition) == Some(1) { if_true } else { if_false });
        }
        if self.body.is(condition, Op::Binary(BinaryOp::Xor))
            && let [negated, one] = self.body.operand_array(condition)
            && self.body.as_uint(one) == Some(1)
        {
            self.body.operands_mut(branch)[0] = negated;
            self.body.targets_mut(branch).reverse();
            self.changes += 1;
            if let Some(&[first, second]) = self.body.branch_weights(branch) {
                self.body.set_branch_weights(branch, &[second, first]);
            }
        }
        None
    }

    fn visit_switch(&mut self, switch: Value) -> Option<Block> {
        let subject = self.body.operands(switch)[0];
        let default = self.body.targets(switch)[0];
        if self.body.cases(switch).all(|case| case.1 == default) {
            return Some(default);
        }
        let possible = self.knowledge().interval(subject, width(self.cx, self.body.ty(subject))?);
        let is_possible =
            |case: &(Value, Block)| self.body.as_uint(case.0).is_some_and(|it| possible.has(it));
        let first = self.body.cases(switch).find(is_possible);
        if first.is_none() || possible.only().is_some() {
            return Some(first.map_or(default, |case| case.1));
        }
        if let (&[_, case], &[_, target]) = (self.body.operands(switch), self.body.targets(switch))
        {
            let condition = self.compare(IntPredicate::Eq, subject, case);
            if let Some(&[otherwise, taken]) = self.body.branch_weights(switch) {
                self.body.set_branch_weights(switch, &[taken, otherwise]);
            }
            self.body.set_op(switch, Op::CondBr);
            self.body.set_operands(switch, &[condition]);
            self.body.set_targets(switch, &[target, default]);
            self.changes += 1;
            return self.visit_branch(switch);
        }
        None
    }

    /// An `invoke` of what cannot unwind is a call.
    fn visit_invoke(&mut self, invoke: Value) -> Exits {
        self.use_summary(invoke);
        let call = self.body.call(invoke).expect("it is a call");
        if !self.cx.effects(self.body, &call).flags.contains(FnFlags::NOUNWIND) {
            return Exits::All;
        }
        let normal = self.body.targets(invoke)[0];
        edges::drop_edges(self.body, self.editor.block, invoke, Some(normal));
        self.body.set_op(invoke, Op::Call);
        self.body.set_targets(invoke, &[]);
        self.editor.keep(self.body);
        let jump = self.body.create(Op::Br, crate::Type::VOID, &[], &[normal]);
        self.body.copy_place(jump, invoke);
        self.editor.origin = jump;
        self.changes += 1;
        Exits::Only(normal)
    }
}
