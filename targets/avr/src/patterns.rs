//! Selection patterns: what does not follow from one instruction's semantics.

use dagsmith_desc::{Pattern, address_mode};

use crate::instructions::*;
use crate::registers::*;

pub static ALL: &[&[Pattern]] = &[];

address_mode! {
    /// `Y` or `Z`, plus up to 63.
    MEMORY(base: BASE, offset: UIMM6) = (add base offset);
    register(p: BASE)         p         => p, 0;
    offset(p: BASE, c: UIMM6) (add p c) => p, c;
}
