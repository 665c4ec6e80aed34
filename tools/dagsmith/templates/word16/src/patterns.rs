//! Selection patterns: what does not follow from a row of `instructions.rs`. `check-target` compares
//! the two sides of each.

use dagsmith::desc::{address_mode, patterns};

use crate::instructions::*;
use crate::registers::*;

address_mode! {
    /// A register plus a few words.
    MEMORY(base: GPR, offset: SIMM6) = (add base offset);
    register(p: GPR)         p         => p, 0;
    offset(p: GPR, c: SIMM6) (add p c) => p, c;
}

patterns! {
    set ALL;
    address(s: SYMBOL)         (global_address s) => (LITERAL s);
    nonzero(c: GPR, to: LABEL) (brcond c to)      => (BNZ c to);
}
