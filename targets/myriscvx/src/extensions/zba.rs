//! Zba: sums with a shifted or zero-extended operand, for addresses.

use dagsmith_desc::{Extension, aliases, features, instructions, patterns};

use crate::WORD64;
use crate::instructions::{IS, R, SHAMT};
use crate::registers::{GPR, ZERO};

/// The extension.
pub static EXTENSION: Extension = Extension {
    features: FEATURES,
    instructions: &[INSTRUCTIONS],
    aliases: &[ALIASES],
    patterns: &[PATTERNS],
    ..Extension::EMPTY
};

features! { set FEATURES from 16; ZBA "zba" "address generation"; }

const LOW: i64 = 0xffff_ffff;

instructions! {
    set INSTRUCTIONS where [ZBA];
    form Scaled: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x33, funct7 = 0x10] {
        SH1ADD    "sh1add"    [funct3 = 2] { rd = (add (shl rs1 1) rs2) }
        SH2ADD    "sh2add"    [funct3 = 4] { rd = (add (shl rs1 2) rs2) }
        SH3ADD    "sh3add"    [funct3 = 6] { rd = (add (shl rs1 3) rs2) }
    }
    form Unsigned: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x3b] where [WORD64] {
        ADD_UW    "add.uw"    [funct7 = 0x04, funct3 = 0] { rd = (add (and rs1 {LOW}) rs2) }
        SH1ADD_UW "sh1add.uw" [funct7 = 0x10, funct3 = 2] { rd = (add (shl (and rs1 {LOW}) 1) rs2) }
        SH2ADD_UW "sh2add.uw" [funct7 = 0x10, funct3 = 4] { rd = (add (shl (and rs1 {LOW}) 2) rs2) }
        SH3ADD_UW "sh3add.uw" [funct7 = 0x10, funct3 = 6] { rd = (add (shl (and rs1 {LOW}) 3) rs2) }
    }
    form Shift: IS (rs1: GPR, shamt: SHAMT) -> (rd: GPR) "{rd}, {rs1}, {shamt}" [opcode = 0x1b] where [WORD64] {
        SLLI_UW   "slli.uw"   [funct6 = 2, funct3 = 1] { rd = (shl (and rs1 {LOW}) shamt) }
    }
}

aliases! { set ALIASES; "zext.w" "{rd}, {rs}" == (ADD_UW rd rs [ZERO]); }

patterns! {
    /// What takes one instruction, with an operand repeated or zero.
    set PATTERNS;
    zext_w(x: GPR)  (and x {LOW}) => (ADD_UW x [ZERO]);
    times_3(x: GPR) (mul x 3)     => (SH1ADD x x);
    times_5(x: GPR) (mul x 5)     => (SH2ADD x x);
    times_9(x: GPR) (mul x 9)     => (SH3ADD x x);
}
