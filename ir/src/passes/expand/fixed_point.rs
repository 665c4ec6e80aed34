//! Products and quotients of fixed-point numbers: exact in a wider integer, then rounded down.

use crate::IntPredicate::{Ne, Slt};
use crate::passes::rewriter::{Rewriter, rewrite};
use crate::{BinaryOp, Body, CastOp, Intrinsic, Module, Result, Type, Value, bail};

/// Far above the 64 bits of C's widest fixed-point type.
const MAX_BITS: u32 = 1024;

/// One of the eight fixed-point intrinsics.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    divides: bool,
    is_signed: bool,
    saturates: bool,
}

/// Expands `llvm.smul.fix` and the like, and gives their number. It may leave wide divisions.
pub fn expand_fixed_point(module: &Module, body: &mut Body) -> Result<u32> {
    let select = |body: &Body, inst| Operation::of(Rewriter::intrinsic_of(module, body, inst)?);
    rewrite(module, body, select, |out, operation| {
        let [x, y, scale] = out.operands();
        let bits = out.types.bit_size(out.types.scalar(out.ty(x)));
        if bits > MAX_BITS.into() {
            bail!("a fixed-point number has at most {MAX_BITS} bits");
        }
        let Some(scale) = out.body.as_uint(scale).filter(|&scale| scale <= bits) else {
            bail!("the scale of a fixed-point number cannot exceed its {bits} bits");
        };
        let expand = |out: &mut Rewriter, lane: &[Value]| {
            operation.expand(out, lane[0], lane[1], scale as u32)
        };
        Ok(Some(out.each_lane(&[x, y], expand)))
    })
}

impl Operation {
    pub fn of(intrinsic: Intrinsic) -> Option<Self> {
        use Intrinsic::*;
        let saturates = match intrinsic {
            SMulFix | UMulFix | SDivFix | UDivFix => false,
            SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat => true,
            _ => return None,
        };
        Some(Operation {
            divides: matches!(intrinsic, SDivFix | SDivFixSat | UDivFix | UDivFixSat),
            is_signed: matches!(intrinsic, SMulFix | SMulFixSat | SDivFix | SDivFixSat),
            saturates,
        })
    }

    fn expand(self, out: &mut Rewriter, x: Value, y: Value, scale: u32) -> Value {
        let ty = out.ty(x);
        let bits = out.bits(x);
        // One more bit holds the quotient of the least number and -1.
        let wide = Type::int(bits + if self.divides { scale + 1 } else { bits });
        let extension = if self.is_signed { CastOp::SExt } else { CastOp::ZExt };
        let x = out.cast(extension, x, wide);
        let y = out.cast(extension, y, wide);
        let mut exact = if self.divides {
            let scaled = out.shl(x, scale);
            self.floor_quotient(out, scaled, y)
        } else {
            let product = out.binary(BinaryOp::Mul, x, y);
            if self.is_signed { out.ashr(product, scale) } else { out.lshr(product, scale) }
        };
        if self.saturates && self.is_signed {
            let max = out.low_mask(wide, bits - 1);
            let min = out.not(max);
            exact = out.integer_intrinsic(Intrinsic::SMin, exact, max);
            exact = out.integer_intrinsic(Intrinsic::SMax, exact, min);
        } else if self.saturates {
            let max = out.low_mask(wide, bits);
            exact = out.integer_intrinsic(Intrinsic::UMin, exact, max);
        }
        out.zext(exact, ty)
    }

    fn floor_quotient(self, out: &mut Rewriter, x: Value, y: Value) -> Value {
        if !self.is_signed {
            return out.binary(BinaryOp::UDiv, x, y);
        }
        let quotient = out.binary(BinaryOp::SDiv, x, y);
        let product = out.binary(BinaryOp::Mul, quotient, y);
        let is_inexact = out.icmp(Ne, product, x);
        let signs = out.xor(x, y);
        let is_negative = out.icmp(Slt, signs, 0);
        let was_rounded_up = out.and(is_inexact, is_negative);
        let excess = out.zext(was_rounded_up, out.ty(x));
        out.sub(quotient, excess)
    }
}
