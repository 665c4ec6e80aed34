//! M: multiplication, which Zmmul has by itself, and division.

use dagsmith_desc::instructions;

use super::R;
use crate::registers::GPR;
use crate::{M, WORD64, ZMMUL};

instructions! {
    set MULTIPLY where [ZMMUL];
    form Full: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x33, funct7 = 1] {
        MUL    "mul"    [funct3 = 0]           { rd = (mul rs1 rs2) }
        MULH   "mulh"   [funct3 = 1]           { rd = (mulhs rs1 rs2) }
        MULHSU "mulhsu" [funct3 = 2]           { rd = (mulhsu rs1 rs2) }
        MULHU  "mulhu"  [funct3 = 3]           { rd = (mulhu rs1 rs2) }
        DIV    "div"    [funct3 = 4] where [M] { rd = (sdiv rs1 rs2) }
        DIVU   "divu"   [funct3 = 5] where [M] { rd = (udiv rs1 rs2) }
        REM    "rem"    [funct3 = 6] where [M] { rd = (srem rs1 rs2) }
        REMU   "remu"   [funct3 = 7] where [M] { rd = (urem rs1 rs2) }
    }
    form Word: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x3b, funct7 = 1] where [WORD64] {
        MULW   "mulw"   [funct3 = 0]           { rd = (sext_inreg.i32 (mul rs1 rs2)) }
        DIVW   "divw"   [funct3 = 4] where [M] { rd = (sdiv32 rs1 rs2) }
        DIVUW  "divuw"  [funct3 = 5] where [M] { rd = (udiv32 rs1 rs2) }
        REMW   "remw"   [funct3 = 6] where [M] { rd = (srem32 rs1 rs2) }
        REMUW  "remuw"  [funct3 = 7] where [M] { rd = (urem32 rs1 rs2) }
    }
}
