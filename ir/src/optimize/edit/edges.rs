//! Changes of control flow, with the phis that must follow them.

use smallvec::SmallVec;

use crate::optimize::analysis::incoming;
use crate::{Block, Body, Op, Type, Value};

pub fn phis_of(body: &Body, block: Block) -> SmallVec<[Value; 8]> {
    SmallVec::from_slice(body.phis(block))
}

/// The blocks that a terminator leads to, each once.
pub fn distinct_targets(body: &Body, branch: Value) -> SmallVec<[Block; 4]> {
    let mut targets = SmallVec::from_slice(body.targets(branch));
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Takes the edges of `branch`, which ends `block`, out of its targets' phis, but for one to `kept`.
pub fn drop_edges(body: &mut Body, block: Block, branch: Value, kept: Option<Block>) {
    for target in distinct_targets(body, branch) {
        for phi in phis_of(body, target) {
            let mut stays = Some(target) == kept;
            body.retain_incoming(phi, |_, from| from != block || std::mem::take(&mut stays));
        }
    }
}

/// Makes `branch` a jump to `to`. No phi is changed.
pub fn make_jump(body: &mut Body, branch: Value, to: Block) {
    body.set_op(branch, Op::Br);
    body.set_operands(branch, &[]);
    body.set_targets(branch, &[to]);
    body.set_flags(branch, crate::Flags::empty());
}

/// Makes `branch`, which ends `block`, a jump to one of its targets.
pub fn fold_branch(body: &mut Body, block: Block, branch: Value, taken: Block) {
    drop_edges(body, block, branch, Some(taken));
    make_jump(body, branch, taken);
}

pub fn append_jump(body: &mut Body, block: Block, to: Block) -> Value {
    let jump = body.create(Op::Br, Type::VOID, &[], &[to]);
    body.append(block, jump);
    jump
}

/// Leads each edge from `from` to `old` to `new` instead. No phi is changed.
pub fn retarget(body: &mut Body, from: Block, old: Block, new: Block) {
    for target in body.targets_mut(body.terminator(from)).iter_mut().filter(|it| **it == old) {
        *target = new;
    }
}

/// Gives the phis of `to` an edge from `new`, with the values that they have from `model`.
pub fn add_edge_like(body: &mut Body, to: Block, model: Block, new: Block) {
    for phi in phis_of(body, to) {
        body.add_incoming(phi, incoming(body, phi, model), new);
    }
}

/// Passes the block of each edge of each phi in `blocks` through `renamed`.
pub fn rename_sources(
    body: &mut Body,
    blocks: impl Iterator<Item = Block>,
    renamed: impl Fn(Block) -> Block,
) {
    for block in blocks {
        for position in 0..body.phis(block).len() {
            for from in body.targets_mut(body.insts(block)[position]) {
                *from = renamed(*from);
            }
        }
    }
}

/// Puts a new block on the edges from `sources`, which are sorted, to `block`.
pub fn split_edges(body: &mut Body, sources: &[Block], block: Block) -> Block {
    let middle = body.add_block();
    let is_source = |from: Block| sources.binary_search(&from).is_ok();
    for phi in phis_of(body, block) {
        let (values, blocks): (Vec<_>, Vec<_>) =
            body.incoming(phi).filter(|it| is_source(it.1)).unzip();
        let mut value = values[0];
        if values.iter().any(|&other| other != value) {
            value = body.create(Op::Phi, body.ty(phi), &values, &blocks);
            body.append(middle, value);
        }
        body.retain_incoming(phi, |_, from| !is_source(from));
        body.add_incoming(phi, value, middle);
    }
    append_jump(body, middle, block);
    for &from in sources {
        retarget(body, from, block, middle);
    }
    middle
}

/// Makes `inst` a phi, so that its uses take that.
pub fn make_phi(body: &mut Body, inst: Value, values: &[Value], sources: &[Block]) {
    body.set_op(inst, Op::Phi);
    body.set_operands(inst, values);
    body.set_targets(inst, sources);
    body.set_flags(inst, crate::Flags::empty());
    body.forget_range(inst);
}
