//! Integer and floating-point literals.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::Parser;
use crate::limits::LITERAL_DIGITS;
use crate::{Constant, FloatKind, Result, Type};

impl Parser<'_> {
    /// Reads a literal of the integer type `ty`. As in LLVM, excess bits are dropped.
    pub(super) fn int_literal(&mut self, ty: Type) -> Result<Constant> {
        if let Some(value) = self.eat_digits(0) {
            return Ok(Constant::int(ty, value as i64));
        }
        let word = self.peek_word();
        if word.len() > LITERAL_DIGITS && word[1] != b'0' {
            let message = format!("a decimal number may have at most {LITERAL_DIGITS} digits");
            return Err(self.error(message));
        }
        let literal = self.keyword("an integer", |word| match word {
            [b'u', b'0', b'x', digits @ ..] => Some(Integer::positive(hex_words(digits)?)),
            [b's', b'0', b'x', digits @ ..] => Some(Integer::signed(hex_words(digits)?)),
            [b'-', digits @ ..] => Some(Integer::negative(decimal_words(digits)?)),
            digits => Some(Integer::positive(decimal_words(digits)?)),
        })?;
        Ok(Constant::filled(ty, &literal.words, literal.fill))
    }

    pub(super) fn float_literal(&mut self, kind: FloatKind) -> Result<Constant> {
        let rest = self.rest();
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b".+-".contains(byte);
        let literal = &rest[..rest.iter().take_while(is_part).count()];
        let Some(bits) = float_bits(literal, kind) else {
            return Err(self.expected(&format!("a constant of type `{}`", kind.name())));
        };
        self.advance(literal.len());
        Ok(Constant::from_words(Type::float(kind), &[bits as u64, (bits >> 64) as u64]))
    }
}

/// A two's complement number, low word first, that goes on with `fill` for ever.
struct Integer {
    words: Vec<u64>,
    fill: u64,
}

impl Integer {
    fn positive(words: Vec<u64>) -> Self {
        Self { words, fill: 0 }
    }

    fn negative(mut words: Vec<u64>) -> Self {
        let mut carry = true;
        for word in words.iter_mut() {
            (*word, carry) = (!*word).overflowing_add(carry.into());
        }
        Self { words, fill: if carry { 0 } else { u64::MAX } }
    }

    /// The highest bit that is set is the sign.
    fn signed(mut words: Vec<u64>) -> Self {
        let Some(top) = words.iter().rposition(|&word| word != 0) else {
            return Self::positive(words);
        };
        words.truncate(top + 1);
        words[top] |= u64::MAX << words[top].ilog2();
        Self { words, fill: u64::MAX }
    }
}

fn small_number(digits: &[u8], radix: u32) -> Option<u64> {
    let add =
        |sum, &digit| Some(sum * u64::from(radix) + u64::from(char::from(digit).to_digit(radix)?));
    digits.iter().try_fold(0, add)
}

fn hex_words(digits: &[u8]) -> Option<Vec<u64>> {
    digits.first()?;
    digits.rchunks(16).map(|chunk| small_number(chunk, 16)).collect()
}

fn decimal_words(digits: &[u8]) -> Option<Vec<u64>> {
    if !(1..=LITERAL_DIGITS).contains(&digits.len()) {
        return None;
    }
    let mut words = Vec::new();
    for chunk in digits.chunks(19) {
        let scale = 10u128.pow(chunk.len() as u32);
        let mut carry = small_number(chunk, 10)?;
        for word in &mut words {
            let product = u128::from(*word) * scale + u128::from(carry);
            *word = product as u64;
            carry = (product >> 64) as u64;
        }
        if carry != 0 {
            words.push(carry);
        }
    }
    Some(words)
}

fn float_bits(literal: &[u8], kind: FloatKind) -> Option<u128> {
    let hex = |digits: &[u8], bits: u32| {
        let value = u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        (value.leading_zeros() >= 128 - bits).then_some(value)
    };
    match (literal, kind) {
        ([b'f', b'0', b'x', digits @ ..], _)
        | ([b'0', b'x', b'H', digits @ ..], FloatKind::Half)
        | ([b'0', b'x', b'R', digits @ ..], FloatKind::BFloat)
        | ([b'0', b'x', b'K', digits @ ..], FloatKind::Fp80) => hex(digits, kind.bits()),
        // These two are written low word first.
        ([b'0', b'x', b'L', digits @ ..], FloatKind::Fp128)
        | ([b'0', b'x', b'M', digits @ ..], FloatKind::DoubleDouble) => {
            Some(hex(digits, 128)?.rotate_left(if digits.len() > 16 { 64 } else { 0 }))
        }
        ([b'0', b'x', digits @ ..], _) => Some(from_double(hex(digits, 64)? as u64, kind)),
        (b"+qnan", _) => Some(from_double(0x7ff8 << 48, kind)),
        (b"-qnan", _) => Some(from_double(0xfff8 << 48, kind)),
        _ if literal.contains(&b'.') || literal.ends_with(b"inf") => {
            let text = str::from_utf8(literal).ok()?;
            Some(from_double(text.parse::<f64>().ok()?.to_bits(), kind))
        }
        _ => None,
    }
}

/// The bits in format `kind` of the number that a double's bits stand for.
fn from_double(bits: u64, kind: FloatKind) -> u128 {
    fn convert<T: Float>(bits: u64) -> u128
    where
        Double: FloatConvert<T>,
    {
        let value = Double::from_bits(bits.into());
        let converted = value.convert(&mut false).value.to_bits();
        // A conversion makes a NaN quiet, but a literal means the bits as they are.
        let quiet = 1 << (T::PRECISION - 2);
        let has_payload = converted & (quiet - 1) != 0;
        if value.is_signaling() && has_payload { converted & !quiet } else { converted }
    }
    match kind {
        FloatKind::Half => convert::<Half>(bits),
        FloatKind::BFloat => convert::<BFloat>(bits),
        FloatKind::Float => convert::<Single>(bits),
        FloatKind::Double | FloatKind::DoubleDouble => bits.into(),
        FloatKind::Fp80 => convert::<X87DoubleExtended>(bits),
        FloatKind::Fp128 => convert::<Quad>(bits),
    }
}
