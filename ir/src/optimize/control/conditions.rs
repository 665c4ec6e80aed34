//! Makes one test of two in a row that compare the same value with constants.
//!
//! ```text
//! c >= '0' && c <= '9'       becomes       c - '0' <u 10
//! ```

use super::Arrival;
use crate::optimize::analysis::interval::Interval;
use crate::optimize::analysis::{Flow, Uses};
use crate::optimize::edit::{edges, insert_at_end, records};
use crate::{BinaryOp, Block, Body, IntPredicate, Op, Type, Value};

/// A branch on whether an integer is among some values.
#[derive(Clone, Copy)]
struct Test {
    subject: Value,
    values: Interval,
    inside: Block,
    outside: Block,
}

impl Test {
    fn of(body: &Body, block: Block) -> Option<Self> {
        let branch = body.terminator(block);
        let (Op::CondBr, &[inside, outside]) = (body.op(branch)?, body.targets(branch)) else {
            return None;
        };
        let condition = body.operands(branch)[0];
        let Op::ICmp(predicate) = body.op(condition)? else { return None };
        let [mut subject, constant] = body.operand_array(condition);
        let mut values =
            Interval::satisfying(predicate, body.as_uint(constant)?, body.ty(subject).int_bits()?)?;
        if body.is(subject, Op::Binary(BinaryOp::Add))
            && let Some(added) = body.as_uint(body.operands(subject)[1])
        {
            values = values.shifted(added.wrapping_neg());
            subject = body.operands(subject)[0];
        }
        (inside != outside && body.branch_weights(branch).is_none()).then_some(Test {
            subject,
            values,
            inside,
            outside,
        })
    }

    fn inverted(self) -> Option<Self> {
        Some(Test {
            values: self.values.complement()?,
            inside: self.outside,
            outside: self.inside,
            ..self
        })
    }

    fn both_ways(self) -> impl Iterator<Item = Self> {
        [Some(self), self.inverted()].into_iter().flatten()
    }
}

pub(super) fn merge(body: &mut Body, flow: &Flow, uses: &Uses) -> u32 {
    let mut is_touched = vec![false; body.block_count()];
    let mut count = 0;
    for block in flow.order() {
        let Some(above) = flow.only_predecessor(block).filter(|above| !is_touched[above.index()])
        else {
            continue;
        };
        if let Some((first, second)) = find_pair(body, above, block, uses)
            && let Some(values) = first.values.exact_intersection(second.values)
        {
            replace(body, above, block, first.outside, Test { values, ..second });
            is_touched[block.index()] = true;
            is_touched[above.index()] = true;
            count += 1;
        }
    }
    count
}

/// The tests of `above` and `block`, turned so that failing either leads to the same place.
fn find_pair(body: &Body, above: Block, block: Block, uses: &Uses) -> Option<(Test, Test)> {
    let &[condition, branch] = body.insts(block) else { return None };
    (body.operands(branch) == [condition]).then_some(())?;
    let second = Test::of(body, block)?;
    let first = Test::of(body, above)?.both_ways().find(|test| test.inside == block)?;
    (first.subject == second.subject && uses.of(body, condition) == 1).then_some(())?;
    let failure = Arrival::of(body, above, first.outside);
    let fails_alike = |test: &Test| Arrival::of(body, block, test.outside).is_like(body, failure);
    Some((first, second.both_ways().find(fails_alike)?))
}

/// Makes `above` jump to `block`, and `block` do `test`.
fn replace(body: &mut Body, above: Block, block: Block, failure: Block, test: Test) {
    let arrivals = [Arrival::of(body, above, failure), Arrival::of(body, block, test.outside)];
    for (arrival, source) in arrivals.into_iter().zip([above, block]) {
        if arrival.from != source {
            records::forget_skipped(body, arrival.from, arrival.to);
        }
    }
    records::forget_skipped(body, block, arrivals[0].to);
    edges::fold_branch(body, above, body.terminator(above), block);

    let branch = body.terminator(block);
    let ty = body.ty(test.subject);
    let emit = |body: &mut Body, op, result, left, constant: u64| {
        let right = body.const_int(ty, constant as i64);
        let inst = body.create(op, result, &[left, right], &[]);
        body.copy_place(inst, branch);
        insert_at_end(body, block, inst);
        inst
    };
    let condition = match test.values.as_comparison() {
        Some((predicate, constant)) => {
            emit(body, Op::ICmp(predicate), Type::I1, test.subject, constant)
        }
        None => {
            let start = test.values.start.wrapping_neg();
            let distance = emit(body, Op::Binary(BinaryOp::Add), ty, test.subject, start);
            emit(body, Op::ICmp(IntPredicate::Ule), Type::I1, distance, test.values.span)
        }
    };
    body.operands_mut(branch)[0] = condition;
    body.set_targets(branch, &[test.inside, test.outside]);
}
