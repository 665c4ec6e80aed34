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
        CZERO_EQZ "czero.eqz" [funct3 = 5] { rd = (select rs2 rs1 0) }
        CZERO_NEZ "czero.nez" [funct3 = 7] { rd = (select rs2 0 rs1) }
    }
}

patterns! {
    /// Of two values, the one that is not chosen becomes zero. A test for zero is `setult` by now.
    set PATTERNS;
    either(c: GPR, x: GPR, y: GPR)     (select c x y)            => (OR (CZERO_EQZ x c) (CZERO_NEZ y c));
    if_zero(c: GPR, x: GPR, y: GPR)    (select (setult c 1) x y) => (OR (CZERO_NEZ x c) (CZERO_EQZ y c));
    if_nonzero(c: GPR, x: GPR, y: GPR) (select (setult 0 c) x y) => (OR (CZERO_EQZ x c) (CZERO_NEZ y c));
    kept_if_zero(c: GPR, x: GPR)       (select (setult c 1) x 0) => (CZERO_NEZ x c);
    cleared_if_zero(c: GPR, y: GPR)    (select (setult c 1) 0 y) => (CZERO_EQZ y c);
    kept_if_nonzero(c: GPR, x: GPR)    (select (setult 0 c) x 0) => (CZERO_EQZ x c);
    cleared_if_nonzero(c: GPR, y: GPR) (select (setult 0 c) 0 y) => (CZERO_NEZ y c);
}
