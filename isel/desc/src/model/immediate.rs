//! Kinds of immediate operand: which values they have, and how a value becomes bits and back.

use crate::{Features, Requires};

/// Lists of encoded numbers with their names, and the machines that know them.
pub type NameGroup = (Requires, &'static [&'static [(u64, &'static str)]]);

/// A kind of immediate. Start from [`ImmKind::signed`] or [`ImmKind::unsigned`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ImmKind {
    /// The bits that encode it.
    pub bits: u8,
    /// Whether they are signed.
    pub signed: bool,
    /// The value is the encoded number shifted left by this much.
    pub scale: u8,
    /// It is a distance from the instruction to a label or symbol.
    pub pc_relative: bool,
    /// It is the low bits of an address near the instruction: see [`ImmKind::in_region`].
    pub in_region: bool,
    /// A symbol in its place stands for the distance between two pages of `1 << scale` bytes.
    pub paged: bool,
    /// Zero is not among its values.
    pub nonzero: bool,
    /// Its values are below the width of the word, as shift amounts are.
    pub below_word: bool,
    /// The words that assembly uses for some encoded numbers.
    pub names: &'static [(u64, &'static str)],
    /// More such words, which assembly may write in either case.
    pub name_groups: &'static [NameGroup],
    /// How assembly writes the values that have no name, if not as integers.
    pub notation: Option<&'static ImmNotation>,
    /// Its values are arrangements, which decide how other operands are written.
    pub arrangements: Option<&'static Arrangements>,
    /// Replaces sign and scale.
    pub codec: Option<ImmCodec>,
    /// The value is also multiplied by this.
    pub factor: u8,
    /// What is added to the value last.
    pub bias: i32,
    /// For a distance: what the address of the instruction is rounded to first, in bytes. It is
    /// rounded down, or if this is negative, up.
    pub pc_rounding: i8,
    /// It has no codec, factor or bias, so that one test sends the usual kinds down the short path.
    is_plain: bool,
}

/// Any relation between an immediate's value and its bits.
#[derive(Clone, Copy, Debug)]
pub struct ImmCodec {
    /// The bits for a value, if it has any.
    pub encode: fn(i64) -> Option<u64>,
    /// The value of some bits, if they have one.
    pub decode: fn(u64) -> Option<i64>,
}

/// A way to write an immediate that is no integer expression, such as a float.
#[derive(Debug)]
pub struct ImmNotation {
    /// The value of some text, if it has one.
    pub read: fn(&str) -> Option<i64>,
    /// The text of a value.
    pub write: fn(i64) -> String,
    /// What the text must be, for an error.
    pub about: &'static str,
}

/// The ways in which an instruction may divide its registers into lanes, where one of its fields
/// chooses among them. One row of `instructions!` then serves them all.
///
/// The field is an operand that the syntax does not name. Instead, `{rd:wide}` writes the register `rd`
/// by the word in the column `wide`, with its number in place of the `*`. `{rt*3:same}` is a list of
/// three consecutive registers. `{t:bytes}`, at the end of a syntax, is the number in that column.
#[derive(Debug)]
pub struct Arrangements {
    /// The names of the columns.
    pub columns: &'static [&'static str],
    /// At most 64 values, each with a word for each column, such as `v*.8h`, between blanks.
    pub rows: &'static [(i64, &'static str)],
    /// How many registers there are. A list goes on from the last to the first.
    pub registers: u8,
}

impl ImmKind {
    /// A two's complement number of `bits` bits.
    pub const fn signed(bits: u8) -> ImmKind {
        ImmKind { signed: true, ..ImmKind::unsigned(bits) }
    }

    /// A number from zero, of `bits` bits.
    pub const fn unsigned(bits: u8) -> ImmKind {
        assert!(bits >= 1 && bits <= 64, "an immediate has 1 to 64 bits");
        ImmKind {
            bits,
            signed: false,
            scale: 0,
            pc_relative: false,
            in_region: false,
            paged: false,
            nonzero: false,
            below_word: false,
            names: &[],
            name_groups: &[],
            notation: None,
            arrangements: None,
            codec: None,
            factor: 1,
            bias: 0,
            pc_rounding: 1,
            is_plain: true,
        }
    }

    /// A symbol or a label, and never a number: for a pseudo-instruction.
    pub const fn symbol() -> ImmKind {
        ImmKind { bits: 0, ..ImmKind::signed(64).pc_relative().coded(|_| None, |_| None) }
    }

    /// The same bits, standing for a multiple of `1 << scale`.
    pub const fn scaled(self, scale: u8) -> ImmKind {
        ImmKind { scale, ..self }
    }

    /// A distance from the start of the instruction. In semantics it is the address that it leads to.
    pub const fn pc_relative(self) -> ImmKind {
        ImmKind { pc_relative: true, ..self }
    }

    /// The same bits, standing for a multiple of `factor`, such as the three bytes of an 18-bit unit.
    pub const fn times(self, factor: u8) -> ImmKind {
        assert!(factor != 0, "an immediate is multiplied by at least one");
        ImmKind { factor, is_plain: false, ..self }
    }

    /// A distance whose bits count from this many bytes after the start of the instruction. Its value
    /// still counts from the start.
    pub const fn counted_from(self, bytes: i32) -> ImmKind {
        ImmKind { bias: bytes, is_plain: false, ..self.pc_relative() }
    }

    /// A distance from the address of the instruction, rounded down to a multiple of `bytes`.
    pub const fn aligned_down(self, bytes: u8) -> ImmKind {
        assert!(bytes.is_power_of_two() && bytes <= 64, "the alignment is a power of two up to 64");
        ImmKind { pc_rounding: bytes as i8, ..self.pc_relative() }
    }

    /// A distance from the address of the instruction, rounded up to a multiple of `bytes`.
    pub const fn aligned_up(self, bytes: u8) -> ImmKind {
        let down = self.aligned_down(bytes);
        ImmKind { pc_rounding: -down.pc_rounding, ..down }
    }

    /// A distance from the page of the instruction to that of a symbol; a page is one step of the scale.
    pub const fn paged(self) -> ImmKind {
        ImmKind { paged: true, ..self }
    }

    /// The low bits of an address whose other bits are those of the following instruction's. In
    /// semantics it is the whole address.
    pub const fn in_region(self) -> ImmKind {
        assert!(
            !self.signed && !self.pc_relative && self.bits + self.scale < 64,
            "an address within a region is unsigned, and no distance"
        );
        ImmKind { in_region: true, ..self }
    }

    /// Without zero.
    pub const fn nonzero(self) -> ImmKind {
        ImmKind { nonzero: true, ..self }
    }

    /// Without the values from the width of the word on.
    pub const fn below_word(self) -> ImmKind {
        ImmKind { below_word: true, ..self }
    }

    /// With words for some encoded numbers.
    pub const fn named(self, names: &'static [(u64, &'static str)]) -> ImmKind {
        ImmKind { names, ..self }
    }

    /// With many words, such as the names of control registers: in either case, and each group
    /// only on some machines. Of several for one number, the first is printed.
    pub const fn named_in_groups(self, name_groups: &'static [NameGroup]) -> ImmKind {
        ImmKind { name_groups, ..self }
    }

    /// With a notation of its own in assembly.
    pub const fn written(self, notation: &'static ImmNotation) -> ImmKind {
        ImmKind { notation: Some(notation), ..self }
    }

    /// An arrangement: those values of `table` that it can encode.
    pub const fn arranging(self, table: &'static Arrangements) -> ImmKind {
        assert!(table.rows.len() <= 64, "there are at most 64 arrangements");
        ImmKind { arrangements: Some(table), ..self }
    }

    /// With functions that turn a value into bits and back.
    pub const fn coded(
        self,
        encode: fn(i64) -> Option<u64>,
        decode: fn(u64) -> Option<i64>,
    ) -> ImmKind {
        ImmKind { codec: Some(ImmCodec { encode, decode }), is_plain: false, ..self }
    }

    /// Whether `value` can be encoded, on a machine of any width.
    #[inline]
    pub fn fits(&self, value: i64) -> bool {
        self.encode(value).is_some()
    }

    /// The distance between two neighbouring values, unless it has a codec.
    pub const fn step(&self) -> i64 {
        (self.factor as i64) << self.scale
    }

    /// The address that a distance counts from, in an instruction at `pc`.
    #[inline]
    pub fn origin(&self, pc: u64) -> u64 {
        let spare = u64::from(self.pc_rounding.unsigned_abs()) - 1;
        pc.wrapping_add(if self.pc_rounding < 0 { spare } else { 0 }) & !spare
    }

    /// The bits for `value`.
    #[inline]
    pub fn encode(&self, value: i64) -> Option<u64> {
        if self.is_plain { self.encode_scaled(value) } else { self.encode_unusual(value) }
    }

    /// The value of `bits`.
    #[inline]
    pub fn decode(&self, bits: u64) -> Option<i64> {
        if self.is_plain {
            return self.decode_scaled(bits);
        }
        let value =
            self.codec.map_or_else(|| self.decode_scaled(bits), |codec| (codec.decode)(bits))?;
        Some(value.wrapping_mul(self.factor.into()).wrapping_add(self.bias.into()))
    }

    #[inline(never)]
    fn encode_unusual(&self, value: i64) -> Option<u64> {
        let mut value = value.checked_sub(self.bias.into())?;
        if self.factor != 1 {
            let factor = i64::from(self.factor);
            value = (value % factor == 0).then_some(value / factor)?;
        }
        self.codec.map_or_else(|| self.encode_scaled(value), |codec| (codec.encode)(value))
    }

    #[inline]
    fn encode_scaled(&self, value: i64) -> Option<u64> {
        let bits = (value >> self.scale) as u64 & u64::MAX >> (64 - self.bits);
        (self.decode_scaled(bits) == Some(value)).then_some(bits)
    }

    #[inline]
    fn decode_scaled(&self, bits: u64) -> Option<i64> {
        let unused = 64 - self.bits;
        let number = if self.signed { (bits as i64) << unused >> unused } else { bits as i64 };
        (number != 0 || !self.nonzero).then_some(number << self.scale)
    }

    /// The word that assembly uses for `value`, on a machine with `features`.
    #[inline]
    pub fn name_of(&self, value: i64, features: Features) -> Option<&'static str> {
        let bits = self.has_names().then(|| self.encode(value))??;
        let mut all = self.names.iter().chain(self.grouped_names(features));
        all.find(|&&(own, _)| own == bits).map(|&(_, name)| name)
    }

    /// The value that `word` names, on a machine with `features`.
    pub(crate) fn value_named(&self, word: &str, features: Features) -> Option<i64> {
        let grouped =
            || self.grouped_names(features).find(|(_, name)| name.eq_ignore_ascii_case(word));
        let &(bits, _) = self.names.iter().find(|(_, name)| *name == word).or_else(grouped)?;
        self.decode(bits)
    }

    /// Whether any of its values has a name.
    #[inline]
    pub(crate) fn has_names(&self) -> bool {
        !self.names.is_empty() || !self.name_groups.is_empty()
    }

    fn grouped_names(&self, features: Features) -> impl Iterator<Item = &(u64, &'static str)> {
        let known = self.name_groups.iter().filter(move |group| group.0.met_by(features));
        known.flat_map(|group| group.1).copied().flatten()
    }

    #[doc(hidden)]
    pub const fn as_kind(&'static self) -> crate::Kind {
        crate::Kind::Imm(self)
    }
}
