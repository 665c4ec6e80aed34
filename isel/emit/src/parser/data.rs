//! Reads the directives that lay down data and padding.

use dagsmith_ir::{Error, Result, bail};

use super::{AsmParser, Cursor};
use crate::binary::{Padding, check_width};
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
            let value = self.expression(cursor)?;
            value.as_number().map_or(Ok(()), |number| check_width(number, 8 * width))?;
            self.out.value(value, width);
            Ok(())
        })
    }

    pub(super) fn floats(&mut self, cursor: &mut Cursor, width: u8) -> Result<()> {
        cursor.list(|cursor| {
            let text =
                cursor.take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '+' | '-'));
            let bits = if width == 4 {
                text.parse().map(|number: f32| number.to_bits().into())
            } else {
                text.parse().map(f64::to_bits)
            };
            self.out.number(bits.map_err(|_| Error::new("expected a decimal number"))?, width);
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

    pub(super) fn space(&mut self, cursor: &mut Cursor) -> Result<()> {
        let count = self.bounded(cursor)?;
        let byte = self.next_byte(cursor)?.unwrap_or(0);
        self.repeated(count, byte.into(), 1)
    }

    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result<()> {
        let count = self.bounded(cursor)?;
        let width @ 0..=8 = self.next_number(cursor)?.unwrap_or(1) else {
            bail!("`.fill` repeats at most 8 bytes")
        };
        // Only the low four bytes of the value count.
        let number = self.next_number(cursor)?.unwrap_or(0) as u32;
        self.repeated(count, number.into(), width as u8)
    }

    fn repeated(&mut self, count: u64, number: u64, width: u8) -> Result<()> {
        let len = count.saturating_mul(width.into());
        if number == 0 || width == 0 {
            self.input.charge(if len < STORED_ZEROS { len / FILL_PER_BYTE } else { 0 })?;
            self.out.zeros(len);
        } else {
            self.input.charge(len / FILL_PER_BYTE)?;
            let mut element = Vec::new();
            dagsmith_desc::Encoding { bits: number, len: width }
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

    /// With `power`, the first number is an exponent of two.
    pub(super) fn align(&mut self, cursor: &mut Cursor, power: bool) -> Result<()> {
        let align = match power.then(|| self.bounded(cursor)).transpose()? {
            Some(bits @ 0..=ALIGN_BITS) => 1 << bits,
            Some(_) => bail!("an alignment can be at most 2^{ALIGN_BITS}"),
            None => self.byte_alignment(cursor)?,
        };
        let fill = self.next_byte(cursor)?;
        let max_bytes = self
            .next_number(cursor)?
            .and_then(|max_bytes| u32::try_from(max_bytes).ok())
            .filter(|&max_bytes| max_bytes != 0);
        self.out.pad(Padding { align, fill, max_bytes: max_bytes.unwrap_or(u32::MAX) });
        Ok(())
    }

    pub(super) fn origin(&mut self, cursor: &mut Cursor) -> Result<()> {
        let offset = self.expression(cursor)?;
        let fill = self.next_byte(cursor)?.unwrap_or(0);
        self.out.origin(offset, fill);
        Ok(())
    }

    /// Reads `., NAME` and perhaps `, expression`, which asks the linker for a relocation here.
    pub(super) fn relocation(&mut self, cursor: &mut Cursor) -> Result<()> {
        /// The relocation that only keeps a symbol alive, which is number 0 on every target.
        const NONE: (&str, u32) = ("BFD_RELOC_NONE", 0);
        cursor.expect(".")?;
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
        self.out.relocate(target, number);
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
