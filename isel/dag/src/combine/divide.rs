//! Divides by a constant with a multiplication by its reciprocal.
//!
//! With `m` the reciprocal of `d` scaled by two to the `p` and rounded up, `x * m >> p` is `x / d`
//! as long as `x` times the error of that rounding stays below two to the `p`.

use dagsmith_desc::{Op, Ty};
use dagsmith_mir::Properties;

use super::{Combiner, Combines, rule, tree, vector};
use crate::graph::known_bits::low_bits;
use crate::graph::{Legality, Node, NodeFlags, Value};

/// A scaled reciprocal.
#[derive(Clone, Copy)]
struct Reciprocal {
    /// It may be one bit wider than the type.
    factor: u128,
    /// The shift that follows the high half of the product.
    shift: u32,
}

impl Reciprocal {
    /// The one with the least shift that divides all numbers up to `largest` by `divisor`, which is
    /// no power of two and below half the range of `bits` bits.
    fn of(divisor: u64, largest: u64, bits: u32) -> Reciprocal {
        let divisor = u128::from(divisor);
        let at =
            |shift: u32| Reciprocal { factor: (1u128 << (bits + shift)).div_ceil(divisor), shift };
        let is_exact = |Reciprocal { factor, shift }: &Reciprocal| {
            let scale = 1u128 << (bits + shift);
            (factor * divisor - scale) * u128::from(largest) < scale
        };
        let enough = divisor.ilog2() + 1;
        (0..enough).map(at).find(is_exact).unwrap_or_else(|| at(enough))
    }
}

/// The number whose product with `odd` is one, modulo two to the 64.
fn inverse(odd: u64) -> u64 {
    // Each of Newton's steps doubles the bits that are right, from three.
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

pub(super) fn combine_division(
    combiner: &mut Combiner,
    node: &Node,
    x: Value,
    y: Value,
) -> Option<Value> {
    use Op::*;
    combiner.require(Combines::DIVIDE)?;
    let op = node.op;
    let ty = node.ty;
    let c = combiner.dag.as_number(y).filter(|&c| c != 0 && ty.lane().bits() > 1)?;
    let unsigned = c as u64 & ty.lane().mask();
    let signed = matches!(op, sdiv | srem) && !(c > 0 && combiner.is_non_negative(x));
    let divides = matches!(op, sdiv | udiv);
    let quotient = match signed {
        false if unsigned.is_power_of_two() && divides => {
            rule!(combiner, "divide-by-shift", (srl x {unsigned.ilog2()}))
        }
        false if unsigned.is_power_of_two() => {
            rule!(combiner, "divide-by-shift", (and x {unsigned - 1}))
        }
        false if c < 0 => tree!(combiner, (zext[ty] (setuge x y))),
        _ if divides && node.flags.contains(NodeFlags::EXACT) => {
            let zeros = c.trailing_zeros();
            let shift = if signed { sra } else { srl };
            rule!(combiner, "divide-exactly", (mul ({shift} x zeros) {inverse((c >> zeros) as u64)}))
        }
        true if c.unsigned_abs().is_power_of_two() => {
            let zeros = c.trailing_zeros();
            let rounded = round_towards_zero(combiner, ty, x, zeros);
            match divides {
                true if c < 0 => rule!(combiner, "divide-by-shift", (neg (sra rounded zeros))),
                true => rule!(combiner, "divide-by-shift", (sra rounded zeros)),
                false => rule!(combiner, "divide-by-shift", (sub x (and rounded {-1i64 << zeros}))),
            }
        }
        _ if !multiplies_quickly(combiner, if signed { mulhs } else { mulhu }, ty) => return None,
        true => signed_quotient(combiner, ty, x, c),
        false => unsigned_quotient(combiner, ty, x, unsigned),
    };
    let result = if divides { quotient } else { tree!(combiner, (sub x (mul quotient y))) };
    rule!(combiner, "divide-by-reciprocal", result)
}

/// Whether the operator `high` on a `ty` is quicker than a division, and not too long.
fn multiplies_quickly(combiner: &Combiner, high: Op, ty: Ty) -> bool {
    if ty.has_lanes() {
        return vector::multiplies_lanes_quickly(combiner, high, ty);
    }
    let word = combiner.machine.word();
    let small = if ty.bits() > word.bits() { Properties::OPT_SIZE } else { Properties::empty() };
    let has_high_half = combiner.supports(Op::mulhu, word) || 2 * ty.bits() <= word.bits();
    combiner.supports(Op::mul, word)
        && has_high_half
        && ty.bits() <= 2 * word.bits()
        && !combiner.wants(small | Properties::MIN_SIZE)
}

/// `x`, raised if it is negative so that dropping its lowest `zeros` bits rounds towards zero.
fn round_towards_zero(combiner: &mut Combiner, ty: Ty, x: Value, zeros: u32) -> Value {
    if zeros == 0 {
        return x;
    }
    let bits = ty.lane().bits();
    let signs =
        if combiner.known(x).sign_bits >= zeros { x } else { tree!(combiner, (sra x {bits - 1})) };
    tree!(combiner, (add x (srl signs {bits - zeros})))
}

/// The register that will hold the scalar `ty`, if that is wider and types may still change.
fn wider_register(combiner: &Combiner, ty: Ty) -> Option<Ty> {
    let register =
        (combiner.legality == Legality::Anything && ty.is_int()).then(|| combiner.register_for(ty));
    register.filter(|register| register.bits() > ty.bits())
}

fn unsigned_quotient(combiner: &mut Combiner, ty: Ty, x: Value, divisor: u64) -> Value {
    let bits = ty.lane().bits();
    let largest = combiner.known(x).max(ty.lane());
    let Reciprocal { factor, shift } = Reciprocal::of(divisor, largest, bits);
    if factor >> bits == 0 {
        return tree!(combiner, (srl (mulhu x {factor as u64}) shift));
    } else if let Some(register) = wider_register(combiner, ty)
        && combiner.supports(Op::mulhu, register)
    {
        // A register has room for the factor's top bit.
        let quotient = combiner.convert(Op::zext, register, x);
        let quotient = unsigned_quotient(combiner, register, quotient, divisor);
        return combiner.convert(Op::trunc, ty, quotient);
    } else if divisor.is_multiple_of(2) {
        let zeros = divisor.trailing_zeros();
        let Reciprocal { factor, shift } = Reciprocal::of(divisor >> zeros, largest >> zeros, bits);
        return tree!(combiner, (srl (mulhu (srl x zeros) {factor as u64}) shift));
    }
    // The factor's top bit adds `x` itself, in a way that cannot overflow.
    let high = tree!(combiner, (mulhu x {factor as u64}));
    tree!(combiner, (srl (add (srl (sub x high) 1) high) {shift - 1}))
}

fn signed_quotient(combiner: &mut Combiner, ty: Ty, x: Value, divisor: i64) -> Value {
    let bits = ty.lane().bits();
    let Reciprocal { factor, shift } =
        Reciprocal::of(divisor.unsigned_abs(), low_bits(bits - 1) + 1, bits);
    let floor = if let Some(register) =
        wider_register(combiner, ty).filter(|it| 2 * bits <= it.bits())
    {
        tree!(combiner, (trunc[ty] (sra (mul (sext[register] x) {factor as u64}) {bits + shift})))
    } else {
        let high = tree!(combiner, (mulhs x {factor as u64}));
        let high = if factor >> (bits - 1) == 0 { high } else { tree!(combiner, (add high x)) };
        tree!(combiner, (sra high shift))
    };
    let sign = tree!(combiner, (sra x {bits - 1}));
    if divisor < 0 { tree!(combiner, (sub sign floor)) } else { tree!(combiner, (sub floor sign)) }
}
