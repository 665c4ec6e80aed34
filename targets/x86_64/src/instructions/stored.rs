//! Names that stored machine IR of format 1 may hold, and that the compiler no longer writes.

use dagsmith_desc::{Code, Inst, Operand, PAGE_BYTES, instructions};

use super::address::MEM;
use super::*;
use crate::registers::*;
use crate::tables::family;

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

// An `x86_fp80` lived in an SSE register, and visited the x87 stack for the length of one operation.
family! { instructions! {
    set STORED_EXTENDED;
    form LoadExtended: pseudo ($address) -> (out: FR80) "" [] {
        LOAD_80 "" [] { out = (load.f80 $at) } => {load};
    }
    form StoreExtended: pseudo ($address, x: FR80) "" [] {
        STORE_80 "" [] { (store.f80 x $at) } => {store};
    }
    form BinaryExtended: pseudo (x: FR80, y: FR80) -> (out: FR80) "" [] {
        ADD_80 "" [] { out = (fadd x y) } => {|code, all| compute(code, &FADDP, all)};
        SUB_80 "" [] { out = (fsub x y) } => {|code, all| compute(code, &FSUBRP, all)};
        MUL_80 "" [] { out = (fmul x y) } => {|code, all| compute(code, &FMULP, all)};
        DIV_80 "" [] { out = (fdiv x y) } => {|code, all| compute(code, &FDIVRP, all)};
    }
    form UnaryExtended: pseudo (x: FR80) -> (out: FR80) "" [] {
        NEG_80  "" [] { out = (fneg x) }  => {|code, all| compute(code, &FCHS, all)};
        ABS_80  "" [] { out = (fabs x) }  => {|code, all| compute(code, &FABS, all)};
        SQRT_80 "" [] { out = (fsqrt x) } => {|code, all| compute(code, &FSQRT, all)};
    }
    form CompareExtended: pseudo (x: FR80, y: FR80) -> (f: FLAGS @ EFLAGS) "" [] {
        let $x = x;
        let $y = y;
        UCOMI_80 "" [] { f = $float_flags } => (PUSH_80 y), (PUSH_80 x), (FUCOMIP 1), (FSTP 0);
    }
    form FromSingle: pseudo (x: FR32) -> (out: FR80) "" [] {
        FROM_SINGLE "" [] { out = (fpext x) }   => {|code, all| widen(code, &MOVSS_MR, &FLDS, all)};
    }
    form FromDouble: pseudo (x: FR64) -> (out: FR80) "" [] {
        FROM_DOUBLE "" [] { out = (fpext x) }   => {|code, all| widen(code, &MOVSD_MR, &FLDL, all)};
    }
    form FromInteger: pseudo (x: GR64) -> (out: FR80) "" [] {
        FROM_QUAD   "" [] { out = (sitofp x) }  => {|code, all| widen(code, &MOV64_MR, &FILDLL, all)};
    }
    form ToSingle: pseudo (x: FR80) -> (out: FR32) "" [] {
        TO_SINGLE   "" [] { out = (fptrunc x) } => {|code, all| narrow(code, &FSTPS, &MOVSS_RM, all)};
    }
    form ToDouble: pseudo (x: FR80) -> (out: FR64) "" [] {
        TO_DOUBLE   "" [] { out = (fptrunc x) } => {|code, all| narrow(code, &FSTPL, &MOVSD_RM, all)};
    }
    form ToInteger: pseudo (x: FR80) -> (out: GR64) "" [] clobbers [EFLAGS] {
        let $x = x;
        let $ty = f80;
        let $least = {i64::MIN};
        TO_QUAD     "" [] { out = $truncated }  => {|code, all| { push(code, all[1]); truncate(code, all) }};
    }
    form PushResult: pseudo (x: FR80) "" [] {
        PUSH_80  "" [] {} => {|code, all| push(code, all[0])};
        UNDER_80 "" [] {} => (PUSH_80 x), (FXCH 1);
    }
    form PopResult: pseudo () -> (out: FR80) "" [] {
        POP_80 "" [] {} => {|code, all| pop(code, all[0])};
    }
}}

fn push(code: &mut Code, x: Operand) {
    push_from(code, &MOVUPS_MR, &FLDT, x);
}

fn pop(code: &mut Code, out: Operand) {
    pop_to(code, &FSTPT, &MOVUPS_RM, out);
}

fn load(code: &mut Code, operands: &[Operand]) {
    code.emit(&FLDT, &operands[1..]);
    pop(code, operands[0]);
}

fn store(code: &mut Code, operands: &[Operand]) {
    push(code, operands[4]);
    code.emit(&FSTPT, &operands[..4]);
}

fn compute(code: &mut Code, inst: &'static Inst, operands: &[Operand]) {
    for &input in &operands[1..] {
        push(code, input);
    }
    code.emit(inst, &[1.into()][..inst.form.operands.len()]);
    pop(code, operands[0]);
}

fn widen(code: &mut Code, store: &'static Inst, load: &'static Inst, operands: &[Operand]) {
    push_from(code, store, load, operands[1]);
    pop(code, operands[0]);
}

fn narrow(code: &mut Code, store: &'static Inst, load: &'static Inst, operands: &[Operand]) {
    push(code, operands[1]);
    pop_to(code, store, load, operands[0]);
}
