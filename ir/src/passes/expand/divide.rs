//! Division of integers that are too wide for the runtime library, as a loop that finds a bit a turn.

use super::Capabilities;
use crate::IntPredicate::{Ne, Slt, Uge};
use crate::passes::rewriter::{Rewriter, Turn, rewrite};
use crate::{BinaryOp, Body, Module, Op, Result, Type, Value};

/// Expands the divisions and remainders that `machine` has no library function for, and gives
/// their number.
pub fn expand_wide_division(
    module: &Module,
    body: &mut Body,
    machine: &dyn Capabilities,
) -> Result<u32> {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    let select = |body: &Body, inst| {
        let Op::Binary(op @ (UDiv | SDiv | URem | SRem)) = body.op(inst)? else { return None };
        let bits = module.types().scalar(body.ty(inst)).int_bits()?;
        (bits > machine.max_libcall_bits()).then_some(op)
    };
    rewrite(module, body, select, |out, op| {
        let operands = out.operands::<2>();
        Ok(Some(out.each_lane(&operands, |out, lane| divide(out, op, lane[0], lane[1]))))
    })
}

fn divide(out: &mut Rewriter, op: BinaryOp, x: Value, y: Value) -> Value {
    if matches!(op, BinaryOp::UDiv | BinaryOp::URem) {
        let [quotient, remainder] = divide_unsigned(out, x, y);
        return if op == BinaryOp::UDiv { quotient } else { remainder };
    }
    let x_is_negative = out.icmp(Slt, x, 0);
    let y_is_negative = out.icmp(Slt, y, 0);
    let dividend = out.neg_if(x_is_negative, x);
    let divisor = out.neg_if(y_is_negative, y);
    let [quotient, remainder] = divide_unsigned(out, dividend, divisor);
    if op == BinaryOp::SRem {
        return out.neg_if(x_is_negative, remainder);
    }
    let signs_differ = out.xor(x_is_negative, y_is_negative);
    out.neg_if(signs_differ, quotient)
}

/// The quotient and the remainder, by restoring division. The dividend's bits leave one variable
/// at the top as the quotient's enter it at the bottom.
fn divide_unsigned(out: &mut Rewriter, dividend: Value, divisor: Value) -> [Value; 2] {
    let ty = out.ty(dividend);
    let width = out.bits(dividend);
    let initial = [dividend, out.constant(ty, 0), out.constant(Type::I32, width)];
    let [quotient, remainder, _] = out.do_while(initial, |out, [bits, remainder, turns]| {
        let next_bit = out.lshr(bits, width - 1);
        let doubled = out.shl(remainder, 1);
        let partial = out.or(doubled, next_bit);
        let carries = out.icmp(Slt, remainder, 0);
        let reaches = out.icmp(Uge, partial, divisor);
        let subtracts = out.or(carries, reaches);
        let mask = out.sext(subtracts, ty);
        let taken = out.and(divisor, mask);
        let remainder = out.sub(partial, taken);
        let shifted = out.shl(bits, 1);
        let quotient_bit = out.zext(subtracts, ty);
        let bits = out.or(shifted, quotient_bit);
        let turns = out.add(turns, -1);
        Turn { next: [bits, remainder, turns], repeats: out.icmp(Ne, turns, 0) }
    });
    [quotient, remainder]
}
