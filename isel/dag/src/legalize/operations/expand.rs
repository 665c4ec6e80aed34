//! Integer operators in terms of simpler ones, at any width.

use dagsmith_desc::{Op, Ty};

use crate::combine::tree;
use crate::graph::Node;
use crate::legalize::operations::shift::{expand_shift, shifts_by};
use crate::legalize::operations::{bits, logic};
use crate::legalize::types::split;
use crate::legalize::{Legalizer, Typed};

/// Writes the integer operation `node` with other operators.
pub(in crate::legalize) fn expand(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
) -> Typed {
    use Op::*;
    let op = node.op;
    let ty = node.ty;
    let bits = node.ty.bits();
    let x = operands[0];
    let y = operands[operands.len() - 1];
    let has = |op| legalizer.combiner.supports(op, ty);
    match op {
        sub if has(add) => match legalizer.as_constant(y) {
            Some(number) => tree!(legalizer, (add x {number.wrapping_neg()})),
            None => tree!(legalizer, (add (add x (not y)) 1)),
        },
        add | sub => legalizer.lacks(&node, "`add` or `sub`"),
        and | or | xor => logic::expand_logic(legalizer, node, x, y),
        shl | srl | sra => expand_shift(legalizer, node, x, y),
        sext_inreg => expand_sign_extension(legalizer, x, node.suffix.bits()),
        rotl | rotr => expand_funnel(legalizer, if op == rotl { fshl } else { fshr }, x, x, y),
        fshl | fshr => expand_funnel(legalizer, op, x, operands[1], y),
        mul | sdiv | udiv => legalizer.integer_call(op, x, y),
        srem if has(sdiv) => tree!(legalizer, (sub x (mul (sdiv x y) y))),
        urem if has(udiv) => tree!(legalizer, (sub x (mul (udiv x y) y))),
        srem | urem => legalizer.integer_call(op, x, y),
        mulhu => expand_high_product(legalizer, x, y),
        mulhsu => tree!(legalizer, (sub (mulhu x y) (and {legalizer.sign_of(x)} y))),
        mulhs => tree!(legalizer, (sub (mulhsu x y) (and {legalizer.sign_of(y)} x))),
        smin => tree!(legalizer, (select (setlt x y) x y)),
        smax => tree!(legalizer, (select (setgt x y) x y)),
        umin => tree!(legalizer, (select (setult x y) x y)),
        umax => tree!(legalizer, (select (setugt x y) x y)),
        abs if has(smax) => tree!(legalizer, (smax x (neg x))),
        abs => {
            let sign = legalizer.sign_of(x);
            tree!(legalizer, (sub (xor x sign) sign))
        }
        uaddsat | usubsat | saddsat | ssubsat | ushlsat | sshlsat => {
            expand_saturating(legalizer, op, x, y)
        }
        ctpop | ctlz | cttz | bswap | bitreverse if (8..=64).contains(&bits) => {
            bits::expand_bits(legalizer, node, x)
        }
        _ => expand_half_operator(legalizer, node, x, y)
            .unwrap_or_else(|| legalizer.cannot(&node, operands)),
    }
}

/// A shift of the low half that the combiner made, on a machine that has only some of them.
fn expand_half_operator(
    legalizer: &mut Legalizer,
    node: Node,
    x: Typed,
    y: Typed,
) -> Option<Typed> {
    let (op, how) = match node.op {
        Op::shl32 => (Op::shl, Op::anyext),
        Op::srl32 => (Op::srl, Op::zext),
        Op::sra32 => (Op::sra, Op::sext),
        _ => return None,
    };
    let low = tree!(legalizer, (trunc[Ty::i32] x));
    Some(
        tree!(legalizer, (sext_inreg[Ty::i32] ({op} {legalizer.resize(how, x.ty, low)} (and y 31)))),
    )
}

fn expand_sign_extension(legalizer: &mut Legalizer, x: Typed, from: u32) -> Typed {
    let unused = x.ty.bits() - from;
    if from == 1 {
        tree!(legalizer, (neg (and x 1)))
    } else if shifts_by(legalizer, Op::shl, x.ty, unused)
        && shifts_by(legalizer, Op::sra, x.ty, unused)
    {
        tree!(legalizer, (sra (shl x unused) unused))
    } else {
        let mask = legalizer.low_mask(x.ty, from);
        let sign = legalizer.single_bit(x.ty, from - 1);
        tree!(legalizer, (sub (xor (and x mask) sign) sign))
    }
}

fn expand_funnel(
    legalizer: &mut Legalizer,
    op: Op,
    high: Typed,
    low: Typed,
    amount: Typed,
) -> Typed {
    let ty = high.ty;
    let bits = high.ty.bits();
    if bits == 1 {
        return if op == Op::fshl { high } else { low };
    }
    let modular = bits.is_power_of_two();
    let count = if modular {
        tree!(legalizer, (and amount {bits - 1}))
    } else if legalizer.is_wide(ty) {
        split::small_remainder(legalizer, amount, bits)
    } else {
        tree!(legalizer, (urem amount bits))
    };
    let (toward, away, opposite) =
        if op == Op::fshl { (Op::shl, Op::srl, Op::rotr) } else { (Op::srl, Op::shl, Op::rotl) };
    let (main, other) = if op == Op::fshl { (high, low) } else { (low, high) };
    let on_half = if opposite == Op::rotr { Op::rotr32 } else { Op::rotl32 };
    let rotates = legalizer.combiner.supports(opposite, ty)
        || ty == Ty::i32 && legalizer.combiner.supports(on_half, legalizer.container(ty));
    if high == low && rotates {
        return tree!(legalizer, ({opposite} high (and (neg count) {bits - 1})));
    }
    let lowest = legalizer.words(count)[0];
    let entering = match legalizer.as_constant(if legalizer.is_wide(ty) { lowest } else { count }) {
        Some(0) => return main,
        Some(count) => legalizer.binary(away, other, i64::from(bits) - (count & ty.mask() as i64)),
        None if high == low && modular => {
            tree!(legalizer, ({away} other (and (neg amount) {bits - 1})))
        }
        None if modular => tree!(legalizer, ({away} ({away} other 1) (xor count {bits - 1}))),
        None => {
            tree!(legalizer, ({away} ({away} other 1) (sub {legalizer.constant(ty, (bits - 1).into())} count)))
        }
    };
    tree!(legalizer, (or ({toward} main count) entering))
}

fn expand_high_product(legalizer: &mut Legalizer, x: Typed, y: Typed) -> Typed {
    let ty = x.ty;
    let bits = x.ty.bits();
    if !legalizer.combiner.supports(Op::mul, ty) {
        let double = Ty::int(2 * bits);
        return tree!(legalizer, (trunc[ty] (srl (mul (zext[double] x) (zext[double] y)) bits)));
    }
    let half = bits / 2;
    let mask = ty.mask() >> (bits / 2);
    let [(x0, x1), (y0, y1)] =
        [x, y].map(|v| (tree!(legalizer, (and v mask)), tree!(legalizer, (srl v half))));
    let first = tree!(legalizer, (add (mul x1 y0) (srl (mul x0 y0) half)));
    let second = tree!(legalizer, (add (mul x0 y1) (and first mask)));
    tree!(legalizer, (add (add (mul x1 y1) (srl first half)) (srl second half)))
}

fn expand_saturating(legalizer: &mut Legalizer, op: Op, x: Typed, y: Typed) -> Typed {
    use Op::*;
    let (result, overflows) = match op {
        uaddsat => overflow(legalizer, uaddo, x, y),
        usubsat => overflow(legalizer, usubo, x, y),
        saddsat => overflow(legalizer, saddo, x, y),
        ssubsat => overflow(legalizer, ssubo, x, y),
        _ => {
            let result = tree!(legalizer, (shl x y));
            (result, tree!(legalizer, (setne ({if op == ushlsat { srl } else { sra }} result y) x)))
        }
    };
    match op {
        uaddsat | ushlsat => legalizer.select(overflows, -1, result),
        usubsat => legalizer.select(overflows, 0, result),
        _ => {
            let most = legalizer.low_mask(x.ty, x.ty.bits() - 1);
            tree!(legalizer, (select overflows (xor {legalizer.sign_of(x)} most) result))
        }
    }
}

/// The result of an operator that reports overflow, and that report as an `i1`.
pub(in crate::legalize) fn overflow(
    legalizer: &mut Legalizer,
    op: Op,
    x: Typed,
    y: Typed,
) -> (Typed, Typed) {
    use Op::*;
    let ty = x.ty;
    let bits = x.ty.bits();
    if legalizer.as_constant(x).is_some()
        && legalizer.as_constant(y).is_none()
        && op.swapped().is_some()
    {
        return overflow(legalizer, op, y, x);
    } else if legalizer.combiner.supports(op, ty) && legalizer.as_constant(y) != Some(0) {
        let pair = legalizer
            .combiner
            .dag
            .add(Node::new(op, ty).with_suffix(legalizer.word), &[x.raw, y.raw]);
        return (legalizer.legal(pair.value()), Typed { raw: pair.second(), ty: Ty::i1 });
    }
    let plain = match op {
        uaddo | saddo => add,
        usubo | ssubo => sub,
        _ => mul,
    };
    let wide = legalizer.container(ty);
    let exact_bits = if plain == mul { 2 * bits } else { bits + 1 };
    if exact_bits <= wide.bits() && !matches!(op, uaddo | usubo) {
        let how = if op == umulo { zext } else { sext };
        let exact = tree!(legalizer, ({plain} {legalizer.resize(how, wide, x)} {legalizer.resize(how, wide, y)}));
        let result = legalizer.resize(trunc, ty, exact);
        return (result, tree!(legalizer, (setne {legalizer.resize(how, wide, result)} exact)));
    }
    let result = legalizer.binary(plain, x, y);
    let overflows = match (op, legalizer.as_constant(y)) {
        (uaddo, Some(1)) => tree!(legalizer, (seteq result 0)),
        (uaddo, Some(-1)) => tree!(legalizer, (setne x 0)),
        (uaddo, _) => tree!(legalizer, (setult result x)),
        (usubo, _) => tree!(legalizer, (setult x y)),
        (saddo, _) => tree!(legalizer, (xor (setlt result x) (setlt y 0))),
        (ssubo, _) => tree!(legalizer, (xor (setlt result x) (setgt y 0))),
        (umulo, _) => tree!(legalizer, (setne (mulhu x y) 0)),
        _ => tree!(legalizer, (setne (mulhs x y) {legalizer.sign_of(result)})),
    };
    (result, overflows)
}
