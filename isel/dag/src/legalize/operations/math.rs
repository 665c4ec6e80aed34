//! The functions of `fmath` and `fmath2` nodes: a call where libm is needed, and otherwise a formula.

use dagsmith_desc::{MathFunction, Op, Ty};
use dagsmith_mir::Properties;
use smallvec::SmallVec;

use crate::combine::tree;
use crate::graph::Node;
use crate::legalize::operations::encoding::{Fields, layout};
use crate::legalize::operations::{encoding, float};
use crate::legalize::{Legalizer, Typed};

/// `powi` with a constant exponent up to this is multiplied out.
const MAX_INLINE_POWER: u64 = 1 << 16;

pub(in crate::legalize) fn lower_math(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
) -> Typed {
    use MathFunction::*;
    let function = node.function();
    let x = operands[0];
    match function {
        Canonicalize => tree!(legalizer, (fmul x {one(legalizer, x.ty)})),
        IsClass => {
            // The mask has ten bits, and its `i32` may take several registers.
            let mask = legalizer.resize(Op::trunc, Ty::i16, operands[1]);
            let classes = legalizer.as_constant(mask).expect("the verifier wants a constant");
            let holds = is_in_classes(legalizer, x, classes as u32);
            legalizer.resize(Op::zext, node.ty, holds)
        }
        Significand => frexp(legalizer, x)[0],
        Exponent => tree!(legalizer, (sext[node.ty] {frexp(legalizer, x)[1]})),
        Fraction => {
            let whole = tree!(legalizer, (ftrunc x));
            let zero = float::float_constant(legalizer, x.ty, 0);
            tree!(legalizer, (fcopysign (select (fsetoeq x whole) zero (fsub x whole)) x))
        }
        PowI => integer_power(legalizer, x, operands[1]),
        LdExp => {
            let exponent = saturate_to_int(legalizer, operands[1]);
            float_function(legalizer, function, &[x, exponent])
        }
        LRound | LRint if node.ty.bits() > 64 => {
            let whole = legalizer.unary(if function == LRound { Op::fround } else { Op::frint }, x);
            legalizer.convert(Op::fptosi, node.ty, whole)
        }
        LRound | LRint => {
            let long = if node.ty.bits() <= legalizer.c_long().bits() {
                legalizer.c_long()
            } else {
                Ty::i64
            };
            let x = at_least_single(legalizer, x);
            tree!(legalizer, (sext[node.ty] {legalizer.math_call(function, long, &[x])}))
        }
        _ => float_function(legalizer, function, operands),
    }
}

/// Calls a function whose result has the type of its first operand.
fn float_function(legalizer: &mut Legalizer, function: MathFunction, operands: &[Typed]) -> Typed {
    let args: SmallVec<[Typed; 2]> =
        operands.iter().map(|&x| at_least_single(legalizer, x)).collect();
    let result = legalizer.math_call(function, args[0].ty, &args);
    legalizer.convert(Op::fptrunc, operands[0].ty, result)
}

fn at_least_single(legalizer: &mut Legalizer, x: Typed) -> Typed {
    if x.ty.is_float() && x.ty.bits() < 32 { legalizer.convert(Op::fpext, Ty::f32, x) } else { x }
}

fn one(legalizer: &mut Legalizer, ty: Ty) -> Typed {
    float::float_constant(legalizer, ty, layout(ty).power_of_two(0))
}

fn saturate_to_int(legalizer: &mut Legalizer, mut x: Typed) -> Typed {
    let int = legalizer.c_int();
    if x.ty.bits() > int.bits() {
        let max = (int.mask() >> 1) as i64;
        x = tree!(legalizer, (smax (smin x max) {!max}));
    }
    legalizer.resize(Op::sext, int, x)
}

fn integer_power(legalizer: &mut Legalizer, x: Typed, exponent: Typed) -> Typed {
    let int = legalizer.c_int();
    let constant = legalizer.as_constant(exponent);
    let is_small = |power: &i64| power.unsigned_abs() <= MAX_INLINE_POWER;
    let fits = exponent.ty.bits() <= int.bits() || constant.is_some_and(|n| int.wrap(n) == n);
    let properties = legalizer.combiner.cx.function.properties;
    let wants_small_code = properties.intersects(Properties::OPT_SIZE | Properties::MIN_SIZE);
    match constant.filter(is_small) {
        Some(power) if !fits || !wants_small_code => multiply_out(legalizer, x, power),
        _ if fits => {
            let exponent = legalizer.resize(Op::sext, int, exponent);
            float_function(legalizer, MathFunction::PowI, &[x, exponent])
        }
        _ => {
            legalizer
                .fail(format!("the exponent of `llvm.powi` must fit C's `int`, which is {int}"));
            x
        }
    }
}

fn multiply_out(legalizer: &mut Legalizer, x: Typed, power: i64) -> Typed {
    let mut product = None;
    let mut square = x;
    for bit in 0..u64::BITS - power.unsigned_abs().leading_zeros() {
        if bit > 0 {
            square = tree!(legalizer, (fmul square square));
        }
        if power.unsigned_abs() >> bit & 1 != 0 {
            product =
                Some(product.map_or(square, |product| tree!(legalizer, (fmul product square))));
        }
    }
    match product {
        Some(product) if power < 0 => tree!(legalizer, (fdiv {one(legalizer, x.ty)} product)),
        Some(product) => product,
        None => one(legalizer, x.ty),
    }
}

/// `x` scaled to lie between a half and one, and the power of two that undoes that, as an `i32`.
/// Zero, infinity and NaN stay as they are.
fn frexp(legalizer: &mut Legalizer, x: Typed) -> [Typed; 2] {
    let layout = layout(x.ty);
    let int = x.ty.as_int();
    let Fields { negative, exponent, fraction } = encoding::fields(legalizer, x);
    let digits =
        tree!(legalizer, (or fraction (shl (zext[int] (setne exponent 0)) {layout.fraction_bits})));
    // How far the first digit of a subnormal is from the place of a normal number's.
    let gap = tree!(legalizer, (sub (ctlz digits) {int.bits() - layout.precision()}));
    let normal =
        tree!(legalizer, (and (shl digits gap) {legalizer.low_mask(int, layout.fraction_bits)}));
    let magnitude =
        tree!(legalizer, (or normal {wide_number(legalizer, int, layout.power_of_two(-1))}));
    let significand = encoding::with_sign(legalizer, x.ty, magnitude, negative);
    let power =
        tree!(legalizer, (sub (sub (umax exponent 1) (zext[Ty::i32] gap)) {layout.bias() - 1}));
    let stays = tree!(legalizer, (or (seteq digits 0) (seteq exponent {layout.top_exponent()})));
    [legalizer.select(stays, x, significand), legalizer.select(stays, 0, power)]
}

/// Whether `x` is in any of `classes`: from the lowest bit, signalling and quiet NaNs, and then
/// infinity, normal, subnormal and zero, negative first and positive in mirror order.
fn is_in_classes(legalizer: &mut Legalizer, x: Typed, classes: u32) -> Typed {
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

    let mut bits = legalizer.bitcast(int, x);
    let mut halves = &[(0, POSITIVE), (sign, NEGATIVE)][..];
    if POSITIVE.map(is_wanted) == NEGATIVE.map(is_wanted) {
        bits = tree!(legalizer, (and bits {wide_number(legalizer, int, sign - 1)}));
        halves = &halves[..1];
    }
    let mut holds = legalizer.constant(Ty::i1, 0);
    for (base, order) in halves {
        let mut first = 0;
        for run in order.chunk_by(|&a, &b| is_wanted(a) == is_wanted(b)) {
            let range = starts[first]..starts[first + run.len()];
            first += run.len();
            if is_wanted(run[0]) {
                let start = wide_number(legalizer, int, base + range.start);
                let length = wide_number(legalizer, int, range.end - range.start);
                holds = tree!(legalizer, (or (setult (sub bits start) length) holds));
            }
        }
    }
    holds
}

fn wide_number(legalizer: &mut Legalizer, ty: Ty, number: u128) -> Typed {
    legalizer.constant_from(ty, |bit| (number >> bit) as u64)
}
