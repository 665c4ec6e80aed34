//! Zicond: a register or zero, by a condition, so that a `select` needs no branch.

use dagsmith_desc::{Extension, features, instructions, patterns};

use crate::instructions::{OR, R};
use crate::registers::GPR;

/// The extension.
pub static EXTENSION: Extension = Extension {
    features: FEATURES,
    instructions: &[INSTRUCTIONS],
    patterns: &[PATTERNS],
    ..Extension::EMPTY
};

features! { set FEATURES from 19; ZICOND "zicond" "conditional zeroing"; }

instructions! {
    set INSTRUCTIONS where [ZICOND];
    form Zeroing: R (rs1: GPR, rs2: GPR) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x33, funct7 = 7] {
        CZERO_EQZ "czero.eqz" [funct3 = 5] { rd = (select (seteq rs2 0) 0 rs1) }
        CZERO_NEZ "czero.nez" [funct3 = 7] { rd = (select (seteq rs2 0) rs1 0) }
    }
}

patterns! {
    /// Of two values, the one that is not chosen becomes zero.
    set PATTERNS;
    or_zero(c: GPR, x: GPR)            (select c x 0)           => (CZERO_EQZ x c);
    zero_or(c: GPR, y: GPR)            (select c 0 y)           => (CZERO_NEZ y c);
    either(c: GPR, x: GPR, y: GPR)     (select c x y)           => (OR (CZERO_EQZ x c) (CZERO_NEZ y c));
    if_zero(c: GPR, x: GPR, y: GPR)    (select (seteq c 0) x y) => (OR (CZERO_NEZ x c) (CZERO_EQZ y c));
    if_nonzero(c: GPR, x: GPR, y: GPR) (select (setne c 0) x y) => (OR (CZERO_EQZ x c) (CZERO_NEZ y c));
}
