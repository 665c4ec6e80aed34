//! The instruction set. An instruction is one word of 16 bits, and a second holds a whole address.

mod arithmetic;
mod control;
mod memory;
mod pseudo;

use dagsmith_desc::{Alias, ImmKind, Inst, formats};

pub use self::arithmetic::*;
pub use self::control::*;
pub use self::memory::*;
pub use self::pseudo::*;

pub(crate) static ALL: &[&[&Inst]] = &[ARITHMETIC, CONTROL, ACCESSES, PSEUDO];
pub(crate) static ALIASES: &[&[Alias]] = &[ARITHMETIC_ALIASES, CONTROL_ALIASES];

formats! {
    /// No operand.
    BARE:       16 { op[15:0] }
    /// One register.
    ONE:        16 { op[15:9] rd[8:4] kind[3:0] }
    /// Two registers.
    TWO:        16 { op[15:10] rr[9, 3:0] rd[8:4] }
    /// Two of the upper registers, or two pairs.
    NIBBLES:    16 { op[15:8] rd[7:4] rr[3:0] }
    /// Two of the middle registers.
    TRIPLES:    16 { op[15:7, 3] rd[6:4] rr[2:0] }
    /// An upper register and a byte.
    BYTE:       16 { op[15:12] k[11:8, 3:0] rd[7:4] }
    /// The same bits, for a byte that no relocation can fill.
    MASK:       16 { op[15:12] k[11:8, 3:0] rd[7:4] }
    /// One of the last four pairs and a small number.
    SMALL:      16 { op[15:8] k[7:6, 3:0] rd[5:4] }
    /// A bit of a register.
    BIT:        16 { op[15:9, 3] rd[8:4] bit[2:0] }
    /// An access through a pointer.
    INDIRECT:   16 { op[15:13, 11:9, 1:0] p[12, 3:2] rd[8:4] }
    /// An access that steps its pointer.
    STEPPING:   16 { op[15:9] rd[8:4] p[3:2] step[1:0] }
    /// An access at an offset from a pointer.
    DISPLACED:  16 { op[15:14, 12, 9] q[13, 11:10, 2:0] rd[8:4] p[3] }
    /// An access at an address.
    DIRECT:     32 { address[31:16] op[15:9, 3:0] rd[8:4] }
    /// An access to a port.
    PORT:       16 { op[15:11] port[10:9, 3:0] rd[8:4] }
    /// A bit of one of the first ports.
    PORT_BIT:   16 { op[15:8] port[7:3] bit[2:0] }
    /// A branch on a bit of the status register.
    BRANCH:     16 { op[15:11] if_clear[10] target[9:3] bit[2:0] }
    /// A jump or a call at a distance.
    RELATIVE:   16 { op[15:12] target[11:0] }
    /// A jump or a call to an address.
    ABSOLUTE:   32 { target[8:4, 0, 31:16] op[15:9, 3:1] }
}

/// Any byte.
pub static IMM8: ImmKind = ImmKind::unsigned(8);
/// An offset, the number of a port, or what `adiw` adds.
pub static UIMM6: ImmKind = ImmKind::unsigned(6);
/// The number of a bit.
pub static BIT_NUMBER: ImmKind = ImmKind::unsigned(3);
