//! The types of machine values: integers of any width, floats, vectors, and the tokens that order
//! a DAG.

use std::fmt;

/// The type of a DAG value, a register or a memory access.
///
/// Types that a register may hold are *simple*: they have a small [`index`](Ty::index) for tables.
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
        const WIDTHS: &[u8; SIMPLE.len()] = &[$($bits),+];
    };
}

simple_types! {
    none   0   none  "No value.";
    ch     0   ch    "A chain: orders side effects.";
    glue   0   glue  "Glue: keeps two nodes together.";
    flags  8   flags "Condition flags.";
    word   0   word  "In a description, the target's word; see [`Machine::resolve`](crate::Machine::resolve).";
    i1     1   i1    "A truth value.";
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
    v128   128 v128  "Any vector. An operator's suffix names the *shape* in which it sees the bits.";
    v16i8  128 i8    "The shape of sixteen `i8` lanes.";
    v8i16  128 i16   "The shape of eight `i16` lanes.";
    v4i32  128 i32   "The shape of four `i32` lanes.";
    v2i64  128 i64   "The shape of two `i64` lanes.";
    v4f32  128 f32   "The shape of four `f32` lanes.";
    v2f64  128 f64   "The shape of two `f64` lanes.";
}

impl Ty {
    /// How many simple types there are.
    pub const SIMPLE_COUNT: usize = SIMPLE.len();

    /// The integer type of `bits` bits, which is at most 65,000.
    #[inline]
    pub const fn int(bits: u32) -> Ty {
        // A `match` would be a jump that is hard to predict.
        const NARROW: &[Ty; 129] = &{
            let (mut types, mut bits) = ([Ty::none; 129], 0);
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
        assert!(bits <= 65_000, "integer type too wide");
        Ty(Self::SIMPLE_COUNT as u16 + bits as u16)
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
        let odd =
            || name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=65_000).contains(bits));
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

    /// A number below [`Ty::SIMPLE_COUNT`], or `None` for an integer of an odd width.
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
            None => self.0 as u32 - Self::SIMPLE_COUNT as u32,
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
        (self.0 >= Ty::word.0 && self.0 <= Ty::i128.0) || self.index().is_none()
    }

    /// Whether this is a scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >= Ty::f16.0 && self.0 <= Ty::f128.0
    }

    /// Whether this is the type of vectors.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 == Ty::v128.0
    }

    /// Whether this is the shape of a vector, which is a suffix and never the type of a value.
    #[inline]
    pub const fn is_shape(self) -> bool {
        self.0 >= Ty::v16i8.0 && self.index().is_some()
    }

    /// The type of one lane of a shape; any other type is its own lane.
    #[inline]
    pub const fn lane(self) -> Ty {
        if self.is_shape() { SIMPLE[self.0 as usize].lane } else { self }
    }

    /// The number of lanes of a shape; one for any other type.
    pub const fn lanes(self) -> u32 {
        if self.is_shape() { self.bits() / self.lane().bits() } else { 1 }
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
            None => write!(f, "i{}", self.bits()),
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
