//! Evaluates a script's expressions in a pass of [`addresses`](super::addresses).

use super::addresses::Pass;
use super::script::{Binary, Expr, Query, Unary};
use super::symbols::Global;

/// The result of an expression.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct Value {
    pub bits: u64,
    /// Inside an output section, `. = 0x100` is an offset, since the value is a plain number.
    pub is_address: bool,
}

impl Value {
    fn number(bits: impl Into<u64>) -> Value {
        Value { bits: bits.into(), is_address: false }
    }

    fn address(bits: u64) -> Value {
        Value { bits, is_address: true }
    }
}

/// A value, or the reason why there is none.
type Outcome<T = Value> = Result<T, String>;

impl Pass<'_> {
    pub fn evaluate(&self, expression: &Expr) -> Outcome {
        match expression {
            Expr::Number(number) => Ok(Value::number(*number)),
            Expr::Dot => Ok(Value::address(self.dot)),
            Expr::Symbol(name) => self.symbol(name),
            Expr::Query(query, name) => self.query(*query, name),
            Expr::Unary(operator, operand) => Ok(unary(*operator, self.evaluate(operand)?)),
            Expr::Binary(operator, operands) => {
                let left = self.evaluate(&operands[0])?;
                match (operator, left.bits != 0) {
                    (Binary::Both, false) => Ok(Value::number(false)),
                    (Binary::Either, true) => Ok(Value::number(true)),
                    _ => binary(*operator, left, self.evaluate(&operands[1])?),
                }
            }
            Expr::Conditional(operands) => {
                let [condition, then, otherwise] = &**operands;
                self.evaluate(if self.evaluate(condition)?.bits != 0 { then } else { otherwise })
            }
        }
    }

    /// A symbol that the script has not assigned yet has the value that the last pass left.
    fn symbol(&self, name: &str) -> Outcome {
        if let Some(&value) = self.current.symbols.get(name) {
            return Ok(value);
        }
        let Some(bits) = self.linker.global_address(name) else {
            let earlier = self.previous.symbols.get(name).copied();
            return earlier.ok_or_else(|| format!("`{name}` is not defined"));
        };
        let definition = self.linker.global(name);
        if definition.is_some_and(|at| self.linker.is_dropped(at)) {
            return Err(format!("`{name}` is in a discarded section"));
        }
        Ok(Value { bits, is_address: definition.and_then(|at| self.linker.home(at)).is_some() })
    }

    fn query(&self, query: Query, name: &str) -> Outcome {
        let region = || {
            let index = self.script.region(name);
            let found = index.and_then(|it| {
                self.current.regions.get(it).or_else(|| self.previous.regions.get(it))
            });
            found.ok_or_else(|| format!("there is no region `{name}`"))
        };
        let section = || {
            let mut all = self.current.sections.iter().chain(&self.previous.sections);
            all.find(|it| it.name == name).ok_or_else(|| format!("there is no section `{name}`"))
        };
        Ok(match query {
            Query::Defined => {
                let global = self.linker.globals.get(name);
                let is_given = matches!(global, Some(Global::Defined { .. } | Global::Address(_)));
                Value::number(is_given || self.current.symbols.contains_key(name))
            }
            Query::Address => Value::address(section()?.address),
            Query::LoadAddress => Value::address(section()?.load_address),
            Query::Size => Value::number(section()?.size),
            Query::Alignment => Value::number(section()?.align),
            Query::Origin => Value::address(region()?.origin),
            Query::Length => Value::number(region()?.length),
        })
    }
}

fn unary(operator: Unary, value: Value) -> Value {
    match operator {
        Unary::Negate => Value::number(value.bits.wrapping_neg()),
        Unary::Not => Value::number(value.bits == 0),
        Unary::Complement => Value::number(!value.bits),
        Unary::Absolute => Value::address(value.bits),
        Unary::Log2Ceil => Value::number(u64::BITS - value.bits.saturating_sub(1).leading_zeros()),
    }
}

fn binary(operator: Binary, left: Value, right: Value) -> Outcome {
    let a = left.bits;
    let b = right.bits;
    let bits = match operator {
        Binary::Divide | Binary::Remainder if b == 0 => return Err("a division by zero".into()),
        Binary::Subtract if right.is_address => return Ok(Value::number(a.wrapping_sub(b))),
        Binary::Less => return Ok(Value::number(a < b)),
        Binary::LessOrEqual => return Ok(Value::number(a <= b)),
        Binary::Greater => return Ok(Value::number(a > b)),
        Binary::GreaterOrEqual => return Ok(Value::number(a >= b)),
        Binary::Equal => return Ok(Value::number(a == b)),
        Binary::NotEqual => return Ok(Value::number(a != b)),
        Binary::Both | Binary::Either => return Ok(Value::number(b != 0)),
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide => (a as i64).wrapping_div(b as i64) as u64,
        Binary::Remainder => (a as i64).wrapping_rem(b as i64) as u64,
        Binary::Add => a.wrapping_add(b),
        Binary::Subtract => a.wrapping_sub(b),
        Binary::ShiftLeft => a.wrapping_shl(b as u32),
        Binary::ShiftRight => a.wrapping_shr(b as u32),
        Binary::And => a & b,
        Binary::Xor => a ^ b,
        Binary::Or => a | b,
        Binary::Align => align(a, b),
        Binary::Max => a.max(b),
        Binary::Min => a.min(b),
    };
    Ok(Value { bits, is_address: left.is_address || right.is_address })
}

/// Rounds up. Past the end of memory it gives the last address, where nothing fits.
pub(super) fn align(address: u64, alignment: u64) -> u64 {
    address.checked_next_multiple_of(alignment.max(1)).unwrap_or(u64::MAX)
}
