//! The rules that are always on: operators on constants, and operands that change nothing.
//!
//! Expansions are written for the general case, and rely on these to drop the redundant parts.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::Combiner;
use crate::graph::{Legality, Node, Value};

/// `op` of two constants of type `ty`; `None` where it is undefined or no integer operator.
pub(super) fn evaluate(op: Op, ty: Ty, x: i64, y: i64) -> Option<i64> {
    use Op::*;
    let bits = ty.bits();
    let ux = x as u64 & ty.mask();
    let uy = y as u64 & ty.mask();
    let amount = || (uy < bits.into()).then_some(uy);
    let on_half = |op, y| evaluate(op, Ty::i32, Ty::i32.wrap(x), Ty::i32.wrap(y));
    Some(ty.wrap(match op {
        add => x.wrapping_add(y),
        sub => x.wrapping_sub(y),
        mul => x.wrapping_mul(y),
        mulhs => ((i128::from(x) * i128::from(y)) >> bits) as i64,
        mulhu => ((u128::from(ux) * u128::from(uy)) >> bits) as i64,
        mulhsu => ((i128::from(x) * i128::from(uy)) >> bits) as i64,
        sdiv => x.checked_div(y)?,
        srem => x.checked_rem(y)?,
        udiv => ux.checked_div(uy)? as i64,
        urem => ux.checked_rem(uy)? as i64,
        and => x & y,
        or => x | y,
        xor => x ^ y,
        shl => x << amount()?,
        srl => (ux >> amount()?) as i64,
        sra => x >> amount()?,
        smin => x.min(y),
        smax => x.max(y),
        umin => ux.min(uy) as i64,
        umax => ux.max(uy) as i64,
        shl32 => on_half(shl, y & 31)?,
        srl32 => on_half(srl, y & 31)?,
        sra32 => on_half(sra, y & 31)?,
        sdiv32 => on_half(sdiv, y)?,
        udiv32 => on_half(udiv, y)?,
        srem32 => on_half(srem, y)?,
        urem32 => on_half(urem, y)?,
        _ => return None,
    }))
}

/// Whether the integer comparison `op` holds. Sign extension keeps both orders.
pub(super) fn holds(op: Op, x: i64, y: i64) -> bool {
    let order = if super::to_unsigned(op) == op { (x as u64).cmp(&(y as u64)) } else { x.cmp(&y) };
    match super::to_unsigned(op) {
        Op::seteq => order.is_eq(),
        Op::setne => order.is_ne(),
        Op::setult => order.is_lt(),
        Op::setule => order.is_le(),
        Op::setugt => order.is_gt(),
        _ => order.is_ge(),
    }
}

impl Combiner<'_, '_> {
    #[inline]
    pub(super) fn fold_unary(&mut self, node: &Node, x: Value) -> Option<Value> {
        use Op::*;
        let ty = node.ty;
        let from = self.dag.ty(x);
        let source = self.dag[x];
        if ty.bits() > 64 || from.bits() > 64 {
            return None;
        }
        let unsigned = source.number() as u64 & from.mask();
        let value = match (node.op, source.op) {
            (freeze | sext_inreg | zext | sext, undef) if ty.is_int() => 0,
            (bitcast, float_constant) if ty.is_int() => source.number(),
            (float_bits, float_constant) => from.wrap(source.number()),
            (bitcast | float_from_bits, constant)
                if ty.is_float() && self.legality < Legality::Operations =>
            {
                return Some(self.dag.leaf(float_constant, ty, (unsigned & ty.mask()) as i64));
            }
            (trunc | sext | anyext | freeze | assert_sext | assert_zext, constant) => {
                source.number()
            }
            (zext, constant) => unsigned as i64,
            (sext_inreg, constant) => node.suffix.wrap(source.number()),
            (abs, constant) => source.number().wrapping_abs(),
            (ctpop, constant) => unsigned.count_ones().into(),
            (ctlz, constant) => (unsigned.leading_zeros() + ty.bits() - 64).into(),
            (cttz, constant) => unsigned.trailing_zeros().min(ty.bits()).into(),
            _ => return None,
        };
        Some(self.constant(ty, value))
    }

    #[inline(always)]
    pub(super) fn fold_binary(&mut self, node: &Node, x: Value, y: Value) -> Option<Value> {
        use Op::*;
        let op = node.op;
        let ty = node.ty;
        let value = match (op, self.dag.as_number(x), self.dag.as_number(y)) {
            (_, Some(x), Some(y)) if op.is(OpTraits::COMPARES) => holds(op, x, y).into(),
            (_, Some(x), Some(y)) => evaluate(op, ty.lane(), x, y)?,
            (add | sub | or | xor | shl | srl | sra | rotl | rotr, _, Some(0))
            | (mul | sdiv | udiv, _, Some(1))
            | (and, _, Some(-1))
            | (shl | srl | sra, Some(0), _) => return Some(x),
            (and | mul | mulhs | mulhu | mulhsu, _, Some(0)) | (or, _, Some(-1)) => return Some(y),
            (srem | urem | mulhu, _, Some(1)) | (setult, _, Some(0)) => 0,
            (setuge, _, Some(0)) => 1,
            _ if x != y => return None,
            (and | or | smin | smax | umin | umax, ..) => return Some(x),
            (sub | xor, ..) => 0,
            _ if op.is(OpTraits::COMPARES) => holds(op, 0, 0).into(),
            _ => return None,
        };
        Some(self.constant(ty, value))
    }
}
