//! Bit layouts, and how an instruction word lies in memory.

use crate::ByteOrder;

/// A bit layout.
#[derive(Debug)]
pub struct Format {
    /// The name in the description.
    pub name: &'static str,
    /// Its length.
    pub bits: u8,
    /// The bits of each unit that it is stored in. A unit takes the fewest whole bytes.
    pub unit_bits: u8,
    /// The bytes of all its units.
    pub bytes: u8,
    /// Its fields, which cover every bit once.
    pub fields: &'static [Field],
    /// Turns the fields into bytes, where the word is not stored as it is.
    pub codec: Option<&'static crate::codec::Codec>,
}

impl Format {
    /// The most bytes of one instruction.
    pub const MAX_BYTES: usize = 16;

    /// A layout of `count` bits, or of `count` units of `unit_bits` each, with no fields yet.
    pub const fn sized(count: u8, unit_bits: Option<u8>) -> Format {
        let (units, unit_bits) = match unit_bits {
            Some(unit_bits) => (count, unit_bits),
            None if count.is_multiple_of(8) => (count / 8, 8),
            None => (1, count),
        };
        let bits = units.saturating_mul(unit_bits);
        let bytes = units.saturating_mul(unit_bits.div_ceil(8));
        Format { name: "", bits, unit_bits, bytes, fields: &[], codec: None }
    }

    /// The instruction word that `bytes` start with, unless they are too few, or have a bit set
    /// that lies in no unit.
    #[inline]
    pub fn read(&'static self, order: ByteOrder, bytes: &[u8]) -> Option<InstWord> {
        let bytes = bytes.get(..self.bytes.into())?;
        let push = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let stored = match order {
            ByteOrder::Little => bytes.iter().rev().fold(0, push),
            ByteOrder::Big => bytes.iter().fold(0, push),
        };
        if !self.has_padding() {
            return Some(InstWord { bits: stored, format: self });
        }
        let bits = self.move_units(stored, self.padded_unit_bits(), self.unit_bits);
        Some(InstWord { bits, format: self }).filter(|word| word.stored() == stored)
    }

    #[inline]
    fn has_padding(&self) -> bool {
        !self.unit_bits.is_multiple_of(8)
    }

    fn padded_unit_bits(&self) -> u8 {
        self.unit_bits.next_multiple_of(8)
    }

    /// The units that lie `from` bits apart in `bits`, put `to` bits apart.
    #[cold]
    fn move_units(&self, bits: u128, from: u8, to: u8) -> u128 {
        let mask = u128::MAX >> (128 - self.unit_bits);
        let moved = |unit: u8| (bits >> (unit * from) & mask) << (unit * to);
        (0..self.bits / self.unit_bits).map(moved).sum()
    }
}

/// The bits of one instruction.
#[derive(Clone, Copy, Debug)]
pub struct InstWord {
    /// The fields, each in its place.
    pub bits: u128,
    /// Their layout.
    pub format: &'static Format,
}

impl InstWord {
    /// Its bytes as one number.
    #[inline]
    fn stored(self) -> u128 {
        let format = self.format;
        match format.has_padding() {
            false => self.bits,
            true => format.move_units(self.bits, format.unit_bits, format.padded_unit_bits()),
        }
    }

    /// Its bytes, and then zeros.
    #[inline]
    pub fn padded_bytes(self, order: ByteOrder) -> [u8; Format::MAX_BYTES] {
        match order {
            ByteOrder::Little => self.stored().to_le_bytes(),
            ByteOrder::Big => {
                self.stored().unbounded_shl(128 - 8 * u32::from(self.format.bytes)).to_be_bytes()
            }
        }
    }

    /// Puts its bytes at the start of `place`.
    #[inline]
    pub fn overwrite(self, order: ByteOrder, place: &mut [u8]) {
        let len = usize::from(self.format.bytes);
        place[..len].copy_from_slice(&self.padded_bytes(order)[..len]);
    }

    /// Appends its bytes.
    #[inline]
    pub fn write(self, order: ByteOrder, out: &mut Vec<u8>) {
        // A copy of a fixed length is one store; one of fewer bytes would be a call.
        let end = out.len() + usize::from(self.format.bytes);
        out.extend_from_slice(&self.padded_bytes(order));
        out.truncate(end);
    }
}

/// A named part of a bit layout.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The name in the description.
    pub name: &'static str,
    /// The highest and lowest bit of each piece, most significant piece first.
    pub pieces: &'static [(u8, u8)],
}

impl Field {
    /// The number of its bits.
    pub const fn width(&self) -> u32 {
        self.ones().count_ones()
    }

    /// Ones where it lies in an instruction word.
    #[inline]
    pub const fn ones(&self) -> u128 {
        let mut pieces = self.pieces;
        let mut word = 0;
        while let [(high, low), rest @ ..] = pieces {
            word |= u128::MAX >> (127 - (*high - *low)) << *low;
            pieces = rest;
        }
        word
    }

    /// An instruction word with the low bits of `value` in its place.
    #[inline]
    pub const fn place(&self, mut value: u64) -> u128 {
        if let [(high @ ..64, low)] = *self.pieces {
            return ((value & u64::MAX >> (63 - (high - low))) << low) as u128;
        }
        let mut pieces = self.pieces;
        let mut word = 0;
        while let [rest @ .., (high, low)] = pieces {
            let above = value.unbounded_shr((*high - *low) as u32 + 1);
            let piece = value ^ above.unbounded_shl((*high - *low) as u32 + 1);
            word |= (piece as u128) << *low;
            value = above;
            pieces = rest;
        }
        word
    }

    /// Ones where it lies in the word of a [codec](crate::codec).
    #[inline]
    pub const fn mask(&self) -> u64 {
        self.ones() as u64
    }

    /// The low bits of `value`, in its place in the word of a [codec](crate::codec).
    #[inline]
    pub const fn scatter(&self, value: u64) -> u64 {
        self.place(value) as u64
    }

    /// Its value in `word`.
    #[inline]
    pub fn gather(&self, word: impl Into<u128>) -> u64 {
        let word = word.into();
        let push = |value: u128, &(high, low): &(u8, u8)| {
            value << (high - low) << 1 | word >> low & u128::MAX >> (127 - (high - low))
        };
        self.pieces.iter().fold(0, push) as u64
    }
}

/// The bits that identify an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FixedBits {
    /// Where they are.
    pub mask: u128,
    /// What they are.
    pub value: u128,
}

impl FixedBits {
    /// No bits.
    pub const NONE: FixedBits = FixedBits { mask: 0, value: 0 };
}
