//! The instructions, a file for each part of the instruction set, and the layouts and immediates
//! that they share.

mod atomic;
mod base;
mod compressed;
mod csr_names;
mod float;
mod multiply;
mod pseudo;
pub(crate) mod raw;
mod system;

pub use atomic::*;
pub use base::*;
pub use compressed::*;
pub use float::*;
pub use multiply::*;
pub use pseudo::*;
pub use system::*;

use dagsmith_desc::{ImmKind, formats};

formats! {
    /// Three registers.
    R:  32 { funct7[31:25]             rs2[24:20] rs1[19:15] funct3[14:12] rd[11:7] opcode[6:0] }
    /// Four registers.
    R4: 32 { rs3[31:27] funct2[26:25]  rs2[24:20] rs1[19:15] funct3[14:12] rd[11:7] opcode[6:0] }
    /// Two registers and an immediate.
    I:  32 { imm[31:20]                           rs1[19:15] funct3[14:12] rd[11:7] opcode[6:0] }
    /// Two registers and a shift amount.
    IS: 32 { funct6[31:26]           shamt[25:20] rs1[19:15] funct3[14:12] rd[11:7] opcode[6:0] }
    /// Stores.
    S:  32 { imm[31:25, 11:7]          rs2[24:20] rs1[19:15] funct3[14:12]          opcode[6:0] }
    /// Branches.
    B:  32 { target[31, 7, 30:25, 11:8] rs2[24:20] rs1[19:15] funct3[14:12]         opcode[6:0] }
    /// Upper immediates.
    U:  32 { imm[31:12]                                                    rd[11:7] opcode[6:0] }
    /// Jumps.
    J:  32 { target[31, 19:12, 20, 30:21]                                  rd[11:7] opcode[6:0] }
}

/// The immediate of arithmetic, and the offset of an address.
pub static SIMM12: ImmKind = ImmKind::signed(12);
/// The upper 20 bits of a 32-bit number.
pub static UIMM20: ImmKind = ImmKind::unsigned(20);
/// The amount of a 32-bit shift.
pub static UIMM5: ImmKind = ImmKind::unsigned(5);
/// The amount of a shift of the whole word.
pub static SHAMT: ImmKind = ImmKind::unsigned(6).below_word();
/// The distance of a branch.
pub static BRANCH_OFFSET: ImmKind = ImmKind::signed(12).scaled(1).pc_relative();
/// The distance of a jump.
pub static JUMP_OFFSET: ImmKind = ImmKind::signed(20).scaled(1).pc_relative();
/// A symbol at any distance.
pub static ADDRESS: ImmKind = ImmKind::symbol();
