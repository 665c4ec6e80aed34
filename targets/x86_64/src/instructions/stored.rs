//! Names that stored machine IR of format 1 may hold, and that the compiler no longer writes.

use dagsmith_desc::{Code, Operand, PAGE_BYTES, instructions};

use super::*;
use crate::registers::*;

instructions! {
    set STORED;
    form Carrying: pseudo (rm: GR64, reg: GR64) "" [] {
        ADC64_RR "" [] {} => (ADD_CARRY rm [EFLAGS] rm reg [EFLAGS]);
        SBB64_RR "" [] {} => (SUB_BORROW rm [EFLAGS] rm reg [EFLAGS]);
    }
    form CarryingNumber: pseudo (rm: GR64, imm: SIMM32) "" [] {
        ADC64_RI "" [] {} => (ADD_CARRY_RI rm [EFLAGS] rm imm [EFLAGS]);
        SBB64_RI "" [] {} => (SUB_BORROW_RI rm [EFLAGS] rm imm [EFLAGS]);
    }
    form Probe: pseudo (bytes: IMM64) "" [] clobbers [EFLAGS] {
        PROBE "" [] {} => {|code, all| probe(code, all[0].imm().unwrap_or(0))};
    }
}

/// Reads a word of each page below the stack pointer, down to the last of `bytes`.
fn probe(code: &mut Code, bytes: i64) {
    const MAX_UNROLLED: i64 = 4;
    let [flags, sp, none, cursor] = [EFLAGS, RSP, NONE, R11].map(Operand::from);
    let touch = |code: &mut Code, index, offset: i64| {
        code.emit(&TEST64_MR, &[flags, sp, index, 1.into(), offset.into(), sp])
    };
    let pages = bytes / PAGE_BYTES;
    if pages <= MAX_UNROLLED {
        for page in 1..=pages {
            touch(code, none, -page * PAGE_BYTES);
        }
        return touch(code, none, -bytes);
    }
    let again = code.new_label();
    in_red_zone(code, &MOV64_MR, &[], -8, &[cursor]);
    code.emit(&MOVABS, &[cursor, (-pages * PAGE_BYTES).into()]);
    in_red_zone(code, &MOV64_MR, &[], -16, &[cursor]);
    code.emit(&MOV32_RI, &[cursor, 0.into()]);
    code.place(again);
    code.emit(&SUB64_RI, &[cursor, flags, cursor, PAGE_BYTES.into()]);
    touch(code, cursor, 0);
    in_red_zone(code, &CMP64_RM, &[flags, cursor], -16, &[]);
    code.emit(&JNE, &[flags, again.into()]);
    touch(code, cursor, -(bytes % PAGE_BYTES));
    in_red_zone(code, &MOV64_RM, &[cursor], -8, &[]);
}
