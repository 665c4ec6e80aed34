//! Divides by a constant with a multiplication by its reciprocal.
//!
//! With `m` the reciprocal of `d` scaled by two to the `p` and rounded up, `x * m >> p` is `x / d`
//! as long as `x` times the error of that rounding stays below two to the `p`.

use dagsmith_desc::{Op, Ty};
use dagsmith_mir::Properties;

use super::{Combiner, Combines, rule, tree};
use crate::graph::known_bits::low_bits;
use crate::{Legality, Node, NodeFlags, Value};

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

impl Combiner<'_, '_> {
    pub(super) fn combine_division(&mut self, node: &Node, x: Value, y: Value) -> Option<Value> {
        use Op::*;
        self.require(Combines::DIVIDE)?;
        let (op, ty) = (node.op, node.ty);
        let c = self.dag.as_number(y).filter(|&c| c != 0 && ty.lane().bits() > 1)?;
        let unsigned = c as u64 & ty.lane().mask();
        let signed = matches!(op, sdiv | srem) && !(c > 0 && self.is_non_negative(x));
        let divides = matches!(op, sdiv | udiv);
        let quotient = match signed {
            false if unsigned.is_power_of_two() && divides => {
                rule!(self, "divide-by-shift", (srl x {unsigned.ilog2()}))
            }
            false if unsigned.is_power_of_two() => {
                rule!(self, "divide-by-shift", (and x {unsigned - 1}))
            }
            false if c < 0 => tree!(self, (zext[ty] (setuge x y))),
            _ if divides && node.flags.contains(NodeFlags::EXACT) => {
                let zeros = c.trailing_zeros();
                let shift = if signed { sra } else { srl };
                rule!(self, "divide-exactly", (mul ({shift} x zeros) {inverse((c >> zeros) as u64)}))
            }
            true if c.unsigned_abs().is_power_of_two() => {
                let zeros = c.trailing_zeros();
                let rounded = self.round_towards_zero(ty, x, zeros);
                match divides {
                    true if c < 0 => rule!(self, "divide-by-shift", (neg (sra rounded zeros))),
                    true => rule!(self, "divide-by-shift", (sra rounded zeros)),
                    false => rule!(self, "divide-by-shift", (sub x (and rounded {-1i64 << zeros}))),
                }
            }
            _ if !self.multiplies_quickly(if signed { mulhs } else { mulhu }, ty) => return None,
            true => self.signed_quotient(ty, x, c),
            false => self.unsigned_quotient(ty, x, unsigned),
        };
        let result = if divides { quotient } else { tree!(self, (sub x (mul quotient y))) };
        rule!(self, "divide-by-reciprocal", result)
    }

    /// Whether the operator `high` on a `ty` is quicker than a division, and not too long.
    fn multiplies_quickly(&self, high: Op, ty: Ty) -> bool {
        if ty.has_lanes() {
            return self.multiplies_lanes_quickly(high, ty);
        }
        let word = self.machine.word();
        let small =
            if ty.bits() > word.bits() { Properties::OPT_SIZE } else { Properties::empty() };
        let has_high_half = self.supports(Op::mulhu, word) || 2 * ty.bits() <= word.bits();
        self.supports(Op::mul, word)
            && has_high_half
            && ty.bits() <= 2 * word.bits()
            && !self.wants(small | Properties::MIN_SIZE)
    }

    /// `x`, raised if it is negative so that dropping its lowest `zeros` bits rounds towards zero.
    fn round_towards_zero(&mut self, ty: Ty, x: Value, zeros: u32) -> Value {
        if zeros == 0 {
            return x;
        }
        let bits = ty.lane().bits();
        let signs =
            if self.known(x).sign_bits >= zeros { x } else { tree!(self, (sra x {bits - 1})) };
        tree!(self, (add x (srl signs {bits - zeros})))
    }

    /// The register that will hold the scalar `ty`, if that is wider and types may still change.
    fn wider_register(&self, ty: Ty) -> Option<Ty> {
        let register =
            (self.legality == Legality::Anything && ty.is_int()).then(|| self.register_for(ty));
        register.filter(|register| register.bits() > ty.bits())
    }

    fn unsigned_quotient(&mut self, ty: Ty, x: Value, divisor: u64) -> Value {
        let bits = ty.lane().bits();
        let largest = self.known(x).max(ty.lane());
        let Reciprocal { factor, shift } = Reciprocal::of(divisor, largest, bits);
        if factor >> bits == 0 {
            return tree!(self, (srl (mulhu x {factor as u64}) shift));
        } else if let Some(register) = self.wider_register(ty)
            && self.supports(Op::mulhu, register)
        {
            // A register has room for the factor's top bit.
            let quotient = self.convert(Op::zext, register, x);
            let quotient = self.unsigned_quotient(register, quotient, divisor);
            return self.convert(Op::trunc, ty, quotient);
        } else if divisor.is_multiple_of(2) {
            let zeros = divisor.trailing_zeros();
            let Reciprocal { factor, shift } =
                Reciprocal::of(divisor >> zeros, largest >> zeros, bits);
            return tree!(self, (srl (mulhu (srl x zeros) {factor as u64}) shift));
        }
        // The factor's top bit adds `x` itself, in a way that cannot overflow.
        let high = tree!(self, (mulhu x {factor as u64}));
        tree!(self, (srl (add (srl (sub x high) 1) high) {shift - 1}))
    }

    fn signed_quotient(&mut self, ty: Ty, x: Value, divisor: i64) -> Value {
        let bits = ty.lane().bits();
        let Reciprocal { factor, shift } =
            Reciprocal::of(divisor.unsigned_abs(), low_bits(bits - 1) + 1, bits);
        let floor = if let Some(register) =
            self.wider_register(ty).filter(|it| 2 * bits <= it.bits())
        {
            tree!(self, (trunc[ty] (sra (mul (sext[register] x) {factor as u64}) {bits + shift})))
        } else {
            let high = tree!(self, (mulhs x {factor as u64}));
            let high = if factor >> (bits - 1) == 0 { high } else { tree!(self, (add high x)) };
            tree!(self, (sra high shift))
        };
        let sign = tree!(self, (sra x {bits - 1}));
        if divisor < 0 { tree!(self, (sub sign floor)) } else { tree!(self, (sub floor sign)) }
    }
}
