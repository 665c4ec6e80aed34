//! Reads expressions, with the operators and the precedence of GNU as.

use dagsmith_desc::object::{Base, DataAction};
use dagsmith_desc::{Modifier, Operand, SymbolOperand};
use dagsmith_ir::{Error, Result, bail};

use super::{AsmParser, Cursor};
use crate::binary::{BinaryExpr, Operator};
use crate::streamer::Streamer;
use crate::symbol::Value;

/// How deeply brackets and signs may nest.
const DEPTH_LIMIT: u32 = 128;

/// Each operator with how tightly it binds. One that starts another comes after it.
const OPERATORS: &[(&str, u8, Operator)] = &[
    ("<<", 6, Operator::ShiftLeft),
    (">>", 6, Operator::ShiftRight),
    ("||", 1, Operator::Either),
    ("&&", 2, Operator::Both),
    ("==", 3, Operator::Equal),
    ("!=", 3, Operator::Unequal),
    ("<>", 3, Operator::Unequal),
    ("<=", 3, Operator::LessOrEqual),
    (">=", 3, Operator::GreaterOrEqual),
    ("<", 3, Operator::Less),
    (">", 3, Operator::Greater),
    ("+", 4, Operator::Add),
    ("-", 4, Operator::Subtract),
    ("|", 5, Operator::Or),
    ("&", 5, Operator::And),
    ("^", 5, Operator::Xor),
    ("!", 5, Operator::OrNot),
    ("*", 6, Operator::Multiply),
    ("/", 6, Operator::Divide),
    ("%", 6, Operator::Remainder),
];

impl AsmParser<'_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor) -> Result<Value> {
        match self.expression_with_operator(cursor)? {
            (value, None) => Ok(value),
            (_, Some(operator)) => bail!("`@{operator}` cannot stand here"),
        }
    }

    /// An expression, and the word after an `@` that follows one of its symbols.
    pub(super) fn expression_with_operator(
        &mut self,
        cursor: &mut Cursor,
    ) -> Result<(Value, Option<String>)> {
        let start = cursor.clone();
        self.operator = None;
        let value = self.binary(cursor, 0, 0)?;
        cursor.blame(&start);
        Ok((value, self.operator.take()))
    }

    /// An expression whose value is needed at once.
    pub(super) fn number(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let value = self.expression(cursor)?;
        self.out
            .early_number(value)
            .ok_or_else(|| Error::new("this must be a number that is known here"))
    }

    /// Such a number, within the range of `T`.
    pub(super) fn bounded<T: TryFrom<i64>>(&mut self, cursor: &mut Cursor) -> Result<T> {
        let number = self.number(cursor)?;
        T::try_from(number).map_err(|_| Error::new(format!("{number} is out of range here")))
    }

    /// An instruction's operand: an expression, which a relocation operator may enclose.
    pub(super) fn operand(&mut self, text: &str) -> Result<Operand> {
        let format = self.machines.current().target().object;
        let enclosed = format.modifiers.iter().zip(0..).skip(1).find_map(|(info, index)| {
            let [before, after] = info.spelling?;
            let rest = text.strip_prefix(before)?;
            let (inside, end) = rest.split_at_checked(rest.len().checked_sub(after.len())?)?;
            // `lo8(-(a)+(b))` is not `lo8(-(` and `))` around something.
            let is_whole = closing_bracket(inside).is_none();
            (is_whole && end.eq_ignore_ascii_case(after)).then_some((Modifier(index), inside))
        });
        let (mut modifier, text) = enclosed.unwrap_or((Modifier::NONE, text));
        let mut cursor = Cursor::new(text);
        self.location_bias = format.location_bias.into();
        let value = self.expression_with_operator(&mut cursor);
        self.location_bias = 0;
        let (value, word) = value?;
        cursor.finish()?;
        // A call goes through the procedure linkage table whenever it must.
        if let Some(word) = word.filter(|word| !word.eq_ignore_ascii_case("plt")) {
            let is_it = |after: &str| after.eq_ignore_ascii_case(&format!("@{word}"));
            let mut spellings = format.modifiers.iter().map(|info| info.spelling);
            match spellings.position(|it| matches!(it, Some(["", after]) if is_it(after))) {
                Some(index) if modifier == Modifier::NONE => modifier = Modifier(index as u8),
                _ => bail!("`@{word}` cannot stand here"),
            }
        }
        let operator = format.modifier(modifier);
        if let (Some(number), Base::Address) = (value.as_number(), operator.base) {
            return Ok(Operand::Imm((operator.part)(number)));
        }
        let (symbol, offset) = match (value.plus, value.minus, i32::try_from(value.addend)) {
            (Some(symbol), None, Ok(offset)) => (symbol, offset),
            _ => {
                let symbol = self.out.new_label();
                self.out.equate(symbol, value);
                (symbol, 0)
            }
        };
        Ok(Operand::Symbol(SymbolOperand { symbol, modifier, offset }))
    }

    /// Reads an expression under an operator that data may have, such as `lo8(x)`, if one is next.
    pub(super) fn data_part(&mut self, cursor: &mut Cursor) -> Result<Option<(Value, Modifier)>> {
        let format = self.machines.current().target().object;
        for row in format.data_relocations {
            if let DataAction::Part(modifier) = row.action
                && let Some([before, after]) = format.modifier(modifier).spelling
                && cursor.eat(before)
            {
                let value = self.expression(cursor)?;
                cursor.expect(after)?;
                return Ok(Some((value, modifier)));
            }
        }
        Ok(None)
    }

    /// Operations that bind tighter than `floor`.
    fn binary(&mut self, cursor: &mut Cursor, floor: u8, depth: u32) -> Result<Value> {
        let mut left = self.unary(cursor, depth)?;
        while !cursor.at_end()
            && let Some(&(token, strength, operator)) =
                OPERATORS.iter().find(|(token, ..)| cursor.rest().starts_with(token))
            && strength > floor
        {
            cursor.eat(token);
            let right = self.binary(cursor, strength, depth + 1)?;
            left = self.out.combine(BinaryExpr { operator, left, right })?;
        }
        Ok(left)
    }

    fn unary(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Value> {
        if depth > DEPTH_LIMIT {
            bail!("this expression nests more than {DEPTH_LIMIT} deep");
        }
        let Some(sign @ (b'-' | b'+' | b'~' | b'!' | b'(')) = cursor.rest().bytes().next() else {
            return self.atom(cursor);
        };
        cursor.take(1);
        if sign == b'(' {
            let inside = self.binary(cursor, 0, depth + 1)?;
            return cursor.expect(")").map(|()| inside);
        }
        let right = self.unary(cursor, depth + 1)?;
        let mut apply = |operator, left| {
            self.out.combine(BinaryExpr { operator, left: Value::number(left), right })
        };
        match sign {
            b'-' => Ok(right.negated()),
            b'~' => apply(Operator::Xor, -1),
            b'!' => apply(Operator::Equal, 0).map(Value::negated),
            _ => Ok(right),
        }
    }

    fn atom(&mut self, cursor: &mut Cursor) -> Result<Value> {
        if let Some(character) = cursor.character() {
            return Ok(Value::number(character.into()));
        }
        if cursor.rest().starts_with(|c: char| c.is_ascii_digit()) {
            return self.numeral(cursor.word());
        }
        let Some(name) = cursor.symbol()? else {
            return Err(cursor.expected("a number or a symbol"));
        };
        if cursor.eat("@") && self.operator.replace(cursor.word().into()).is_some() {
            bail!("an expression can have only one `@`");
        }
        if name == "." {
            return Ok(Value::offset(self.out.here(), self.location_bias));
        }
        Ok(self.constant(&name).map_or_else(|| self.out.named(&name).into(), Value::number))
    }

    /// The number that `name` stands for at this point.
    pub(super) fn constant(&self, name: &str) -> Option<i64> {
        match self.out.find(name).map(|symbol| self.out.symbol_info(symbol)) {
            Some(symbol) if symbol.is_defined() => symbol.number(),
            _ => self.definitions.constants.get(name).copied().or_else(|| {
                let predefined = self.machines.predefined();
                predefined.iter().find(|row| row.0 == name).map(|row| row.1)
            }),
        }
    }

    /// A number, or a reference to a numbered label.
    fn numeral(&mut self, word: &str) -> Result<Value> {
        if let Some(number) = word.strip_suffix(['b', 'f']).and_then(|digits| digits.parse().ok()) {
            let label = self.definitions.numbered.entry(number).or_default();
            if word.ends_with('f') {
                return Ok((*label.ahead.get_or_insert_with(|| self.out.new_label())).into());
            }
            return label
                .behind
                .map(Value::from)
                .ok_or_else(|| Error::new(format!("no label `{number}` comes before `{word}`")));
        }
        let number = parse_numeral(word).and_then(|number| u64::try_from(number).ok());
        number
            .map(|number| Value::number(number as i64))
            .ok_or_else(|| Error::new(format!("`{word}` is not a number of at most 64 bits")))
    }
}

pub(super) fn parse_numeral(word: &str) -> Option<u128> {
    // Headers that C shares with assembly have C's suffixes.
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let parsed = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u128::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => u128::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u128::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    parsed.ok()
}

/// The offset of the first `)` in `text` that closes no bracket of its own, outside quotes.
fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return Some(at),
            b')' => depth -= 1,
            _ => {}
        }
        at += super::statements::literal_len(&text.as_bytes()[at..]);
    }
    None
}
