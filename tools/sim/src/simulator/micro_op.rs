//! The micro-operations that instructions are translated into.

use dagsmith_desc::control::Exception;
use dagsmith_desc::eval::Operation;
use dagsmith_desc::{Op, Ty};

use super::memory::Access;

/// An index into the array of values.
pub(super) type Slot = u32;

pub(super) struct MicroOp {
    pub action: Action,
    pub to: Slot,
    pub from: [Slot; 3],
}

/// What a micro-operation does with `x`, `y` and `z`. `unused` is 64 less the width of its result.
#[repr(u8)]
pub(super) enum Action {
    Add {
        unused: u8,
    },
    Sub {
        unused: u8,
    },
    And {
        unused: u8,
    },
    Or {
        unused: u8,
    },
    Xor {
        unused: u8,
    },
    /// Shifts `x` to the left, then to the right with its sign.
    SignedField {
        left: u8,
        right: u8,
    },
    /// Shifts `x` to the left, then to the right with zeros.
    UnsignedField {
        left: u8,
        right: u8,
    },
    Compare(Comparison),
    /// Any operation; the actions above are shortcuts for the commonest.
    Apply(Operation),
    /// Reads `x + y`.
    Load {
        access: Access,
        unused: u8,
    },
    /// Writes `z` to `x + y`.
    Store(Access),
    /// Reads the image address `x`, and widens with zeros.
    LoadIn(Access),
    /// Writes `z` to the image address `x`.
    StoreIn(Access),
    /// Does an atomic operator at `z`.
    Update(Operation, Access),
    /// Goes on at the image address `z` if the comparison does not give zero.
    JumpIf(Comparison),
    Trap(Exception),
    /// Traps unless `x` is zero.
    TrapIf,
    /// Stops the block, for the control instruction whose index is `x`.
    Control,
    Wide(Wide),
}

/// Has a result each for `x` less than, equal to and greater than `y`.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    is_unsigned: bool,
    results: [i8; 3],
}

impl Comparison {
    pub const DIFFERS: Comparison = Comparison { is_unsigned: false, results: [1, 0, 1] };

    #[inline]
    pub fn of(&self, x: i64, y: i64) -> i64 {
        let [x, y] = [x, y].map(|value| value ^ i64::from(self.is_unsigned) << 63);
        self.results[usize::from(x >= y) + usize::from(x > y)].into()
    }
}

/// What a micro-operation does with values of 128 bits.
#[derive(Clone, Copy)]
pub(super) enum Wide {
    Copy,
    Apply(Operation),
    /// Reads `x + y`, in two accesses.
    Load(Access),
    /// Writes `z` to `x + y`, in two accesses.
    Store(Access),
}

pub(super) fn unused(ty: Ty) -> u8 {
    64u32.saturating_sub(ty.bits()) as u8 & 63
}

impl Action {
    /// The quickest action for `operation`, whose second operand may be known.
    pub fn of(operation: Operation, second: Option<i64>) -> Action {
        use Op::*;
        let Operation { op, ty, from, .. } = operation;
        let unused = unused(ty);
        let amount = second.filter(|amount| (1..ty.bits().into()).contains(amount));
        match (op, amount.map(|amount| amount as u8)) {
            (add, _) => Action::Add { unused },
            (sub, _) => Action::Sub { unused },
            (and, _) => Action::And { unused },
            (or, _) => Action::Or { unused },
            (xor, _) => Action::Xor { unused },
            (shl, Some(by)) => Action::SignedField { left: unused + by, right: unused },
            (sra, Some(by)) => Action::SignedField { left: unused, right: unused + by },
            (srl, Some(by)) => Action::UnsignedField { left: unused, right: unused + by },
            // Sign extension keeps the unsigned order too.
            (seteq | setne | setlt | setle | setgt | setge, _)
            | (setult | setule | setugt | setuge, _)
                if from.bits() > 1 =>
            {
                let samples = [[0, 1, 0], [0, 0, 0], [1, 0, 0]];
                Action::Compare(Comparison {
                    is_unsigned: matches!(op, setult | setule | setugt | setuge),
                    results: samples.map(|it| operation.apply(it).unwrap_or_default() as i8),
                })
            }
            _ => Action::Apply(operation),
        }
    }
}
