//! AVX-512's operations on the fields and classes of floats: `getexp`, `getmant`, `scalef`, `fpclass`,
//! `range` and `fixupimm`. Libraries of elementary functions are made of them.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::floats::{float_number, in_current_mode};
use super::scalars::with_first;
use super::{merged, one};

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let words = words.strip_prefix(&["avx512"])?;
    let (&[masking @ ("mask" | "maskz"), name, format, ..] | &[masking @ name, format, _]) = words
    else {
        return None;
    };
    let is_scalar = matches!(format, "ss" | "sd");
    if !is_scalar && !matches!(format, "ps" | "pd") {
        return None;
    }
    let mut it = Fields::new(it, *args.first()?)?;
    // A scalar form takes its other lanes from `upper`.
    let (result, rest, mask, upper) = match (name, is_scalar, args) {
        ("fpclass", false, &[x, classes]) => return one(it.is_in(x, it.it.as_number(classes)?)),
        ("fpclass", true, &[x, classes, mask]) => {
            let holds = it.is_in(x, it.it.as_number(classes)?);
            let first = it.it.lane(holds, 0);
            let first = it.it.convert(Op::zext, first, Ty::i8);
            return one(it.it.op(Op::and, &[first, mask]));
        }
        ("getexp", false, &[x @ upper, rest, mask, ..])
        | ("getexp", true, &[upper, x, rest, mask, _]) => (it.get_exponent(x), rest, mask, upper),
        ("getmant", false, &[x @ upper, how, rest, mask, ..])
        | ("getmant", true, &[upper, x, how, rest, mask, _]) => {
            (it.get_mantissa(x, it.it.as_number(how)?), rest, mask, upper)
        }
        ("scalef", _, &[x, y, rest, mask, ref mode @ ..]) => {
            if let (false, Err(reason)) = (mode.is_empty(), in_current_mode(it.it, mode)) {
                return Some(Err(reason));
            }
            (it.scale(x, y), rest, mask, x)
        }
        ("range", false, &[x, y, how, rest, mask, ..])
        | ("range", true, &[x, y, rest, mask, how, _]) => {
            (it.range(x, y, it.it.as_number(how)?), rest, mask, x)
        }
        ("fixupimm", _, &[old, x, table, _, mask, ..]) => {
            let rest = if masking == "maskz" { it.it.number(old, 0) } else { old };
            (it.fix_up(old, x, table), rest, mask, x)
        }
        _ => return None,
    };
    let result = it.it.bitcast(result, it.lane);
    let result = merged(it.it, result, rest, mask);
    if !is_scalar {
        return one(result);
    }
    let first = it.it.lane(result, 0);
    one(with_first(it.it, upper, first))
}

// The classes of floats, as the bits of `fpclass`'s immediate.
const QUIET_NAN: i64 = 1;
const ZERO: i64 = 2 | 4;
const PLUS_INFINITY: i64 = 8;
const MINUS_INFINITY: i64 = 16;
const SUBNORMAL: i64 = 32;
const NEGATIVE_FINITE: i64 = 64;
const SIGNALLING_NAN: i64 = 128;
const NAN: i64 = QUIET_NAN | SIGNALLING_NAN;
const INFINITY: i64 = PLUS_INFINITY | MINUS_INFINITY;

/// Works on vectors of one shape. Its methods take floats or their bits, and give bits.
struct Fields<'a> {
    it: &'a mut dyn Builder,
    /// `f32` or `f64`.
    lane: Ty,
    /// Some floats of the shape.
    floats: Node,
    fraction_bits: i64,
    bias: i64,
}

impl<'a> Fields<'a> {
    fn new(it: &'a mut dyn Builder, floats: Node) -> Option<Self> {
        let lane = it.shape(floats).0;
        let (fraction_bits, bias) = match lane {
            Ty::f32 => (23, 127),
            Ty::f64 => (52, 1023),
            _ => return None,
        };
        Some(Fields { it, lane, floats, fraction_bits, bias })
    }

    fn sign(&self) -> i64 {
        -1 << (self.lane.bits() - 1)
    }

    fn infinity(&self) -> i64 {
        (2 * self.bias + 1) << self.fraction_bits
    }

    /// The bit that makes a NaN quiet.
    fn quiet(&self) -> i64 {
        1 << (self.fraction_bits - 1)
    }

    fn bits(&mut self, x: Node) -> Node {
        self.it.bitcast(x, self.lane.as_int())
    }

    fn number(&mut self, bits: i64) -> Node {
        let like = self.bits(self.floats);
        self.it.number(like, bits)
    }

    fn float(&mut self, value: f64) -> Node {
        let floats = float_number(self.it, self.floats, value);
        self.bits(floats)
    }

    /// The NaN that an invalid operation gives.
    fn indefinite(&mut self) -> Node {
        self.number(self.sign() | self.infinity() | self.quiet())
    }

    fn with(&mut self, op: Op, x: Node, number: i64) -> Node {
        let x = self.bits(x);
        self.it.with_number(op, x, number)
    }

    fn select(&mut self, condition: Node, x: Node, y: Node) -> Node {
        let [x, y] = [x, y].map(|side| self.bits(side));
        self.it.op(Op::select, &[condition, x, y])
    }

    fn product(&mut self, x: Node, y: Node) -> Node {
        let factors = [x, y].map(|factor| self.it.bitcast(factor, self.lane));
        let product = self.it.op(Op::fmul, &factors);
        self.bits(product)
    }

    /// `special` in the lanes where `x` is in one of the `classes`, and `usual` in the others.
    fn where_in(&mut self, x: Node, classes: i64, special: Node, usual: Node) -> Node {
        let is_special = self.is_in(x, classes);
        self.select(is_special, special, usual)
    }

    /// `x` made quiet in the lanes where it is one of the `nans`, and `usual` in the others.
    fn passing_on(&mut self, x: Node, nans: i64, usual: Node) -> Node {
        let quiet = self.with(Op::or, x, self.quiet());
        self.where_in(x, nans, quiet, usual)
    }

    /// The magnitude of `x` with the sign of `y`.
    fn with_sign(&mut self, x: Node, y: Node) -> Node {
        let magnitude = self.with(Op::and, x, !self.sign());
        let sign = self.with(Op::and, y, self.sign());
        self.it.op(Op::or, &[magnitude, sign])
    }

    /// Whether each lane of `x` is in one of the `classes`.
    fn is_in(&mut self, x: Node, classes: i64) -> Node {
        let sign = self.sign();
        let infinity = self.infinity();
        let magnitude = self.with(Op::and, x, !sign);
        // Each class is a range of the bits or of the magnitude: its first member, and their number.
        let ranges = [
            (magnitude, infinity | self.quiet(), self.quiet()),
            (x, 0, 1),
            (x, sign, 1),
            (x, infinity, 1),
            (x, sign | infinity, 1),
            (magnitude, 1, (1 << self.fraction_bits) - 1),
            (x, sign | 1, infinity - 1),
            (magnitude, infinity | 1, self.quiet() - 1),
        ];
        let mut holds = self.with(Op::setlt, magnitude, 0);
        for (bit, (value, first, count)) in ranges.into_iter().enumerate() {
            if classes >> bit & 1 == 1 {
                let offset = self.with(Op::sub, value, first);
                let is_within = self.with(Op::setult, offset, count);
                holds = self.it.op(Op::or, &[holds, is_within]);
            }
        }
        holds
    }

    /// A finite `x` other than zero as an exponent, and a float whose magnitude is from 1 to below 2.
    fn split(&mut self, x: Node) -> (Node, Node) {
        let is_subnormal = self.is_in(x, SUBNORMAL);
        let factor = self.number((self.bias + self.fraction_bits) << self.fraction_bits);
        let raised = self.product(x, factor);
        let normal = self.select(is_subnormal, raised, x);
        let field = self.with(Op::and, normal, self.infinity());
        let biased = self.with(Op::srl, field, self.fraction_bits);
        let exponent = self.with(Op::sub, biased, self.bias);
        let lowered = self.with(Op::sub, exponent, self.fraction_bits);
        let exponent = self.select(is_subnormal, lowered, exponent);
        let others = self.with(Op::and, normal, !self.infinity());
        (exponent, self.with(Op::or, others, self.bias << self.fraction_bits))
    }

    fn get_exponent(&mut self, x: Node) -> Node {
        let exponent = self.split(x).0;
        let exponent = self.it.convert(Op::trunc, exponent, Ty::i32);
        let mut result = self.it.convert(Op::sitofp, exponent, self.lane);
        for (classes, value) in [(ZERO, f64::NEG_INFINITY), (INFINITY, f64::INFINITY)] {
            let special = self.float(value);
            result = self.where_in(x, classes, special, result);
        }
        self.passing_on(x, NAN, result)
    }

    /// The low two bits of `how` choose the interval. The next drops the sign, and the last refuses one.
    fn get_mantissa(&mut self, x: Node, how: i64) -> Node {
        let (exponent, mantissa) = self.split(x);
        let halves = match how & 3 {
            0 => self.number(0),
            1 => exponent,
            2 => self.number(1),
            _ => self.with(Op::srl, mantissa, self.fraction_bits - 1),
        };
        let halves = self.with(Op::and, halves, 1);
        let step = self.with(Op::shl, halves, self.fraction_bits);
        let usual = self.it.op(Op::sub, &[mantissa, step]);
        let mut result = self.where_in(x, ZERO | INFINITY, mantissa, usual);
        if how & 4 != 0 {
            result = self.with(Op::and, result, !self.sign());
        }
        if how & 8 != 0 {
            let invalid = self.indefinite();
            result = self.where_in(x, NEGATIVE_FINITE | MINUS_INFINITY, invalid, result);
        }
        self.passing_on(x, NAN, result)
    }

    /// `x` times two to the power of the floor of `y`.
    fn scale(&mut self, x: Node, y: Node) -> Node {
        let mut power = self.it.op(Op::ffloor, &[y]);
        // Beyond these bounds every result is zero or infinite.
        let limit = 4.0 * self.bias as f64;
        for (order, bound) in [(Op::fsetolt, limit), (Op::fsetogt, -limit)] {
            let bound = float_number(self.it, y, bound);
            let is_within = self.it.op(order, &[power, bound]);
            power = self.it.op(Op::select, &[is_within, power, bound]);
        }
        let power = self.it.convert(Op::fptosi, power, Ty::i32);
        let power = self.it.convert(Op::sext, power, self.lane.as_int());
        let (exponent, mut usual) = self.split(x);
        let total = self.it.op(Op::add, &[exponent, power]);
        let total = self.with(Op::smin, total, self.bias + 1);
        let total = self.with(Op::smax, total, -self.bias - self.fraction_bits - 2);
        // Each half of the exponent is that of a normal float, and only the second product rounds.
        let first = self.with(Op::sra, total, 1);
        let second = self.it.op(Op::sub, &[total, first]);
        for half in [first, second] {
            let biased = self.with(Op::add, half, self.bias);
            let factor = self.with(Op::shl, biased, self.fraction_bits);
            usual = self.product(usual, factor);
        }
        let finite = self.where_in(x, ZERO | INFINITY, x, usual);

        let zero = self.number(0);
        let extreme = self.where_in(y, MINUS_INFINITY, zero, y);
        let product = self.product(x, extreme);
        let result = self.where_in(y, INFINITY, product, finite);
        let result = self.passing_on(y, NAN, result);
        let result = self.passing_on(x, NAN, result);
        let absorbed = self.where_in(y, INFINITY, extreme, result);
        self.where_in(x, QUIET_NAN, absorbed, result)
    }

    /// The low two bits of `how` choose the least or the greatest, of the values or of their magnitudes.
    /// The next two choose the sign.
    fn range(&mut self, x: Node, y: Node, how: i64) -> Node {
        // Signed integers in the same order. Of equal magnitudes, the negative one is less.
        let keys = [x, y].map(|side| {
            let signs = self.with(Op::sra, side, i64::from(self.lane.bits()) - 1);
            let (key, change) = if how & 2 == 0 {
                (self.bits(side), self.with(Op::srl, signs, 1))
            } else {
                let doubled = self.with(Op::shl, side, 1);
                let lowest = self.with(Op::add, signs, 1);
                (doubled, self.with(Op::or, lowest, self.sign()))
            };
            self.it.op(Op::xor, &[key, change])
        });
        let is_first = self.it.op(if how & 1 == 0 { Op::setlt } else { Op::setgt }, &keys);
        let chosen = self.select(is_first, x, y);
        let chosen = self.where_in(x, QUIET_NAN, y, chosen);
        let chosen = self.where_in(y, QUIET_NAN, x, chosen);
        let signed = match how >> 2 & 3 {
            0 => self.with_sign(chosen, x),
            1 => chosen,
            2 => self.with(Op::and, chosen, !self.sign()),
            _ => self.with(Op::or, chosen, self.sign()),
        };
        let result = self.passing_on(y, SIGNALLING_NAN, signed);
        self.passing_on(x, SIGNALLING_NAN, result)
    }

    /// `table` has four bits for each class of `x`, which choose among sixteen results.
    fn fix_up(&mut self, old: Node, x: Node, table: Node) -> Node {
        let one = self.bias << self.fraction_bits;
        let mut choice = self.with(Op::srl, table, 28);
        let classes = [
            (0, self.is_in(x, QUIET_NAN)),
            (1, self.is_in(x, SIGNALLING_NAN)),
            (2, self.is_in(x, ZERO)),
            (3, self.with(Op::seteq, x, one)),
            (4, self.is_in(x, MINUS_INFINITY)),
            (5, self.is_in(x, PLUS_INFINITY)),
            (6, self.is_in(x, NEGATIVE_FINITE)),
        ];
        for (number, is_in) in classes {
            let entry = self.with(Op::srl, table, 4 * number);
            choice = self.select(is_in, entry, choice);
        }
        let choice = self.with(Op::and, choice, 15);

        let infinity = self.float(f64::INFINITY);
        let greatest = self.infinity() - 1;
        let results = [
            x,
            self.with(Op::or, x, self.infinity() | self.quiet()),
            self.indefinite(),
            self.float(f64::NEG_INFINITY),
            infinity,
            self.with_sign(infinity, x),
            self.float(-0.0),
            self.float(0.0),
            self.float(-1.0),
            self.float(1.0),
            self.float(0.5),
            self.float(90.0),
            self.float(std::f64::consts::FRAC_PI_2),
            self.number(greatest),
            self.number(self.sign() | greatest),
        ];
        let mut result = old;
        for (number, candidate) in (1..).zip(results) {
            let is_chosen = self.with(Op::seteq, choice, number);
            result = self.select(is_chosen, candidate, result);
        }
        result
    }
}
