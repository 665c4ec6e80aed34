//! Multiplies by a constant with shifts and sums, where that is faster than a multiplication.

use dagsmith_desc::{Op, Ty};
use dagsmith_mir::Properties;
use smallvec::SmallVec;

use super::{Combiner, Combines, rule};
use crate::graph::Value;

/// The most terms that stand in for a call.
const MAX_TERMS: usize = 12;

/// A power of two that is added or subtracted.
#[derive(Clone, Copy)]
struct Digit {
    shift: u32,
    negative: bool,
}

/// The fewest signed powers of two whose sum is `c` modulo two to the `bits`, lowest first.
fn signed_digits(c: i64, bits: u32) -> SmallVec<[Digit; 4]> {
    let mut rest = c as u64;
    let mut digits = SmallVec::new();
    while rest.trailing_zeros() < bits {
        let shift = rest.trailing_zeros();
        // A run of two ones is as short as a sum, which spares a negation.
        let negative = rest >> shift & 3 == 3 && rest >> shift != 3;
        rest = if negative { rest.wrapping_add(1 << shift) } else { rest - (1 << shift) };
        digits.push(Digit { shift, negative });
    }
    digits
}

pub(super) fn combine_mul(combiner: &mut Combiner, ty: Ty, x: Value, y: Value) -> Option<Value> {
    combiner.require(Combines::MULTIPLY)?;
    let c = combiner.dag.as_constant(y)?;
    if combiner.has_one_use(x) {
        if let Some((a, inner)) = combiner.as_immediate(Op::mul, x) {
            rule!(combiner, "multiply-constants", (mul a {inner.wrapping_mul(c)}));
        } else if let Some((a, offset)) = combiner.as_immediate(Op::add, x)
            && combiner.immediate_cost(Op::add, ty, offset.wrapping_mul(c)) == 0
        {
            rule!(combiner, "constant-outwards", (add (mul a y) {offset.wrapping_mul(c)}));
        }
    }
    let mut digits = signed_digits(c, ty.bits());
    let negates = digits.iter().all(|digit| digit.negative);
    let steps = digits.iter().filter(|digit| digit.shift > 0).count() + digits.len() - 1
        + usize::from(negates);
    let register = combiner.register_for(ty);
    let pays = match combiner.supports(Op::mul, register) {
        _ if digits.len() == 1 => true,
        true if register.bits() < ty.bits() => false,
        true => digits.len() == 2 && steps <= 1 + combiner.immediate_cost(Op::mul, ty, c) as usize,
        false => digits.len() <= if combiner.wants(Properties::OPT_SIZE) { 3 } else { MAX_TERMS },
    };
    if !pays {
        return None;
    }
    digits.sort_by_key(|digit| digit.negative);
    let mut sum = combiner.constant(ty, 0);
    for digit in digits {
        let term = combiner.binary(Op::shl, x, digit.shift);
        sum = combiner.binary(if digit.negative { Op::sub } else { Op::add }, sum, term);
    }
    rule!(combiner, "multiply-by-shifts", sum)
}
