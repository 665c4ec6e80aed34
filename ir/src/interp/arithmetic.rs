//! What the language reference says of operations on scalars. `None` is poison.

use super::undefined;
use crate::{BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Intrinsic, Result, bail};

/// The low `width` bits.
pub(super) fn cut(bits: u128, width: u32) -> u128 {
    bits & (u128::MAX >> (128 - width))
}

/// The low `width` bits as a signed number.
pub(super) fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// A wrapped result, and whether it overflowed as signed and as unsigned.
pub(super) struct Wrapped {
    pub bits: u128,
    pub as_signed: bool,
    pub as_unsigned: bool,
}

/// `add`, `sub`, `mul`, or `shl` by less than the width.
pub(super) fn wrapping(op: BinaryOp, a: u128, b: u128, width: u32) -> Wrapped {
    let x = signed(a, width);
    let y = signed(b, width);
    let ((bits, carried), exact) = match op {
        BinaryOp::Add => (a.overflowing_add(b), x.checked_add(y)),
        BinaryOp::Sub => (a.overflowing_sub(b), x.checked_sub(y)),
        BinaryOp::Mul => (a.overflowing_mul(b), x.checked_mul(y)),
        _ => ((a << b, a << b >> b != a), Some(x << b).filter(|shifted| shifted >> b == x)),
    };
    Wrapped {
        bits: cut(bits, width),
        as_signed: exact != Some(signed(bits, width)),
        as_unsigned: carried || cut(bits, width) != bits,
    }
}

pub(crate) fn binary(
    op: BinaryOp,
    flags: Flags,
    a: Option<u128>,
    b: Option<u128>,
    width: u32,
) -> Result<Option<u128>> {
    use BinaryOp::*;
    let least = 1 << (width - 1);
    if matches!(op, UDiv | SDiv | URem | SRem) && b.is_none_or(|b| b == 0) {
        return Err(undefined("the divisor is zero or poison"));
    }
    if matches!(op, SDiv | SRem) && b == Some(cut(u128::MAX, width)) && a.is_none_or(|a| a == least)
    {
        return Err(undefined("the quotient overflows"));
    }
    let (Some(a), Some(b)) = (a, b) else { return Ok(None) };
    let x = signed(a, width);
    let y = signed(b, width);
    let exact = |lost: bool| !(lost && flags.contains(Flags::EXACT));
    let bits = match op {
        Shl | LShr | AShr if b >= width.into() => None,
        Add | Sub | Mul | Shl => {
            let Wrapped { bits, as_signed, as_unsigned } = wrapping(op, a, b, width);
            (!(as_signed && flags.contains(Flags::NSW)
                || as_unsigned && flags.contains(Flags::NUW)))
            .then_some(bits)
        }
        UDiv => exact(a % b != 0).then_some(a / b),
        SDiv => exact(x % y != 0).then_some((x / y) as u128),
        URem => Some(a % b),
        SRem => Some((x % y) as u128),
        LShr => exact(a >> b << b != a).then_some(a >> b),
        AShr => exact(a >> b << b != a).then_some((x >> b) as u128),
        And => Some(a & b),
        Or => (a & b == 0 || !flags.contains(Flags::DISJOINT)).then_some(a | b),
        Xor => Some(a ^ b),
        // A `double` has over twice the digits of a `float`, so rounding twice does no harm here.
        FAdd => Some(from_real(real(a, width)? + real(b, width)?, width)?),
        FSub => Some(from_real(real(a, width)? - real(b, width)?, width)?),
        FMul => Some(from_real(real(a, width)? * real(b, width)?, width)?),
        FDiv => Some(from_real(real(a, width)? / real(b, width)?, width)?),
        FRem => Some(from_real(real(a, width)? % real(b, width)?, width)?),
    };
    Ok(bits.map(|bits| cut(bits, width)))
}

pub(crate) fn compare(predicate: IntPredicate, a: u128, b: u128, width: u32) -> bool {
    use IntPredicate::*;
    let order = if predicate >= Sgt { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub(super) fn compare_floats(
    predicate: FloatPredicate,
    a: u128,
    b: u128,
    width: u32,
) -> Result<bool> {
    let bit = match real(a, width)?.partial_cmp(&real(b, width)?) {
        Some(std::cmp::Ordering::Equal) => 1,
        Some(std::cmp::Ordering::Greater) => 2,
        Some(std::cmp::Ordering::Less) => 4,
        None => 8,
    };
    Ok(predicate as u8 & bit != 0)
}

pub(crate) fn cast(op: CastOp, flags: Flags, a: u128, from: u32, to: u32) -> Result<Option<u128>> {
    use CastOp::*;
    let x = signed(a, from);
    let bits = match op {
        ZExt | UiToFp if x < 0 && flags.contains(Flags::NNEG) => None,
        Trunc if flags.contains(Flags::NUW) && cut(a, to) != a => None,
        Trunc if flags.contains(Flags::NSW) && signed(a, to) != x => None,
        Trunc | ZExt | PtrToInt | IntToPtr | Bitcast | AddrSpaceCast => Some(a),
        SExt => Some(x as u128),
        FpTrunc | FpExt => Some(from_real(real(a, from)?, to)?),
        UiToFp if to == 32 => Some((a as f32).to_bits().into()),
        SiToFp if to == 32 => Some((x as f32).to_bits().into()),
        UiToFp => Some(from_real(a as f64, to)?),
        SiToFp => Some(from_real(x as f64, to)?),
        FpToUi => Some(real(a, from)?.trunc())
            .filter(|whole| (0.0..2f64.powi(to as i32)).contains(whole))
            .map(|whole| whole as u128),
        FpToSi => {
            let bound = 2f64.powi(to as i32 - 1);
            Some(real(a, from)?.trunc())
                .filter(|whole| (-bound..bound).contains(whole))
                .map(|whole| whole as i128 as u128)
        }
    };
    Ok(bits.map(|bits| cut(bits, to)))
}

/// A pure intrinsic with one scalar result of `to` bits, whose first argument has `width` bits.
pub(super) fn intrinsic(
    intrinsic: Intrinsic,
    args: &[u128],
    width: u32,
    to: u32,
) -> Result<Option<u128>> {
    use Intrinsic::*;
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).copied().unwrap_or(0));
    let x = signed(a, width);
    let y = signed(b, width);
    let least = 1 << (width - 1);
    let unused = 128 - width;
    let clamped = |op, limit: u128, as_signed: bool| {
        let result = wrapping(op, a, b, width);
        if if as_signed { result.as_signed } else { result.as_unsigned } {
            limit
        } else {
            result.bits
        }
    };
    let signed_limit = if x < 0 { least } else { least - 1 };
    let shift = (c % u128::from(width)) as u32;
    let bits = match intrinsic {
        Abs if a == least && b != 0 => return Ok(None),
        Ctlz | Cttz if a == 0 && b != 0 => return Ok(None),
        SShlSat | UShlSat if b >= width.into() => return Ok(None),
        Abs => x.unsigned_abs(),
        SMax => x.max(y) as u128,
        SMin => x.min(y) as u128,
        UMax => a.max(b),
        UMin => a.min(b),
        SCmp => x.cmp(&y) as i128 as u128,
        UCmp => a.cmp(&b) as i128 as u128,
        BitReverse => a.reverse_bits() >> unused,
        BSwap => a.swap_bytes() >> unused,
        CtPop => a.count_ones().into(),
        Ctlz => (a.leading_zeros() - unused).into(),
        Cttz => a.trailing_zeros().min(width).into(),
        FShl => a << shift | b.unbounded_shr(width - shift),
        FShr => a.unbounded_shl(width - shift) | b >> shift,
        SAddSat => clamped(BinaryOp::Add, signed_limit, true),
        SSubSat => clamped(BinaryOp::Sub, signed_limit, true),
        SShlSat => clamped(BinaryOp::Shl, signed_limit, true),
        UAddSat => clamped(BinaryOp::Add, u128::MAX, false),
        USubSat => clamped(BinaryOp::Sub, 0, false),
        UShlSat => clamped(BinaryOp::Shl, u128::MAX, false),
        Expect | ExpectWithProbability | SsaCopy | ThreadLocalAddress => a,
        PtrMask => a & b,
        IsConstant => 0,
        FAbs => a & !least,
        CopySign => a & !least | b & least,
        Sqrt => from_real(real(a, width)?.sqrt(), width)?,
        Floor => from_real(real(a, width)?.floor(), width)?,
        Ceil => from_real(real(a, width)?.ceil(), width)?,
        Trunc => from_real(real(a, width)?.trunc(), width)?,
        Round => from_real(real(a, width)?.round(), width)?,
        Rint | NearbyInt | RoundEven => from_real(real(a, width)?.round_ties_even(), width)?,
        MinNum => from_real(real(a, width)?.min(real(b, width)?), width)?,
        MaxNum => from_real(real(a, width)?.max(real(b, width)?), width)?,
        Fma | FMulAdd if width == 32 => {
            let [a, b, c] = [a, b, c].map(|bits| f32::from_bits(bits as u32));
            a.mul_add(b, c).to_bits().into()
        }
        Fma | FMulAdd => {
            from_real(real(a, width)?.mul_add(real(b, width)?, real(c, width)?), width)?
        }
        other => bail!("the interpreter does not take `llvm.{}`", other.name()),
    };
    Ok(Some(cut(bits, to)))
}

fn real(bits: u128, width: u32) -> Result<f64> {
    match width {
        32 => Ok(f32::from_bits(bits as u32).into()),
        64 => Ok(f64::from_bits(bits as u64)),
        _ => bail!("the interpreter computes only with `float` and `double`"),
    }
}

fn from_real(value: f64, width: u32) -> Result<u128> {
    real(0, width)
        .map(|_| if width == 32 { (value as f32).to_bits().into() } else { value.to_bits().into() })
}
