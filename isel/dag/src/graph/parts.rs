//! The one rule for how a type maps to registers, which the builder, calls and the type legalizer share.

use dagsmith_desc::{Machine, Ty};

/// The registers that hold a value: `count` of one legal type, lowest bits first.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Parts {
    /// The type of each.
    pub ty: Ty,
    /// How many there are.
    pub count: u32,
}

impl Parts {
    /// A legal type is its own part. Any other is an integer of its width, which goes in the
    /// narrowest legal integer that holds it, or else in as many words as it takes, which are pairs
    /// if they can be. The bits above it are undefined.
    #[inline(always)]
    pub fn of(machine: &Machine, ty: Ty) -> Parts {
        if machine.is_legal(ty) { Parts { ty, count: 1 } } else { Parts::of_illegal(machine, ty) }
    }

    fn of_illegal(machine: &Machine, ty: Ty) -> Parts {
        let word = machine.word();
        match machine.integer_holding(ty.bits()) {
            Some(part) => Parts { ty: part, count: 1 },
            None => match (ty.bits().div_ceil(word.bits()), machine.pairs()) {
                (words, Some(pairs)) if words % 2 == 0 => Parts { ty: pairs.ty, count: words / 2 },
                (words, _) => Parts { ty: word, count: words },
            },
        }
    }

    /// The bits of all parts together.
    #[inline]
    pub fn bits(self) -> u32 {
        self.ty.bits() * self.count
    }
}
