//! The `target datalayout` string: byte order, pointer width, and the alignment of each scalar.

use crate::limits::INT_BITS;
use crate::{Error, Result};

/// An alignment: a power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// No alignment.
    pub const ONE: Self = Self(0);

    /// The alignment of `bytes`, if that is a power of two no greater than 2^32.
    #[inline]
    pub const fn new(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() && bytes <= 1 << 32 {
            Some(Self(bytes.trailing_zeros() as u8))
        } else {
            None
        }
    }

    /// The alignment of `1 << log2` bytes, at most 2^32.
    #[inline]
    pub const fn from_log2(log2: u32) -> Self {
        Self(if log2 < 32 { log2 as u8 } else { 32 })
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The base-2 logarithm of the alignment in bytes.
    #[inline]
    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// The first multiple of the alignment at or after `offset`.
    #[inline]
    pub const fn round_up(self, offset: u64) -> u64 {
        offset.saturating_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    /// The alignment of an address that lies `offset` bytes from one with this alignment.
    #[inline]
    pub const fn at_offset(self, offset: u64) -> Self {
        Self::from_log2((self.bytes() | offset).trailing_zeros())
    }
}

/// The alignment that the ABI requires, and the one that the target prefers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alignment {
    pub abi: Align,
    pub preferred: Align,
}

impl Alignment {
    fn natural(bits: u64) -> Self {
        let align = Align::from_log2(bits.div_ceil(8).next_power_of_two().ilog2());
        Self { abi: align, preferred: align }
    }
}

/// The alignment of each listed width, by rising width.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct WidthTable(Vec<(u32, Alignment)>);

impl WidthTable {
    fn set(&mut self, bits: u32, alignment: Alignment) {
        match self.0.binary_search_by_key(&bits, |row| row.0) {
            Ok(at) => self.0[at].1 = alignment,
            Err(at) => self.0.insert(at, (bits, alignment)),
        }
    }

    fn exact_or_natural(&self, bits: u64) -> Alignment {
        let row = self.0.iter().find(|row| u64::from(row.0) == bits);
        row.map_or_else(|| Alignment::natural(bits), |row| row.1)
    }
}

/// The pointers of one address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PointerLayout {
    space: u32,
    bits: u32,
    alignment: Alignment,
}

/// How a target lays data out in memory. [`Types`](crate::Types) applies it to types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    pointer_bits: u32,
    stack: Option<Align>,
    pub(crate) pointer: Alignment,
    /// The pointers of the address spaces that differ from space 0.
    other_pointers: Vec<PointerLayout>,
    pub(crate) aggregate: Alignment,
    ints: WidthTable,
    floats: WidthTable,
    vectors: WidthTable,
}

impl Default for DataLayout {
    /// What an empty string means: little-endian, 64-bit pointers, and `i64` aligned to four bytes.
    fn default() -> Self {
        let mut ints = WidthTable([8, 16, 32].map(|n| (n, Alignment::natural(n.into()))).into());
        ints.set(64, Alignment { abi: Align(2), preferred: Align(3) });
        Self {
            text: String::new(),
            big_endian: false,
            pointer_bits: 64,
            stack: None,
            pointer: Alignment::natural(64),
            other_pointers: Vec::new(),
            aggregate: Alignment { abi: Align::ONE, preferred: Align(3) },
            ints,
            floats: WidthTable::default(),
            vectors: WidthTable::default(),
        }
    }
}

impl DataLayout {
    /// Reads a layout such as `e-m:e-p:32:32-i64:64-n32-S128`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        for part in text.split('-').filter(|part| !part.is_empty()) {
            let malformed = || Error::new(format!("`{part}` is not valid in a data layout"));
            layout.apply(part).ok_or_else(malformed)?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        let numbers = || -> Option<Vec<u32>> {
            rest.split(':').map(|n| if n.is_empty() { Some(0) } else { n.parse().ok() }).collect()
        };
        let align = |bits: u32| {
            let is_whole = bits.is_multiple_of(8) && bits <= u16::MAX.into();
            Align::new(u64::from(bits / 8).max(1)).filter(|_| is_whole)
        };
        let alignment = |fields: &[u32]| {
            let abi = align(*fields.first()?)?;
            let preferred = fields.get(1).map_or(Some(abi), |&bits| align(bits))?;
            Some(Alignment { abi, preferred: preferred.max(abi) })
        };
        match letter {
            "e" | "E" => self.big_endian = letter == "E",
            "S" => self.stack = Some(align(rest.parse().ok()?)?),
            "p" if rest.starts_with(':') || rest.starts_with("0:") => {
                let fields = numbers()?;
                self.pointer_bits = *fields.get(1).filter(|bits| (1..=64).contains(*bits))?;
                self.pointer = alignment(&fields[2..])?;
            }
            "p" if rest.starts_with(|first: char| first.is_ascii_digit()) => {
                let fields = numbers()?;
                let bits = *fields.get(1).filter(|&&bits| (1..=INT_BITS).contains(&bits))?;
                let alignment = alignment(&fields[2..])?;
                self.other_pointers.retain(|pointer| pointer.space != fields[0]);
                self.other_pointers.push(PointerLayout { space: fields[0], bits, alignment });
            }
            "a" => self.aggregate = alignment(&numbers()?[1..])?,
            "i" | "f" | "v" => {
                let fields = numbers()?;
                let table = match letter {
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.set(fields[0], alignment(&fields[1..])?);
            }
            // The other items do not move data.
            _ if letter.as_bytes()[0].is_ascii_alphabetic() => {}
            _ => return None,
        }
        Some(())
    }

    /// The string that this was read from. It is empty if the module gave none.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the most significant byte comes first.
    #[inline]
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// The width of a pointer in address space 0.
    #[inline]
    pub fn pointer_bits(&self) -> u32 {
        self.pointer_bits
    }

    /// The width of a pointer in an address space: that of space 0, unless the layout lists it.
    #[inline]
    pub fn pointer_bits_in(&self, space: u32) -> u32 {
        self.other_pointer(space).map_or(self.pointer_bits, |pointer| pointer.bits)
    }

    #[inline]
    pub(crate) fn pointer_alignment_in(&self, space: u32) -> Alignment {
        self.other_pointer(space).map_or(self.pointer, |pointer| pointer.alignment)
    }

    #[inline]
    fn other_pointer(&self, space: u32) -> Option<&PointerLayout> {
        if space == 0 {
            return None;
        }
        self.other_pointers.iter().find(|pointer| pointer.space == space)
    }

    /// The stack's alignment, if the layout states it.
    pub fn stack_align(&self) -> Option<Align> {
        self.stack
    }

    /// The alignment that the ABI gives an integer of `bits` bits.
    pub fn int_align(&self, bits: u32) -> Align {
        self.int(bits).abi
    }

    /// The alignment that the ABI gives a float of `bits` bits.
    pub fn float_align(&self, bits: u32) -> Align {
        self.float(bits).abi
    }

    /// An unlisted width takes the next wider row, or else the widest.
    #[inline]
    pub(crate) fn int(&self, bits: u32) -> Alignment {
        let rows = &self.ints.0;
        rows.iter().find(|row| row.0 >= bits).unwrap_or(&rows[rows.len() - 1]).1
    }

    pub(crate) fn float(&self, bits: u32) -> Alignment {
        self.floats.exact_or_natural(bits.into())
    }

    pub(crate) fn vector(&self, bits: u64) -> Alignment {
        self.vectors.exact_or_natural(bits)
    }
}
