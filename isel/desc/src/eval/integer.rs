//! The operators on integers and on flags, and those that only move a float's bits.

use super::Operation;
use crate::{Op, Ty};

/// The value before it is cut to the result's type.
#[inline]
pub(super) fn apply(operation: Operation, [x, y, z]: [i64; 3]) -> Option<i64> {
    use Op::*;
    let Operation { op, ty, suffix, from } = operation;
    let ux = x as u64 & from.mask();
    let uy = y as u64 & from.mask();
    Some(match op {
        add | saddo | uaddo => x.wrapping_add(y),
        sub | ssubo | usubo => x.wrapping_sub(y),
        mul | smulo | umulo => x.wrapping_mul(y),
        mulhs => ((i128::from(x) * i128::from(y)) >> ty.bits()) as i64,
        mulhu => ((u128::from(ux) * u128::from(uy)) >> ty.bits()) as i64,
        mulhsu => ((i128::from(x) * i128::from(uy)) >> ty.bits()) as i64,
        sdiv | udiv if y == 0 => -1,
        srem | urem if y == 0 => x,
        sdiv => x.wrapping_div(y),
        srem => x.wrapping_rem(y),
        udiv => (ux / uy) as i64,
        urem => (ux % uy) as i64,
        udiv_pair | sdiv_pair | urem_pair | srem_pair => divide_pair(op, ty, [x, y, z]),
        and => x & y,
        or => x | y,
        xor => x ^ y,
        smin => x.min(y),
        smax => x.max(y),
        umin => ux.min(uy) as i64,
        umax => ux.max(uy) as i64,
        abs => x.wrapping_abs(),

        freeze | assert_sext | assert_zext | trunc | sext | anyext => x,
        bitcast | float_bits | float_from_bits => x,
        zext => ux as i64,
        sext_inreg => suffix.wrap(x),
        select => [y, z][usize::from(x == 0)],
        fneg => x ^ ty.wrap(1 << (ty.bits() - 1)),
        fabs => x & (ty.mask() >> 1) as i64,
        fcopysign => x & (ty.mask() >> 1) as i64 | i64::from(y < 0) << (ty.bits() - 1),

        seteq => (x == y).into(),
        setne => (x != y).into(),
        setlt => (x < y).into(),
        setle => (x <= y).into(),
        setgt => (x > y).into(),
        setge => (x >= y).into(),
        setult => (ux < uy).into(),
        setule => (ux <= uy).into(),
        setugt => (ux > uy).into(),
        setuge => (ux >= uy).into(),

        add_flags => {
            flags(from.wrap(x.wrapping_add(y)), [uaddo, saddo].map(|op| overflows(op, from, x, y)))
        }
        sub_flags | usub_flags => {
            flags(from.wrap(x.wrapping_sub(y)), [usubo, ssubo].map(|op| overflows(op, from, x, y)))
        }
        logic_flags => flags(x, [None; 2]),
        adc_flags | sbc_flags => flags_with_carry(op, from, [x, y, z & 1]),
        shift_flags => flags(x, [Some(y & 1 != 0), Some((y & 1 != 0) != (x < 0))]),
        keep_flags => x & !z | y & z,
        make_pair => (ux | uy << (from.bits() % 64)) as i64,
        low_word => x,
        high_word => x >> (ty.bits() % 64),
        flags_hold => y >> (x & 15) & 1,
        _ => bits(op, ty, [x, y, z])
            .or_else(|| saturating(op, ty, x, y))
            .or_else(|| low_half(op, x, y))?,
    })
}

/// A division by zero gives what the operators on one word give.
fn divide_pair(op: Op, ty: Ty, [high, low, y]: [i64; 3]) -> i64 {
    let signed = i128::from(high) << ty.bits() | i128::from(low as u64 & ty.mask());
    let unsigned = signed as u128 & u128::MAX >> (128 - 2 * ty.bits());
    let divisor = u128::from(y as u64 & ty.mask());
    match op {
        Op::udiv_pair | Op::sdiv_pair if y == 0 => -1,
        _ if y == 0 => low,
        Op::udiv_pair => (unsigned / divisor) as i64,
        Op::urem_pair => (unsigned % divisor) as i64,
        Op::sdiv_pair => signed.wrapping_div(y.into()) as i64,
        _ => signed.wrapping_rem(y.into()) as i64,
    }
}

fn flags(result: i64, carry_and_overflow: [Option<bool>; 2]) -> i64 {
    let [carry, overflow] = carry_and_overflow.map(|flag| i64::from(flag == Some(true)));
    i64::from(result < 0) << 3 | i64::from(result == 0) << 2 | carry << 1 | overflow
}

fn flags_with_carry(op: Op, ty: Ty, [x, y, carry]: [i64; 3]) -> i64 {
    let sign = if op == Op::adc_flags { 1 } else { -1 };
    let unsigned = |value: i64| i128::from(value as u64 & ty.mask());
    let exact = i128::from(x) + sign * (i128::from(y) + i128::from(carry));
    let exact_unsigned = unsigned(x) + sign * (unsigned(y) + i128::from(carry));
    let result = ty.wrap(exact as i64);
    flags(result, [Some(exact_unsigned != unsigned(result)), Some(exact != result.into())])
}

/// Shifts, rotations, counts and reversals.
#[inline]
fn bits(op: Op, ty: Ty, [x, y, z]: [i64; 3]) -> Option<i64> {
    use Op::*;
    let width = u64::from(ty.bits());
    let [ux, uy, uz] = [x, y, z].map(|value| value as u64 & ty.mask());
    let pair = |high: u64, low: u64| u128::from(high) << width | u128::from(low);
    Some(match op {
        shl | srl if uy >= width => 0,
        shl => x << uy,
        srl => (ux >> uy) as i64,
        sra => x >> uy.min(63),
        mod_width => (ux % width) as i64,
        rotl => (pair(ux, ux) << (uy % width) >> width) as i64,
        rotr => (pair(ux, ux) >> (uy % width)) as i64,
        fshl => (pair(ux, uy) << (uz % width) >> width) as i64,
        fshr => (pair(ux, uy) >> (uz % width)) as i64,
        ctlz => i64::from(ux.leading_zeros()) - (64 - width as i64),
        cttz => ux.trailing_zeros().min(ty.bits()).into(),
        ctpop => ux.count_ones().into(),
        bswap => x.swap_bytes() >> (64 - width),
        bitreverse => x.reverse_bits() >> (64 - width),
        _ => return None,
    })
}

fn saturating(op: Op, ty: Ty, x: i64, y: i64) -> Option<i64> {
    use Op::*;
    let [ux, uy] = [x, y].map(|value| i128::from(value as u64 & ty.mask()));
    let x = i128::from(x);
    let y = i128::from(y);
    let largest = i128::from(ty.mask());
    let signed = |exact: i128| exact.clamp(-(largest >> 1) - 1, largest >> 1) as i64;
    let unsigned = |exact: i128| exact.clamp(0, largest) as i64;
    Some(match op {
        saddsat => signed(x + y),
        ssubsat => signed(x - y),
        sshlsat => signed(x << uy.min(63)),
        uaddsat => unsigned(ux + uy),
        usubsat => unsigned(ux - uy),
        ushlsat => unsigned(ux << uy.min(63)),
        _ => return None,
    })
}

/// The operators that work on the low 32 bits of a wider integer.
#[inline]
fn low_half(op: Op, x: i64, y: i64) -> Option<i64> {
    let (operation, operands) = narrowed(op, x, y)?;
    operation.apply(operands)
}

fn narrowed(op: Op, x: i64, y: i64) -> Option<(Operation, [i64; 3])> {
    use Op::*;
    let (op, y) = match op {
        shl32 => (shl, y & 31),
        srl32 => (srl, y & 31),
        sra32 => (sra, y & 31),
        rotl32 => (rotl, y),
        rotr32 => (rotr, y),
        sdiv32 => (sdiv, y),
        udiv32 => (udiv, y),
        srem32 => (srem, y),
        urem32 => (urem, y),
        ctlz32 => (ctlz, y),
        cttz32 => (cttz, y),
        ctpop32 => (ctpop, y),
        _ => return None,
    };
    let ty = Ty::i32;
    Some((Operation { op, ty, suffix: Ty::none, from: ty }, [ty.wrap(x), ty.wrap(y), 0]))
}

pub(super) fn overflows(op: Op, ty: Ty, x: i64, y: i64) -> Option<bool> {
    let [ux, uy] = [x, y].map(|value| u128::from(value as u64 & ty.mask()));
    let x = i128::from(x);
    let y = i128::from(y);
    let largest = u128::from(ty.mask());
    let outside = |exact: i128| i128::from(ty.wrap(exact as i64)) != exact;
    Some(match op {
        Op::saddo => outside(x + y),
        Op::ssubo => outside(x - y),
        Op::smulo => outside(x * y),
        Op::uaddo => ux + uy > largest,
        Op::usubo => ux < uy,
        Op::umulo => ux * uy > largest,
        _ => return None,
    })
}

pub(super) fn is_poison(Operation { op, ty, suffix, .. }: Operation, [x, y, _]: [i64; 3]) -> bool {
    use Op::*;
    match op {
        shl | srl | sra | sshlsat | ushlsat => y as u64 & ty.mask() >= ty.bits().into(),
        udiv | urem => y == 0,
        sdiv | srem => y == 0 || (y == -1 && x == ty.wrap(1 << (ty.bits() - 1))),
        assert_sext => suffix.wrap(x) != x,
        assert_zext => x as u64 & ty.mask() & !suffix.mask() != 0,
        _ => narrowed(op, x, y).is_some_and(|(operation, operands)| is_poison(operation, operands)),
    }
}
