//! `x86_fp80`. Its values live in SSE registers, so the allocator treats them as any float. Each
//! operation moves its operands to the x87 stack and its result back, through the red zone below
//! the stack pointer, which the ABI keeps from signal handlers and no frame uses. A `noredzone`
//! function lends a slot in its place to each row of `EXTENDED`.

use dagsmith_desc::{Code, Inst, Operand, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

family! { instructions! {
    set X87;
    form Access: M ($address) "{@}" [how = L] {
        FLDS    "flds"    [op = 0xd9, reg = 0] {}
        FSTPS   "fstps"   [op = 0xd9, reg = 3] {}
        FLDL    "fldl"    [op = 0xdd, reg = 0] {}
        FSTPL   "fstpl"   [op = 0xdd, reg = 3] {}
        FLDT    "fldt"    [op = 0xdb, reg = 5] {}
        FSTPT   "fstpt"   [op = 0xdb, reg = 7] {}
        FILDLL  "fildll"  [op = 0xdf, reg = 5] {}
        FISTPLL "fistpll" [op = 0xdf, reg = 7] {}
        FLDCW   "fldcw"   [op = 0xd9, reg = 5] {}
        FNSTCW  "fnstcw"  [op = 0xd9, reg = 7] {}
    }
    // AT&T syntax calls the difference and the quotient into `%st(1)` reversed.
    form OntoSecond: R () "%st, %st(1)" [how = L, op = 0xde, rm = 1] {
        FADDP  "faddp"  [reg = 0] {}
        FMULP  "fmulp"  [reg = 1] {}
        FSUBRP "fsubrp" [reg = 5] {}
        FDIVRP "fdivrp" [reg = 7] {}
    }
    form OnTop: R () "" [how = L, op = 0xd9] {
        FCHS  "fchs"  [reg = 4, rm = 0] {}
        FABS  "fabs"  [reg = 4, rm = 1] {}
        FSQRT "fsqrt" [reg = 7, rm = 2] {}
    }
    form WithSecond: R () "%st(1), %st" [how = L] { FUCOMIP "fucomip" [op = 0xdf, reg = 5, rm = 1] {} }
    form Exchange:   R () "%st(1)"      [how = L] { FXCH    "fxch"    [op = 0xd9, reg = 1, rm = 1] {} }
    form Discard:    R () "%st(0)"      [how = L] { FSTP    "fstp"    [op = 0xdd, reg = 3, rm = 0] {} }
}}

family! { instructions! {
    set EXTENDED;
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
        UCOMI_80 "" [] { f = $float_flags } => (PUSH_80 y), (PUSH_80 x), (FUCOMIP), (FSTP);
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
        TO_QUAD     "" [] { out = $truncated }  => {truncate};
    }
    form PushResult: pseudo (x: FR80) "" [] {
        PUSH_80  "" [] {} => {|code, all| push(code, all[0])};
        UNDER_80 "" [] {} => (PUSH_80 x), (FXCH);
    }
    form PopResult: pseudo () -> (out: FR80) "" [] {
        POP_80 "" [] {} => {|code, all| pop(code, all[0])};
    }
}}

/// Where a value passes between the two kinds of register.
const PASSAGE: i64 = -16;
/// The passage, and two control words below it.
pub(crate) const RED_ZONE_BYTES: u32 = 20;

/// Writes `inst` with an address in the red zone between the operands `before` and `after`.
pub(crate) fn in_red_zone(
    code: &mut Code,
    inst: &'static Inst,
    before: &[Operand],
    offset: i64,
    after: &[Operand],
) {
    let top = code.red_zone();
    let address = [top.base.into(), NONE.into(), 1.into(), (top.offset + offset).into()];
    code.emit(inst, &[before, &address, after].concat());
}

fn push(code: &mut Code, x: Operand) {
    in_red_zone(code, &MOVUPS_MR, &[], PASSAGE, &[x]);
    in_red_zone(code, &FLDT, &[], PASSAGE, &[]);
}

fn pop(code: &mut Code, out: Operand) {
    in_red_zone(code, &FSTPT, &[], PASSAGE, &[]);
    in_red_zone(code, &MOVUPS_RM, &[out], PASSAGE, &[]);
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
    code.emit(inst, &[]);
    pop(code, operands[0]);
}

fn widen(code: &mut Code, store: &'static Inst, load: &'static Inst, operands: &[Operand]) {
    in_red_zone(code, store, &[], PASSAGE, &operands[1..]);
    in_red_zone(code, load, &[], PASSAGE, &[]);
    pop(code, operands[0]);
}

fn narrow(code: &mut Code, store: &'static Inst, load: &'static Inst, operands: &[Operand]) {
    push(code, operands[1]);
    in_red_zone(code, store, &[], PASSAGE, &[]);
    in_red_zone(code, load, &operands[..1], PASSAGE, &[]);
}

/// Stores an integer while the control word rounds towards zero.
fn truncate(code: &mut Code, operands: &[Operand]) {
    const TOWARDS_ZERO: i64 = 0xc00;
    let saved = PASSAGE - 2;
    let changed = PASSAGE - 4;
    in_red_zone(code, &FNSTCW, &[], saved, &[]);
    in_red_zone(code, &FNSTCW, &[], changed, &[]);
    in_red_zone(code, &OR16_MI, &[EFLAGS.into()], changed, &[TOWARDS_ZERO.into()]);
    in_red_zone(code, &FLDCW, &[], changed, &[]);
    narrow(code, &FISTPLL, &MOV64_RM, operands);
    in_red_zone(code, &FLDCW, &[], saved, &[]);
}
