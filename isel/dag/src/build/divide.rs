//! Division of integers that are too wide for the library, as a loop that finds a bit a turn.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Machine, Op, Ty};
use dagsmith_ir::{self as ir, BinaryOp, Type};

use super::DagBuilder;
use super::values::Held;
use crate::Value;
use crate::legalize::widest_library_integer;

#[inline]
pub(super) fn needs_loop(machine: &Machine, op: BinaryOp, ty: Type) -> bool {
    matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
        && ty.int_bits().is_some_and(|bits| bits > widest_library_integer(machine))
}

impl DagBuilder<'_> {
    pub(super) fn build_long_division(&mut self, inst: ir::Value, op: BinaryOp) {
        let [x, y] = self.body.operand_array(inst).map(|operand| self.scalars(operand));
        let pairs: Vec<[Held; 2]> = x
            .into_iter()
            .zip(y)
            .map(|(x, y)| [x, y].map(|value| self.export(value, Extend::Any)))
            .collect();
        let divide = |pair: [Held; 2]| {
            let result = self.divide(op, pair);
            self.export(result, Extend::Any)
        };
        let results: Vec<Held> = pairs.into_iter().map(divide).collect();
        let results: Vec<Value> = results.into_iter().map(|held| self.import(held)).collect();
        self.define_scalars(inst, &results);
    }

    pub(super) fn divide(&mut self, op: BinaryOp, operands: [Held; 2]) -> Value {
        let (ty, is_signed) = (operands[0].ty, matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
        let [dividend, divisor] = operands.map(|held| {
            let value = self.import(held);
            if is_signed { self.dag.op(Op::abs, ty, &[value]) } else { value }
        });
        let divisor = self.export(divisor, Extend::Any);
        let (zero, turns) =
            (self.dag.constant(ty, 0), self.dag.constant(Ty::i32, ty.bits().into()));
        let top = i64::from(ty.bits()) - 1;
        // The dividend's bits leave at the top as the quotient's come in at the bottom.
        let [quotient, remainder, _] =
            self.build_loop([dividend, zero, turns], |this, [bits, rest, turns]| {
                let overflows = this.compare_with(Op::setlt, rest, 0);
                let (doubled, next) =
                    (this.with_number(Op::shl, rest, 1), this.with_number(Op::srl, bits, top));
                let (rest, divisor) = (this.binary(Op::or, doubled, next), this.import(divisor));
                let is_enough = this.compare(Op::setuge, rest, divisor);
                let fits = this.binary(Op::or, overflows, is_enough);
                let mask = this.resize(fits, ty, Extend::Sign);
                let (taken, shifted) =
                    (this.binary(Op::and, divisor, mask), this.with_number(Op::shl, bits, 1));
                let (bit, turns) =
                    (this.resize(fits, ty, Extend::Zero), this.with_number(Op::add, turns, -1));
                let next =
                    [this.binary(Op::or, shifted, bit), this.binary(Op::sub, rest, taken), turns];
                (next, this.compare_with(Op::setne, turns, 0))
            });
        let is_quotient = matches!(op, BinaryOp::UDiv | BinaryOp::SDiv);
        let magnitude = self.import(if is_quotient { quotient } else { remainder });
        if !is_signed {
            return magnitude;
        }
        let [x, y] = operands.map(|held| self.import(held));
        let decider = if is_quotient { self.binary(Op::xor, x, y) } else { x };
        let sign = self.with_number(Op::sra, decider, top);
        let flipped = self.binary(Op::xor, magnitude, sign);
        self.binary(Op::sub, flipped, sign)
    }
}
