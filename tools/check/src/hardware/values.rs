//! Edge and random values for registers, memory and immediates.

use dagsmith_desc::{ImmKind, Machine, Ty};

use crate::rng::Rng;

/// How many edges each type has. An instruction's first cases try every pair of them.
pub(super) const EDGES: usize = 5;

pub(super) fn low_bits(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

/// The bits of a `ty`, or of a vector of `lane`s: the edge of this number, or else random ones.
pub(super) fn value(ty: Ty, lane: Option<Ty>, edge: Option<usize>, rng: &mut Rng) -> u128 {
    let bits = if ty.is_vector() {
        let lane = lane.unwrap_or(Ty::i32);
        let lanes = (0..ty.bits() / lane.bits()).map(|_| value(lane, None, edge, rng));
        lanes.fold(0, |vector, bits| vector << lane.bits() | bits)
    } else if ty.is_float() {
        float(ty, edge, rng)
    } else {
        integer(ty.bits(), edge, rng)
    };
    bits & low_bits(ty.bits())
}

fn integer(bits: u32, edge: Option<usize>, rng: &mut Rng) -> u128 {
    let sign = 1 << (bits - 1);
    match edge {
        Some(edge) => [0, 1, low_bits(bits), sign, sign - 1][edge],
        None if bits > 64 => rng.vector() as u128,
        None => rng.number(bits) as u128 & low_bits(bits),
    }
}

fn exponent_bits(float: Ty) -> u32 {
    match float {
        Ty::f16 => 5,
        Ty::bf16 | Ty::f32 => 8,
        Ty::f64 => 11,
        _ => 15,
    }
}

/// Whether `bits`, as a `ty` or as a vector of `lane`s, hold a NaN.
pub(super) fn has_nan(ty: Ty, lane: Option<Ty>, bits: u128) -> bool {
    let lane = lane.filter(|_| ty.is_vector()).unwrap_or(ty);
    let is_nan = |shift: u32| {
        let infinity = low_bits(exponent_bits(lane)) << (lane.bits() - 1 - exponent_bits(lane));
        bits >> shift & low_bits(lane.bits() - 1) > infinity
    };
    lane.is_float() && (0..ty.bits()).step_by(lane.bits() as usize).any(is_nan)
}

fn float(ty: Ty, edge: Option<usize>, rng: &mut Rng) -> u128 {
    let exponent_bits = exponent_bits(ty);
    let fraction_bits = ty.bits() - 1 - exponent_bits;
    let sign = 1 << (ty.bits() - 1);
    let unit = 1 << fraction_bits;
    let infinity = low_bits(exponent_bits) << fraction_bits;
    let one = low_bits(exponent_bits - 1) << fraction_bits;
    let quiet_nan = infinity | unit >> 1;
    if let Some(edge) = edge {
        return [0, one, sign, infinity, quiet_nan][edge];
    }
    let fraction = integer(fraction_bits, None, rng);
    let magnitude = match rng.below(6) {
        0 => rng.pick(&[0, 1, unit - 1, unit, infinity - 1, infinity]),
        1 => rng.vector() as u128 % infinity,
        // Where conversions to integers overflow.
        2 => (one + unit * rng.pick(&[30, 31, 32, 62, 63, 64]) + fraction).min(infinity),
        _ => one + unit * rng.below(8) as u128 - unit * 2 + fraction,
    };
    if rng.one_in(2) { sign | magnitude } else { magnitude }
}

/// A value of `kind`, unless the bits that were drawn stand for none.
pub(super) fn immediate(
    machine: &Machine,
    kind: &ImmKind,
    edge: Option<usize>,
    rng: &mut Rng,
) -> Option<i64> {
    let own = u32::from(kind.bits).max(1);
    let bits = if kind.below_word { own.min(machine.word().bits().ilog2()) } else { own };
    let at_edge = edge.and_then(|edge| kind.decode(integer(bits, Some(edge), rng) as u64));
    at_edge.or_else(|| match kind.below_word {
        true => kind.decode(rng.below(1 << bits) as u64),
        false => rng.immediate(kind),
    })
}
