//! Operations on constants. Integers have at most 64 bits, and are held extended with zeros.

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::values::Expr;
use crate::BinaryOp::*;
use crate::constant::{sign_extend, truncate};
use crate::{BinaryOp, Body, CastOp, IntPredicate, Intrinsic, Op, Type, Value, ValueKind};

/// `None` if the result is poison, or the operation undefined.
pub fn binary(op: BinaryOp, left: u64, right: u64, bits: u32) -> Option<u64> {
    let result = match op {
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        _ => crate::constant::fold(op, sign_extend(left, bits), sign_extend(right, bits), bits)?
            as u64,
    };
    Some(truncate(result, bits))
}

pub fn compare(predicate: IntPredicate, left: u64, right: u64, bits: u32) -> bool {
    use IntPredicate::*;
    let order = match predicate.is_signed() {
        true => sign_extend(left, bits).cmp(&sign_extend(right, bits)),
        false => left.cmp(&right),
    };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}

/// An operation on integers whose first operand has `from` bits. The result may need cutting.
pub fn integer(op: Op, operands: &[u64], from: u32) -> Option<u64> {
    match (op, operands) {
        (Op::Binary(op), &[left, right]) if !op.is_float() => binary(op, left, right, from),
        (Op::ICmp(predicate), &[left, right]) => Some(compare(predicate, left, right, from).into()),
        (Op::Cast(CastOp::Trunc | CastOp::ZExt), &[value]) => Some(value),
        (Op::Cast(CastOp::SExt), &[value]) => Some(sign_extend(value, from) as u64),
        _ => None,
    }
}

/// An intrinsic on integers of `bits` bits.
pub fn intrinsic(intrinsic: Intrinsic, args: &[u64], bits: u32) -> Option<u64> {
    use Intrinsic::*;
    let unused = 64 - bits;
    let signed = |value| sign_extend(value, bits);
    Some(match (intrinsic, args) {
        (Abs, &[x, _]) => signed(x).unsigned_abs(),
        (SMax, &[x, y]) => signed(x).max(signed(y)) as u64,
        (SMin, &[x, y]) => signed(x).min(signed(y)) as u64,
        (UMax, &[x, y]) => x.max(y),
        (UMin, &[x, y]) => x.min(y),
        (CtPop, &[x]) => x.count_ones().into(),
        (Ctlz, &[x, _]) => (x.leading_zeros() - unused).into(),
        (Cttz, &[x, _]) => x.trailing_zeros().min(bits).into(),
        (BSwap, &[x]) => x.swap_bytes() >> unused,
        (BitReverse, &[x]) => x.reverse_bits() >> unused,
        (FShl | FShr, &[high, low, amount]) => {
            let amount = amount % u64::from(bits);
            let amount = if intrinsic == FShl { u64::from(bits) - amount } else { amount };
            ((u128::from(high) << bits | u128::from(low)) >> amount) as u64
        }
        _ => return None,
    })
}

/// The wrapped result of an intrinsic such as `sadd.with.overflow`, and whether it overflows.
pub fn checked(intrinsic: Intrinsic, left: u64, right: u64, bits: u32) -> Option<(u64, bool)> {
    use Intrinsic::*;
    let is_signed = matches!(intrinsic, SAddWithOverflow | SSubWithOverflow | SMulWithOverflow);
    let wide = |it: u64| if is_signed { sign_extend(it, bits).into() } else { i128::from(it) };
    let exact = match intrinsic {
        SAddWithOverflow | UAddWithOverflow => wide(left) + wide(right),
        SSubWithOverflow | USubWithOverflow => wide(left) - wide(right),
        SMulWithOverflow | UMulWithOverflow => wide(left).wrapping_mul(wide(right)),
        _ => return None,
    };
    let wrapped = truncate(exact as u64, bits);
    Some((wrapped, wide(wrapped) != exact))
}

/// The bits of a scalar constant. `undef` and `poison` are taken for zero.
pub(super) fn bits_of(body: &Body, value: Value) -> Option<u64> {
    let is_small = crate::constant::number_bits(body.ty(value)).is_some_and(|bits| bits <= 64);
    match body.kind(value) {
        ValueKind::Int(bits) => Some(bits),
        ValueKind::Float(bits) if is_small => Some(bits as u64),
        ValueKind::Undef | ValueKind::Poison if is_small => Some(0),
        _ => None,
    }
}

/// The value of `expr`, if its operands are constants.
pub(super) fn constant(body: &mut Body, expr: &Expr) -> Option<Value> {
    let (first, second) = match *expr.operands() {
        [only] => (only, only),
        [first, second] => (first, second),
        _ => return None,
    };
    let numbers = [bits_of(body, first)?, bits_of(body, second)?];
    let numbers = &numbers[..expr.operands().len()];
    let from = body.ty(first);
    let bits = match (expr.op, from, expr.ty) {
        (Op::Cast(CastOp::Bitcast), ..) if expr.ty.is_scalar() => numbers[0],
        (Op::Cast(CastOp::IntToPtr), _, Type::PTR) if numbers[0] == 0 => {
            return Some(body.const_zero(Type::PTR));
        }
        (Op::Cast(CastOp::SExt), ..) => {
            return Some(body.const_int(expr.ty, sign_extend(numbers[0], from.int_bits()?)));
        }
        (_, Type::FLOAT, _) => float::<Single>(expr.op, numbers, expr.ty)?,
        (_, Type::DOUBLE, _) => float::<Double>(expr.op, numbers, expr.ty)?,
        (Op::Cast(op), _, Type::FLOAT) => to_float::<Single>(op, numbers[0], from.int_bits()?)?,
        (Op::Cast(op), _, Type::DOUBLE) => to_float::<Double>(op, numbers[0], from.int_bits()?)?,
        _ => integer(expr.op, numbers, from.int_bits()?)?,
    };
    Some(body.const_words(expr.ty, &[bits]))
}

/// One over `divisor`, if that is a power of two and neither of them is subnormal.
pub(super) fn exact_reciprocal(body: &mut Body, divisor: Value) -> Option<Value> {
    fn of<F: Float>(bits: u128) -> Option<u128> {
        let divisor = F::from_bits(bits);
        let quotient = F::from_i128(1).value / divisor;
        let is_exact = quotient.status == Status::OK;
        (is_exact && divisor.is_normal() && quotient.value.is_normal())
            .then(|| quotient.value.to_bits())
    }
    let bits = match (body.ty(divisor), body.kind(divisor)) {
        (Type::FLOAT, ValueKind::Float(bits)) => of::<Single>(bits)?,
        (Type::DOUBLE, ValueKind::Float(bits)) => of::<Double>(bits)?,
        _ => return None,
    };
    Some(body.const_float(body.ty(divisor), bits))
}

fn to_float<F: Float>(op: CastOp, value: u64, bits: u32) -> Option<u64> {
    let value = match op {
        CastOp::SiToFp => sign_extend(value, bits).into(),
        CastOp::UiToFp => value.into(),
        _ => return None,
    };
    Some(F::from_i128(value).value.to_bits() as u64)
}

/// An operation on floats. What makes a NaN is left to the machine, which has its own.
fn float<F>(op: Op, operands: &[u64], to: Type) -> Option<u64>
where
    F: Float + FloatConvert<Single> + FloatConvert<Double>,
{
    fn number<F: Float>(value: F) -> Option<u64> {
        (!value.is_nan()).then(|| value.to_bits() as u64)
    }
    let [x, y] = [operands.first()?, operands.last()?].map(|&bits| F::from_bits(bits.into()));
    match op {
        Op::FNeg => Some((-x).to_bits() as u64),
        Op::Binary(FAdd) => number((x + y).value),
        Op::Binary(FSub) => number((x - y).value),
        Op::Binary(FMul) => number((x * y).value),
        Op::Binary(FDiv) => number((x / y).value),
        Op::FCmp(predicate) => {
            // The predicate has a bit for each of equal, greater, less and unordered.
            let outcome =
                x.partial_cmp(&y).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
            Some((predicate as u8 & outcome != 0).into())
        }
        Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => match to {
            Type::FLOAT => number::<Single>(x.convert(&mut false).value),
            Type::DOUBLE => number::<Double>(x.convert(&mut false).value),
            _ => None,
        },
        Op::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)) => {
            let bits = to.int_bits().filter(|&bits| bits <= 64)? as usize;
            let whole = match op {
                CastOp::FpToSi => {
                    x.to_i128_r(bits, Round::TowardZero, &mut true).map(|it| it as u64)
                }
                _ => x.to_u128_r(bits, Round::TowardZero, &mut true).map(|it| it as u64),
            };
            (!whole.status.contains(Status::INVALID_OP)).then_some(whole.value)
        }
        _ => None,
    }
}
