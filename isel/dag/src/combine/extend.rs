//! Rules for the operators that change or assume a width, and for the other unary ones.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule, tree};
use crate::graph::known_bits::low_bits;
use crate::graph::{Legality, Node, Value};

/// How many operators deep an extension is pushed.
const REACH: u32 = 3;

pub(super) fn combine_unary(combiner: &mut Combiner, node: &Node, x: Value) -> Option<Value> {
    use Op::*;
    let op = node.op;
    let ty = node.ty;
    let source = combiner.dag[x];
    match (op, combiner.op(x)) {
        // No rule leans on a promise of an operand's operand, so a value without one is fixed.
        (freeze, inner)
            if combiner.legality > Legality::Anything
                && inner != undef
                && source.flags.is_empty() =>
        {
            Some(x)
        }
        (bitcast, bitcast) | (float_from_bits, float_bits) | (fneg, fneg) | (bswap, bswap)
            if combiner.dag.ty(source.operand(0)) == ty =>
        {
            combiner.require(Combines::ALGEBRA)?;
            rule!(combiner, "round-trip", { source.operand(0) })
        }
        (float_bits, float_from_bits) if combiner.dag.ty(source.operand(0)) == ty => {
            combiner.require(Combines::ALGEBRA)?;
            rule!(combiner, "round-trip", (sext_inreg[source.ty.as_int()] {source.operand(0)}))
        }
        _ if !combiner.is_scalar(x) || ty.bits() > 64 => None,
        (low_word | high_word, _) => super::pairs::combine_word_of(combiner, op, x),
        (sext_inreg, _) => combine_sign_extension(combiner, ty, node.suffix, x),
        (trunc | zext | sext | anyext, _) => combine_resize(combiner, op, ty, x),
        (abs, _) if combiner.is_on(Combines::BITS) && combiner.is_non_negative(x) => {
            rule!(combiner, "idle-abs", x)
        }
        (si32tofp | ui32tofp | ctlz32 | cttz32 | ctpop32, _) => {
            on_fewer_bits(combiner, node, x, low_bits(32))
        }
        (float_from_bits, _) => on_fewer_bits(combiner, node, x, ty.mask()),
        _ => None,
    }
}

fn on_fewer_bits(combiner: &mut Combiner, node: &Node, x: Value, bits: u64) -> Option<Value> {
    let needed = combiner.demand(x, bits);
    if needed != x {
        rule!(combiner, "demanded-bits", {
            combiner.make(Node::new(node.op, node.ty).with_suffix(node.suffix), &[needed])
        });
    }
    None
}

/// A move between two integer types.
fn combine_resize(combiner: &mut Combiner, op: Op, ty: Ty, x: Value) -> Option<Value> {
    use Op::*;
    combiner.require(Combines::EXTENSIONS)?;
    let inner = combiner.op(x);
    let from = combiner.dag.ty(x);
    if !matches!(inner, trunc | zext | sext | anyext) {
        return match op {
            trunc => on_fewer_bits(combiner, &Node::new(op, ty), x, ty.mask()),
            _ if combiner.legality == Legality::Anything => None,
            _ => combiner.widen_load(op, ty, x),
        };
    }
    let a = combiner.dag[x].operand(0);
    match (op, inner) {
        _ if !combiner.is_scalar(a) => None,
        (trunc | anyext, trunc) => rule!(combiner, "merge-resizes", (anyext[ty] a)),
        (trunc | anyext, _) | (zext | sext, zext) | (sext, sext) => {
            rule!(combiner, "merge-resizes", { combiner.convert(inner, ty, a) })
        }
        (zext, trunc)
            if combiner.dag.ty(a) == ty && combiner.known(a).fits_unsigned(ty, from.bits()) =>
        {
            rule!(combiner, "idle-extension", a)
        }
        (sext, trunc)
            if combiner.dag.ty(a) == ty && combiner.known(a).fits_signed(ty, from.bits()) =>
        {
            rule!(combiner, "idle-extension", a)
        }
        _ => None,
    }
}

fn combine_sign_extension(combiner: &mut Combiner, ty: Ty, from: Ty, x: Value) -> Option<Value> {
    combiner.require(Combines::EXTENSIONS)?;
    let known = combiner.known(x);
    if known.fits_signed(ty, from.bits()) {
        rule!(combiner, "idle-extension", x);
    } else if from == Ty::i1 && known.fits_unsigned(ty, 1) {
        rule!(combiner, "extend-boolean", (neg x));
    } else if let Some(loaded) = combiner.extend_load(Op::sextload, ty, from, x) {
        return Some(loaded);
    } else if is_logic(combiner, x) && extends_freely(combiner, Op::sext, from, x, REACH) {
        rule!(combiner, "extend-operands", { extend_operands(combiner, Op::sext, from, x) });
    }
    let on_half = from == Ty::i32 && combiner.has_half_operators(ty);
    if let Some((a, amount @ 1..32)) = combiner.as_immediate(Op::shl, x).filter(|_| on_half) {
        rule!(combiner, "half-shift", (shl32 a amount));
    } else if let Some((a, amount)) = combiner.as_immediate(Op::srl, x)
        && amount == i64::from(ty.bits() - from.bits())
    {
        rule!(combiner, "extend-top", (sra a amount));
    } else if known.zeros >> (from.bits() - 1) & 1 != 0
        && !combiner.has_cheap_sign_extension(ty, from)
    {
        rule!(combiner, "extend-positive", (and x {from.mask()}));
    }
    on_fewer_bits(combiner, &Node::new(Op::sext_inreg, ty).with_suffix(from), x, from.mask())
}

/// `x & mask`, where the mask is a zero extension that `x` can do for free.
pub(super) fn mask_as_extension(
    combiner: &mut Combiner,
    ty: Ty,
    x: Value,
    mask: u64,
) -> Option<Value> {
    let from = [Ty::i8, Ty::i16, Ty::i32].into_iter().find(|from| from.mask() == mask)?;
    if let Some(loaded) = combiner.extend_load(Op::zextload, ty, from, x) {
        return Some(loaded);
    } else if combiner.is_on(Combines::EXTENSIONS)
        && is_logic(combiner, x)
        && extends_freely(combiner, Op::zext, from, x, REACH)
    {
        rule!(combiner, "extend-operands", { extend_operands(combiner, Op::zext, from, x) });
    }
    let (a, b) = combiner.as_binary(Op::and, x).filter(|_| combiner.has_one_use(x))?;
    for (load, other) in [(a, b), (b, a)] {
        if combiner.op(load) == Op::extload && extends_freely(combiner, Op::zext, from, load, 0) {
            combiner.require(Combines::EXTENSIONS)?;
            rule!(combiner, "extend-operands", (and (and load mask) other));
        }
    }
    None
}

/// Whether an extension of `x` is the same operator on extended operands.
fn is_logic(combiner: &Combiner, x: Value) -> bool {
    matches!(combiner.op(x), Op::and | Op::or | Op::xor | Op::select) && combiner.has_one_use(x)
}

/// Whether extending `x` from `from` by `how` takes no instruction.
pub(crate) fn extends_freely(
    combiner: &mut Combiner,
    how: Op,
    from: Ty,
    x: Value,
    reach: u32,
) -> bool {
    let node = combiner.dag[x];
    let known = combiner.known(x);
    let ty = combiner.dag.ty(x);
    let bits = from.bits();
    if if how == Op::sext { known.fits_signed(ty, bits) } else { known.fits_unsigned(ty, bits) } {
        return true;
    }
    match combiner.op(x) {
        Op::constant => {
            let extended = if how == Op::sext {
                from.wrap(node.number())
            } else {
                node.number() & from.mask() as i64
            };
            combiner.immediate_cost(Op::and, ty, extended)
                <= combiner.immediate_cost(Op::and, ty, node.number())
        }
        Op::extload => node.suffix == from && combiner.is_on(Combines::LOADS),
        _ if reach > 0 && is_logic(combiner, x) => {
            let first = usize::from(node.op == Op::select);
            (first..first + 2)
                .all(|index| extends_freely(combiner, how, from, node.operand(index), reach - 1))
        }
        _ => how == Op::sext && combiner.extends_itself(x, from) && combiner.has_one_use(x),
    }
}

fn extend_operands(combiner: &mut Combiner, how: Op, from: Ty, x: Value) -> Value {
    let node = combiner.dag[x];
    let first = usize::from(node.op == Op::select);
    let [a, b] = [node.operand(first), node.operand(first + 1)].map(|operand| match how {
        Op::sext => tree!(combiner, (sext_inreg[from] operand)),
        _ => tree!(combiner, (and operand {from.mask()})),
    });
    if node.op == Op::select {
        combiner.select(node.operand(0), a, b)
    } else {
        combiner.binary(node.op, a, b)
    }
}
