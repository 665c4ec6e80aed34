//! Shifts and rotations by a variable, as loops that move one bit a turn.

use super::Capabilities;
use crate::IntPredicate::Sge;
use crate::passes::rewriter::{Rewriter, Turn, rewrite};
use crate::{BinaryOp, Body, CastOp, Intrinsic, Module, Op, Result, Type, Value};

/// Wider integers are left to selection, which takes a step for each bit of the amount.
const MAX_BITS: u32 = 128;

#[derive(Clone, Copy)]
enum Shift {
    Plain(BinaryOp),
    Funnel(Intrinsic),
}

/// Expands the shifts by a variable, if `machine` shifts by one bit at a time, and gives their number.
pub fn expand_variable_shifts(
    module: &Module,
    body: &mut Body,
    machine: &dyn Capabilities,
) -> Result<u32> {
    if !machine.shifts_bit_by_bit() {
        return Ok(0);
    }
    let select = |body: &Body, inst| {
        let bits = body.ty(inst).int_bits().filter(|bits| (2..=MAX_BITS).contains(bits))?;
        let (shift, amount) = match body.op(inst)? {
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)) => {
                (Shift::Plain(op), 1)
            }
            Op::Call if bits.is_power_of_two() => match Rewriter::intrinsic_of(module, body, inst)?
            {
                funnel @ (Intrinsic::FShl | Intrinsic::FShr) => (Shift::Funnel(funnel), 2),
                _ => return None,
            },
            _ => return None,
        };
        body.as_uint(body.operands(inst)[amount]).is_none().then_some(shift)
    };
    let counter = Type::int(machine.word_bits());
    rewrite(module, body, select, |out, shift| {
        Ok(Some(match shift {
            Shift::Plain(op) => {
                let [x, amount] = out.operands();
                let count = resize(out, amount, counter);
                repeat(out, count, [x, x], |out, [x, _]| [out.binary(op, x, 1); 2])[0]
            }
            Shift::Funnel(funnel) => expand_funnel(out, funnel, counter),
        }))
    })
}

fn expand_funnel(out: &mut Rewriter, funnel: Intrinsic, counter: Type) -> Value {
    let [high, low, amount] = out.operands();
    let count = resize(out, amount, counter);
    let count = out.and(count, out.bits(high) - 1);
    let one = out.constant(out.ty(high), 1);
    let moved = repeat(out, count, [high, low], |out, [upper, lower]| {
        if high == low {
            return [out.intrinsic(funnel, 1, &[upper, upper, one]); 2];
        }
        let joined = out.intrinsic(funnel, 1, &[upper, lower, one]);
        match funnel {
            Intrinsic::FShl => [joined, out.shl(lower, 1)],
            _ => [out.lshr(upper, 1), joined],
        }
    });
    moved[usize::from(high != low && funnel == Intrinsic::FShr)]
}

fn resize(out: &mut Rewriter, x: Value, to: Type) -> Value {
    let op = if Some(out.bits(x)) > to.int_bits() { CastOp::Trunc } else { CastOp::ZExt };
    out.cast(op, x, to)
}

/// Applies `step` to two values `count` times. Where the second is not needed, it is dead.
fn repeat(
    out: &mut Rewriter,
    count: Value,
    [first, second]: [Value; 2],
    step: impl FnOnce(&mut Rewriter, [Value; 2]) -> [Value; 2],
) -> [Value; 2] {
    let test = |out: &mut Rewriter, [first, second, count]: [Value; 3]| {
        let left = out.add(count, -1);
        Turn { next: [first, second, left], repeats: out.icmp(Sge, left, 0) }
    };
    let turn = |out: &mut Rewriter, [first, second, left]: [Value; 3]| {
        let [first, second] = step(out, [first, second]);
        [first, second, left]
    };
    let [first, second, _] = out.while_do([first, second, count], test, turn);
    [first, second]
}
