//! Random values of each type, most of them at an edge of some operation.

use dagsmith_desc::Ty;
use fastrand::Rng;

use super::soft_float::from_f64;
use super::state::low_bits;

#[rustfmt::skip]
const FLOATS: &[f64] = &[
    0.0, 0.5, 1.0, 1.5, 2.5, 65504.0, 2147483647.0, 2147483648.0, 4294967295.0, 4294967296.0,
    9223372036854775808.0, 18446744073709551616.0, 1e-7, 1e-40, 1e-310, 3e38, f64::MAX, f64::INFINITY, f64::NAN,
];

fn integer(bits: u32, rng: &mut Rng) -> i64 {
    let edge = 1i64 << [0, 5, 6, 7, 11, 15, 31, 32, bits - 1, bits - 1][rng.usize(..10)];
    match rng.u8(..6) {
        0 => rng.i64(..),
        1 => rng.i64(..) >> rng.u32(..64),
        2 => rng.i64(-1..=1),
        3 => rng.i64(-70..=70),
        _ => edge.wrapping_add(rng.i64(-1..=1)).wrapping_mul([1, -1][rng.usize(..2)]),
    }
}

fn float(ty: Ty, rng: &mut Rng) -> u128 {
    let magnitude = if rng.bool() { FLOATS[rng.usize(..FLOATS.len())] } else { rng.f64() * 100.0 };
    let bits = from_f64(ty, if rng.bool() { magnitude } else { -magnitude });
    match rng.u8(..8) {
        // Not all bits are an extended float: its integer bit must go with its exponent.
        0 | 1 if ty == Ty::f80 && magnitude.is_normal() => bits ^ u128::from(rng.u16(..)),
        _ if ty == Ty::f80 => bits,
        0 => rng.u128(..),
        // A neighbour. That of an infinity is a signalling NaN.
        1 => bits.wrapping_add_signed([1, -1][rng.usize(..2)]),
        _ => bits,
    }
}

/// The bits of a `ty`. A vector has lanes of the type `lane` more often than of any other.
pub fn value(ty: Ty, lane: Option<Ty>, rng: &mut Rng) -> u128 {
    const LANES: [Ty; 6] = [Ty::i8, Ty::i16, Ty::i32, Ty::i64, Ty::f32, Ty::f64];
    let bits = if ty.is_vector() {
        let lane = lane.filter(|_| rng.bool()).unwrap_or(LANES[rng.usize(..LANES.len())]);
        let lanes = (0..128 / lane.bits()).map(|_| value(lane, None, rng));
        lanes.fold(0, |vector, bits| vector << lane.bits() | bits)
    } else if ty.is_float() {
        float(ty, rng)
    } else {
        integer(ty.bits().min(64), rng) as u128
    };
    bits & low_bits(ty.bits())
}
