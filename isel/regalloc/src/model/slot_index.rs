//! Program points, and the ranges of them in which values are live.
//!
//! Each instruction has two slots. It reads its inputs at the first and writes its results at the
//! second, so a result can take the register of an input that dies there:
//!
//! ```text
//! instruction          read  write    %1        %2
//! 3  %1 = LW %0          6     7      [7,
//! 4  %2 = ADDI %1, 1     8     9         9)     [9,
//! 5  SW %2, %0          10    11                   11)
//! ```
//!
//! Nothing is inserted until all is decided, so the numbers need no gaps and never change.

use crate::support::{IdRange, id_types};

id_types! {
    /// The number of an instruction, of a block's label, or of all of a block's terminators.
    pub(crate) struct InstIndex;

    /// A program point: the read slot or the write slot of an instruction.
    #[doc(alias = "ProgramPoint")]
    pub(crate) struct SlotIndex;
}

/// Consecutive slots at which a value is live or a register is busy.
#[doc(alias = "Segment")]
pub(crate) type LiveSegment = IdRange<SlotIndex>;

impl InstIndex {
    /// The slot at which the instruction reads its inputs.
    #[inline]
    pub fn read_slot(self) -> SlotIndex {
        SlotIndex(2 * self.0)
    }

    /// The slot at which the instruction writes its results.
    #[inline]
    pub fn write_slot(self) -> SlotIndex {
        SlotIndex(2 * self.0 + 1)
    }

    /// Both slots of the instruction.
    #[inline]
    pub fn slots(self) -> LiveSegment {
        LiveSegment { start: self.read_slot(), end: SlotIndex(2 * self.0 + 2) }
    }
}

impl SlotIndex {
    /// The instruction that the slot belongs to.
    #[inline]
    pub fn inst(self) -> InstIndex {
        InstIndex(self.0 / 2)
    }

    #[inline]
    pub fn is_read_slot(self) -> bool {
        self.0.is_multiple_of(2)
    }
}
