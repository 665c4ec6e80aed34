//! The operators on halves and extended floats, which the product's evaluator leaves out.
//!
//! A quadruple holds every value of the other formats exactly, so conversions pass through one.

use std::cmp::Ordering;

use dagsmith_desc::eval::Operation;
use dagsmith_desc::{Op, OpTraits, Ty};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

fn widen(ty: Ty, bits: u128) -> Quad {
    fn from<F: FloatConvert<Quad>>(bits: u128) -> Quad {
        F::from_bits(bits & super::state::low_bits(F::BITS as u32)).convert(&mut false).value
    }
    match ty {
        Ty::f16 => from::<Half>(bits),
        Ty::f32 => from::<Single>(bits),
        Ty::f64 => from::<Double>(bits),
        Ty::f80 => from::<X87DoubleExtended>(bits),
        _ => Quad::from_bits(bits),
    }
}

fn narrow(ty: Ty, value: Quad) -> u128 {
    fn to<F: Float>(value: Quad) -> u128
    where
        Quad: FloatConvert<F>,
    {
        value.convert(&mut false).value.to_bits()
    }
    match ty {
        Ty::f16 => to::<Half>(value),
        Ty::f32 => to::<Single>(value),
        Ty::f64 => to::<Double>(value),
        Ty::f80 => to::<X87DoubleExtended>(value),
        _ => value.to_bits(),
    }
}

/// The bits of the `ty` that is nearest to `value`.
pub fn from_f64(ty: Ty, value: f64) -> u128 {
    narrow(ty, widen(Ty::f64, value.to_bits().into()))
}

pub fn is_nan(ty: Ty, bits: u128) -> bool {
    widen(ty, bits).is_nan()
}

/// Whether a single or a double is a signalling NaN.
pub fn is_signalling(ty: Ty, bits: u128) -> bool {
    let quiet_bit = if ty == Ty::f32 { 22 } else { 51 };
    is_nan(ty, bits) && bits >> quiet_bit & 1 == 0
}

pub fn apply(operation: Operation, [x, y, _]: [u128; 3]) -> Option<u128> {
    let Operation { op, ty, from, .. } = operation;
    let [a, b] = [x, y].map(X87DoubleExtended::from_bits);
    Some(match op {
        Op::fpext | Op::fptrunc => narrow(ty, widen(from, x)),
        Op::sitofp => narrow(ty, Quad::from_i128(x as i128).value),
        _ if from != Ty::f80 => return None,
        Op::fptosi if a.is_nan() => (ty.mask() >> 1).into(),
        Op::fptosi => a.to_i128(ty.bits() as usize).value as u128,
        Op::fadd => (a + b).value.to_bits(),
        Op::fsub => (a - b).value.to_bits(),
        Op::fmul => (a * b).value.to_bits(),
        Op::fdiv => (a / b).value.to_bits(),
        Op::fneg => (-a).to_bits(),
        Op::fabs => a.abs().to_bits(),
        // A double that stands to zero as `a` does to `b` gives the same answer.
        _ if op.is(OpTraits::COMPARES) => {
            let stand_in = match a.partial_cmp(&b) {
                Some(Ordering::Less) => -1.0,
                Some(Ordering::Equal) => 0.0,
                Some(Ordering::Greater) => 1.0,
                None => f64::NAN,
            };
            Operation { from: Ty::f64, ..operation }.apply([stand_in.to_bits() as i64, 0, 0])?
                as u128
        }
        _ => return None,
    })
}
