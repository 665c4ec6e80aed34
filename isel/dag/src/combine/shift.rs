//! Rules for shifts, and for the operators on the low half of a register.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule};
use crate::graph::known_bits::low_bits;
use crate::graph::{Node, Value};

const LOW_HALF: u64 = 0xffff_ffff;

pub(super) fn combine_shift(
    combiner: &mut Combiner,
    op: Op,
    ty: Ty,
    x: Value,
    y: Value,
) -> Option<Value> {
    let amount =
        combiner.dag.as_constant(y).filter(|amount| (1..ty.bits().into()).contains(amount))? as u32;
    if let Some(merged) = merge_shifts(combiner, op, ty, x, amount) {
        return Some(merged);
    }
    combiner.require(Combines::BITS)?;
    let known = combiner.known(x);
    let mask = ty.mask();
    let read = if op == Op::shl { mask >> amount } else { mask << amount & mask };
    if known.max(ty) & read == 0 {
        rule!(combiner, "known-value", { combiner.constant(ty, 0) });
    } else if op == Op::sra && known.sign_bits == ty.bits() {
        rule!(combiner, "idle-shift", x);
    } else if op == Op::sra && combiner.is_non_negative(x) {
        rule!(combiner, "shift-of-positive", (srl x y));
    } else if let Some(shifted) = combiner.shift_as_load(op, ty, x, amount) {
        return Some(shifted);
    } else if let Some(shifted) = shift_of_extension(combiner, op, ty, x, amount) {
        return Some(shifted);
    }
    let needed = combiner.demand(x, read);
    if needed != x {
        rule!(combiner, "demanded-bits", ({op} needed y));
    }
    None
}

fn merge_shifts(combiner: &mut Combiner, op: Op, ty: Ty, x: Value, amount: u32) -> Option<Value> {
    use Op::*;
    combiner.require(Combines::ALGEBRA)?;
    let inner = combiner.op(x);
    let bits = ty.bits();
    if !matches!(inner, shl | srl | sra | add | mul | and | srl32 | sra32) {
        return None;
    }
    let (a, c) = combiner.as_immediate(inner, x)?;
    let first = u32::try_from(c).ok().filter(|first| (1..bits).contains(first));
    let own = combiner.has_one_use(x);
    match (op, inner, first) {
        (sra, sra, Some(first)) => {
            rule!(combiner, "merge-shifts", (sra a {(first + amount).min(bits - 1)}))
        }
        (shl, shl, Some(first)) | (srl, srl, Some(first)) if first + amount < bits => {
            rule!(combiner, "merge-shifts", ({op} a {first + amount}))
        }
        (srl, srl32, Some(first)) | (sra, sra32, Some(first)) if first + amount < 32 => {
            rule!(combiner, "merge-shifts", ({inner} a {first + amount}))
        }
        (srl, sra, Some(_)) if amount == bits - 1 => {
            rule!(combiner, "sign-of-shift", (srl a amount))
        }
        (sra, shl, Some(first)) if first == amount => {
            let from = Ty::int(bits - amount);
            if combiner.known(a).fits_signed(ty, from.bits()) {
                rule!(combiner, "idle-shifts", a);
            } else if combiner.machine.rules().supports(sext_inreg, ty, from) {
                rule!(combiner, "shifts-extend", (sext_inreg[from] a));
            }
            None
        }
        (sra, shl, Some(32)) if own && amount > 32 && combiner.has_half_operators(ty) => {
            rule!(combiner, "half-shift", (sra32 a {amount - 32}))
        }
        (sra, shl, Some(32)) if own && combiner.has_half_operators(ty) => {
            rule!(combiner, "shifts-extend", (shl (sext_inreg[Ty::i32] a) {32 - amount}))
        }
        (srl, shl, Some(first)) | (shl, srl | sra, Some(first)) if own => {
            shifts_as_mask(combiner, op, ty, x, first, amount)
        }
        (shl, add, _) if own && combiner.immediate_cost(add, ty, c << amount) == 0 => {
            rule!(combiner, "constant-outwards", (add (shl a amount) {c << amount}))
        }
        (shl, and, _) if own && combiner.immediate_cost(and, ty, c << amount) == 0 => {
            let (source, down) =
                combiner.as_immediate(srl, a).filter(|_| combiner.has_one_use(a))?;
            let down = u32::try_from(down).ok().filter(|&down| down < bits)?;
            let op = if down > amount { srl } else { shl };
            rule!(combiner, "merge-shifts", (and ({op} source {down.abs_diff(amount)}) {c << amount}))
        }
        (shl, mul, _) if own => rule!(combiner, "shift-product", (mul a {c << amount})),
        (srl, and, _) if own && combiner.immediate_cost(and, ty, c) > 0 => {
            rule!(combiner, "shift-before-mask", (and (srl a amount) {(c as u64 & ty.mask()) >> amount}))
        }
        _ => None,
    }
}

/// A shift one way and then back, where one of them is left, or a cheap mask.
fn shifts_as_mask(
    combiner: &mut Combiner,
    op: Op,
    ty: Ty,
    x: Value,
    first: u32,
    second: u32,
) -> Option<Value> {
    let inner = combiner.op(x);
    let a = combiner.dag[x].operand(0);
    let (kept, lost) = match op {
        Op::shl => (ty.mask() << second, low_bits(first)),
        _ => (ty.mask() >> second, !(ty.mask() >> first)),
    };
    let exact = combiner.known(a).max(ty) & lost == 0;
    if first == second && (exact || combiner.immediate_cost(Op::and, ty, kept as i64) == 0) {
        rule!(combiner, "shifts-mask", (and a kept));
    } else if exact {
        rule!(combiner, "merge-shifts", ({if first > second { inner } else { op }} a {first.abs_diff(second)}));
    }
    None
}

/// Folds the extension of `x` into the shift.
fn shift_of_extension(
    combiner: &mut Combiner,
    op: Op,
    ty: Ty,
    x: Value,
    amount: u32,
) -> Option<Value> {
    let a = combiner.as_unary(Op::sext_inreg, x)?;
    let from = combiner.dag[x].suffix;
    let is_sign = op == Op::srl && amount == ty.bits() - 1;
    if !combiner.has_one_use(x) || !(op == Op::sra || is_sign) {
        None
    } else if from == Ty::i32 && combiner.has_half_operators(ty) {
        rule!(combiner, "half-shift", ({if is_sign { Op::srl32 } else { Op::sra32 }} a {amount.min(31)}))
    } else if combiner.machine.is_legal(ty) && !combiner.has_cheap_sign_extension(ty, from) {
        let unused = ty.bits() - from.bits();
        let total = (unused + amount).min(ty.bits() - 1);
        rule!(combiner, "shift-extension", ({op} (shl a unused) total))
    } else {
        None
    }
}

pub(super) fn combine_half_operator(
    combiner: &mut Combiner,
    node: &Node,
    x: Value,
    y: Value,
) -> Option<Value> {
    use Op::*;
    combiner.require(Combines::BITS)?;
    let op = node.op;
    let ty = node.ty;
    if let Some(amount) =
        combiner.dag.as_constant(y).filter(|_| matches!(op, shl32 | srl32 | sra32))
    {
        let known = combiner.known(x);
        match amount & 31 {
            0 => rule!(combiner, "idle-shift", (sext_inreg[Ty::i32] x)),
            amount if op == srl32 && known.fits_unsigned(ty, 32) => {
                rule!(combiner, "whole-shift", (srl x amount))
            }
            amount if op == sra32 && known.fits_signed(ty, 32) => {
                rule!(combiner, "whole-shift", (sra x amount))
            }
            _ => {}
        }
    }
    let divides = matches!(op, sdiv32 | udiv32 | srem32 | urem32);
    let needed =
        [combiner.demand(x, LOW_HALF), combiner.demand(y, if divides { LOW_HALF } else { 31 })];
    if needed != [x, y] {
        rule!(combiner, "demanded-bits", { combiner.make(Node::new(op, ty), &needed) });
    }
    None
}
