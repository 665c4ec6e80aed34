//! One mistake of each kind. None stands on the first or the last line of its macro.

use dagsmith_desc::{ImmKind, aliases, family, formats, instructions, patterns, registers};

registers! {
    R0 = 0, R1 = 1;
    class GPR: word = [R0, R1];
    class TWICE: word = [R0, R0]; // error: class `TWICE`: it lists a register twice
}

formats! {
    I: 16 { op[15:10] rd[9] rs[8] imm[7:0] }
    GAP: 16 { op[15:10] imm[7:0] } // error: format `GAP`: some bits are in no field
}

static SIMM8: ImmKind = ImmKind::signed(8);

instructions! {
    set BASE;
    form RegImm: I (rs: GPR, imm: SIMM8) -> (rd: GPR) "{rd}, {rs}, {imm}" [] {
        ADDI "addi" [op = 1] { rd = (add rs imm) }
        ANDI "andi" []       { rd = (and rs imm) } // error: `ANDI`: the field `op` gets no value
        XORI "xori" [op = 3] { rd = (xor rs) }     // error: `xor` has the wrong number of operands
    }
    form Mute: I (rs: GPR, imm: SIMM8) -> (rd: GPR) "{rd}, {rs}" [] { // error: leaves out {imm}
        ORI "ori" [op = 4] { rd = (or rs imm) }
    }
}

family! { instructions! {
    set LOADS;
    table SIZES { bits code; 8 5; 16 64; }
    form Load: I (rs: GPR, imm: SIMM8) -> (rd: GPR) "{rd}, {imm}({rs})" [] {
        for SIZES {
            [<LOAD $bits>] "ld$bits" [op = $code] { rd = (load rs) } // error: `LOAD16`: the value of `op`
        }
    }
}}

aliases! {
    set ALIASES;
    "mv"  "{rd}, {rs}" == (ADDI rd rs 0);
    "inc" "{rd}, {rs}" == (ADDI rd rd 1); // error: alias `inc`: it does not use {rs}
}

patterns! {
    set PATTERNS;
    small(c: SIMM8)         c         => (ADDI [R0] c);
    short(x: GPR, c: SIMM8) (sub x c) => (ADDI x); // error: pattern `short`
}
