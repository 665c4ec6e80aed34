//! The instruction set, less the floating-point unit and the branches that annul their slot.

mod arithmetic;
mod control;
mod memory;
mod pseudo;

use dagsmith_desc::{Features, ImmKind, formats};

pub use arithmetic::*;
pub use control::*;
pub use memory::*;
pub use pseudo::*;

const BIG: Features = Features::BIG_ENDIAN;

formats! {
    /// Three registers.
    R:      32 { op[31:26] rs[25:21] rt[20:16] rd[15:11] sa[10:6] funct[5:0] }
    /// Two registers and a number.
    I:      32 { op[31:26] rs[25:21] rt[20:16] imm[15:0] }
    /// A branch, which has a relocation of its own.
    BRANCH: 32 { op[31:26] rs[25:21] rt[20:16] target[15:0] }
    /// A jump or a call.
    JUMP:   32 { op[31:26] target[25:0] }
    /// A conditional trap, with a code for its handler.
    TRAP:   32 { op[31:26] rs[25:21] rt[20:16] code[15:6] funct[5:0] }
    /// Two codes for a handler.
    CODES:  32 { op[31:26] code[25:16] more[15:6] funct[5:0] }
}

/// An offset, or a term of a sum.
pub static SIMM16: ImmKind = ImmKind::signed(16);
/// A mask, or the upper half of a word.
pub static UIMM16: ImmKind = ImmKind::unsigned(16);
/// The number of a bit.
pub static UIMM5: ImmKind = ImmKind::unsigned(5);
static UIMM10: ImmKind = ImmKind::unsigned(10);
static BRANCH_OFFSET: ImmKind = ImmKind::signed(16).scaled(2).counted_from(4);
static JUMP_TARGET: ImmKind = ImmKind::unsigned(26).scaled(2).in_region();
