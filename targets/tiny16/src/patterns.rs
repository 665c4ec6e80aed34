//! Selection patterns: what does not follow from one instruction's semantics.

use dagsmith_desc::{Pattern, address_mode, flag_patterns, patterns};

use crate::instructions::*;
use crate::registers::*;

pub static ALL: &[&[Pattern]] = &[ADDRESSES, BRANCH_IF, TEST];

address_mode! {
    /// A register plus any number or symbol.
    MEMORY(base: GPR, offset: IMM16) = (add base offset);
    register(p: GPR)           p                          => p, 0;
    offset(p: GPR, c: IMM16)   (add p c)                  => p, c;
    element(p: GPR, s: SYMBOL) (add p (global_address s)) => p, s;
}

patterns! {
    set ADDRESSES;
    address(s: SYMBOL)         (global_address s)         => (LI s);
    indexed(x: GPR, s: SYMBOL) (add x (global_address s)) => (LEA x s);
}

flag_patterns! {
    set BRANCH_IF: branch(GPR);
    set TEST: value(GPR);
}
