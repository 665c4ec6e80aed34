//! The expressions of `print`: C's, without calls, casts and assignments. Integers are computed
//! exactly, in 128 bits, whatever their types.

use super::types::{Scalar, Type};
use super::value::{Contents, Value};
use super::{MAX_DEPTH, View};
use crate::debug::{DebugError, Result, refuse};

/// The binary operators, from those that bind least.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const PAIRS: &[&str] = &["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->"];

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | ':' | '$')
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

fn is_name(token: &str) -> bool {
    token.starts_with(is_word_char) && !is_number(token) && !token.starts_with('$')
}

fn tokens(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let is_fraction = first.is_ascii_digit() && all.last() != Some(&".");
        let length = match text.find(|c| !(is_word_char(c) || is_fraction && c == '.')) {
            Some(0) if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
            Some(0) => first.len_utf8(),
            length => length.unwrap_or(text.len()),
        };
        all.push(&text[..length]);
        text = &text[length..];
    }
    all
}

impl View<'_, '_, '_> {
    /// Whether `text` is an expression of the source's variables, and not one of addresses and symbols.
    pub fn is_source(&self, text: &str) -> bool {
        let tokens = tokens(text);
        // `*ADDRESS BYTES` has two words in a row.
        let has_size =
            tokens.windows(2).any(|pair| pair[0].ends_with(is_word_char) && is_number(pair[1]));
        let first = tokens.iter().find(|&&token| is_name(token) && token != "sizeof");
        !has_size && first.is_some_and(|name| !matches!(self.lookup(name), Ok(None)))
    }

    pub fn print(&self, text: &str) -> Result<String> {
        self.show_fully(&self.evaluate(text)?)
    }

    /// The image address and the size of an expression that lies in memory.
    pub fn extent(&self, text: &str) -> Result<(u64, u64)> {
        let value = self.evaluate(text)?;
        match value.contents {
            Contents::Memory(address) => Ok((address, value.ty.bytes())),
            Contents::Bytes(_) => refuse!("`{text}` is not in whole bytes of memory"),
        }
    }

    /// The bits that `target` has if it is given the value of `source`, unless the target is no float
    /// and the source has no variable.
    pub fn converted(&self, target: &str, source: &str) -> Result<Option<u128>> {
        let ty = self.is_source(target).then(|| self.evaluate(target)).transpose()?.map(|it| it.ty);
        let value = || self.evaluate(source);
        Ok(match ty {
            Some(Type::Scalar { kind: Scalar::Float, bytes: 4 }) => {
                Some((self.float(&value()?)? as f32).to_bits().into())
            }
            Some(Type::Scalar { kind: Scalar::Float, .. }) => {
                Some(self.float(&value()?)?.to_bits().into())
            }
            _ if self.is_source(source) => Some(self.integer(&self.decay(value()?)?)? as u128),
            _ => None,
        })
    }

    fn evaluate(&self, text: &str) -> Result<Value> {
        let tokens = tokens(text);
        let mut parser = Parser { view: self, rest: &tokens, depth: 0 };
        let value = parser.binary(0)?;
        match parser.rest.first() {
            Some(token) => refuse!("`{token}` does not belong in the expression"),
            None => Ok(value),
        }
    }

    /// What a reference refers to, or else the value itself.
    fn through_reference(&self, value: Value) -> Result<Value> {
        match value.ty {
            Type::Pointer { is_reference: true, .. } => self.dereference(&value),
            _ => Ok(value),
        }
    }

    /// An operand: an array stands for a pointer to its first element.
    fn decay(&self, value: Value) -> Result<Value> {
        match self.through_reference(value)? {
            array @ Value { ty: Type::Array { .. }, .. } => {
                self.address_of(&self.dereference(&array)?)
            }
            value => Ok(value),
        }
    }

    fn integer_value(&self, number: i128) -> Value {
        self.make(Type::NUMBER, number as u128)
    }

    fn float_value(&self, number: f64) -> Value {
        self.make(Type::DOUBLE, number.to_bits().into())
    }

    fn apply(&self, operator: &str, left: Value, right: Value) -> Result<Value> {
        let [left, right] = [self.decay(left)?, self.decay(right)?];
        let is_pointer = |value: &Value| matches!(value.ty, Type::Pointer { .. });
        let is_float = |value: &Value| matches!(value.ty, Type::Scalar { kind: Scalar::Float, .. });
        if is_float(&left) || is_float(&right) {
            let [a, b] = [self.float(&left)?, self.float(&right)?];
            return Ok(match operator {
                "+" => self.float_value(a + b),
                "-" => self.float_value(a - b),
                "*" => self.float_value(a * b),
                "/" => self.float_value(a / b),
                _ => self.integer_value(compare(operator, a, b)?),
            });
        }
        let [a, b] = [self.integer(&left)?, self.integer(&right)?];
        let step =
            |pointer| Ok::<_, DebugError>(self.dereference(pointer)?.ty.bytes().max(1) as i128);
        let moved = |pointer: &Value, to: i128| Ok(self.make(pointer.ty.clone(), to as u128));
        Ok(self.integer_value(match operator {
            "-" if is_pointer(&left) && is_pointer(&right) => (a - b) / step(&left)?,
            "+" if is_pointer(&left) => {
                return moved(&left, a.wrapping_add(b.wrapping_mul(step(&left)?)));
            }
            "-" if is_pointer(&left) => {
                return moved(&left, a.wrapping_sub(b.wrapping_mul(step(&left)?)));
            }
            "+" if is_pointer(&right) => {
                return moved(&right, b.wrapping_add(a.wrapping_mul(step(&right)?)));
            }
            "/" | "%" if b == 0 => refuse!("the divisor is zero"),
            "<<" | ">>" if !(0..128).contains(&b) => {
                refuse!("{b} is not a count of bits to shift by")
            }
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.wrapping_div(b),
            "%" => a.wrapping_rem(b),
            "<<" => a << b,
            ">>" => a >> b,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "&&" => (a != 0 && b != 0).into(),
            "||" => (a != 0 || b != 0).into(),
            _ => compare(operator, a, b)?,
        }))
    }
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Result<i128> {
    Ok(i128::from(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        "<=" => a <= b,
        ">" => a > b,
        ">=" => a >= b,
        _ => refuse!("`{operator}` takes no floats"),
    }))
}

/// Evaluates as it reads.
struct Parser<'p, 'v, 's, 'a> {
    view: &'p View<'v, 's, 'a>,
    rest: &'p [&'p str],
    depth: usize,
}

impl<'p> Parser<'p, '_, '_, '_> {
    fn next(&mut self) -> Result<&'p str> {
        let token = self.rest.split_off_first().copied();
        token.ok_or_else(|| DebugError("the rest of the expression is missing".into()))
    }

    fn eat(&mut self, wanted: &[&str]) -> Option<&'p str> {
        self.rest.first().filter(|token| wanted.contains(token))?;
        self.next().ok()
    }

    /// An expression, and the bracket that closes it.
    fn enclosed(&mut self, close: &str) -> Result<Value> {
        let value = self.binary(0)?;
        match self.eat(&[close]) {
            Some(_) => Ok(value),
            None => refuse!("a `{close}` is missing"),
        }
    }

    fn binary(&mut self, level: usize) -> Result<Value> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.eat(operators) {
            left = self.view.apply(operator, left, self.binary(level + 1)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Value> {
        if self.depth == MAX_DEPTH {
            refuse!("the expression nests too deeply");
        }
        self.depth += 1;
        let view = self.view;
        let value = match self.eat(&["-", "!", "~", "*", "&", "sizeof"]) {
            None => self.postfix()?,
            Some(operator) => {
                let operand = view.through_reference(self.unary()?)?;
                match operator {
                    "-" => view.apply("-", view.integer_value(0), operand)?,
                    "!" => view.apply("==", view.integer_value(0), operand)?,
                    "~" => view.apply("^", view.integer_value(-1), operand)?,
                    "*" => view.dereference(&operand)?,
                    "&" => view.address_of(&operand)?,
                    _ => view.integer_value(operand.ty.bytes().into()),
                }
            }
        };
        self.depth -= 1;
        Ok(value)
    }

    fn postfix(&mut self) -> Result<Value> {
        let view = self.view;
        let mut value = self.primary()?;
        while let Some(operator) = self.eat(&["[", ".", "->"]) {
            value = view.through_reference(value)?;
            if operator == "[" {
                let index = view.integer(&view.through_reference(self.enclosed("]")?)?)?;
                value = view.element(&value, index)?;
                continue;
            }
            if matches!(value.ty, Type::Pointer { .. } | Type::Array { .. }) {
                value = view.dereference(&value)?;
            }
            // Rust calls the first member of a tuple `0`, and DWARF `__0`.
            let name = self.next()?;
            let own = if is_number(name) { format!("__{name}") } else { name.into() };
            let missing = || DebugError(format!("the value has no member `{name}`"));
            value = view.member(&value, &own, 0)?.ok_or_else(missing)?;
        }
        Ok(value)
    }

    fn primary(&mut self) -> Result<Value> {
        let view = self.view;
        let machine = view.debugger.machine;
        match self.next()? {
            "(" => self.enclosed(")"),
            token if is_number(token) => {
                let integer = token
                    .strip_prefix("0x")
                    .map_or(token.parse(), |hex| i128::from_str_radix(hex, 16));
                let value = integer
                    .map(|it| view.integer_value(it))
                    .or_else(|_| token.parse().map(|it| view.float_value(it)));
                value.map_err(|_| DebugError(format!("`{token}` is not a number")))
            }
            token if is_name(token) => view
                .lookup(token)?
                .ok_or_else(|| DebugError(format!("there is no variable `{token}` here"))),
            token => match token.strip_prefix('$').and_then(|name| machine.reg_named(name)) {
                Some(reg) => Ok(view.integer_value(view.register(reg) as i128)),
                None => refuse!("`{token}` does not belong in the expression"),
            },
        }
    }
}
