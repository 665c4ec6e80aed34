//! The operators on singles and doubles, rounding to nearest.
//!
//! A double has over twice a single's precision, so a single's sum, product, quotient or root can
//! be computed as a double and rounded again with no change.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::Operation;
use crate::{Op, Ty};

fn read(ty: Ty, bits: i64) -> Option<f64> {
    match ty {
        Ty::f32 => Some(f32::from_bits(bits as u32).into()),
        Ty::f64 => Some(f64::from_bits(bits as u64)),
        _ => None,
    }
}

fn write(ty: Ty, value: f64) -> Option<i64> {
    match ty {
        Ty::f32 if value.is_nan() => Some(0x7fc0_0000),
        Ty::f64 if value.is_nan() => Some(0x7ff8 << 48),
        Ty::f32 => Some((value as f32).to_bits().into()),
        Ty::f64 => Some(value.to_bits() as i64),
        _ => None,
    }
}

pub(super) fn apply(operation: Operation, operands: [i64; 3]) -> Option<i64> {
    use Op::*;
    let Operation { op, ty, from, .. } = operation;
    if let Some(exact) = integer_operand(op, from, operands[0]) {
        return write(ty, if ty == Ty::f32 { (exact as f32).into() } else { exact as f64 });
    }
    let [x, y, z] = [read(from, operands[0])?, read(from, operands[1])?, read(from, operands[2])?];
    if let Some(Range { low, high, within }) = range(operation) {
        let nan = if matches!(op, fptosi_sat | fptoui_sat) { 0 } else { high };
        return Some(
            within.wrap(if x.is_nan() { nan } else { (x as i128).clamp(low, high) } as i64),
        );
    }
    let (lesser, greater) = if x.total_cmp(&y) == Less { (x, y) } else { (y, x) };
    let value = match op {
        fadd => x + y,
        fsub => x - y,
        fmul => x * y,
        fdiv => x / y,
        frem => x % y,
        fma | fmuladd if ty == Ty::f32 => (x as f32).mul_add(y as f32, z as f32).into(),
        fma | fmuladd => x.mul_add(y, z),
        fsqrt => x.sqrt(),
        fminimum | fmaximum if x.is_nan() || y.is_nan() => f64::NAN,
        fminnum | fmaxnum | fminimumnum | fmaximumnum if x.is_nan() => y,
        fminnum | fmaxnum | fminimumnum | fmaximumnum if y.is_nan() => x,
        fminnum | fminimumnum | fminimum => lesser,
        fmaxnum | fmaximumnum | fmaximum => greater,
        ffloor => x.floor(),
        fceil => x.ceil(),
        ftrunc => x.trunc(),
        fround => x.round(),
        froundeven | frint | fnearbyint => x.round_ties_even(),
        fpext | fptrunc => x,
        float_flags => {
            return Some(
                x.partial_cmp(&y).map_or(1, |order| [10, 4, 0][(order as i8 + 1) as usize]),
            );
        }
        _ => return compare(op, x, y).map(i64::from),
    };
    write(ty, value)
}

fn compare(op: Op, x: f64, y: f64) -> Option<bool> {
    let order = x.partial_cmp(&y);
    Some(match op {
        Op::fsetoeq => order == Some(Equal),
        Op::fsetone => matches!(order, Some(Less | Greater)),
        Op::fsetolt => order == Some(Less),
        Op::fsetole => matches!(order, Some(Less | Equal)),
        Op::fsetogt => order == Some(Greater),
        Op::fsetoge => matches!(order, Some(Greater | Equal)),
        Op::fsetord => order.is_some(),
        Op::fsetueq
        | Op::fsetune
        | Op::fsetult
        | Op::fsetule
        | Op::fsetugt
        | Op::fsetuge
        | Op::fsetuno => !compare(op.inverse()?, x, y)?,
        _ => return None,
    })
}

/// The number that a conversion to a float starts from.
fn integer_operand(op: Op, from: Ty, x: i64) -> Option<i128> {
    match op {
        Op::sitofp => Some(x.into()),
        Op::uitofp => Some((x as u64 & from.mask()).into()),
        Op::si32tofp => Some((x as i32).into()),
        Op::ui32tofp => Some((x as u32).into()),
        _ => None,
    }
}

/// The results of a conversion to an integer.
struct Range {
    low: i128,
    high: i128,
    /// The type from which a result is sign-extended.
    within: Ty,
}

fn range(Operation { op, ty, suffix, .. }: Operation) -> Option<Range> {
    let (int, within) = match op {
        Op::fptosi | Op::fptoui => (ty, ty),
        Op::fptosi_sat | Op::fptoui_sat => (suffix, ty),
        Op::fptosi32 | Op::fptoui32 => (Ty::i32, Ty::i32),
        _ => return None,
    };
    let signed = matches!(op, Op::fptosi | Op::fptosi_sat | Op::fptosi32);
    let high = i128::from(int.mask() >> u32::from(signed));
    Some(Range { low: if signed { -high - 1 } else { 0 }, high, within })
}

pub(super) fn is_out_of_range(operation: Operation, x: i64) -> bool {
    let (Some(Range { low, high, .. }), Some(x)) = (range(operation), read(operation.from, x))
    else {
        return false;
    };
    let saturates = matches!(operation.op, Op::fptosi_sat | Op::fptoui_sat);
    !saturates && (x.is_nan() || !(low..=high).contains(&(x as i128)))
}
