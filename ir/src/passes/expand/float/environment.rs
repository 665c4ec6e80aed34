//! Keeps float operations in their place, raises exceptions by hand, and takes floats apart.

use crate::IntPredicate::Slt;
use crate::passes::rewriter::Rewriter;
use crate::{BinaryOp, FloatKind, FloatLayout, MemAccess, Type, Value};

/// What one operation has to do with the rounding mode and the exception flags.
#[derive(Clone, Copy)]
pub(super) struct Environment {
    /// It must run at its place among the side effects.
    pub is_pinned: bool,
    /// It must raise its exceptions, and no others.
    pub raises: bool,
}

/// An exception that is raised by hand.
#[derive(Clone, Copy)]
pub(super) enum Exception {
    Invalid,
    Inexact,
    /// With inexact, as always.
    Underflow,
}

impl Environment {
    /// That of an operation that is not constrained.
    pub const DEFAULT: Environment = Environment { is_pinned: false, raises: false };

    /// `value`, which is computed no later than here.
    pub fn keep(self, out: &mut Rewriter, value: Value) -> Value {
        if self.is_pinned {
            let (slot, access) = volatile_slot(out, out.ty(value));
            out.store(value, slot, access);
        }
        value
    }

    /// `value`, such that nothing is computed from it earlier than here.
    pub fn reload(self, out: &mut Rewriter, value: Value) -> Value {
        if !self.is_pinned {
            return value;
        }
        self.keep(out, value);
        let (slot, access) = volatile_slot(out, out.ty(value));
        out.load(out.ty(value), slot, access)
    }

    /// What `compute` makes of `operands`, computed exactly here.
    pub fn pinned<const N: usize>(
        self,
        out: &mut Rewriter,
        operands: [Value; N],
        compute: impl FnOnce(&mut Rewriter, [Value; N]) -> Value,
    ) -> Value {
        let operands = operands.map(|operand| self.reload(out, operand));
        let result = compute(out, operands);
        self.keep(out, result)
    }

    /// `op` of `x` and `y`, computed exactly here.
    pub fn binary(self, out: &mut Rewriter, op: BinaryOp, x: Value, y: Value) -> Value {
        self.pinned(out, [x, y], |out, [x, y]| out.binary(op, x, y))
    }

    /// Raises `exception` if `condition` holds, by an operation that is exact otherwise.
    pub fn raise_if(self, out: &mut Rewriter, condition: Value, exception: Exception) {
        if !self.raises {
            return;
        }
        let single = layout(Type::FLOAT);
        let (op, x, y) = match exception {
            Exception::Invalid => (BinaryOp::FSub, single.infinity(), single.infinity()),
            Exception::Inexact => (BinaryOp::FAdd, single.min_normal(), single.power_of_two(0)),
            Exception::Underflow => (BinaryOp::FMul, single.min_normal(), single.min_normal()),
        };
        let x = out.constant(Type::I32, x);
        let x = out.select(condition, x, 0);
        let x = out.with_bits(Type::FLOAT, x);
        let y = out.constant(Type::FLOAT, y);
        self.binary(out, op, x, y);
    }
}

fn volatile_slot(out: &mut Rewriter, ty: Type) -> (Value, MemAccess) {
    let (slot, access) = out.slot(ty, 0);
    (slot, MemAccess { volatile: true, ..access })
}

/// The layout of a float type that has one.
pub(super) fn layout(ty: Type) -> FloatLayout {
    ty.float_kind().and_then(FloatKind::layout).expect("the operation's types were checked")
}

/// The bits of a float, in integers of its width. Magnitudes compare as the floats do.
pub(super) struct Parts {
    pub layout: FloatLayout,
    pub is_negative: Value,
    /// The sign bit, in its place.
    pub sign: Value,
    /// All other bits.
    pub magnitude: Value,
}

impl Parts {
    pub fn of(out: &mut Rewriter, x: Value) -> Parts {
        let layout = layout(out.ty(x));
        let bits = out.as_bits(x);
        Parts {
            layout,
            is_negative: out.icmp(Slt, bits, 0),
            sign: out.and(bits, layout.sign_bit()),
            magnitude: out.and(bits, layout.sign_bit() - 1),
        }
    }

    /// The biased exponent, as an `i32`.
    pub fn exponent(&self, out: &mut Rewriter) -> Value {
        let field = out.lshr(self.magnitude, self.layout.exponent_shift());
        out.zext(field, Type::I32)
    }

    /// The float of type `ty` with this sign, and another `magnitude`.
    pub fn with_magnitude(&self, out: &mut Rewriter, ty: Type, magnitude: Value) -> Value {
        let bits = out.or(magnitude, self.sign);
        out.with_bits(ty, bits)
    }
}
