//! Names that stored machine IR of format 1 may hold, and that the compiler no longer writes.

use dagsmith_desc::{Code, Operand, PAGE_BYTES, instructions};

use super::*;
use crate::immediates::{ANY, UIMM12};
use crate::registers::*;

instructions! {
    set STORED;
    form Probe: pseudo (bytes: ANY) "{bytes}" [] clobbers [NZCV] {
        PROBE "" [] effects [OPAQUE] {} => {|code, all| probe(code, all[0].imm().unwrap_or(0))};
    }
}

/// Touches each page of `bytes` below the stack pointer. A limit past 16 MiB needs a second register.
fn probe(code: &mut Code, bytes: i64) {
    let [flags, sp, zero, cursor, limit] = [NZCV, SP, XZR, X16, X17].map(Operand::from);
    let pages = bytes / PAGE_BYTES;
    let again = code.new_label();
    let is_far = !UIMM12.fits(pages);
    if is_far {
        code.emit(&STR_X_PRE, &[sp, limit, sp, (-16).into()]);
        load_immediate(code, 64, limit, -pages * PAGE_BYTES);
    }
    load_immediate(code, 64, cursor, 0);
    code.place(again);
    code.emit(&SUBU_X, &[cursor, cursor, 1.into()]);
    code.emit(&STR_X_INDEX, &[zero, sp, cursor]);
    match is_far {
        true => code.emit(&CMP_X, &[flags, cursor, limit]),
        false => code.emit(&CMNU_X, &[flags, cursor, pages.into()]),
    }
    code.emit(&B_NE, &[flags, again.into()]);
    if is_far {
        code.emit(&LDR_X_POST, &[limit, sp, sp, 16.into()]);
    }
    load_immediate(code, 64, cursor, -bytes);
    code.emit(&STR_X_INDEX, &[zero, sp, cursor]);
}
