//! Turns `llvm.expect` into the weights of the branches that test it, and removes it.

use crate::optimize::Context;
use crate::optimize::edit::Replacements;
use crate::optimize::simplify::fold;
use crate::{Body, Intrinsic, Op, Value, ValueKind};

/// How many times as often the expected way is taken.
const LIKELY: u32 = 2000;

pub(in crate::optimize) fn weigh_expectations(cx: Context, body: &mut Body) {
    let is_expectation = |body: &Body, inst| {
        matches!(
            cx.intrinsic(body, inst),
            Some(Intrinsic::Expect | Intrinsic::ExpectWithProbability)
        )
    };
    let calls: Vec<Value> = body.all_insts().filter(|&inst| is_expectation(body, inst)).collect();
    if calls.is_empty() {
        return;
    }
    for branch in body.blocks().map(|block| body.terminator(block)).collect::<Vec<_>>() {
        let Some(condition) = crate::passes::condition(body, branch) else { continue };
        let is_test = matches!(body.op(condition), Some(Op::ICmp(_)));
        let call = if is_test { body.operands(condition)[0] } else { condition };
        if is_expectation(body, call)
            && let Some(weights) = weights(body, branch, condition, call)
        {
            body.set_branch_weights(branch, &weights);
        }
    }
    let mut replacements = Replacements::default();
    for call in calls {
        replacements.set(call, body.operands(call)[0]);
    }
    body.retain_insts(|inst| replacements.get(inst) == inst);
    replacements.apply(body);
}

/// The weights for `branch`, whose `condition` is `call` or compares it with a constant.
fn weights(body: &Body, branch: Value, condition: Value, call: Value) -> Option<Vec<u32>> {
    let args = body.call(call)?.args;
    let mut expected = body.as_uint(args[1])?;
    if let Some(Op::ICmp(predicate)) = body.op(condition) {
        let other = body.as_uint(body.operands(condition)[1])?;
        expected = fold::compare(predicate, expected, other, body.ty(call).int_bits()?).into();
    }
    let likely = match args.get(2).map(|&it| body.kind(it)) {
        Some(ValueKind::Float(bits)) => (f64::from_bits(bits as u64) * f64::from(LIKELY)) as u32,
        _ => LIKELY,
    };
    let unlikely =
        LIKELY.saturating_sub(likely) / body.targets(branch).len().saturating_sub(1).max(1) as u32;
    let taken = crate::passes::taken_target(body, branch, expected);
    Some(
        body.targets(branch)
            .iter()
            .map(|&to| if to == taken { likely } else { unlikely }.max(1))
            .collect(),
    )
}
