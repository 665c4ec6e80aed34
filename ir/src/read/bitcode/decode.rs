//! The small enumerations and bit fields of records.

use super::stream::corrupt;
use crate::{
    Align, BinaryOp, CastOp, Flags, FloatPredicate, IntPredicate, Linkage, Op, Ordering, Result,
    SyncScope, Type, Types,
};

/// The entry of `table` that `number` stands for; `what` is the complaint if there is none.
#[inline]
pub(super) fn choose<T: Copy>(table: &[T], number: u64, what: &str) -> Result<T> {
    table.get(number as usize).copied().ok_or_else(|| corrupt(what))
}

/// Integer and float operations share numbers, so the operands' type `ty` decides.
#[inline]
pub(super) fn binary(types: &Types, number: u64, ty: Type) -> Result<Op> {
    use BinaryOp::*;
    let op = choose(&BinaryOp::ALL[..=Xor as usize], number, "an operation is unknown")?;
    Ok(Op::Binary(match op {
        _ if !types.scalar(ty).is_float() => op,
        Add => FAdd,
        Sub => FSub,
        Mul => FMul,
        SDiv => FDiv,
        SRem => FRem,
        _ => op,
    }))
}

#[inline]
pub(super) fn cast(number: u64) -> Result<Op> {
    const PTR_TO_ADDR: u64 = 13;
    let number = if number == PTR_TO_ADDR { CastOp::PtrToInt as u64 } else { number };
    choose(CastOp::ALL, number, "a cast is unknown").map(Op::Cast)
}

#[inline]
pub(super) fn compare(number: u64) -> Result<Op> {
    const FIRST_INTEGER: u64 = 32;
    match number.checked_sub(FIRST_INTEGER) {
        Some(number) => choose(IntPredicate::ALL, number, "a predicate is unknown").map(Op::ICmp),
        None => choose(FloatPredicate::ALL, number, "a predicate is unknown").map(Op::FCmp),
    }
}

/// The flags that the bits of an instruction's last field stand for.
#[inline]
pub(super) fn flags(op: Op, bits: u64) -> Flags {
    const WRAPPING: Flags = Flags::NUW.union(Flags::NSW);
    if bits == 0 {
        return Flags::empty();
    }
    let allowed = op.allowed_flags();
    let meanings: &[Flags] = match allowed {
        Flags::FAST => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        WRAPPING => &[Flags::NUW, Flags::NSW],
        // The text form leaves `nusw` out where `inbounds` implies it.
        _ if allowed.contains(Flags::INBOUNDS) && bits & 1 != 0 => {
            &[Flags::INBOUNDS, Flags::empty(), Flags::NUW]
        }
        _ if allowed.contains(Flags::INBOUNDS) => &[Flags::INBOUNDS, Flags::NUSW, Flags::NUW],
        _ => &[allowed],
    };
    meanings
        .iter()
        .enumerate()
        .filter(|(bit, _)| bits >> bit & 1 != 0)
        .map(|(_, &flag)| flag)
        .collect()
}

/// Decodes a logarithm plus one, where zero means that none is stated.
#[inline]
pub(super) fn align(number: u64) -> Result<Option<Align>> {
    match number {
        0 => Ok(None),
        1..=33 => Ok(Some(Align::from_log2(number as u32 - 1))),
        _ => Err(corrupt("an alignment is too large")),
    }
}

pub(super) fn ordering(number: u64) -> Result<Ordering> {
    choose(Ordering::ALL, number, "an ordering is unknown")
}

/// Any scope but one thread is taken as the whole system, which is always safe.
pub(super) fn scope(number: u64) -> SyncScope {
    if number == 0 { SyncScope::SingleThread } else { SyncScope::System }
}

pub(super) fn linkage(number: u64) -> Result<Linkage> {
    Ok(match number {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(corrupt("a linkage is unknown")),
    })
}
