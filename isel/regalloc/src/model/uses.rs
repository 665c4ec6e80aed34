//! What an instruction does with a virtual register.

use dagsmith_desc::Reg;

use super::{InstIndex, LiveSegment};

bitflags::bitflags! {
    /// How an instruction accesses a virtual register.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct Access: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        /// It writes while its inputs are still needed.
        const EARLY_CLOBBER = 1 << 2;
        /// It needs the value in a register. A copy does not: it can become a spill or a reload.
        const IN_REGISTER = 1 << 3;
        /// The instruction ends a block, and a phi reads the value on an edge out of that block.
        const PHI_INPUT = 1 << 4;
    }
}

/// All that one instruction does with one virtual register. A definition is a use too.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub inst: InstIndex,
    pub access: Access,
    /// The physical register on the other side, if the instruction is a copy.
    pub hint: Option<Reg>,
}

impl Use {
    /// Whether it has any of the flags in `access`.
    #[inline]
    pub fn has(self, access: Access) -> bool {
        self.access.intersects(access)
    }

    /// The slots at which the instruction needs the register.
    #[inline]
    pub fn slots(self) -> LiveSegment {
        let both = self.inst.slots();
        let write = self.inst.write_slot();
        LiveSegment {
            start: if self.has(Access::READ | Access::EARLY_CLOBBER) { both.start } else { write },
            end: if self.has(Access::WRITE) { both.end } else { write },
        }
    }
}
