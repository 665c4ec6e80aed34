//! Instructions whose length depends on their operands.
//!
//! Such an instruction still has a format of named fields. The format's [`Codec`] turns the fields
//! into bytes and back, so it is the only code that knows about prefixes and optional parts.

use crate::{ByteOrder, Format};

type Reader = fn(&[u8], &Fields) -> Option<(Fields, usize)>;

/// How the fields of a format become bytes, and back. See [`formats!`](crate::formats).
#[derive(Debug)]
pub struct Codec {
    /// The bytes of an instruction, unless its fields cannot be together.
    pub write: fn(&Fields) -> Option<Bytes>,
    /// The fields that some bytes start with, and their length. It is asked about one instruction
    /// at a time, and gets that one's fixed bits and the widths of its numbers.
    pub read: Reader,
    /// What `{@}` stands for in a syntax: the spellings of an address, of which the last has all
    /// its parts. The first is printed that leaves out only parts which are a constant register
    /// or have no bit set.
    pub addresses: &'static [&'static str],
}

/// An instruction as a codec sees it.
#[derive(Clone, Copy, Default, Debug)]
pub struct Fields {
    /// The fields that have bits in the format.
    pub word: u64,
    /// The immediates whose fields have none, in the order of the operands.
    pub numbers: [Number; 2],
}

/// An immediate that is kept apart from the instruction word.
#[derive(Clone, Copy, Default, Debug)]
pub struct Number {
    /// Its bits, sign-extended.
    pub value: i64,
    /// How many it has; zero if the instruction has no such number.
    pub bits: u8,
    /// A symbol stands for it, so it needs all of its bits.
    pub open: bool,
}

/// Where a number lies in the bytes of its instruction.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[non_exhaustive]
pub struct Site {
    /// Its first byte.
    pub offset: u8,
    /// How many bytes it has.
    pub len: u8,
    /// It is a distance from the end of the instruction.
    pub relative: bool,
}

/// The bytes of one instruction, of which there are at most 16.
#[derive(Clone, Copy, Default, Debug)]
pub struct Bytes {
    data: [u8; Format::MAX_BYTES],
    len: u8,
    pub(crate) sites: [Site; 2],
}

impl Bytes {
    /// Appends a byte.
    #[inline]
    pub fn push(&mut self, byte: u8) {
        self.data[usize::from(self.len)] = byte;
        self.len += 1;
    }

    /// Appends the low `len` bytes of the number `index` of `fields`, lowest first, and notes its
    /// [`Site`].
    #[inline]
    pub fn push_number(&mut self, fields: &Fields, index: usize, len: u8, relative: bool) {
        self.sites[index] = Site { offset: self.len, len, relative };
        for byte in 0..len {
            self.push((fields.numbers[index].value >> (8 * byte)) as u8);
        }
    }

    /// As [`push_number`](Bytes::push_number), with the highest byte first, for a big-endian target.
    #[inline]
    pub fn push_number_big_endian(
        &mut self,
        fields: &Fields,
        index: usize,
        len: u8,
        relative: bool,
    ) {
        self.push_number(fields, index, len, relative);
        self.data[(self.len - len).into()..self.len.into()].reverse();
    }

    /// The bytes so far.
    pub fn as_slice(&self) -> &[u8] {
        &self.data[..self.len.into()]
    }

    #[inline]
    pub(crate) fn append_to(&self, out: &mut Vec<u8>) {
        // A copy of a fixed length is one store; one of `len` bytes would be a call.
        let end = out.len() + usize::from(self.len);
        out.extend_from_slice(&self.data);
        out.truncate(end);
    }
}

impl crate::OperandDecl {
    /// Whether it is one of the [`Fields::numbers`].
    #[inline]
    pub fn is_kept_apart(&self) -> bool {
        matches!(self.place, crate::Place::Field(field) if field.pieces.is_empty())
    }

    /// Where a pc-relative operand lies in an instruction of `size` bytes.
    pub fn relative_site(&self, order: ByteOrder, size: usize) -> Option<Site> {
        let crate::Place::Field(crate::Field { pieces: &[(high, low)], .. }) = self.place else {
            return None;
        };
        let offset = if order == ByteOrder::Big { size as u8 - 1 - high / 8 } else { low / 8 };
        Some(Site { offset, len: (high - low + 1) / 8, relative: true })
    }
}
