//! Zbb: counts of bits, rotations, extensions, minimum and maximum, and logic with a complement.

use dagsmith_desc::lowering::intrinsic_id;
use dagsmith_desc::{Extension, aliases, features, instructions, patterns};

use crate::WORD64;
use crate::instructions::{I, IS, R, SHAMT, UIMM5};
use crate::registers::GPR;

/// The extension.
pub static EXTENSION: Extension = Extension {
    features: FEATURES,
    instructions: &[INSTRUCTIONS],
    aliases: &[ALIASES],
    intrinsics: &[ORC_B_32, ORC_B_64],
    patterns: &[PATTERNS],
    ..Extension::EMPTY
};

features! { set FEATURES from 17; ZBB "zbb" "basic bit manipulation"; }

const ORC_B_32: &str = "llvm.riscv.orc.b.i32";
const ORC_B_64: &str = "llvm.riscv.orc.b.i64";

/// All but the top bit of each byte.
const SEVENS: i64 = 0x7f7f_7f7f_7f7f_7f7f;

instructions! {
    set INSTRUCTIONS where [ZBB];
    form Binary: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [] {
        ANDN     "andn"   [opcode = 0x33, funct7 = 0x20, funct3 = 7] { rd = (and rs1 (xor rs2 {-1})) }
        ORN      "orn"    [opcode = 0x33, funct7 = 0x20, funct3 = 6] { rd = (or rs1 (xor rs2 {-1})) }
        XNOR     "xnor"   [opcode = 0x33, funct7 = 0x20, funct3 = 4] { rd = (xor (xor rs1 rs2) {-1}) }
        MIN      "min"    [opcode = 0x33, funct7 = 0x05, funct3 = 4] { rd = (smin rs1 rs2) }
        MINU     "minu"   [opcode = 0x33, funct7 = 0x05, funct3 = 5] { rd = (umin rs1 rs2) }
        MAX      "max"    [opcode = 0x33, funct7 = 0x05, funct3 = 6] { rd = (smax rs1 rs2) }
        MAXU     "maxu"   [opcode = 0x33, funct7 = 0x05, funct3 = 7] { rd = (umax rs1 rs2) }
        ROL      "rol"    [opcode = 0x33, funct7 = 0x30, funct3 = 1] { rd = (rotl rs1 rs2) }
        ROR      "ror"    [opcode = 0x33, funct7 = 0x30, funct3 = 5] { rd = (rotr rs1 rs2) }
        ROLW     "rolw"   [opcode = 0x3b, funct7 = 0x30, funct3 = 1] where [WORD64] { rd = (rotl32 rs1 rs2) }
        RORW     "rorw"   [opcode = 0x3b, funct7 = 0x30, funct3 = 5] where [WORD64] { rd = (rotr32 rs1 rs2) }
    }
    form Unary: I (rs1: GPR) -> (rd: GPR) "{rd}, {rs1}" [] {
        CLZ      "clz"    [opcode = 0x13, imm = 0x600, funct3 = 1] { rd = (ctlz rs1) }
        CTZ      "ctz"    [opcode = 0x13, imm = 0x601, funct3 = 1] { rd = (cttz rs1) }
        CPOP     "cpop"   [opcode = 0x13, imm = 0x602, funct3 = 1] { rd = (ctpop rs1) }
        SEXT_B   "sext.b" [opcode = 0x13, imm = 0x604, funct3 = 1] { rd = (sext_inreg.i8 rs1) }
        SEXT_H   "sext.h" [opcode = 0x13, imm = 0x605, funct3 = 1] { rd = (sext_inreg.i16 rs1) }
        CLZW     "clzw"   [opcode = 0x1b, imm = 0x600, funct3 = 1] where [WORD64]  { rd = (ctlz32 rs1) }
        CTZW     "ctzw"   [opcode = 0x1b, imm = 0x601, funct3 = 1] where [WORD64]  { rd = (cttz32 rs1) }
        CPOPW    "cpopw"  [opcode = 0x1b, imm = 0x602, funct3 = 1] where [WORD64]  { rd = (ctpop32 rs1) }
        ZEXT_H32 "zext.h" [opcode = 0x33, imm = 0x080, funct3 = 4] where [!WORD64] { rd = (and rs1 0xffff) }
        ZEXT_H64 "zext.h" [opcode = 0x3b, imm = 0x080, funct3 = 4] where [WORD64]  { rd = (and rs1 0xffff) }
        REV8_32  "rev8"   [opcode = 0x13, imm = 0x698, funct3 = 5] where [!WORD64] { rd = (bswap rs1) }
        REV8_64  "rev8"   [opcode = 0x13, imm = 0x6b8, funct3 = 5] where [WORD64]  { rd = (bswap rs1) }
        ORC_B    "orc.b"  [opcode = 0x13, imm = 0x287, funct3 = 5] {
            rd = (mul (srl (and (or (add (and rs1 {SEVENS}) {SEVENS}) rs1) {!SEVENS}) 7) 255)
        }
    }
    form Rotate: IS (rs1: GPR, shamt: SHAMT) -> (rd: GPR) "{rd}, {rs1}, {shamt}" [funct3 = 5] {
        RORI     "rori"   [opcode = 0x13, funct6 = 0x18] { rd = (rotr rs1 shamt) }
    }
    form RotateWord: R (rs1: GPR, shamt: UIMM5 in rs2) -> (rd: GPR) "{rd}, {rs1}, {shamt}" [funct3 = 5] {
        RORIW    "roriw"  [opcode = 0x1b, funct7 = 0x30] where [WORD64] { rd = (rotr32 rs1 shamt) }
    }
}

aliases! {
    set ALIASES;
    "ror"  "{rd}, {rs}, {n}" => (RORI rd rs n);
    "rorw" "{rd}, {rs}, {n}" => (RORIW rd rs n);
}

patterns! {
    /// Only the rotation to the right takes a constant.
    set PATTERNS;
    rotate_left(x: GPR, n: CONSTANT, bits: WORD_BITS) (rotl x n)   => (RORI x {n.wrapping_neg() & (bits - 1)});
    rotate_left_word(x: GPR, n: CONSTANT)             (rotl32 x n) => (RORIW x {n.wrapping_neg() & 31});
    spread_bytes_32(x: GPR) (intrinsic {intrinsic_id(ORC_B_32)} x) => (ORC_B x) where [!WORD64];
    spread_bytes_64(x: GPR) (intrinsic {intrinsic_id(ORC_B_64)} x) => (ORC_B x) where [WORD64];
}
