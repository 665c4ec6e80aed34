//! Evaluates expressions of symbols, as far as the distances that are known allow.

use dagsmith_desc::SymbolId;
use dagsmith_ir::{Error, Result, bail};

use super::{Definition, Symbol};
use crate::symbol::Value;

/// How many definitions one value may lead through. It bounds the stack, and ends a circle.
const DEFINITIONS_LIMIT: u32 = 256;

/// An operation whose operands were not known when it was read.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "MCBinaryExpr")]
pub(crate) struct BinaryExpr {
    pub operator: Operator,
    pub left: Value,
    pub right: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    OrNot,
    Xor,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Both,
    Either,
}

/// The distance from one label to another, if it is known.
pub(super) type Distance<'a> = &'a dyn Fn(&Definition, &Definition) -> Option<i64>;

impl Operator {
    fn apply(self, a: i64, b: i64) -> Result<i64> {
        // As in GNU as, a comparison that holds is all ones.
        let boolean = |holds: bool| -i64::from(holds);
        let shift = u32::try_from(b).unwrap_or(u32::MAX);
        Ok(match self {
            Operator::Divide | Operator::Remainder if b == 0 => bail!("division by zero"),
            Operator::Add => a.wrapping_add(b),
            Operator::Subtract => a.wrapping_sub(b),
            Operator::Multiply => a.wrapping_mul(b),
            Operator::Divide => a.wrapping_div(b),
            Operator::Remainder => a.wrapping_rem(b),
            Operator::ShiftLeft => a.unbounded_shl(shift),
            Operator::ShiftRight => (a as u64).unbounded_shr(shift) as i64,
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::OrNot => a | !b,
            Operator::Xor => a ^ b,
            Operator::Equal => boolean(a == b),
            Operator::Unequal => boolean(a != b),
            Operator::Less => boolean(a < b),
            Operator::LessOrEqual => boolean(a <= b),
            Operator::Greater => boolean(a > b),
            Operator::GreaterOrEqual => boolean(a >= b),
            Operator::Both => (a != 0 && b != 0).into(),
            Operator::Either => (a != 0 || b != 0).into(),
        })
    }
}

pub(super) struct Evaluator<'a> {
    symbols: &'a [Symbol],
    distance: Distance<'a>,
    budget: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(symbols: &'a [Symbol], distance: Distance<'a>) -> Self {
        Evaluator { symbols, distance, budget: DEFINITIONS_LIMIT }
    }

    /// `value` in terms of labels and undefined symbols alone.
    pub fn reduce(&mut self, value: Value) -> Result<Value> {
        let plus = self.symbol(value.plus)?;
        let minus = self.symbol(value.minus)?;
        let sum = self.add(plus, minus.negated()).ok_or_else(not_a_sum)?;
        Ok(Value { addend: sum.addend.wrapping_add(value.addend), ..sum })
    }

    /// The result of an operation, unless it needs the value of a symbol.
    pub fn combine(
        &self,
        BinaryExpr { operator, left, right }: BinaryExpr,
    ) -> Result<Option<Value>> {
        Ok(match (operator, left.as_number(), right.as_number()) {
            (_, Some(a), Some(b)) => Some(Value::number(operator.apply(a, b)?)),
            (Operator::Add, ..) => self.add(left, right),
            (Operator::Subtract, ..) => self.add(left, right.negated()),
            _ => None,
        })
    }

    fn symbol(&mut self, symbol: Option<SymbolId>) -> Result<Value> {
        let Some(symbol) = symbol else { return Ok(Value::default()) };
        let definition = &self.symbols[symbol.index()].definition;
        if matches!(definition, Definition::Equal(_) | Definition::BinaryExpr(_)) {
            let Some(left) = self.budget.checked_sub(1) else {
                bail!(
                    "a symbol is defined by itself, or through more than {DEFINITIONS_LIMIT} others"
                );
            };
            self.budget = left;
        }
        match definition {
            &Definition::Equal(value) => self.reduce(value),
            Definition::BinaryExpr(expr) => {
                let left = self.reduce(expr.left)?;
                let right = self.reduce(expr.right)?;
                self.combine(BinaryExpr { left, right, ..**expr })?.ok_or_else(not_a_sum)
            }
            _ => Ok(symbol.into()),
        }
    }

    fn add(&self, a: Value, b: Value) -> Option<Value> {
        let mut added = [a.plus, b.plus];
        let mut taken = [a.minus, b.minus];
        let mut addend = a.addend.wrapping_add(b.addend);
        for plus in &mut added {
            for minus in &mut taken {
                if let Some(distance) =
                    minus.zip(*plus).and_then(|(from, to)| self.between(from, to))
                {
                    *plus = None;
                    *minus = None;
                    addend = addend.wrapping_add(distance);
                }
            }
        }
        let one = |[a, b]: [Option<SymbolId>; 2]| a.and(b).is_none().then_some(a.or(b));
        Some(Value { plus: one(added)?, minus: one(taken)?, addend })
    }

    fn between(&self, from: SymbolId, to: SymbolId) -> Option<i64> {
        let definition = |symbol: SymbolId| &self.symbols[symbol.index()].definition;
        if from == to { Some(0) } else { (self.distance)(definition(from), definition(to)) }
    }
}

fn not_a_sum() -> Error {
    Error::new("this expression needs an address that only the linker knows")
        .with_note("an object can hold one address, less another, plus a number")
}
