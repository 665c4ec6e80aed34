//! Physical registers, sets of them, and the classes from which operands take them.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub};

use crate::Ty;

/// A physical register: an index into its target's table of at most 128.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Reg(pub u8);

impl Reg {
    /// Its index in the target's table.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a target says about one register.
#[derive(Debug)]
pub struct RegInfo {
    /// The name that assembly prints.
    pub name: &'static str,
    /// Other names that assembly may use; `-M numeric` prints the first.
    pub aliases: &'static [&'static str],
    /// The number that encodes it.
    pub number: u8,
    /// Its number in unwind tables and debug information.
    pub dwarf: u16,
    /// The smaller registers that it is made of. One without parts is a *register unit*.
    pub parts: &'static [Reg],
    /// The value that it always reads as.
    pub constant: Option<i64>,
}

/// The registers that an operand may be, seen as values of one type.
///
/// Classes of different widths may list the same registers under other names. A value then moves
/// between them with no instruction, and truncation is free.
#[derive(Debug)]
pub struct RegClass {
    /// The name in the description.
    pub name: &'static str,
    /// The types that it holds; the first is the type of its operands in semantics.
    pub types: &'static [Ty],
    /// Its registers, in the order in which the allocator prefers them.
    pub order: &'static [Reg],
    /// The same registers as a set.
    pub members: RegSet,
    /// Where not empty, the name of each register of `order` in this class.
    pub names: &'static [&'static str],
    /// Where not empty, the number of each register of `order` in this class.
    pub numbers: &'static [u8],
    /// The features without which it holds no values.
    pub requires: crate::Requires,
}

impl RegClass {
    #[doc(hidden)]
    pub const fn as_kind(&'static self) -> crate::Kind {
        crate::Kind::Reg(self)
    }
}

impl PartialEq for RegClass {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for RegClass {}

/// A set of physical registers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct RegSet(pub u128);

/// The bit of each register: one load, where a shift of two words takes six instructions.
const BITS: &[u128; 256] = &{
    let mut bits = [0; 256];
    let mut index = 0;
    while index < 128 {
        bits[index] = 1 << index;
        index += 1;
    }
    bits
};

impl RegSet {
    /// No register.
    pub const EMPTY: RegSet = RegSet(0);

    /// The set of `regs`.
    #[inline]
    pub const fn of(mut regs: &[Reg]) -> RegSet {
        let mut set = RegSet::EMPTY;
        while let [reg, rest @ ..] = regs {
            set.insert(*reg);
            regs = rest;
        }
        set
    }

    /// Adds `reg`.
    #[inline]
    pub const fn insert(&mut self, reg: Reg) {
        self.0 |= BITS[reg.0 as usize];
    }

    /// Takes `reg` out.
    #[inline]
    pub const fn remove(&mut self, reg: Reg) {
        self.0 &= !BITS[reg.0 as usize];
    }

    /// Whether `reg` is in the set.
    #[inline]
    pub const fn contains(self, reg: Reg) -> bool {
        let half = if reg.0 < 64 { self.0 } else { self.0 >> 64 };
        half as u64 >> (reg.0 % 64) & 1 != 0
    }

    /// Whether all of `other` is in the set.
    #[inline]
    pub const fn covers(self, other: RegSet) -> bool {
        other.0 & !self.0 == 0
    }

    /// Whether the set is empty.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The number of registers.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The registers, in table order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))?;
            self.0 &= self.0 - 1;
            Some(reg)
        })
    }
}

impl FromIterator<Reg> for RegSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> RegSet {
        regs.into_iter().fold(RegSet::EMPTY, |set, reg| set | RegSet::of(&[reg]))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;
    #[inline]
    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAndAssign for RegSet {
    #[inline]
    fn bitand_assign(&mut self, other: RegSet) {
        self.0 &= other.0;
    }
}
