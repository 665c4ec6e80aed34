//! Selection patterns: what takes more than one instruction, and so does not follow from a row of
//! `instructions.rs`. `check-target` compares the two sides of each.

use dagsmith::desc::{address_mode, patterns};

use crate::instructions::*;
use crate::registers::*;

address_mode! {
    /// A register plus sixteen signed bits.
    MEMORY(base: GPR, offset: SIMM16) = (add base offset);
    register(p: GPR)          p                  => p, 0;
    offset(p: GPR, c: SIMM16) (add p c)          => p, c;
    global(s: SYMBOL)         (global_address s) => (LUI (%HI s)), (%LO s);
}

patterns! {
    set ALL;
    small(c: SIMM16)           c                       => (ADDI [ZERO] c);
    round(c: CONSTANT)         c if holds(low(c) == 0) => (LUI [high c]);
    large(c: CONSTANT)         c                       => (ADDI (LUI [high c]) [low c]);
    address(s: SYMBOL)         (global_address s)      => (ADDI (LUI (%HI s)) (%LO s));
    nonzero(c: GPR, to: LABEL) (brcond c to)           => (BNE c [ZERO] to);
}
