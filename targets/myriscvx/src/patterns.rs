//! Selection patterns: what does not follow from one instruction's semantics.

use dagsmith_desc::{Pattern, address_mode};

use crate::instructions::SIMM12;
use crate::registers::GPR;

address_mode! {
    /// A register plus twelve signed bits.
    MEMORY(base: GPR, offset: SIMM12) = (add base offset);
    register(p: GPR)          p         => p, 0;
    offset(p: GPR, c: SIMM12) (add p c) => p, c;
}

/// Every set of patterns.
pub static PATTERNS: &[&[Pattern]] = &[];
