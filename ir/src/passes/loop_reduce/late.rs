//! Computes the next value of a loop's variable after the last use of the current one.
//!
//! The two can then share a register, and the loop needs no move.

use crate::cfg::{Cfg, Dominators, Loops};
use crate::{BinaryOp, Block, Body, Op, Value};

/// No more values than this are moved in one loop, since each move shifts a block.
const MAX_VARIABLES: usize = 16;
const NONE: u32 = u32::MAX;

/// A phi of a loop's header, and what it gets from `latch`.
struct Variable {
    next: Value,
    latch: Block,
    /// Whether the sweep has passed `next`, and has met a use of the phi since.
    defined: bool,
    overlaps: bool,
    /// Whether `next` has a use that the latch does not dominate.
    pinned: bool,
    /// The last instruction of the latch that reads the phi before any reads `next`.
    after: Option<Value>,
    is_read: bool,
}

/// Moves the values that feed the phis of loops, and gives how many. `roles` is a buffer.
pub(super) fn delay_steps(
    body: &mut Body,
    (cfg, dominators, loops): (&Cfg, &Dominators, &Loops),
    roles: &mut Vec<u32>,
) -> u32 {
    roles.clear();
    roles.resize(body.value_count(), NONE);
    let mut variables = find_variables(body, loops, roles);
    if variables.is_empty() {
        return 0;
    }
    for block in cfg.reverse_post_order().iter().map(|&node| Block(node)) {
        for &inst in body.insts(block) {
            let is_phi = body.op(inst) == Some(Op::Phi);
            for (index, &operand) in body.operands(inst).iter().enumerate() {
                let Some(variable) = variables.get_mut(roles[operand.index()] as usize) else {
                    continue;
                };
                if operand == variable.next {
                    let at = if is_phi { body.targets(inst)[index] } else { block };
                    variable.pinned |= !dominators.dominates(variable.latch.0, at.0);
                    variable.is_read |= !is_phi;
                } else if variable.defined && !variable.is_read && !is_phi {
                    variable.overlaps = true;
                    if block == variable.latch && !body.operands(inst).contains(&variable.next) {
                        variable.after = Some(inst);
                    }
                }
            }
            if let Some(variable) = variables.get_mut(roles[inst.index()] as usize) {
                variable.defined |= inst == variable.next;
            }
        }
    }
    let movable = variables.iter().filter(|variable| variable.overlaps && !variable.pinned);
    movable.map(|variable| u32::from(delay(body, variable))).sum()
}

fn find_variables(body: &Body, loops: &Loops, roles: &mut [u32]) -> Vec<Variable> {
    use BinaryOp::*;
    let mut variables = Vec::new();
    for id in loops.all() {
        for &phi in body.phis(Block(loops.header(id))).iter().take(MAX_VARIABLES) {
            let mut inside = body.incoming(phi).filter(|(_, from)| loops.contains(id, from.0));
            let (Some((next, latch)), None) = (inside.next(), inside.next()) else { continue };
            let is_cheap = matches!(
                body.op(next),
                Some(
                    Op::GetElementPtr { .. } | Op::Binary(Add | Sub | And | Or | Xor | Shl | LShr)
                )
            );
            let is_own = |block: Block| loops.loop_of(block.0) == Some(id);
            if is_cheap
                && roles[next.index()] == NONE
                && is_own(latch)
                && body.block_of(next).is_some_and(is_own)
            {
                roles[phi.index()] = variables.len() as u32;
                roles[next.index()] = variables.len() as u32;
                let (defined, overlaps, pinned, is_read) = Default::default();
                variables.push(Variable {
                    next,
                    latch,
                    defined,
                    overlaps,
                    pinned,
                    after: None,
                    is_read,
                });
            }
        }
    }
    variables
}

/// Puts a variable's next value into its latch, as late as its readers allow and the phi asks.
fn delay(body: &mut Body, variable: &Variable) -> bool {
    let next = variable.next;
    let insts = body.insts(variable.latch);
    let place = |value| insts.iter().position(|&inst| inst == value);
    let opens = |inst: &&Value| matches!(body.op(**inst), Some(Op::Phi | Op::LandingPad { .. }));
    let phis = insts.iter().take_while(opens).count();
    let wanted = variable.after.and_then(place).map_or(phis, |at| at + 1).min(insts.len() - 1);
    // Earlier moves may have put a reader before that place, or an operand after it.
    let is_read = insts[phis..wanted].iter().any(|&inst| body.operands(inst).contains(&next));
    let is_ready = insts[wanted..].iter().all(|inst| !body.operands(next).contains(inst));
    let old = place(next);
    if is_read || !is_ready || old.is_some_and(|old| old + 1 >= wanted) {
        return false;
    }
    body.remove(next);
    let position = wanted - usize::from(old.is_some());
    body.insert(variable.latch, position, next);
    super::affine::take_place_at(body, variable.latch, position);
    true
}
