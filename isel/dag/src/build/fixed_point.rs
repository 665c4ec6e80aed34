//! Products and quotients of fixed-point numbers: exact in a wider integer, then rounded down.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, BinaryOp, Intrinsic, Type};

use super::DagBuilder;
use super::divide::needs_loop;
use super::inst::binary_operator;
use super::values::Scalars;
use crate::Value;

/// Far above the 64 bits of C's widest fixed-point type.
const WIDEST: u32 = 1024;

/// Whether `intrinsic` is a division, which may be a loop.
#[inline]
pub(super) fn divides(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, SDivFix | SDivFixSat | UDivFix | UDivFixSat)
}

impl DagBuilder<'_> {
    /// Builds `intrinsic`, if it is of that kind and on scalars.
    pub(super) fn fixed_point(
        &mut self,
        args: &[ir::Value],
        intrinsic: Intrinsic,
    ) -> Option<Scalars> {
        use Intrinsic::*;
        let divides = divides(intrinsic);
        let signed = match intrinsic {
            SMulFix | SMulFixSat | SDivFix | SDivFixSat => true,
            UMulFix | UMulFixSat | UDivFix | UDivFixSat => false,
            _ => return None,
        };
        let bits = self.body.ty(args[0]).int_bits().filter(|&bits| bits <= WIDEST)?;
        let scale = self.body.as_uint(args[2]).filter(|&scale| scale <= bits.into())? as u32;
        let (ty, extend) = (Ty::int(bits), if signed { Extend::Sign } else { Extend::Zero });
        // One more bit holds the quotient of the least number and -1.
        let wide = Ty::int(bits + if divides { scale + 1 } else { bits });
        let [x, y] = [args[0], args[1]].map(|arg| {
            let value = self.value(arg);
            self.resize(value, wide, extend)
        });
        let mut exact = if divides {
            let scaled = self.with_number(Op::shl, x, scale.into());
            self.floor_quotient(signed, scaled, y)
        } else {
            let product = self.binary(Op::mul, x, y);
            self.with_number(if signed { Op::sra } else { Op::srl }, product, scale.into())
        };
        if matches!(intrinsic, SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat) {
            let ones = self.dag.constant(wide, -1);
            let most =
                self.with_number(Op::srl, ones, (wide.bits() - bits + u32::from(signed)).into());
            exact = self.binary(if signed { Op::smin } else { Op::umin }, exact, most);
            if signed {
                let least = self.binary(Op::xor, most, ones);
                exact = self.binary(Op::smax, exact, least);
            }
        }
        Some(Scalars::from_elem(self.resize(exact, ty, extend), 1))
    }

    fn floor_quotient(&mut self, signed: bool, mut x: Value, mut y: Value) -> Value {
        let (ty, op) = (self.dag.ty(x), if signed { BinaryOp::SDiv } else { BinaryOp::UDiv });
        let quotient = if needs_loop(self.machine, op, Type::int(ty.bits())) {
            let held = [x, y].map(|value| self.export(value, Extend::Any));
            let quotient = self.divide(op, held);
            [x, y] = held.map(|held| self.import(held));
            quotient
        } else {
            self.binary(binary_operator(op), x, y)
        };
        if !signed {
            return quotient;
        }
        let (back, signs) = (self.binary(Op::mul, quotient, y), self.binary(Op::xor, x, y));
        let (is_inexact, is_negative) =
            (self.compare(Op::setne, back, x), self.compare_with(Op::setlt, signs, 0));
        let went_up = self.binary(Op::and, is_inexact, is_negative);
        let excess = self.resize(went_up, ty, Extend::Zero);
        self.binary(Op::sub, quotient, excess)
    }
}
