//! LLVM's bitstream container: nested blocks of records, each a code and a list of numbers, packed
//! by abbreviations that the stream itself defines. Nothing here knows what the records mean.

use std::ops::Range;

use crate::{Error, Place, Result};

/// The error for a stream that breaks the format.
#[cold]
pub(super) fn corrupt(what: &str) -> Error {
    Error::new(format!("the bitcode is corrupt: {what}"))
}

/// Where a block is. Positions are in bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub id: u32,
    /// The width of the abbreviation numbers in it.
    width: u32,
    start: usize,
    end: usize,
}

impl Extent {
    /// The run of top-level blocks in the bytes `range`.
    pub(super) fn top_level(range: Range<usize>) -> Self {
        Self { id: u32::MAX, width: 2, start: range.start * 8, end: range.end * 8 }
    }

    pub(in crate::read) fn bytes(&self) -> usize {
        (self.end - self.start) / 8
    }

    /// The byte at which the block starts.
    pub(super) fn place(&self) -> Place {
        Place::Offset(self.start as u64 / 8)
    }
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
}

/// What follows the single fields of an abbreviation.
#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Encoding),
    Blob,
}

struct Abbreviation {
    code: Encoding,
    fields: Box<[Encoding]>,
    tail: Tail,
}

/// The abbreviations that every block of a kind starts with, by the kind's id.
#[derive(Default)]
pub(super) struct BlockInfo(Vec<Vec<Abbreviation>>);

/// A record, in buffers that the next one reuses.
#[derive(Default)]
pub(super) struct Record {
    pub code: u32,
    pub numbers: Vec<u64>,
    /// The bytes of the input that the record carries, if any.
    pub blob: Range<usize>,
}

impl Record {
    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.numbers)
    }
}

/// The numbers of a record that have not been taken yet.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub &'a [u64]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// The next number, or zero: later versions of a record add fields at its end.
    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(too_short)?;
        self.0 = rest;
        Ok(*first)
    }

    pub fn take(&mut self, count: u64) -> Result<Fields<'a>> {
        self.0.split_off(..count as usize).map(Fields).ok_or_else(too_short)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The remaining numbers, each a byte.
    pub fn bytes(self) -> Vec<u8> {
        self.0.iter().map(|&byte| byte as u8).collect()
    }

    /// The name of a value, a block or a type, which the text form must be able to spell.
    pub fn name(self) -> Result<Vec<u8>> {
        let name = Some(self.bytes()).filter(|name| !name.contains(&0));
        name.ok_or_else(|| corrupt("a name holds a zero byte"))
    }

    pub fn unicode(self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }
}

#[cold]
fn too_short() -> Error {
    corrupt("a record is too short")
}

/// Decodes a number whose sign is its lowest bit.
#[inline]
pub(super) fn signed(number: u64) -> i64 {
    match (number >> 1) as i64 {
        0 if number == 1 => i64::MIN,
        magnitude if number & 1 == 1 => -magnitude,
        magnitude => magnitude,
    }
}

/// A position in the input. Past its end every bit is zero; a block checks that it stayed inside.
#[derive(Clone, Copy)]
struct Bits<'a> {
    bytes: &'a [u8],
    pos: usize,
}

impl Bits<'_> {
    /// The next 57 bits or more.
    #[inline(always)]
    fn window(&self) -> u64 {
        let start = self.pos / 8;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word),
            None => last_word(self.bytes, start),
        };
        word >> (self.pos % 8)
    }

    /// Reads at most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.window() & ((1 << width) - 1);
        self.pos += width as usize;
        value
    }

    /// Reads chunks of `width` bits, whose top bit says that another follows.
    #[inline(always)]
    fn vbr(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let mut value = chunk & (more - 1);
        let mut shift = 0;
        while chunk & more != 0 {
            chunk = self.fixed(width);
            shift = (shift + width - 1).min(63);
            value |= (chunk & (more - 1)) << shift;
        }
        value
    }

    #[inline(always)]
    fn field(&mut self, encoding: Encoding) -> u64 {
        const CHAR6: &[u8; 64] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Vbr(width) => self.vbr(width),
            Encoding::Char6 => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    fn align(&mut self) {
        self.pos = self.pos.next_multiple_of(32);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The lengths at the start of a blob of metadata strings.
pub(super) fn string_lengths(blob: &[u8]) -> impl Iterator<Item = u64> {
    let mut bits = Bits { bytes: blob, pos: 0 };
    std::iter::from_fn(move || (bits.pos < blob.len() * 8).then(|| bits.vbr(6)))
}

/// What comes next in a block.
pub(super) enum Entry {
    End,
    /// A record, which is now in the caller's buffer.
    Record,
    /// An inner block, which has been passed over.
    Block(Extent),
}

/// The input, with the abbreviations that its blocks share.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    pub bytes: &'a [u8],
    pub info: &'a BlockInfo,
}

impl<'a> Stream<'a> {
    #[inline]
    pub fn open(self, extent: Extent) -> BlockReader<'a> {
        let shared = self.info.0.get(extent.id as usize).map_or(&[][..], Vec::as_slice);
        let bits = Bits { bytes: self.bytes, pos: extent.start };
        BlockReader { bits, extent, shared, own: Vec::new() }
    }

    /// Passes each record of a block to `visit`, and gives an error the place of its record.
    #[inline]
    pub fn records(
        self,
        extent: Extent,
        record: &mut Record,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let mut block = self.open(extent);
        loop {
            let place = block.place();
            match block.next(record)? {
                Entry::End => return Ok(()),
                Entry::Record => visit(record).map_err(|error| error.at(place))?,
                Entry::Block(_) => {}
            }
        }
    }

    /// Reads the block that defines abbreviations for the others.
    pub fn block_info(self, extent: Extent) -> Result<BlockInfo> {
        const SET_BLOCK_ID: u32 = 1;
        const KNOWN_BLOCKS: usize = 64;
        let mut info = BlockInfo((0..KNOWN_BLOCKS).map(|_| Vec::new()).collect());
        let mut block = self.open(extent);
        let mut record = Record::default();
        let mut current = usize::MAX;
        loop {
            let entry = block.next(&mut record)?;
            let defined = std::mem::take(&mut block.own);
            if let Some(list) = info.0.get_mut(current) {
                list.extend(defined);
            }
            match entry {
                Entry::End => return Ok(info),
                Entry::Record if record.code == SET_BLOCK_ID => {
                    current = record.fields().or_zero() as usize
                }
                _ => {}
            }
        }
    }
}

/// Reads the entries of one block in turn.
pub(super) struct BlockReader<'a> {
    bits: Bits<'a>,
    extent: Extent,
    shared: &'a [Abbreviation],
    own: Vec<Abbreviation>,
}

impl BlockReader<'_> {
    /// The byte that has been reached.
    #[inline]
    pub fn place(&self) -> Place {
        Place::Offset(self.bits.pos.min(self.extent.end) as u64 / 8)
    }

    /// Whether there is no room left for an inner block.
    pub fn is_exhausted(&self) -> bool {
        self.bits.pos + 64 > self.extent.end
    }

    #[cold]
    fn corrupt(&self, what: &str) -> Error {
        corrupt(what).at(self.place())
    }

    #[inline]
    pub fn next(&mut self, record: &mut Record) -> Result<Entry> {
        loop {
            let entry = match self.bits.fixed(self.extent.width) {
                0 => Some(Entry::End),
                1 => Some(Entry::Block(self.inner_block()?)),
                2 => self.define_abbreviation().map(|()| None)?,
                3 => self.plain_record(record).map(|()| Some(Entry::Record))?,
                number => self
                    .abbreviated_record(number as usize - 4, record)
                    .map(|()| Some(Entry::Record))?,
            };
            if self.bits.pos > self.extent.end {
                return Err(self.corrupt("a record runs past the end of its block"));
            }
            if let Some(entry) = entry {
                return Ok(entry);
            }
        }
    }

    /// Checks the length of a list against what is left, so that a false one costs no memory.
    #[inline(always)]
    fn length(&self, length: u64) -> Result<usize> {
        match length <= self.extent.end.saturating_sub(self.bits.pos) as u64 {
            true => Ok(length as usize),
            false => Err(self.corrupt("a list is longer than its block")),
        }
    }

    #[inline(always)]
    fn plain_record(&mut self, record: &mut Record) -> Result<()> {
        record.code = self.bits.vbr(6) as u32;
        let length = self.bits.vbr(6);
        let length = self.length(length)?;
        let mut bits = self.bits;
        record.numbers.clear();
        record.numbers.extend((0..length).map(|_| bits.vbr(6)));
        self.bits = bits;
        Ok(())
    }

    #[inline(always)]
    fn abbreviated_record(&mut self, number: usize, record: &mut Record) -> Result<()> {
        let found = self.shared.get(number).or_else(|| self.own.get(number - self.shared.len()));
        let abbreviation = found.ok_or_else(|| self.corrupt("an abbreviation is not defined"))?;
        let mut bits = self.bits;
        record.code = bits.field(abbreviation.code) as u32;
        record.numbers.clear();
        record.numbers.extend(abbreviation.fields.iter().map(|&field| bits.field(field)));
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(element) => {
                let length = self.length(bits.vbr(6))?;
                record.numbers.extend((0..length).map(|_| bits.field(element)));
            }
            Tail::Blob => {
                let length = self.length(bits.vbr(6))?;
                bits.align();
                record.blob = bits.pos / 8..bits.pos / 8 + length;
                bits.pos += length * 8;
                bits.align();
            }
        }
        self.bits = bits;
        Ok(())
    }

    fn inner_block(&mut self) -> Result<Extent> {
        let id = self.bits.vbr(8) as u32;
        let width = self.bits.vbr(4);
        self.bits.align();
        let length = self.bits.fixed(32) as usize * 32;
        let start = self.bits.pos;
        let end = self.bits.pos + length;
        if end > self.bits.bytes.len() * 8 {
            return Err(
                Error::new("the bitcode is cut short: a block runs past its end").at(self.place())
            );
        }
        if !(2..=32).contains(&width) {
            return Err(self.corrupt("a block has a bad header"));
        }
        self.bits.pos = end;
        Ok(Extent { id, width: width as u32, start, end })
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        /// Far more than LLVM uses. Literals take no bits, so each use of a long one would be cheap
        /// to write and expensive to read.
        const MAX_FIELDS: u64 = 128;
        let mut fields = Vec::new();
        let mut tail = Tail::None;
        let mut left = Some(self.bits.vbr(5)).filter(|&count| count <= MAX_FIELDS).unwrap_or(0);
        while left > 0 {
            left -= 1;
            match (self.operand(), left) {
                (Operand::Single(encoding), _) => fields.push(encoding),
                (Operand::Blob, 0) => tail = Tail::Blob,
                (Operand::Array, 1) => match self.operand() {
                    Operand::Single(Encoding::Literal(_)) => return Err(self.bad_abbreviation()),
                    Operand::Single(element) => (tail, left) = (Tail::Array(element), 0),
                    _ => return Err(self.bad_abbreviation()),
                },
                _ => return Err(self.bad_abbreviation()),
            }
        }
        let (&code, fields) = fields.split_first().ok_or_else(|| self.bad_abbreviation())?;
        self.own.push(Abbreviation { code, fields: fields.into(), tail });
        Ok(())
    }

    fn bad_abbreviation(&self) -> Error {
        self.corrupt("an abbreviation is malformed")
    }

    fn operand(&mut self) -> Operand {
        if self.bits.fixed(1) == 1 {
            return Operand::Single(Encoding::Literal(self.bits.vbr(8)));
        }
        match self.bits.fixed(3) {
            kind @ (1 | 2) => match self.bits.vbr(5) {
                0 => Operand::Single(Encoding::Fixed(0)),
                width @ 1..=32 if kind == 1 => Operand::Single(Encoding::Fixed(width as u32)),
                width @ 2..=32 => Operand::Single(Encoding::Vbr(width as u32)),
                _ => Operand::Invalid,
            },
            3 => Operand::Array,
            4 => Operand::Single(Encoding::Char6),
            5 => Operand::Blob,
            _ => Operand::Invalid,
        }
    }
}

/// A part of an abbreviation's definition.
enum Operand {
    Single(Encoding),
    Array,
    Blob,
    Invalid,
}
