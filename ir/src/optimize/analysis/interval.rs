//! Sets of consecutive integers, which may wrap round. Each comparison with a constant is one.

use crate::IntPredicate::{self, *};
use crate::constant::truncate;

/// The `span + 1` numbers of `bits` bits from `start` on. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub start: u64,
    pub span: u64,
    pub bits: u32,
}

impl Interval {
    pub fn full(bits: u32) -> Self {
        Self { start: 0, span: truncate(u64::MAX, bits), bits }
    }

    pub fn single(value: u64, bits: u32) -> Self {
        Self { start: value, span: 0, bits }
    }

    /// From `first` up to `last`, both included.
    pub fn between(first: u64, last: u64, bits: u32) -> Self {
        Self { start: truncate(first, bits), span: truncate(last.wrapping_sub(first), bits), bits }
    }

    /// The values `x` for which `x predicate constant` holds, if there are any.
    pub fn satisfying(predicate: IntPredicate, constant: u64, bits: u32) -> Option<Self> {
        let least = if predicate.is_signed() { 1 << (bits - 1) } else { 0 };
        match predicate {
            Eq => Some(Self::single(constant, bits)),
            Ule | Sle => Some(Self::between(least, constant, bits)),
            Uge | Sge => Some(Self::between(constant, least.wrapping_sub(1), bits)),
            _ => Self::satisfying(predicate.inverse(), constant, bits)?.complement(),
        }
    }

    pub fn last(self) -> u64 {
        truncate(self.start.wrapping_add(self.span), self.bits)
    }

    pub fn only(self) -> Option<u64> {
        (self.span == 0).then_some(self.start)
    }

    pub fn is_full(self) -> bool {
        self.span == truncate(u64::MAX, self.bits)
    }

    pub fn complement(self) -> Option<Self> {
        let first = self.last().wrapping_add(1);
        (!self.is_full()).then(|| Self::between(first, self.start.wrapping_sub(1), self.bits))
    }

    fn distance_to(self, value: u64) -> u64 {
        truncate(value.wrapping_sub(self.start), self.bits)
    }

    pub fn has(self, value: u64) -> bool {
        self.distance_to(value) <= self.span
    }

    pub fn includes(self, other: Self) -> bool {
        self.is_full()
            || self.has(other.start) && other.span <= self.span - self.distance_to(other.start)
    }

    pub fn is_disjoint(self, other: Self) -> bool {
        !self.has(other.start) && !other.has(self.start)
    }

    /// The values that are in both, if they are consecutive and there are any.
    pub fn exact_intersection(self, other: Self) -> Option<Self> {
        match (self.has(other.start), other.has(self.start)) {
            _ if self.includes(other) => Some(other),
            _ if other.includes(self) => Some(self),
            (true, false) => Some(Self::between(other.start, self.last(), self.bits)),
            (false, true) => Some(Self::between(self.start, other.last(), self.bits)),
            _ => None,
        }
    }

    /// An interval with every value that is in both.
    pub fn intersection(self, other: Self) -> Self {
        self.exact_intersection(other).unwrap_or(if self.span < other.span { self } else { other })
    }

    pub fn shifted(self, by: u64) -> Self {
        Self { start: truncate(self.start.wrapping_add(by), self.bits), ..self }
    }

    /// The least and the greatest value, as unsigned.
    pub fn unsigned_bounds(self) -> [u64; 2] {
        if self.last() < self.start {
            [0, truncate(u64::MAX, self.bits)]
        } else {
            [self.start, self.last()]
        }
    }

    pub fn is_non_negative(self) -> bool {
        self.unsigned_bounds()[1] >> (self.bits - 1) == 0
    }

    pub fn zero_extended(self, bits: u32) -> Self {
        let [least, greatest] = self.unsigned_bounds();
        Self::between(least, greatest, bits)
    }

    pub fn sign_extended(self, bits: u32) -> Self {
        let bias = 1 << (self.bits - 1);
        self.shifted(bias).zero_extended(bits).shifted(bias.wrapping_neg())
    }

    pub fn truncated(self, bits: u32) -> Self {
        let full = Self::full(bits);
        if self.span < full.span {
            Self { start: truncate(self.start, bits), bits, ..self }
        } else {
            full
        }
    }

    /// Whether `x predicate y` holds for all `x` here and `y` in `right`, or for none.
    pub fn decide(self, predicate: IntPredicate, right: Self) -> Option<bool> {
        let bias = if predicate.is_signed() { 1 << (self.bits - 1) } else { 0 };
        let [least, greatest] = self.shifted(bias).unsigned_bounds();
        let [right_least, right_greatest] = right.shifted(bias).unsigned_bounds();
        match predicate {
            Eq if self.is_disjoint(right) => Some(false),
            Eq => (self.span == 0 && right.span == 0).then_some(true),
            Ult | Slt if greatest < right_least => Some(true),
            Ult | Slt => (least >= right_greatest).then_some(false),
            Ugt | Sgt => right.decide(predicate.swapped(), self),
            _ => self.decide(predicate.inverse(), right).map(|holds| !holds),
        }
    }

    /// The one comparison with a constant that holds for just these values, if there is one.
    /// Equality is preferred, and then a strict order.
    pub fn as_comparison(self) -> Option<(IntPredicate, u64)> {
        let others = self.complement()?;
        let sign = 1 << (self.bits - 1);
        Some(match (self.start, others.start) {
            _ if others.span == 0 && (self.span > 0 || others.start == 0) => (Ne, others.start),
            _ if self.span == 0 => (Eq, self.start),
            (start, end) if start == sign => (Slt, end),
            (_, end) if end == sign => (Sgt, others.last()),
            (0, end) => (Ult, end),
            (_, 0) => (Ugt, others.last()),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::constant::sign_extend;
    use crate::optimize::simplify::fold::compare;

    const BITS: u32 = 3;

    fn all() -> impl Iterator<Item = Interval> + Clone {
        (0..64).map(|index| Interval { start: index / 8, span: index % 8, bits: BITS })
    }

    fn members(interval: Interval) -> impl Iterator<Item = u64> + Clone {
        (0..=interval.span).map(move |step| (interval.start + step) % (1 << interval.bits))
    }

    fn set(interval: Interval) -> u64 {
        members(interval).map(|value| 1 << value).sum()
    }

    #[test]
    fn comparisons_and_intervals_say_the_same() {
        for &predicate in IntPredicate::ALL {
            for constant in 0..8 {
                let holding = (0..8).filter(|&x| compare(predicate, x, constant, BITS));
                let interval = Interval::satisfying(predicate, constant, BITS);
                assert_eq!(interval.map_or(0, set), holding.map(|x| 1 << x).sum::<u64>());
            }
        }
        for interval in all() {
            if let Some((predicate, constant)) = interval.as_comparison() {
                assert_eq!(Interval::satisfying(predicate, constant, BITS), Some(interval));
            }
        }
    }

    #[test]
    fn operations_agree_with_those_on_sets() {
        for first in all() {
            for x in members(first) {
                assert!(first.zero_extended(5).has(x) && first.truncated(2).has(x % 4));
                assert!(first.sign_extended(5).has(sign_extend(x, BITS) as u64 % 32));
            }
            for second in all() {
                let both = set(first) & set(second);
                assert_eq!(first.includes(second), both == set(second));
                assert_eq!(first.is_disjoint(second), both == 0);
                assert!(first.exact_intersection(second).is_none_or(|exact| set(exact) == both));
                assert_eq!(set(first.intersection(second)) & both, both);
                for &predicate in IntPredicate::ALL {
                    let Some(holds) = first.decide(predicate, second) else { continue };
                    let agrees =
                        |x| members(second).all(|y| compare(predicate, x, y, BITS) == holds);
                    assert!(members(first).all(agrees), "{first:?} {predicate:?} {second:?}");
                }
            }
        }
    }
}
