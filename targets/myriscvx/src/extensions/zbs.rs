//! Zbs: setting, clearing, flipping and reading one bit.

use dagsmith_desc::{Extension, aliases, features, instructions, patterns};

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

features! { set FEATURES from 18; ZBS "zbs" "single-bit instructions"; }

instructions! {
    set INSTRUCTIONS where [ZBS];
    form Variable: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x33] {
        BSET  "bset"  [funct7 = 0x14, funct3 = 1] { rd = (or rs1 (shl 1 (mod_width rs2))) }
        BCLR  "bclr"  [funct7 = 0x24, funct3 = 1] { rd = (and rs1 (xor (shl 1 (mod_width rs2)) {-1})) }
        BINV  "binv"  [funct7 = 0x34, funct3 = 1] { rd = (xor rs1 (shl 1 (mod_width rs2))) }
        BEXT  "bext"  [funct7 = 0x24, funct3 = 5] { rd = (and (srl rs1 (mod_width rs2)) 1) }
    }
    form Constant: IS (rs1: GPR, shamt: SHAMT) -> (rd: GPR) "{rd}, {rs1}, {shamt}" [opcode = 0x13] {
        BSETI "bseti" [funct6 = 0x0a, funct3 = 1] { rd = (or rs1 (shl 1 shamt)) }
        BCLRI "bclri" [funct6 = 0x12, funct3 = 1] { rd = (and rs1 (xor (shl 1 shamt) {-1})) }
        BINVI "binvi" [funct6 = 0x1a, funct3 = 1] { rd = (xor rs1 (shl 1 shamt)) }
        BEXTI "bexti" [funct6 = 0x12, funct3 = 5] { rd = (and (srl rs1 shamt) 1) }
    }
}

aliases! {
    set ALIASES;
    "bset" "{rd}, {rs}, {n}" => (BSETI rd rs n);
    "bclr" "{rd}, {rs}, {n}" => (BCLRI rd rs n);
    "binv" "{rd}, {rs}, {n}" => (BINVI rd rs n);
    "bext" "{rd}, {rs}, {n}" => (BEXTI rd rs n);
}

/// Whether a word of `bits` bits has one bit set, and that one too high for an `ori`.
fn is_high_bit(c: i64, bits: i64) -> bool {
    (c << (64 - bits)).count_ones() == 1 && c.trailing_zeros() >= 11
}

fn lowest(c: i64) -> i64 {
    c.trailing_zeros().into()
}

patterns! {
    /// A DAG has the mask of a constant bit, and not its number.
    set PATTERNS;
    one_bit(n: GPR)                                 (shl 1 (mod_width n))              => (BSET [ZERO] n);
    set_bit(x: GPR, c: CONSTANT, bits: WORD_BITS)   (or x c)  if is_high_bit(c, bits)  => (BSETI x [lowest c]);
    flip_bit(x: GPR, c: CONSTANT, bits: WORD_BITS)  (xor x c) if is_high_bit(c, bits)  => (BINVI x [lowest c]);
    clear_bit(x: GPR, c: CONSTANT, bits: WORD_BITS) (and x c) if is_high_bit(!c, bits) => (BCLRI x {lowest(!c)});
}
