//! The functions of `fmath` and `fmath2` nodes: a call where libm is needed, and otherwise a formula.

use dagsmith_desc::{MathFunction, Op, Ty};
use dagsmith_mir::Properties;
use smallvec::SmallVec;

use super::encoding::{Fields, layout};
use super::{Legalizer, Typed};
use crate::Node;
use crate::combine::tree;

/// `powi` with a constant exponent up to this is multiplied out.
const MAX_INLINE_POWER: u64 = 1 << 16;

impl Legalizer<'_, '_> {
    pub(super) fn lower_math(&mut self, node: Node, operands: &[Typed]) -> Typed {
        use MathFunction::*;
        let function = MathFunction::from_payload(node.payload);
        let x = operands[0];
        match function {
            Canonicalize => tree!(self, (fmul x {self.one(x.ty)})),
            IsClass => {
                let classes = self.as_constant(operands[1]).expect("the verifier wants a constant");
                let holds = self.is_in_classes(x, classes as u32);
                self.resize(Op::zext, node.ty, holds)
            }
            Significand => self.frexp(x)[0],
            Exponent => tree!(self, (sext[node.ty] {self.frexp(x)[1]})),
            Fraction => {
                let whole = tree!(self, (ftrunc x));
                let zero = self.float_constant(x.ty, 0);
                tree!(self, (fcopysign (select (fsetoeq x whole) zero (fsub x whole)) x))
            }
            PowI => self.integer_power(x, operands[1]),
            LdExp => {
                let exponent = self.saturate_to_int(operands[1]);
                self.float_function(function, &[x, exponent])
            }
            LRound | LRint if node.ty.bits() > 64 => {
                let whole = self.unary(if function == LRound { Op::fround } else { Op::frint }, x);
                self.convert(Op::fptosi, node.ty, whole)
            }
            LRound | LRint => {
                let long =
                    if node.ty.bits() <= self.c_long().bits() { self.c_long() } else { Ty::i64 };
                let x = self.at_least_single(x);
                tree!(self, (sext[node.ty] {self.math_call(function, long, &[x])}))
            }
            _ => self.float_function(function, operands),
        }
    }

    /// Calls a function whose result has the type of its first operand.
    fn float_function(&mut self, function: MathFunction, operands: &[Typed]) -> Typed {
        let args: SmallVec<[Typed; 2]> =
            operands.iter().map(|&x| self.at_least_single(x)).collect();
        let result = self.math_call(function, args[0].ty, &args);
        self.convert(Op::fptrunc, operands[0].ty, result)
    }

    fn at_least_single(&mut self, x: Typed) -> Typed {
        if x.ty.is_float() && x.ty.bits() < 32 { self.convert(Op::fpext, Ty::f32, x) } else { x }
    }

    fn one(&mut self, ty: Ty) -> Typed {
        self.float_constant(ty, layout(ty).power_of_two(0))
    }

    fn saturate_to_int(&mut self, mut x: Typed) -> Typed {
        let int = self.c_int();
        if x.ty.bits() > int.bits() {
            let max = (int.mask() >> 1) as i64;
            x = tree!(self, (smax (smin x max) {!max}));
        }
        self.resize(Op::sext, int, x)
    }

    fn integer_power(&mut self, x: Typed, exponent: Typed) -> Typed {
        let int = self.c_int();
        let constant = self.as_constant(exponent);
        let is_small = |power: &i64| power.unsigned_abs() <= MAX_INLINE_POWER;
        let fits = exponent.ty.bits() <= int.bits() || constant.is_some_and(|n| int.wrap(n) == n);
        let properties = self.b.for_adding().0.function.properties;
        let wants_small_code = properties.intersects(Properties::OPT_SIZE | Properties::MIN_SIZE);
        match constant.filter(is_small) {
            Some(power) if !fits || !wants_small_code => self.multiply_out(x, power),
            _ if fits => {
                let exponent = self.resize(Op::sext, int, exponent);
                self.float_function(MathFunction::PowI, &[x, exponent])
            }
            _ => {
                self.fail(format!(
                    "the exponent of `llvm.powi` must fit C's `int`, which is {int}"
                ));
                x
            }
        }
    }

    fn multiply_out(&mut self, x: Typed, power: i64) -> Typed {
        let mut product = None;
        let mut square = x;
        for bit in 0..u64::BITS - power.unsigned_abs().leading_zeros() {
            if bit > 0 {
                square = tree!(self, (fmul square square));
            }
            if power.unsigned_abs() >> bit & 1 != 0 {
                product =
                    Some(product.map_or(square, |product| tree!(self, (fmul product square))));
            }
        }
        match product {
            Some(product) if power < 0 => tree!(self, (fdiv {self.one(x.ty)} product)),
            Some(product) => product,
            None => self.one(x.ty),
        }
    }

    /// `x` scaled to lie between a half and one, and the power of two that undoes that, as an `i32`.
    /// Zero, infinity and NaN stay as they are.
    fn frexp(&mut self, x: Typed) -> [Typed; 2] {
        let layout = layout(x.ty);
        let int = x.ty.as_int();
        let Fields { negative, exponent, fraction } = self.fields(x);
        let digits =
            tree!(self, (or fraction (shl (zext[int] (setne exponent 0)) {layout.fraction_bits})));
        // How far the first digit of a subnormal is from the place of a normal number's.
        let gap = tree!(self, (sub (ctlz digits) {int.bits() - layout.precision()}));
        let normal = tree!(self, (and (shl digits gap) {self.low_mask(int, layout.fraction_bits)}));
        let magnitude = tree!(self, (or normal {self.wide_number(int, layout.power_of_two(-1))}));
        let significand = self.with_sign(x.ty, magnitude, negative);
        let power =
            tree!(self, (sub (sub (umax exponent 1) (zext[Ty::i32] gap)) {layout.bias() - 1}));
        let stays = tree!(self, (or (seteq digits 0) (seteq exponent {layout.top_exponent()})));
        [self.select(stays, x, significand), self.select(stays, 0, power)]
    }

    /// Whether `x` is in any of `classes`: from the lowest bit, signalling and quiet NaNs, and then
    /// infinity, normal, subnormal and zero, negative first and positive in mirror order.
    fn is_in_classes(&mut self, x: Typed, classes: u32) -> Typed {
        /// The bits of the classes, in the order of their magnitudes' bit patterns.
        const POSITIVE: [u32; 6] = [6, 7, 8, 9, 0, 1];
        const NEGATIVE: [u32; 6] = [5, 4, 3, 2, 0, 1];
        let layout = layout(x.ty);
        let int = x.ty.as_int();
        let sign = layout.sign_bit();
        let infinity = layout.infinity();
        let normal = 1 << layout.exponent_shift();
        let starts = [0, 1, normal, infinity, infinity + 1, layout.quiet_nan(), sign];
        let is_wanted = |class: u32| classes >> class & 1 != 0;

        let mut bits = self.bitcast(int, x);
        let mut halves = &[(0, POSITIVE), (sign, NEGATIVE)][..];
        if POSITIVE.map(is_wanted) == NEGATIVE.map(is_wanted) {
            bits = tree!(self, (and bits {self.wide_number(int, sign - 1)}));
            halves = &halves[..1];
        }
        let mut holds = self.constant(Ty::i1, 0);
        for (base, order) in halves {
            let mut first = 0;
            for run in order.chunk_by(|&a, &b| is_wanted(a) == is_wanted(b)) {
                let range = starts[first]..starts[first + run.len()];
                first += run.len();
                if is_wanted(run[0]) {
                    let start = self.wide_number(int, base + range.start);
                    let length = self.wide_number(int, range.end - range.start);
                    holds = tree!(self, (or (setult (sub bits start) length) holds));
                }
            }
        }
        holds
    }

    fn wide_number(&mut self, ty: Ty, number: u128) -> Typed {
        self.constant_from(ty, |bit| (number >> bit) as u64)
    }
}
