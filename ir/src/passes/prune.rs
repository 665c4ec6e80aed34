//! Removes what a front end leaves behind and an analysis would trip over: branches on constants,
//! blocks that nothing reaches, and the casts between pointers of typed-pointer IR.

use crate::cfg::Cfg;
use crate::{Block, Body, CastOp, Op, Value};

/// Prunes `body`, and returns the graph of what is left.
pub(super) fn prune(body: &mut Body) -> Cfg {
    for block in body.blocks() {
        fold_constant_branch(body, block);
    }
    let mut cfg = Cfg::default();
    cfg.compute_body(body);
    if cfg.reverse_post_order().len() < body.block_count() {
        body.retain_blocks(|block| cfg.is_reachable(block.0));
        cfg.compute_body(body);
    }
    skip_pointer_casts(body, &cfg);
    cfg
}

/// Where a `br` or a `switch` goes when its condition is `value`.
pub(crate) fn taken_target(body: &Body, branch: Value, value: u64) -> Block {
    let targets = body.targets(branch);
    if body.op(branch) == Some(Op::CondBr) {
        return targets[usize::from(value == 0)];
    }
    let case = body.cases(branch).find(|&(case, _)| body.as_uint(case) == Some(value));
    case.map_or(targets[0], |(_, target)| target)
}

/// The condition of a `br` or a `switch`.
pub(crate) fn condition(body: &Body, branch: Value) -> Option<Value> {
    matches!(body.op(branch)?, Op::CondBr | Op::Switch).then(|| body.operands(branch)[0])
}

fn fold_constant_branch(body: &mut Body, block: Block) {
    let branch = body.terminator(block);
    let Some(value) = condition(body, branch).and_then(|value| body.as_uint(value)) else { return };
    let taken = taken_target(body, branch, value);
    let mut targets = body.targets(branch).to_vec();
    targets.sort_unstable();
    targets.dedup();
    for target in targets {
        for phi in body.phis(target).to_vec() {
            let mut edge_stays = target == taken;
            body.retain_incoming(phi, |_, from| from != block || std::mem::take(&mut edge_stays));
        }
    }
    body.set_op(branch, Op::Br);
    body.set_operands(branch, &[]);
    body.set_targets(branch, &[taken]);
}

fn skip_pointer_casts(body: &mut Body, cfg: &Cfg) {
    let mut source: Vec<Value> = (0..body.value_count()).map(Value::from_index).collect();
    let mut found = false;
    for &inst in cfg.reverse_post_order().iter().flat_map(|&block| body.insts(Block(block))) {
        if body.op(inst) == Some(Op::Cast(CastOp::Bitcast)) {
            let [operand] = body.operand_array(inst);
            if body.ty(operand) == body.ty(inst) {
                source[inst.index()] = source[operand.index()];
                found = true;
            }
        }
    }
    if found {
        body.retain_insts(|inst| source[inst.index()] == inst);
        body.replace_uses(|value| source[value.index()]);
    }
}
