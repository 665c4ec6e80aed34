//! Reads the directives that lay down data and padding.

use dagsmith_desc::ByteOrder;
use dagsmith_ir::{Error, Result, bail};
use rustc_apfloat::Float;

use super::expression::parse_numeral;
use super::{AsmParser, Cursor};
use crate::binary::{BinaryExpr, Filling, Operator, Padding, check_width};
use crate::streamer::Streamer;
use crate::symbol::Value;

/// The largest alignment is two to this power.
const ALIGN_BITS: u32 = 32;
/// So many bytes of filling cost as much as one of text.
const FILL_PER_BYTE: u64 = 8;
/// Longer runs of zeros are not stored.
const STORED_ZEROS: u64 = 4096;

impl AsmParser<'_> {
    pub(super) fn integers(&mut self, cursor: &mut Cursor, width: u8) -> Result<()> {
        cursor.list(|cursor| {
            if let Some((value, modifier)) = self.data_part(cursor)? {
                self.out.part(&self.machines.current(), value, modifier, width);
                return Ok(());
            }
            let (value, operator) = self.expression_with_operator(cursor)?;
            if let Some(operator) = operator {
                return self.relocated_integer(value, &operator, width);
            }
            value.as_number().map_or(Ok(()), |number| check_width(number, 8 * width))?;
            self.out.value(value, width);
            Ok(())
        })
    }

    /// A datum whose symbol has an operator, as in `f@GOTPCREL`.
    fn relocated_integer(&mut self, mut value: Value, operator: &str, width: u8) -> Result<()> {
        let target = self.machines.current().target();
        let mut rows = target.object.data_operators.iter();
        let row = rows.find(|row| row.name.eq_ignore_ascii_case(operator) && row.bits == 8 * width);
        let Some(row) = row else {
            bail!("{} has no relocation for `@{operator}` in {width} bytes", target.name)
        };
        // `f@PLT - .` only spells out what that relocation does.
        if let Some(from) = value.minus
            && target.object.plt_relocation.is_some_and(|(_, number)| number == row.relocation)
            && let ahead = Value::distance(from, self.out.here())
            && let Some(ahead) = self.out.early_number(ahead)
        {
            value = Value { minus: None, addend: value.addend.wrapping_add(ahead), ..value };
        }
        self.out.relocate(value, row.relocation);
        self.out.number(0, width);
        Ok(())
    }

    /// `.octa`: a number of more than 64 bits must be written out.
    pub(super) fn wide_integers(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.list(|cursor| {
            let mut ahead = cursor.clone();
            let number = match parse_numeral(ahead.word()).filter(|number| number >> 63 != 0) {
                Some(number) => {
                    *cursor = ahead;
                    number
                }
                None => self.number(cursor)? as u128,
            };
            self.wide_number(number, 16);
            Ok(())
        })
    }

    fn wide_number(&mut self, number: u128, width: usize) {
        match self.out.order() {
            ByteOrder::Little => self.out.bytes(&number.to_le_bytes()[..width]),
            ByteOrder::Big => self.out.bytes(&number.to_be_bytes()[16 - width..]),
        }
    }

    pub(super) fn floats<F: Float>(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.list(|cursor| {
            let text =
                cursor.take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '+' | '-'));
            let number = match &*text.trim_start_matches('+').to_ascii_lowercase() {
                "nan" => F::NAN,
                "inf" | "infinity" => F::INFINITY,
                "-inf" | "-infinity" => -F::INFINITY,
                text => text.parse().map_err(|_| Error::new("expected a decimal number"))?,
            };
            self.wide_number(number.to_bits(), F::BITS / 8);
            Ok(())
        })
    }

    /// Strings with a zero at their end, whose bytes are widened to `width`.
    pub(super) fn wide_strings(&mut self, cursor: &mut Cursor, width: u8) -> Result<()> {
        cursor.list(|cursor| {
            for byte in cursor.string()?.into_iter().chain([0]) {
                self.out.number(byte.into(), width);
            }
            Ok(())
        })
    }

    pub(super) fn lebs(&mut self, cursor: &mut Cursor, signed: bool) -> Result<()> {
        cursor.list(|cursor| {
            let value = self.expression(cursor)?;
            self.out.leb(value, signed);
            Ok(())
        })
    }

    pub(super) fn strings(&mut self, cursor: &mut Cursor, ending: &[u8]) -> Result<()> {
        cursor.list(|cursor| {
            self.out.bytes(&cursor.string()?);
            while cursor.rest().starts_with('"') {
                self.out.bytes(&cursor.string()?);
            }
            self.out.bytes(ending);
            Ok(())
        })
    }

    /// The number after the next comma. It may be left out even if more follow.
    fn next_number(&mut self, cursor: &mut Cursor) -> Result<Option<i64>> {
        let given = cursor.eat(",") && !cursor.rest().starts_with(',');
        given.then(|| self.number(cursor)).transpose()
    }

    fn next_byte(&mut self, cursor: &mut Cursor) -> Result<Option<u8>> {
        self.next_number(cursor)?
            .map(|number| check_width(number, 8).map(|()| number as u8))
            .transpose()
    }

    pub(super) fn space(&mut self, cursor: &mut Cursor, width: u8) -> Result<()> {
        let count = self.expression(cursor)?;
        let number = self.next_number(cursor)?.unwrap_or(0);
        check_width(number, 8 * width)?;
        self.repeated(count, number as u32, width)
    }

    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result<()> {
        let count = self.expression(cursor)?;
        let width @ 0..=8 = self.next_number(cursor)?.unwrap_or(1) else {
            bail!("`.fill` repeats at most 8 bytes")
        };
        // Only the low four bytes of the value count.
        let number = self.next_number(cursor)?.unwrap_or(0) as u32;
        self.repeated(count, number, width as u8)
    }

    /// So many bytes of instructions that do nothing. The length of the longest may follow.
    pub(super) fn nops(&mut self, cursor: &mut Cursor) -> Result<()> {
        let count = self.expression(cursor)?;
        self.next_number(cursor)?;
        self.out.repeat(count, Filling { bits: None, width: 1 });
        Ok(())
    }

    fn repeated(&mut self, count: Value, number: u32, width: u8) -> Result<()> {
        let Some(count) = self.out.early_number(count) else {
            if width != 0 {
                self.out.repeat(count, Filling { bits: Some(number), width });
            }
            return Ok(());
        };
        let Ok(count) = u64::try_from(count) else { bail!("{count} is out of range here") };
        let len = count.saturating_mul(width.into());
        if number == 0 || width == 0 {
            self.input.charge(if len < STORED_ZEROS { len / FILL_PER_BYTE } else { 0 })?;
            self.out.zeros(len);
        } else {
            self.input.charge(len / FILL_PER_BYTE)?;
            let mut element = Vec::new();
            dagsmith_desc::Encoding { bits: number.into(), len: width }
                .write(self.out.order(), &mut element);
            self.out.bytes(&element.repeat(count as usize));
        }
        Ok(())
    }

    pub(super) fn byte_alignment(&mut self, cursor: &mut Cursor) -> Result<u64> {
        let align = self.bounded::<u64>(cursor)?.max(1);
        if !align.is_power_of_two() || align.ilog2() > ALIGN_BITS {
            bail!("an alignment must be a power of two, up to 2^{ALIGN_BITS}");
        }
        Ok(align)
    }

    /// With `power`, the first number is an exponent of two. The filling has `width` bytes.
    pub(super) fn align(&mut self, cursor: &mut Cursor, power: bool, width: u8) -> Result<()> {
        let align = match power.then(|| self.bounded(cursor)).transpose()? {
            Some(bits @ 0..=ALIGN_BITS) => 1 << bits,
            Some(_) => bail!("an alignment can be at most 2^{ALIGN_BITS}"),
            None => self.byte_alignment(cursor)?,
        };
        let fill = self.next_number(cursor)?;
        fill.map_or(Ok(()), |fill| check_width(fill, 8 * width))?;
        let max_bytes = self
            .next_number(cursor)?
            .and_then(|max_bytes| u32::try_from(max_bytes).ok())
            .filter(|&max_bytes| max_bytes != 0);
        let max_bytes = max_bytes.unwrap_or(u32::MAX);
        let Some(fill) = fill.filter(|_| width > 1) else {
            self.out.pad(Padding { align, fill: fill.map(|byte| byte as u8), max_bytes });
            return Ok(());
        };
        let offset = self.out.aligned_offset(align);
        let mut apply =
            |left, operator, right| self.out.combine(BinaryExpr { operator, left, right });
        let gap = apply(offset.negated(), Operator::And, Value::number(align as i64 - 1))?;
        let is_short = apply(gap, Operator::LessOrEqual, Value::number(max_bytes.into()))?;
        let gap = apply(gap, Operator::And, is_short)?;
        let odd = apply(gap, Operator::Remainder, Value::number(width.into()))?;
        let count = apply(gap, Operator::Divide, Value::number(width.into()))?;
        self.repeated(odd, 0, 1)?;
        self.repeated(count, fill as u32, width)
    }

    pub(super) fn origin(&mut self, cursor: &mut Cursor) -> Result<()> {
        let offset = self.expression(cursor)?;
        let fill = self.next_byte(cursor)?.unwrap_or(0);
        self.out.origin(offset, fill);
        Ok(())
    }

    /// Reads `place, NAME` and perhaps `, expression`, which asks the linker for a relocation.
    pub(super) fn relocation(&mut self, cursor: &mut Cursor) -> Result<()> {
        /// The relocation that only keeps a symbol alive, which is number 0 on every target.
        const NONE: (&str, u32) = ("BFD_RELOC_NONE", 0);
        let place = self.expression(cursor)?;
        cursor.expect(",")?;
        let name = cursor.word();
        let format = self.machines.current().target().object;
        let offsets = format.thread_offsets.iter().map(|it| (it.name, it.number));
        let named = format.relocation_names.iter().chain(&format.plt_relocation).chain([&NONE]);
        let mut known = named.copied().chain(offsets);
        let Some((_, number)) = known.find(|(own, _)| *own == name) else {
            bail!("`.reloc` does not support `{name}`")
        };
        let target = if cursor.eat(",") { self.expression(cursor)? } else { Value::number(0) };
        self.out.relocate_at(place, target, number);
        Ok(())
    }

    /// The contents of the file whose name is next.
    pub(super) fn read_file(&mut self, cursor: &mut Cursor) -> Result<Vec<u8>> {
        let name = cursor.string()?;
        self.includes.read(&String::from_utf8_lossy(&name))
    }

    pub(super) fn include_bytes(&mut self, cursor: &mut Cursor) -> Result<()> {
        let contents = self.read_file(cursor)?;
        let skip = self.next_number(cursor)?.unwrap_or(0);
        let count = self.next_number(cursor)?;
        let rest = usize::try_from(skip).ok().and_then(|skip| contents.get(skip..));
        let part = rest.and_then(|rest| {
            count.map_or(Some(rest), |count| rest.get(..usize::try_from(count).ok()?))
        });
        let Some(part) = part else { bail!("the file has only {} bytes", contents.len()) };
        self.out.bytes(part);
        Ok(())
    }
}
