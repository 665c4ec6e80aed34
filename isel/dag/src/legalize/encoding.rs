//! Float conversions that libgcc may lack, done on the bits: to and from integers of any width, and
//! to and from the 16-bit floats. All round to nearest, ties to even.

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{FloatKind, FloatLayout};

use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::{Node, NodeFlags};

/// The layout of the float type `ty`.
pub(super) fn layout(ty: Ty) -> FloatLayout {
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
pub(super) struct Fields {
    pub negative: Typed,
    /// The biased exponent, as an `i32`.
    pub exponent: Typed,
    /// The bits below the point, in an integer as wide as the float.
    pub fraction: Typed,
}

impl Legalizer<'_, '_> {
    pub(super) fn fields(&mut self, x: Typed) -> Fields {
        let (layout, int) = (layout(x.ty), x.ty.as_int());
        let bits = self.bitcast(int, x);
        Fields {
            negative: tree!(self, (setlt bits 0)),
            exponent: tree!(self, (and (zext[Ty::i32] (srl bits {layout.exponent_shift()})) {layout.top_exponent()})),
            fraction: tree!(self, (and bits {self.low_mask(int, layout.fraction_bits)})),
        }
    }

    /// The float of type `ty` from the bits of its magnitude.
    pub(super) fn with_sign(&mut self, ty: Ty, magnitude: Typed, negative: Typed) -> Typed {
        let int = ty.as_int();
        tree!(self, (bitcast[ty] (or (anyext[int] magnitude) (shl (anyext[int] negative) {int.bits() - 1}))))
    }

    /// `x` shifted right by `amount`, which is at least one, and rounded. Its top bit is clear.
    fn shift_rounding(&mut self, x: Typed, amount: Typed) -> Typed {
        let one = self.constant(x.ty, 1);
        let below_half = tree!(self, (sub (shl one (sub amount 1)) 1));
        tree!(self, (srl (add (add x below_half) (and (srl x amount) 1)) amount))
    }

    /// `x` shifted right, with its lowest bit set if any one was lost.
    fn shift_sticky(&mut self, x: Typed, amount: u32, to: Ty) -> Typed {
        let lost = tree!(self, (setne (and x {self.low_mask(x.ty, amount)}) 0));
        tree!(self, (or (zext[to] (srl x amount)) (zext[to] lost)))
    }

    /// `fptosi` or `fptoui`.
    pub(super) fn decode_to_integer(&mut self, to: Ty, x: Typed) -> Typed {
        let (layout, fields) = (layout(x.ty), self.fields(x));
        let wide = if to.bits() > x.ty.bits() { to } else { x.ty.as_int() };
        let digits = tree!(self, (or (zext[wide] {fields.fraction}) {self.single_bit(wide, layout.fraction_bits)}));
        let scale = tree!(self, (sub {fields.exponent} {layout.bias() + layout.fraction_bits}));
        let (up, down) = (
            tree!(self, (shl digits (zext[wide] scale))),
            tree!(self, (srl digits (zext[wide] (neg scale)))),
        );
        let magnitude = tree!(self, (select (setlt {fields.exponent} {layout.bias()}) 0 (select (setlt scale 0) down up)));
        let sign = tree!(self, (sext[wide] {fields.negative}));
        tree!(self, (trunc[to] (sub (xor magnitude sign) sign)))
    }

    /// `sitofp` or `uitofp`.
    pub(super) fn encode_integer(&mut self, to: Ty, x: Typed, signed: bool) -> Typed {
        let (layout, int) = (layout(to), to.as_int());
        let negative = if signed { tree!(self, (setlt x 0)) } else { self.constant(Ty::i1, 0) };
        let magnitude = if signed { tree!(self, (abs x)) } else { x };
        // The digits, a rounding bit and a sticky bit.
        let kept = layout.precision() + 2;
        let wide = self.container(Ty::int(x.ty.bits().max(kept)));
        let magnitude = self.resize(Op::zext, wide, magnitude);
        let zeros = self.lower(Node::new(Op::ctlz, wide).with_flags(NodeFlags::NNEG), &[magnitude]);
        let normal = tree!(self, (shl magnitude zeros));
        let (digits, two) =
            (self.shift_sticky(normal, wide.bits() - kept, int), self.constant(int, 2));
        let digits = self.shift_rounding(digits, two);
        let carry = tree!(self, (srl digits {layout.precision()}));
        let highest = self.constant(Ty::i32, (layout.bias() + wide.bits() - 1).into());
        let exponent = tree!(self, (add (sub highest (zext[Ty::i32] zeros)) (zext[Ty::i32] carry)));
        let mut stored = tree!(self, (and digits {self.low_mask(int, layout.fraction_bits)}));
        if layout.has_integer_bit {
            stored = tree!(self, (or stored {self.single_bit(int, layout.fraction_bits)}));
        }
        let finite = tree!(self, (or stored (shl (zext[int] exponent) {layout.exponent_shift()})));
        let infinity = self.constant_from(int, |bit| (layout.infinity() >> bit) as u64);
        let nonzero =
            tree!(self, (select (setult exponent {layout.top_exponent()}) finite infinity));
        let bits = tree!(self, (select (seteq x 0) 0 nonzero));
        self.with_sign(to, bits, negative)
    }

    /// From `f16` to `f32`.
    pub(super) fn widen_half(&mut self, x: Typed) -> Typed {
        let (half, single, int) = (layout(Ty::f16), layout(Ty::f32), Ty::i32);
        let Fields { negative, exponent, fraction } = self.fields(x);
        let (gap, rebias) =
            (single.fraction_bits - half.fraction_bits, single.bias() - half.bias());
        let exponent_field = tree!(self, (select (seteq exponent {half.top_exponent()}) {single.top_exponent()} (add exponent rebias)));
        let normal = tree!(self, (or (shl exponent_field {single.fraction_bits}) (shl (zext[int] fraction) gap)));
        // A subnormal is its fraction, as an integer, times a power of two.
        let scale = (half.bias() + half.fraction_bits - 1) << single.fraction_bits;
        let scaled = tree!(self, (sub (bitcast[int] (sitofp[Ty::f32] (zext[int] fraction))) scale));
        let magnitude =
            tree!(self, (select (setne exponent 0) normal (select (seteq fraction 0) 0 scaled)));
        self.with_sign(Ty::f32, magnitude, negative)
    }

    /// From a float of 32 bits or more to `f16` or `bf16`, with one rounding.
    pub(super) fn narrow_to_half(&mut self, to: Ty, x: Typed) -> Typed {
        /// How many bits of the fraction are looked at. The last one stands for all below it.
        const KEPT: u32 = 16;
        let (from, half, int) = (layout(x.ty), layout(to), Ty::i32);
        let Fields { negative, exponent, fraction } = self.fields(x);
        let fraction = self.shift_sticky(fraction, from.fraction_bits - KEPT, int);
        let digits = tree!(self, (or fraction (shl (zext[int] (setne exponent 0)) KEPT)));
        // The exponent field less one, since the digits' leading one is added to it.
        let field = tree!(self, (sub (umax exponent 1) {from.bias() - half.bias() + 1}));
        let amount =
            tree!(self, (umin (add (smax (neg field) 0) {KEPT - half.fraction_bits}) {KEPT + 2}));
        let rounded = self.shift_rounding(digits, amount);
        let finite = tree!(self, (umin (add rounded (shl (smax field 0) {half.fraction_bits})) {half.infinity() as u32}));
        let nan =
            tree!(self, (or (srl fraction {KEPT - half.fraction_bits}) {half.quiet_nan() as u32}));
        let is_nan = tree!(self, (and (seteq exponent {from.top_exponent()}) (setne fraction 0)));
        let magnitude = self.select(is_nan, nan, finite);
        self.with_sign(to, magnitude, negative)
    }
}
