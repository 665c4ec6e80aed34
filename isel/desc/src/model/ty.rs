//! The types of machine values: integers of any width, floats, vectors, and the tokens that order
//! a DAG.

use std::fmt;

/// The type of a DAG value, a register or a memory access.
///
/// Types that a register may hold are *simple*: they have a small [`index`](Ty::index) for tables.
/// The other codes name integers of every width, and [vectors](Ty::vector) such as `v8i32` and
/// `v64i1` that a DAG has before they are legalized. No type depends on the machine's word.
#[doc(alias = "MVT")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ty(u16);

struct Simple {
    name: &'static str,
    lane: Ty,
}

macro_rules! simple_types {
    ($($name:ident $bits:literal $lane:ident $doc:literal;)+) => {
        #[allow(non_camel_case_types)]
        enum Index { $($name),+ }
        #[allow(non_upper_case_globals)]
        impl Ty { $(#[doc = $doc] pub const $name: Ty = Ty(Index::$name as u16);)+ }
        const SIMPLE: &[Simple] = &[$(Simple { name: stringify!($name), lane: Ty::$lane }),+];
        const WIDTHS: &[u16; SIMPLE.len()] = &[$($bits),+];
    };
}

simple_types! {
    none   0   none  "No value.";
    ch     0   ch    "A chain: orders side effects.";
    glue   0   glue  "Glue: keeps two nodes together.";
    flags  8   flags "Condition flags.";
    word   0   word  "In a description, the target's word; see [`Machine::resolve`](crate::Machine::resolve).";
    i1     1   i1    "A boolean.";
    i8     8   i8    "An 8-bit integer.";
    i16    16  i16   "A 16-bit integer.";
    i32    32  i32   "A 32-bit integer.";
    i64    64  i64   "A 64-bit integer.";
    i128   128 i128  "A 128-bit integer.";
    f16    16  f16   "IEEE half precision.";
    bf16   16  bf16  "The upper half of an `f32`.";
    f32    32  f32   "IEEE single precision.";
    f64    64  f64   "IEEE double precision.";
    f80    80  f80   "Extended precision with an explicit integer bit.";
    f128   128 f128  "IEEE quadruple precision.";
    v128   128 v128  "A vector register. An operator's suffix names the *shape* in which it sees the bits.";
    v256   256 v256  "A vector register of two halves. An operator with a shape works on each half alone.";
    v16i8  128 i8    "The shape of sixteen `i8` lanes.";
    v8i16  128 i16   "The shape of eight `i16` lanes.";
    v4i32  128 i32   "The shape of four `i32` lanes.";
    v2i64  128 i64   "The shape of two `i64` lanes.";
    v4f32  128 f32   "The shape of four `f32` lanes.";
    v2f64  128 f64   "The shape of two `f64` lanes.";
}

/// The lanes of the vectors that have a code of their own.
const LANE_TYPES: [Ty; 12] = [
    Ty::i1,
    Ty::i8,
    Ty::i16,
    Ty::i32,
    Ty::i64,
    Ty::i128,
    Ty::f16,
    Ty::bf16,
    Ty::f32,
    Ty::f64,
    Ty::f80,
    Ty::f128,
];
/// The most lanes of such a vector: as many as 512 bits can have.
const MAX_LANES: u16 = 512;
const MAX_INT_BITS: u32 = 49_000;
/// Integers have the codes below this one, and extended types the last ones.
const FIRST_VECTOR: u16 = 0xc000;
const FIRST_EXTENDED: u16 = 0xe000;

impl Ty {
    /// The widest integer that an instruction of the IR may compute with. Expansions double it.
    pub const MAX_OPERAND_BITS: u32 = 16_384;

    /// How many [extended](Ty::extended) types there can be.
    #[doc(hidden)]
    pub const MAX_EXTENDED: usize = (u16::MAX - FIRST_EXTENDED) as usize + 1;

    /// How many simple types there are.
    pub const SIMPLE_COUNT: usize = SIMPLE.len();

    /// The integer type of `bits` bits, which is at most 49,000.
    #[inline]
    pub const fn int(bits: u32) -> Ty {
        // A `match` would be a jump that is hard to predict.
        const NARROW: &[Ty; 129] = &{
            let mut types = [Ty::none; 129];
            let mut bits = 0;
            while bits < types.len() {
                types[bits] = Ty((Ty::SIMPLE_COUNT + bits) as u16);
                bits += 1;
            }
            let mut simple = Ty::i1.0;
            while simple <= Ty::i128.0 {
                types[Ty(simple).bits() as usize] = Ty(simple);
                simple += 1;
            }
            types
        };
        if (bits as usize) < NARROW.len() {
            return NARROW[bits as usize];
        }
        assert!(bits <= MAX_INT_BITS, "integer type too wide");
        Ty(Self::SIMPLE_COUNT as u16 + bits as u16)
    }

    /// The vector of `lanes` lanes of type `lane`, if those are up to 512 floats or common integers.
    pub fn vector(lane: Ty, lanes: u32) -> Option<Ty> {
        if let Some(shape) = lane.shape().filter(|shape| shape.lanes() == lanes) {
            return Some(shape);
        }
        let kind = LANE_TYPES.iter().position(|&known| known == lane)? as u16;
        let last = u16::try_from(lanes.checked_sub(1)?).ok().filter(|&last| last < MAX_LANES)?;
        Some(Ty(FIRST_VECTOR + kind * MAX_LANES + last))
    }

    /// Any other vector, by its `index` in a table of the DAG. Only that knows its lanes and width.
    #[doc(hidden)]
    pub const fn extended(index: usize) -> Ty {
        assert!(index < Ty::MAX_EXTENDED, "too many vector types");
        Ty(FIRST_EXTENDED + index as u16)
    }

    /// The index of an [extended](Ty::extended) type.
    #[doc(hidden)]
    #[inline]
    pub const fn extended_index(self) -> Option<usize> {
        if self.0 >= FIRST_EXTENDED { Some((self.0 - FIRST_EXTENDED) as usize) } else { None }
    }

    /// The lane and the number of lanes of a vector that is no shape, and is not extended.
    const fn coded_lanes(self) -> Option<(Ty, u32)> {
        if self.0 < FIRST_VECTOR || self.0 >= FIRST_EXTENDED {
            return None;
        }
        let code = self.0 - FIRST_VECTOR;
        Some((LANE_TYPES[(code / MAX_LANES) as usize], (code % MAX_LANES) as u32 + 1))
    }

    // A call here would cost every caller of `bits` a frame.
    #[inline(always)]
    const fn vector_bits(self) -> u32 {
        const LANE_BITS: &[u16; 32] = &{
            let mut bits = [0; 32];
            let mut kind = 0;
            while kind < LANE_TYPES.len() {
                bits[kind] = WIDTHS[LANE_TYPES[kind].0 as usize];
                kind += 1;
            }
            bits
        };
        std::hint::cold_path();
        let code = self.0 - FIRST_VECTOR;
        LANE_BITS[(code / MAX_LANES) as usize % 32] as u32 * ((code % MAX_LANES) as u32 + 1)
    }

    /// The shape whose lanes have this type, if there is one.
    #[inline]
    pub const fn shape(self) -> Option<Ty> {
        Some(match self {
            Ty::i8 => Ty::v16i8,
            Ty::i16 => Ty::v8i16,
            Ty::i32 => Ty::v4i32,
            Ty::i64 => Ty::v2i64,
            Ty::f32 => Ty::v4f32,
            Ty::f64 => Ty::v2f64,
            _ => return None,
        })
    }

    /// Every simple type, in the order of its index.
    pub fn simple() -> impl Iterator<Item = Ty> {
        (0..Self::SIMPLE_COUNT as u16).map(Ty)
    }

    /// The type that prints as `name`.
    pub fn from_name(name: &str) -> Option<Ty> {
        let odd = || {
            name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=MAX_INT_BITS).contains(bits))
        };
        Ty::simple().find(|ty| SIMPLE[ty.0 as usize].name == name).or_else(|| odd().map(Ty::int))
    }

    /// The simple type that prints as `name`, for `const` code.
    pub(crate) const fn named(name: &str) -> Option<Ty> {
        let mut index = 0;
        while index < Self::SIMPLE_COUNT {
            if SIMPLE[index].name.eq_ignore_ascii_case(name) {
                return Some(Ty(index as u16));
            }
            index += 1;
        }
        None
    }

    /// A number below [`Ty::SIMPLE_COUNT`], or `None` for a type that is not simple.
    #[inline]
    pub const fn index(self) -> Option<usize> {
        if (self.0 as usize) < Self::SIMPLE_COUNT { Some(self.0 as usize) } else { None }
    }

    /// A number that no other type has, for hashing and for comparing in `const` code.
    #[inline]
    pub const fn code(self) -> u16 {
        self.0
    }

    /// The width in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self.index() {
            Some(index) => WIDTHS[index] as u32,
            None if self.0 < FIRST_VECTOR => self.0 as u32 - Self::SIMPLE_COUNT as u32,
            None => self.vector_bits(),
        }
    }

    /// The bytes that a store of this type writes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        (self.0 >= Ty::word.0 && self.0 <= Ty::i128.0)
            || (self.index().is_none() && self.0 < FIRST_VECTOR)
    }

    /// Whether this is a scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >= Ty::f16.0 && self.0 <= Ty::f128.0
    }

    /// Whether this is a type of vector registers.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 == Ty::v128.0 || self.0 == Ty::v256.0
    }

    /// Whether this is a vector with lanes of its own: any but a register.
    #[inline]
    pub const fn has_lanes(self) -> bool {
        self.0 >= Ty::v16i8.0 && (self.index().is_some() || self.0 >= FIRST_VECTOR)
    }

    /// Whether this is a vector that fills a register. As a suffix, it is the shape in which an
    /// operator sees one.
    #[inline]
    pub const fn is_shape(self) -> bool {
        self.0 >= Ty::v16i8.0 && self.index().is_some()
    }

    /// The type of one lane of a vector; any other type is its own lane.
    #[inline]
    pub const fn lane(self) -> Ty {
        match self.coded_lanes() {
            Some((lane, _)) => lane,
            None if self.is_shape() => SIMPLE[self.0 as usize].lane,
            None => self,
        }
    }

    /// The number of lanes of a vector; one for any other type.
    pub const fn lanes(self) -> u32 {
        match self.coded_lanes() {
            Some((_, lanes)) => lanes,
            None if self.is_shape() => self.bits() / self.lane().bits(),
            None => 1,
        }
    }

    /// The scalar integer of the same width.
    #[inline]
    pub const fn as_int(self) -> Ty {
        Ty::int(self.bits())
    }

    /// Ones in the bits that the type has, as far as 64 bits go.
    #[inline]
    pub const fn mask(self) -> u64 {
        if self.bits() >= 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// `value` cut to this type and sign-extended again: the form in which constants are kept.
    #[inline]
    pub const fn wrap(self, value: i64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits()) & 63;
        value << unused >> unused
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.index() {
            Some(index) => f.write_str(SIMPLE[index].name),
            None if self.extended_index().is_some() => f.write_str("vector"),
            None if self.has_lanes() => write!(f, "v{}{}", self.lanes(), self.lane()),
            None => write!(f, "i{}", self.bits()),
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vector_of_up_to_512_lanes_has_a_type_of_its_own() {
        let mut seen = std::collections::BTreeSet::new();
        for lane in LANE_TYPES {
            for lanes in 1..=512 {
                let ty = Ty::vector(lane, lanes).unwrap();
                assert_eq!((ty.lane(), ty.lanes(), ty.bits()), (lane, lanes, lane.bits() * lanes));
                assert_eq!(ty.to_string(), format!("v{lanes}{lane}"));
                assert!(ty.has_lanes() && !ty.is_int() && !ty.is_float() && seen.insert(ty));
            }
        }
        assert_eq!(Ty::vector(Ty::i16, 8), Some(Ty::v8i16));
        assert_eq!([Ty::vector(Ty::i8, 513), Ty::vector(Ty::int(7), 2)], [None; 2]);
        assert!(Ty::int(MAX_INT_BITS).is_int() && !Ty::int(MAX_INT_BITS).has_lanes());
    }
}
