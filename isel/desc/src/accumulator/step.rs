//! The instructions of an ideal accumulator machine.

use crate::{Operand, SymbolOperand};

/// One instruction of the ideal machine.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// What it does that with.
    pub source: Source,
}

/// What a step does. Loads, stores and logic leave the carry to [`Recipes::keeps_carry`](super::Recipes::keeps_carry).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Action {
    /// Sets the accumulator.
    Load,
    /// Writes the accumulator to the source.
    Store,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Adds, and sets the carry.
    Add,
    /// Adds with the carry, and sets it.
    Adc,
    /// Subtracts, and leaves the borrow in the carry, in the CPU's own sense.
    Sub,
    /// Subtracts with that borrow.
    Sbc,
    /// Sets the carry as `Sub` does, and leaves anything in the accumulator.
    Compare,
    /// Shifts left into the carry. Like the next three, it works on its source if it has one, and
    /// then leaves anything in the accumulator.
    Shl,
    /// Rotates left through the carry.
    Rol,
    /// Shifts right into the carry.
    Shr,
    /// Rotates right through the carry.
    Ror,
    /// Adds one to a cell. Afterwards `Branch(NonZero)` tests that cell.
    Increment,
    /// Adds one to a pair of cells, and leaves anything in the accumulator and the carry.
    IncrementPair,
    /// Takes the accumulator from the hardware stack.
    Pull,
    /// Puts it there.
    Push,
    /// Jumps if the test holds.
    Branch(Test),
    /// Jumps.
    Jump,
    /// Calls.
    Call,
    /// Returns.
    Return,
}

/// What a branch asks about the accumulator or the carry.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum Test {
    Zero,
    NonZero,
    Negative,
    NotNegative,
    Carry,
    NoCarry,
}

impl Test {
    /// The test that holds exactly when this one does not.
    pub fn inverse(self) -> Test {
        use Test::*;
        [NonZero, Zero, NotNegative, Negative, NoCarry, Carry][self as usize]
    }

    /// Its bit in a set of tests.
    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }

    /// Whether it is about the carry.
    pub fn reads_carry(self) -> bool {
        matches!(self, Test::Carry | Test::NoCarry)
    }
}

/// The operand of a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Source {
    /// It has none.
    None,
    /// A number.
    Number(u8),
    /// A byte of a symbol's address.
    Part(SymbolOperand),
    /// The cell at this address.
    Cell(u8),
    /// What is at a number, a symbol or a label.
    Absolute(Operand),
    /// What is `offset` bytes past where the cells from `pair` on point.
    #[allow(missing_docs)]
    Indirect { pair: u8, offset: u8 },
}

/// The sort of a [`Source`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Mode {
    None,
    Immediate,
    Cell,
    Absolute,
    Indirect,
}

impl Source {
    pub(super) fn mode(self) -> Mode {
        match self {
            Source::None => Mode::None,
            Source::Number(_) | Source::Part(_) => Mode::Immediate,
            Source::Cell(_) => Mode::Cell,
            Source::Absolute(_) => Mode::Absolute,
            Source::Indirect { .. } => Mode::Indirect,
        }
    }
}

impl Action {
    /// The step that does it with `source`.
    pub fn with(self, source: Source) -> Step {
        Step { action: self, source }
    }

    /// Whether it is a shift or a rotation.
    pub fn shifts(self) -> bool {
        matches!(self, Action::Shl | Action::Rol | Action::Shr | Action::Ror)
    }

    /// Whether its result depends on the carry.
    pub fn reads_carry(self) -> bool {
        matches!(self, Action::Adc | Action::Sbc | Action::Rol | Action::Ror)
            || matches!(self, Action::Branch(test) if test.reads_carry())
    }

    /// Whether it gives the carry a value.
    pub fn writes_carry(self) -> bool {
        use Action::*;
        self.shifts() || matches!(self, Add | Adc | Sub | Sbc | Compare)
    }

    /// The byte and the carry that arithmetic, logic or a shift makes of `x`, `y` and `carry`.
    pub fn apply(self, x: u8, y: u8, carry: bool, inverts_borrow: bool) -> Option<(u8, bool)> {
        use Action::*;
        let [x, y] = [x, y].map(i32::from);
        let entering = i32::from(self.reads_carry() && carry != (self == Sbc && inverts_borrow));
        let exact = match self {
            And => x & y,
            Or => x | y,
            Xor => x ^ y,
            Add | Adc => x + y + entering,
            Sub | Sbc | Compare => x - y - entering,
            Shl | Rol => 2 * x + entering,
            Shr | Ror => (x & 1) << 8 | entering << 7 | x >> 1,
            _ => return None,
        };
        let leaving = match self {
            And | Or | Xor => carry,
            Sub | Sbc | Compare => (exact < 0) != inverts_borrow,
            _ => exact > 255,
        };
        Some((exact as u8, leaving))
    }
}
