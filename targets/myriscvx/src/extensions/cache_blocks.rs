//! Zicbom, Zicboz and Zicbop: what assembly can ask of a cache. Compiled code uses none of it.

use dagsmith_desc::{Extension, features, instructions};

use crate::instructions::I;
use crate::registers::GPR;

/// The three extensions.
pub static EXTENSION: Extension =
    Extension { features: FEATURES, instructions: &[INSTRUCTIONS], ..Extension::EMPTY };

features! {
    set FEATURES from 20;
    ZICBOM "zicbom" "cleaning, flushing and invalidating cache blocks";
    ZICBOP "zicbop" "prefetching cache blocks";
    ZICBOZ "zicboz" "zeroing cache blocks";
}

instructions! {
    set INSTRUCTIONS;
    // The size of a block is the platform's choice, so `cbo.zero` has no semantics.
    form Block: I (rs1: GPR) "({rs1})" [opcode = 0x0f, funct3 = 2, rd = 0] {
        CBO_INVAL "cbo.inval" [imm = 0] where [ZICBOM] { nothing }
        CBO_CLEAN "cbo.clean" [imm = 1] where [ZICBOM] { nothing }
        CBO_FLUSH "cbo.flush" [imm = 2] where [ZICBOM] { nothing }
        CBO_ZERO  "cbo.zero"  [imm = 4] where [ZICBOZ] {}
    }
}
