//! Shifts of a register on a machine that has few shifts, or none.
//!
//! A shift by a constant is made of shorter ones, of the other right shift, of rotations or of sums.
//! What cannot be is a call, and the runtime's function then shifts only to the left, by one.

use dagsmith_desc::{Op, Ty};

use crate::combine::tree;
use crate::graph::Node;
use crate::legalize::{Legalizer, Typed};

/// Whether one pattern shifts or rotates by the constant `amount`.
pub(super) fn shifts_by(legalizer: &Legalizer, op: Op, ty: Ty, amount: u32) -> bool {
    legalizer.combiner.supports(op, ty)
        || legalizer.machine.rules().fits_immediate(op, ty, amount.into())
}

pub(super) fn expand_shift(
    legalizer: &mut Legalizer,
    node: Node,
    x: Typed,
    amount: Typed,
) -> Typed {
    let Some(count) = legalizer.as_constant(amount) else {
        return by_variable(legalizer, node.op, x, amount);
    };
    let count = count as u32 % x.ty.bits();
    let inline = match node.op {
        _ if count == 0 => Some(x),
        Op::shl => in_steps(legalizer, Op::shl, x, count)
            .or_else(|| Some((0..count).fold(x, |x, _| tree!(legalizer, (add x x))))),
        op => right_by_constant(legalizer, op, x, count),
    };
    inline.unwrap_or_else(|| {
        // The runtime's loop must test the sign, or it would call itself.
        if legalizer.branch_on_comparison_with_zero(Op::setlt, x).is_none() {
            return legalizer.lacks(&node, "a right shift, or a way to branch on the sign");
        }
        legalizer.shift_call(node.op, x, amount)
    })
}

fn by_variable(legalizer: &mut Legalizer, op: Op, x: Typed, amount: Typed) -> Typed {
    let ty = x.ty;
    let bits = ty.bits();
    if op == Op::sra && legalizer.combiner.supports(Op::srl, ty) {
        let sign = tree!(legalizer, (neg (srl x {bits - 1})));
        return tree!(legalizer, (xor (srl (xor x sign) amount) sign));
    }
    let kinds: &[Op] = if op == Op::shl { &[Op::shl] } else { &[Op::srl, Op::sra] };
    if !kinds.iter().any(|&kind| shifts_by(legalizer, kind, ty, bits / 2)) {
        return legalizer.shift_call(op, x, amount);
    }
    let steps = (0..bits.ilog2()).map(|bit| 1u32 << bit);
    steps.fold(x, |x, step| tree!(legalizer, (select (setne (and amount step) 0) ({op} x step) x)))
}

fn right_by_constant(legalizer: &mut Legalizer, op: Op, x: Typed, count: u32) -> Option<Typed> {
    let ty = x.ty;
    let top = ty.bits() - 1;
    let other = if op == Op::srl { Op::sra } else { Op::srl };
    if count == top && shifts_by(legalizer, other, ty, top) {
        return Some(tree!(legalizer, (neg ({other} x top))));
    } else if count == top
        && let Some(negative) = legalizer.branch_on_comparison_with_zero(Op::setlt, x)
    {
        return Some(legalizer.choose_numbers(negative, ty, if op == Op::srl { 1 } else { -1 }, 0));
    }
    if !shifts_by(legalizer, other, ty, count)
        && let Some(shifted) = in_steps(legalizer, op, x, count)
    {
        return Some(shifted);
    }
    let low = match in_steps(legalizer, Op::srl, x, count) {
        Some(low) => low,
        None => {
            let moved = in_steps(legalizer, Op::sra, x, count)
                .or_else(|| in_steps(legalizer, Op::rotr, x, count))
                .or_else(|| in_steps(legalizer, Op::rotl, x, ty.bits() - count))?;
            tree!(legalizer, (and moved {ty.mask() >> count}))
        }
    };
    let sign = legalizer.single_bit(ty, top - count);
    Some(if op == Op::srl { low } else { tree!(legalizer, (sub (xor low sign) sign)) })
}

/// `op` by `count` as a run of the machine's own, longest first, if those add up to it.
fn in_steps(legalizer: &mut Legalizer, op: Op, x: Typed, count: u32) -> Option<Typed> {
    let mut steps = Vec::new();
    let mut left = count;
    while left > 0 {
        let native = (1..=left).rev().find(|&step| shifts_by(legalizer, op, x.ty, step));
        steps.push(native.or((op == Op::shl && !steps.is_empty()).then_some(1))?);
        left -= steps[steps.len() - 1];
    }
    Some(steps.into_iter().fold(x, |x, step| legalizer.binary(op, x, step)))
}
