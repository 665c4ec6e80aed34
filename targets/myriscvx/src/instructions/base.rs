//! RV32I and RV64I: integer arithmetic, memory and control flow.

use dagsmith_desc::{aliases, instructions};

use super::*;
use crate::WORD64;
use crate::patterns::MEMORY;
use crate::registers::*;

instructions! {
    set BASE;
    form RegReg: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x33] {
        ADD   "add"   [funct7 = 0x00, funct3 = 0] { rd = (add rs1 rs2) }
        SUB   "sub"   [funct7 = 0x20, funct3 = 0] { rd = (sub rs1 rs2) }
        SLL   "sll"   [funct7 = 0x00, funct3 = 1] { rd = (shl rs1 (mod_width rs2)) }
        SLT   "slt"   [funct7 = 0x00, funct3 = 2] { rd = (setlt rs1 rs2) }
        SLTU  "sltu"  [funct7 = 0x00, funct3 = 3] { rd = (setult rs1 rs2) }
        XOR   "xor"   [funct7 = 0x00, funct3 = 4] { rd = (xor rs1 rs2) }
        SRL   "srl"   [funct7 = 0x00, funct3 = 5] { rd = (srl rs1 (mod_width rs2)) }
        SRA   "sra"   [funct7 = 0x20, funct3 = 5] { rd = (sra rs1 (mod_width rs2)) }
        OR    "or"    [funct7 = 0x00, funct3 = 6] { rd = (or rs1 rs2) }
        AND   "and"   [funct7 = 0x00, funct3 = 7] { rd = (and rs1 rs2) }
    }
    form RegImm: I (rs1: GPR, imm: SIMM12) -> (rd: GPR) "{rd}, {rs1}, {imm}" [] {
        ADDI  "addi"  [opcode = 0x13, funct3 = 0] { rd = (add rs1 imm) }
        SLTI  "slti"  [opcode = 0x13, funct3 = 2] { rd = (setlt rs1 imm) }
        SLTIU "sltiu" [opcode = 0x13, funct3 = 3] { rd = (setult rs1 imm) }
        XORI  "xori"  [opcode = 0x13, funct3 = 4] { rd = (xor rs1 imm) }
        ORI   "ori"   [opcode = 0x13, funct3 = 6] { rd = (or rs1 imm) }
        ANDI  "andi"  [opcode = 0x13, funct3 = 7] { rd = (and rs1 imm) }
        ADDIW "addiw" [opcode = 0x1b, funct3 = 0] where [WORD64] { rd = (sext_inreg.i32 (add rs1 imm)) }
    }
    form Shift: IS (rs1: GPR, shamt: SHAMT) -> (rd: GPR) "{rd}, {rs1}, {shamt}" [opcode = 0x13] {
        SLLI  "slli"  [funct6 = 0x00, funct3 = 1] { rd = (shl rs1 shamt) }
        SRLI  "srli"  [funct6 = 0x00, funct3 = 5] { rd = (srl rs1 shamt) }
        SRAI  "srai"  [funct6 = 0x10, funct3 = 5] { rd = (sra rs1 shamt) }
    }
    form RegRegWord: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x3b] where [WORD64] {
        ADDW  "addw"  [funct7 = 0x00, funct3 = 0] { rd = (sext_inreg.i32 (add rs1 rs2)) }
        SUBW  "subw"  [funct7 = 0x20, funct3 = 0] { rd = (sext_inreg.i32 (sub rs1 rs2)) }
        SLLW  "sllw"  [funct7 = 0x00, funct3 = 1] { rd = (shl32 rs1 rs2) }
        SRLW  "srlw"  [funct7 = 0x00, funct3 = 5] { rd = (srl32 rs1 rs2) }
        SRAW  "sraw"  [funct7 = 0x20, funct3 = 5] { rd = (sra32 rs1 rs2) }
    }
    form ShiftWord: R (rs1: GPR, shamt: UIMM5 in rs2) -> (rd: GPR) "{rd}, {rs1}, {shamt}" [opcode = 0x1b] where [WORD64] {
        SLLIW "slliw" [funct7 = 0x00, funct3 = 1] { rd = (shl32 rs1 shamt) }
        SRLIW "srliw" [funct7 = 0x00, funct3 = 5] { rd = (srl32 rs1 shamt) }
        SRAIW "sraiw" [funct7 = 0x20, funct3 = 5] { rd = (sra32 rs1 shamt) }
    }
    form Upper: U (imm: UIMM20) -> (rd: GPR) "{rd}, {imm}" [] {
        LUI   "lui"   [opcode = 0x37] { rd = (shl32 imm 12) }
        AUIPC "auipc" [opcode = 0x17] { rd = (add (pc) (shl32 imm 12)) }
    }
    form Marked: R (rs1: GPR, rs2: GPR, symbol: ADDRESS @ _) -> (rd: GPR) "{rd}, {rs1}, {rs2}, {symbol}" [opcode = 0x33] {
        /// The sum of an offset and the thread pointer, which the linker may delete.
        ADD_TPREL "add" [funct7 = 0, funct3 = 0] { rd = (add rs1 rs2) }
    }

    form Load: I (rs1: GPR, imm: SIMM12) -> (rd: GPR) "{rd}, {imm}({rs1})" [opcode = 0x03] {
        LB    "lb"    [funct3 = 0]                { rd = (sextload.i8  (@MEMORY rs1 imm)) }
        LH    "lh"    [funct3 = 1]                { rd = (sextload.i16 (@MEMORY rs1 imm)) }
        LW    "lw"    [funct3 = 2]                { rd = (sextload.i32 (@MEMORY rs1 imm)) }
        LD    "ld"    [funct3 = 3] where [WORD64] { rd = (load.i64     (@MEMORY rs1 imm)) }
        LBU   "lbu"   [funct3 = 4]                { rd = (zextload.i8  (@MEMORY rs1 imm)) }
        LHU   "lhu"   [funct3 = 5]                { rd = (zextload.i16 (@MEMORY rs1 imm)) }
        LWU   "lwu"   [funct3 = 6] where [WORD64] { rd = (zextload.i32 (@MEMORY rs1 imm)) }
    }
    form Store: S (rs2: GPR, rs1: GPR, imm: SIMM12) "{rs2}, {imm}({rs1})" [opcode = 0x23] {
        SB    "sb"    [funct3 = 0]                { (store.i8  rs2 (@MEMORY rs1 imm)) }
        SH    "sh"    [funct3 = 1]                { (store.i16 rs2 (@MEMORY rs1 imm)) }
        SW    "sw"    [funct3 = 2]                { (store.i32 rs2 (@MEMORY rs1 imm)) }
        SD    "sd"    [funct3 = 3] where [WORD64] { (store.i64 rs2 (@MEMORY rs1 imm)) }
    }

    form Branch: B (rs1: GPR, rs2: GPR, target: BRANCH_OFFSET) "{rs1}, {rs2}, {target}" [opcode = 0x63] {
        BEQ   "beq"   [funct3 = 0] { (brcond (seteq rs1 rs2) target) }
        BNE   "bne"   [funct3 = 1] { (brcond (setne rs1 rs2) target) }
        BLT   "blt"   [funct3 = 4] { (brcond (setlt rs1 rs2) target) }
        BGE   "bge"   [funct3 = 5] { (brcond (setge rs1 rs2) target) }
        BLTU  "bltu"  [funct3 = 6] { (brcond (setult rs1 rs2) target) }
        BGEU  "bgeu"  [funct3 = 7] { (brcond (setuge rs1 rs2) target) }
    }
    form Link: J (target: JUMP_OFFSET) -> (rd: GPR) "{rd}, {target}" [] {
        JAL   "jal"   [opcode = 0x6f] { rd = (next_pc); (br target) }
    }
    form LinkRegister: I (rs1: GPR, imm: SIMM12) -> (rd: GPR) "{rd}, {imm}({rs1})" [opcode = 0x67] {
        JALR  "jalr"  [funct3 = 0] { rd = (next_pc); (brind (and (add rs1 imm) {-2})) }
    }
}

aliases! {
    set BASE_ALIASES;
    "nop"    ""                 == (ADDI [ZERO] [ZERO] 0);
    "li"     "{rd}, {imm}"      == (ADDI rd [ZERO] imm);
    "mv"     "{rd}, {rs}"       == (ADDI rd rs 0);
    "move"   "{rd}, {rs}"       => (ADDI rd rs 0);
    "not"    "{rd}, {rs}"       == (XORI rd rs {-1});
    "neg"    "{rd}, {rs}"       == (SUB rd [ZERO] rs);
    "negw"   "{rd}, {rs}"       == (SUBW rd [ZERO] rs);
    "sext.w" "{rd}, {rs}"       == (ADDIW rd rs 0);
    "zext.b" "{rd}, {rs}"       == (ANDI rd rs 255);
    "seqz"   "{rd}, {rs}"       == (SLTIU rd rs 1);
    "snez"   "{rd}, {rs}"       == (SLTU rd [ZERO] rs);
    "sltz"   "{rd}, {rs}"       == (SLT rd rs [ZERO]);
    "sgtz"   "{rd}, {rs}"       == (SLT rd [ZERO] rs);
    "sgt"    "{rd}, {a}, {b}"   => (SLT rd b a);
    "sgtu"   "{rd}, {a}, {b}"   => (SLTU rd b a);

    "add"    "{rd}, {rs}, {n}"  => (ADDI rd rs n);
    "and"    "{rd}, {rs}, {n}"  => (ANDI rd rs n);
    "or"     "{rd}, {rs}, {n}"  => (ORI rd rs n);
    "xor"    "{rd}, {rs}, {n}"  => (XORI rd rs n);
    "slt"    "{rd}, {rs}, {n}"  => (SLTI rd rs n);
    "sltu"   "{rd}, {rs}, {n}"  => (SLTIU rd rs n);
    "sll"    "{rd}, {rs}, {n}"  => (SLLI rd rs n);
    "srl"    "{rd}, {rs}, {n}"  => (SRLI rd rs n);
    "sra"    "{rd}, {rs}, {n}"  => (SRAI rd rs n);
    "addw"   "{rd}, {rs}, {n}"  => (ADDIW rd rs n);
    "sllw"   "{rd}, {rs}, {n}"  => (SLLIW rd rs n);
    "srlw"   "{rd}, {rs}, {n}"  => (SRLIW rd rs n);
    "sraw"   "{rd}, {rs}, {n}"  => (SRAIW rd rs n);

    "beqz"   "{rs}, {to}"       == (BEQ rs [ZERO] to);
    "bnez"   "{rs}, {to}"       == (BNE rs [ZERO] to);
    "blez"   "{rs}, {to}"       == (BGE [ZERO] rs to);
    "bgez"   "{rs}, {to}"       == (BGE rs [ZERO] to);
    "bltz"   "{rs}, {to}"       == (BLT rs [ZERO] to);
    "bgtz"   "{rs}, {to}"       == (BLT [ZERO] rs to);
    "bgt"    "{a}, {b}, {to}"   => (BLT b a to);
    "ble"    "{a}, {b}, {to}"   => (BGE b a to);
    "bgtu"   "{a}, {b}, {to}"   => (BLTU b a to);
    "bleu"   "{a}, {b}, {to}"   => (BGEU b a to);

    "j"      "{to}"             == (JAL [ZERO] to);
    "jal"    "{to}"             == (JAL [RA] to);
    "ret"    ""                 == (JALR [ZERO] [RA] 0);
    "jr"     "{rs}"             == (JALR [ZERO] rs 0);
    "jalr"   "{rs}"             == (JALR [RA] rs 0);
    "jalr"   "{rd}, {rs}"       == (JALR rd rs 0);
    "jr"     "{n}({rs})"        == (JALR [ZERO] rs n);
    "jalr"   "{n}({rs})"        == (JALR [RA] rs n);
    "jr"     "{rs}, {n}"        => (JALR [ZERO] rs n);
    "jalr"   "{rs}, {n}"        => (JALR [RA] rs n);
    "jalr"   "{rd}, {rs}, {n}"  => (JALR rd rs n);
}
