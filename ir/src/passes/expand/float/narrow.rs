//! `half` and `bfloat`, which most machines round with integer arithmetic that knows no mode and
//! raises nothing. Here a wider float's own addition does the rounding.

use super::environment::{Environment, Exception, Parts, layout};
use crate::IntPredicate::{Eq, Ne, Slt, Uge, Ult};
use crate::passes::rewriter::Rewriter;
use crate::{BinaryOp, CastOp, FloatKind, Intrinsic, Type, Value};

pub(super) fn is_narrow(ty: Type) -> bool {
    matches!(ty.float_kind(), Some(FloatKind::Half | FloatKind::BFloat))
}

/// `x` as a `double` if it is a narrower float, and otherwise as it is.
pub(super) fn widen(out: &mut Rewriter, env: Environment, x: Value) -> Value {
    if !out.ty(x).is_float() || out.bits(x) >= 64 {
        return x;
    }
    env.pinned(out, [x], |out, [x]| out.cast(CastOp::FpExt, x, Type::DOUBLE))
}

/// `x` rounded to the narrow type `to`.
///
/// Adding a power of two whose last place is that of the result rounds away all lower bits, in the
/// current mode, and raises inexact if there were any. Taking it off again is exact. For example,
/// `half` has 11 bits, so a `double` between 1 and 2 gets 2^42 added, whose last place is 2^-10.
pub(super) fn round(out: &mut Rewriter, env: Environment, x: Value, to: Type) -> Value {
    let x = widen(out, env, x);
    let ty = out.ty(x);
    let parts = Parts::of(out, x);
    let wide = parts.layout;
    let narrow = layout(to);
    let min_exponent = 1 - narrow.bias() as i32;
    let max_exponent = narrow.bias() as i32;

    // Subnormal results all have the last place of the least normal one.
    let exponent = parts.exponent(out);
    let bias = wide.bias() as i32;
    let exponent = out.integer_intrinsic(Intrinsic::UMax, exponent, bias + min_exponent);
    let exponent = out.integer_intrinsic(Intrinsic::UMin, exponent, bias + max_exponent);
    let exponent = out.add(exponent, wide.precision() - narrow.precision());
    let exponent = out.zext(exponent, out.ty(parts.magnitude));
    let power = out.shl(exponent, wide.exponent_shift());
    let power = out.or(power, wide.integer_bit());
    let power = parts.with_magnitude(out, ty, power);
    let sum = env.binary(out, BinaryOp::FAdd, x, power);
    let rounded = env.binary(out, BinaryOp::FSub, sum, power);
    let rounded = Parts::of(out, rounded).magnitude;

    let is_tiny = out.icmp(Ult, parts.magnitude, wide.power_of_two(min_exponent));
    let is_inexact = out.icmp(Ne, rounded, parts.magnitude);
    let underflows = out.and(is_tiny, is_inexact);
    env.raise_if(out, underflows, Exception::Underflow);

    // An overflow of the wide type raises the same exceptions, and shows whether the mode gives infinity.
    let is_large = out.icmp(Uge, rounded, wide.power_of_two(max_exponent + 1));
    let is_finite = out.icmp(Ult, parts.magnitude, wide.infinity());
    let overflows = out.and(is_large, is_finite);
    let largest = out.constant(out.ty(rounded), wide.max_finite());
    let probe = out.select(overflows, largest, 0);
    let probe = parts.with_magnitude(out, ty, probe);
    let doubled = env.binary(out, BinaryOp::FAdd, probe, probe);
    let doubled = Parts::of(out, doubled).magnitude;
    let gives_infinity = out.icmp(Eq, doubled, wide.infinity());
    let spare_bits = (1 << (wide.precision() - narrow.precision())) - 1;
    let fraction = (1 << wide.fraction_bits) - 1 - spare_bits;
    let limit = out.select(gives_infinity, doubled, wide.power_of_two(max_exponent) | fraction);

    let magnitude = out.select(overflows, limit, rounded);
    let exact = parts.with_magnitude(out, ty, magnitude);
    out.cast(CastOp::FpTrunc, exact, to)
}

/// For three narrow floats, a `double` that rounds to their type as `x * y + z` does, in any mode.
///
/// The product is exact in a `double`. So is the sum, once a term that is negligible beside the
/// other has been raised to one that is just as negligible.
pub(super) fn multiply_add(out: &mut Rewriter, env: Environment, operands: &[Value]) -> Value {
    let [x, y, z] = [0, 1, 2].map(|index| widen(out, env, operands[index]));
    let product = env.binary(out, BinaryOp::FMul, x, y);
    let product = Parts::of(out, product);
    let addend = Parts::of(out, z);
    let left = raise_negligible(out, &product, &addend);
    let right = raise_negligible(out, &addend, &product);
    env.binary(out, BinaryOp::FAdd, left, right)
}

/// The `double` `term`, unless it is so small beside `other` that only its sign matters.
fn raise_negligible(out: &mut Rewriter, term: &Parts, other: &Parts) -> Value {
    /// A product has up to 22 bits. A term this many places down is wholly below them, and its own
    /// 22 bits still fit the 53 of the sum.
    const PLACES: i64 = 26;
    let floor = out.sub(other.magnitude, PLACES << other.layout.exponent_shift());
    let is_below = out.icmp(Slt, term.magnitude, floor);
    let is_nonzero = out.icmp(Ne, term.magnitude, 0);
    let is_finite = out.icmp(Ult, other.magnitude, other.layout.infinity());
    let is_small = out.and(is_below, is_nonzero);
    let is_negligible = out.and(is_small, is_finite);
    let magnitude = out.select(is_negligible, floor, term.magnitude);
    term.with_magnitude(out, Type::DOUBLE, magnitude)
}
