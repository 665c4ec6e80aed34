//! Constrained conversions between floats and integers of any width.

use super::environment::{Environment, Exception, Parts, layout};
use super::narrow;
use crate::IntPredicate::{Eq, Ne, Sge, Slt, Ugt};
use crate::passes::rewriter::Rewriter;
use crate::{BinaryOp, CastOp, Intrinsic, Op, Type, Value};

/// Up to this width, instructions and libraries convert an integer in the current mode.
const MAX_DIRECT_BITS: u32 = 64;

/// `x` cut to an integer of type `to`. It is worked out on the bits: a machine's conversion has one
/// width and one signedness, and finds another range invalid than that of `to`.
pub(super) fn to_integer(
    out: &mut Rewriter,
    env: Environment,
    x: Value,
    to: Type,
    is_signed: bool,
) -> Value {
    let parts = Parts::of(out, x);
    let layout = parts.layout;
    let bits = out.types.bit_size(to) as u32;
    let wide = Type::int(bits.max(out.bits(x)));

    let exponent = parts.exponent(out);
    let exponent = out.sub(exponent, layout.bias());
    let is_below_one = out.icmp(Slt, exponent, 0);
    let is_huge = out.icmp(Sge, exponent, bits.min(layout.bias() + 1));
    let is_outside = out.or(is_below_one, is_huge);
    let point = out.constant(Type::I32, layout.fraction_bits);
    let exponent = out.select(is_outside, point, exponent);
    let [up, down] = [(exponent, point), (point, exponent)].map(|(high, low)| {
        let places = out.integer_intrinsic(Intrinsic::USubSat, high, low);
        out.zext(places, wide)
    });

    let one = 1u128 << layout.fraction_bits;
    let fraction = out.and(parts.magnitude, one - 1);
    let digits = out.or(fraction, one);
    let digits = out.zext(digits, wide);
    let whole = out.lshr(digits, down);
    let scaled = out.shl(whole, up);
    let zero = out.constant(wide, 0);
    let magnitude = out.select(is_outside, zero, scaled);

    let max_positive = out.low_mask(wide, bits - u32::from(is_signed));
    let max_negative = if is_signed { out.add(max_positive, 1) } else { zero };
    let max = out.select(parts.is_negative, max_negative, max_positive);
    let exceeds = out.icmp(Ugt, magnitude, max);
    let is_invalid = out.or(is_huge, exceeds);
    env.raise_if(out, is_invalid, Exception::Invalid);

    let restored = out.shl(whole, down);
    let lost_digits = out.icmp(Ne, restored, digits);
    let is_nonzero = out.icmp(Ne, parts.magnitude, 0);
    let has_fraction = out.select(is_below_one, is_nonzero, lost_digits);
    let is_valid = out.not(is_invalid);
    let is_inexact = out.and(has_fraction, is_valid);
    env.raise_if(out, is_inexact, Exception::Inexact);

    let magnitude = out.zext(magnitude, to);
    out.neg_if(parts.is_negative, magnitude)
}

/// The integer `x` as a float of type `to`, by `sitofp` or `uitofp`.
pub(super) fn from_integer(
    out: &mut Rewriter,
    env: Environment,
    x: Value,
    to: Type,
    op: CastOp,
) -> Value {
    let is_narrow = narrow::is_narrow(to);
    let carrier = if is_narrow { Type::DOUBLE } else { to };
    let bits = out.bits(x);
    let is_exact = bits <= layout(carrier).precision();
    let value = if is_exact || !is_narrow && bits <= MAX_DIRECT_BITS {
        env.pinned(out, [x], |out, [x]| out.cast(op, x, carrier))
    } else {
        sum_of_halves(out, env, x, carrier, layout(to).precision(), op == CastOp::SiToFp)
    };
    if is_narrow { narrow::round(out, env, value, to) } else { value }
}

/// Splits `x` into its highest `precision` bits and two bits that stand for the rest. Both convert
/// to a float of type `ty` exactly, so that their sum is the only rounding.
fn sum_of_halves(
    out: &mut Rewriter,
    env: Environment,
    x: Value,
    ty: Type,
    precision: u32,
    is_signed: bool,
) -> Value {
    let int = out.ty(x);
    let bits = out.bits(x);
    let no = out.constant(Type::I1, 0);
    let is_negative = if is_signed { out.icmp(Slt, x, 0) } else { no };
    let magnitude = out.neg_if(is_negative, x);

    let zeros = out.intrinsic(Intrinsic::Ctlz, 1, &[magnitude, no]);
    let spare = out.constant(int, bits - precision);
    let dropped = out.integer_intrinsic(Intrinsic::USubSat, spare, zeros);
    let one = out.constant(int, 1);
    let last_place = out.shl(one, dropped);
    let low_mask = out.sub(last_place, 1);
    let rest = out.and(magnitude, low_mask);
    let high = out.xor(magnitude, rest);

    let half = out.lshr(last_place, 1);
    let quarter = out.lshr(last_place, 2);
    let guard = out.and(rest, half);
    let has_lower_bits = out.icmp(Ne, rest, guard);
    let sticky = out.select(has_lower_bits, quarter, 0);
    let low = out.or(guard, sticky);

    let layout = layout(ty);
    let fits = (bits > layout.bias() + 1).then(|| {
        let excess = out.lshr(magnitude, layout.bias() + 1);
        out.icmp(Eq, excess, 0)
    });
    let [high, low] = [high, low].map(|part| {
        let mut float = out.cast(CastOp::UiToFp, part, ty);
        if let Some(fits) = fits {
            // Twice the largest float overflows as the integer does.
            float = out.select(fits, float, layout.max_finite());
        }
        let negated = out.inst(Op::FNeg, ty, &[float]);
        out.select(is_negative, negated, float)
    });
    env.binary(out, BinaryOp::FAdd, high, low)
}
