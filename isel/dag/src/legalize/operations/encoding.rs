//! Float conversions that libgcc may lack, done on the bits: to and from integers of any width, and
//! to and from the 16-bit floats. All round to nearest, ties to even.

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{FloatKind, FloatLayout};

use crate::combine::tree;
use crate::graph::{Node, NodeFlags};
use crate::legalize::{Legalizer, Typed};

/// The layout of the float type `ty`.
pub(in crate::legalize) fn layout(ty: Ty) -> FloatLayout {
    let kind = match ty {
        Ty::f16 => FloatKind::Half,
        Ty::bf16 => FloatKind::BFloat,
        Ty::f32 => FloatKind::Float,
        Ty::f64 => FloatKind::Double,
        Ty::f80 => FloatKind::Fp80,
        _ => FloatKind::Fp128,
    };
    kind.layout().expect("these are binary floats")
}

/// A float's fields.
pub(in crate::legalize) struct Fields {
    pub negative: Typed,
    /// The biased exponent, as an `i32`.
    pub exponent: Typed,
    /// The bits below the point, in an integer as wide as the float.
    pub fraction: Typed,
}

pub(in crate::legalize) fn fields(legalizer: &mut Legalizer, x: Typed) -> Fields {
    let layout = layout(x.ty);
    let int = x.ty.as_int();
    let bits = legalizer.bitcast(int, x);
    Fields {
        negative: tree!(legalizer, (setlt bits 0)),
        exponent: tree!(legalizer, (and (zext[Ty::i32] (srl bits {layout.exponent_shift()})) {layout.top_exponent()})),
        fraction: tree!(legalizer, (and bits {legalizer.low_mask(int, layout.fraction_bits)})),
    }
}

/// The float of type `ty` from the bits of its magnitude.
pub(in crate::legalize) fn with_sign(
    legalizer: &mut Legalizer,
    ty: Ty,
    magnitude: Typed,
    negative: Typed,
) -> Typed {
    let int = ty.as_int();
    tree!(legalizer, (bitcast[ty] (or (anyext[int] magnitude) (shl (anyext[int] negative) {int.bits() - 1}))))
}

/// `x` shifted right by `amount`, which is at least one, and rounded. Its top bit is clear.
fn shift_rounding(legalizer: &mut Legalizer, x: Typed, amount: Typed) -> Typed {
    let one = legalizer.constant(x.ty, 1);
    let below_half = tree!(legalizer, (sub (shl one (sub amount 1)) 1));
    tree!(legalizer, (srl (add (add x below_half) (and (srl x amount) 1)) amount))
}

/// `x` shifted right, with its lowest bit set if any one was lost.
fn shift_sticky(legalizer: &mut Legalizer, x: Typed, amount: u32, to: Ty) -> Typed {
    let lost = tree!(legalizer, (setne (and x {legalizer.low_mask(x.ty, amount)}) 0));
    tree!(legalizer, (or (zext[to] (srl x amount)) (zext[to] lost)))
}

/// `fptosi` or `fptoui`.
pub(in crate::legalize) fn decode_to_integer(legalizer: &mut Legalizer, to: Ty, x: Typed) -> Typed {
    let layout = layout(x.ty);
    let fields = fields(legalizer, x);
    let wide = if to.bits() > x.ty.bits() { to } else { x.ty.as_int() };
    let digits = tree!(legalizer, (or (zext[wide] {fields.fraction}) {legalizer.single_bit(wide, layout.fraction_bits)}));
    let scale = tree!(legalizer, (sub {fields.exponent} {layout.bias() + layout.fraction_bits}));
    let up = tree!(legalizer, (shl digits (zext[wide] scale)));
    let down = tree!(legalizer, (srl digits (zext[wide] (neg scale))));
    let magnitude = tree!(legalizer, (select (setlt {fields.exponent} {layout.bias()}) 0 (select (setlt scale 0) down up)));
    let sign = tree!(legalizer, (sext[wide] {fields.negative}));
    tree!(legalizer, (trunc[to] (sub (xor magnitude sign) sign)))
}

/// `sitofp` or `uitofp`.
pub(in crate::legalize) fn encode_integer(
    legalizer: &mut Legalizer,
    to: Ty,
    x: Typed,
    signed: bool,
) -> Typed {
    let layout = layout(to);
    let int = to.as_int();
    let negative =
        if signed { tree!(legalizer, (setlt x 0)) } else { legalizer.constant(Ty::i1, 0) };
    let magnitude = if signed { tree!(legalizer, (abs x)) } else { x };
    // The digits, a rounding bit and a sticky bit.
    let kept = layout.precision() + 2;
    let wide = legalizer.container(Ty::int(x.ty.bits().max(kept)));
    let magnitude = legalizer.resize(Op::zext, wide, magnitude);
    let zeros =
        legalizer.lower(Node::new(Op::ctlz, wide).with_flags(NodeFlags::NNEG), &[magnitude]);
    let normal = tree!(legalizer, (shl magnitude zeros));
    let digits = shift_sticky(legalizer, normal, wide.bits() - kept, int);
    let two = legalizer.constant(int, 2);
    let digits = shift_rounding(legalizer, digits, two);
    let carry = tree!(legalizer, (srl digits {layout.precision()}));
    let highest = legalizer.constant(Ty::i32, (layout.bias() + wide.bits() - 1).into());
    let exponent =
        tree!(legalizer, (add (sub highest (zext[Ty::i32] zeros)) (zext[Ty::i32] carry)));
    let mut stored = tree!(legalizer, (and digits {legalizer.low_mask(int, layout.fraction_bits)}));
    if layout.has_integer_bit {
        stored = tree!(legalizer, (or stored {legalizer.single_bit(int, layout.fraction_bits)}));
    }
    let finite = tree!(legalizer, (or stored (shl (zext[int] exponent) {layout.exponent_shift()})));
    let infinity = legalizer.constant_from(int, |bit| (layout.infinity() >> bit) as u64);
    let nonzero =
        tree!(legalizer, (select (setult exponent {layout.top_exponent()}) finite infinity));
    let bits = tree!(legalizer, (select (seteq x 0) 0 nonzero));
    with_sign(legalizer, to, bits, negative)
}

/// From `f16` to `f32`.
pub(in crate::legalize) fn widen_half(legalizer: &mut Legalizer, x: Typed) -> Typed {
    let half = layout(Ty::f16);
    let single = layout(Ty::f32);
    let int = Ty::i32;
    let Fields { negative, exponent, fraction } = fields(legalizer, x);
    let gap = single.fraction_bits - half.fraction_bits;
    let rebias = single.bias() - half.bias();
    let exponent_field = tree!(legalizer, (select (seteq exponent {half.top_exponent()}) {single.top_exponent()} (add exponent rebias)));
    let normal = tree!(legalizer, (or (shl exponent_field {single.fraction_bits}) (shl (zext[int] fraction) gap)));
    // A subnormal is its fraction, as an integer, times a power of two.
    let scale = (half.bias() + half.fraction_bits - 1) << single.fraction_bits;
    let scaled =
        tree!(legalizer, (sub (bitcast[int] (sitofp[Ty::f32] (zext[int] fraction))) scale));
    let magnitude =
        tree!(legalizer, (select (setne exponent 0) normal (select (seteq fraction 0) 0 scaled)));
    with_sign(legalizer, Ty::f32, magnitude, negative)
}

/// From a float of 32 bits or more to `f16` or `bf16`, with one rounding.
pub(in crate::legalize) fn narrow_to_half(legalizer: &mut Legalizer, to: Ty, x: Typed) -> Typed {
    /// How many bits of the fraction are looked at. The last one stands for all below it.
    const KEPT: u32 = 16;
    let from = layout(x.ty);
    let half = layout(to);
    let int = Ty::i32;
    let Fields { negative, exponent, fraction } = fields(legalizer, x);
    let fraction = shift_sticky(legalizer, fraction, from.fraction_bits - KEPT, int);
    let digits = tree!(legalizer, (or fraction (shl (zext[int] (setne exponent 0)) KEPT)));
    // The exponent field less one, since the digits' leading one is added to it.
    let field = tree!(legalizer, (sub (umax exponent 1) {from.bias() - half.bias() + 1}));
    let amount =
        tree!(legalizer, (umin (add (smax (neg field) 0) {KEPT - half.fraction_bits}) {KEPT + 2}));
    let rounded = shift_rounding(legalizer, digits, amount);
    let finite = tree!(legalizer, (umin (add rounded (shl (smax field 0) {half.fraction_bits})) {half.infinity() as u32}));
    let nan =
        tree!(legalizer, (or (srl fraction {KEPT - half.fraction_bits}) {half.quiet_nan() as u32}));
    let is_nan = tree!(legalizer, (and (seteq exponent {from.top_exponent()}) (setne fraction 0)));
    let magnitude = legalizer.select(is_nan, nan, finite);
    with_sign(legalizer, to, magnitude, negative)
}
