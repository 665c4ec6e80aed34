//! `x86_fp80`, on the x87. The selector and the allocator see pseudo-instructions on the flat
//! registers of `RFP80`, and [`REGISTER_STACK`] says how those become entries of the stack.
//!
//! A value crosses to or from another kind of register through the red zone below the stack
//! pointer, which the ABI keeps from signal handlers and no frame uses. A `noredzone` function lends
//! a slot in its place to each row of `CROSSINGS`.

use dagsmith_desc::{Code, ImmKind, Inst, Operand, RegisterStack, StackOperation, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

/// How far below the top of the stack an entry is, in the field of a register.
pub static POSITION: ImmKind = ImmKind::unsigned(12).coded(
    |position| (0..8).contains(&position).then_some(position as u64),
    |bits| (bits < 8).then_some(bits as i64),
);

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
    form WithEntry: R (rm: POSITION) "%st({rm}), %st" [how = L] {
        FADD    "fadd"    [op = 0xd8, reg = 0] {}
        FMUL    "fmul"    [op = 0xd8, reg = 1] {}
        FSUB    "fsub"    [op = 0xd8, reg = 4] {}
        FSUBR   "fsubr"   [op = 0xd8, reg = 5] {}
        FDIV    "fdiv"    [op = 0xd8, reg = 6] {}
        FDIVR   "fdivr"   [op = 0xd8, reg = 7] {}
        FUCOMI  "fucomi"  [op = 0xdb, reg = 5] {}
        FUCOMIP "fucomip" [op = 0xdf, reg = 5] {}
    }
    // In AT&T syntax, it is the reversed difference and quotient whose left operand is the entry.
    form OntoEntry: R (rm: POSITION) "%st, %st({rm})" [how = L, op = 0xde] {
        FADDP  "faddp"  [reg = 0] {}
        FMULP  "fmulp"  [reg = 1] {}
        FSUBP  "fsubp"  [reg = 4] {}
        FSUBRP "fsubrp" [reg = 5] {}
        FDIVP  "fdivp"  [reg = 6] {}
        FDIVRP "fdivrp" [reg = 7] {}
    }
    form OnEntry: R (rm: POSITION) "%st({rm})" [how = L] {
        FLD  "fld"  [op = 0xd9, reg = 0] {}
        FXCH "fxch" [op = 0xd9, reg = 1] {}
        FSTP "fstp" [op = 0xdd, reg = 3] {}
    }
    form OnTop: R () "" [how = L, op = 0xd9] {
        FCHS  "fchs"  [reg = 4, rm = 0] {}
        FABS  "fabs"  [reg = 4, rm = 1] {}
        FLDZ  "fldz"  [reg = 5, rm = 6] {}
        FSQRT "fsqrt" [reg = 7, rm = 2] {}
    }
}}

family! { instructions! {
    set EXTENDED;
    form LoadToStack: pseudo ($address) -> (out: RFP80) "" [] {
        LOAD_FP        "" [] { out = (load.f80 $at) }          => (FLDT b i s d);
        LOAD_FP_SINGLE "" [] { out = (fpext (load.f32 $at)) }  => (FLDS b i s d);
        LOAD_FP_DOUBLE "" [] { out = (fpext (load.f64 $at)) }  => (FLDL b i s d);
        LOAD_FP_QUAD   "" [] { out = (sitofp (load.i64 $at)) } => (FILDLL b i s d);
    }
    form StoreFromStack: pseudo ($address, x: RFP80) "" [] {
        STORE_FP        "" [] { (store.f80 x $at) }               => (FSTPT b i s d);
        STORE_FP_SINGLE "" [] { (store.f32 (fptrunc.f32 x) $at) } => (FSTPS b i s d);
        STORE_FP_DOUBLE "" [] { (store.f64 (fptrunc.f64 x) $at) } => (FSTPL b i s d);
    }
    // These expansions, for `y` above `x`, give the cost. `REGISTER_STACK` has what is written.
    form BinaryOnStack: pseudo (x: RFP80, y: RFP80) -> (out: RFP80) "" [] {
        ADD_FP "" [] { out = (fadd x y) } => (FADDP 1);
        SUB_FP "" [] { out = (fsub x y) } => (FSUBRP 1);
        MUL_FP "" [] { out = (fmul x y) } => (FMULP 1);
        DIV_FP "" [] { out = (fdiv x y) } => (FDIVRP 1);
    }
    form CompareOnStack: pseudo (x: RFP80, y: RFP80) -> (f: FLAGS @ EFLAGS) "" [] {
        let $x = x;
        let $y = y;
        UCOMI_FP "" [] { f = $float_flags } => (FXCH 1), (FUCOMIP 1), (FSTP 0);
    }
    form UnaryOnStack: pseudo (x: RFP80) -> (out: RFP80) "" [] {
        NEG_FP  "" [] { out = (fneg x) }  => (FCHS);
        ABS_FP  "" [] { out = (fabs x) }  => (FABS);
        SQRT_FP "" [] { out = (fsqrt x) } => (FSQRT);
        COPY_FP "" [] {}                  => {|_, _| ()};
    }
}}

family! { instructions! {
    set CROSSINGS;
    table SOURCES {
        NAME    class  operator  store     load;
        SINGLE  FR32   fpext     MOVSS_MR  FLDS;
        DOUBLE  FR64   fpext     MOVSD_MR  FLDL;
        QUAD    GR64   sitofp    MOV64_MR  FILDLL;
    }
    table NARROWER {
        NAME    class  store  load;
        SINGLE  FR32   FSTPS  MOVSS_RM;
        DOUBLE  FR64   FSTPL  MOVSD_RM;
    }
    for SOURCES {
        form [<PushFrom $NAME>]: pseudo (x: $class) -> (out: RFP80) "" [] {
            [<$NAME _TO_FP>] "" [] { out = ($operator x) } => {|code, all| push_from(code, &$store, &$load, all[1])};
        }
    }
    for NARROWER {
        form [<PopTo $NAME>]: pseudo (x: RFP80) -> (out: $class) "" [] {
            [<FP_TO_ $NAME>] "" [] { out = (fptrunc x) } => {|code, all| pop_to(code, &$store, &$load, all[0])};
        }
    }
    form PopToInteger: pseudo (x: RFP80) -> (out: GR64) "" [] clobbers [EFLAGS] {
        let $x = x;
        let $ty = f80;
        let $least = {i64::MIN};
        FP_TO_QUAD "" [] { out = $truncated } => {truncate};
    }
    // For inline assembly that names an SSE register for an `x86_fp80`.
    form PushBits: pseudo (x: FR80) -> (out: RFP80) "" [] {
        SSE_TO_FP "" [] {} => {|code, all| push_from(code, &MOVUPS_MR, &FLDT, all[1])};
    }
    form PopBits: pseudo (x: RFP80) -> (out: FR80) "" [] {
        FP_TO_SSE "" [] {} => {|code, all| pop_to(code, &FSTPT, &MOVUPS_RM, all[0])};
    }
}}

/// The x87 stack.
#[rustfmt::skip]
pub static REGISTER_STACK: RegisterStack = RegisterStack {
    class: &RFP80,
    copy: &COPY_FP,
    duplicate: &FLD,
    exchange: &FXCH,
    store_and_pop: &FSTP,
    push_any: &FLDZ,
    binary: &[
        StackOperation { row: &ADD_FP,   in_place: [&FADD, &FADD],  popping: [&FADDP, &FADDP] },
        StackOperation { row: &MUL_FP,   in_place: [&FMUL, &FMUL],  popping: [&FMULP, &FMULP] },
        StackOperation { row: &SUB_FP,   in_place: [&FSUB, &FSUBR], popping: [&FSUBP, &FSUBRP] },
        StackOperation { row: &DIV_FP,   in_place: [&FDIV, &FDIVR], popping: [&FDIVP, &FDIVRP] },
        StackOperation { row: &UCOMI_FP, in_place: [&FUCOMI; 2],    popping: [&FUCOMIP; 2] },
    ],
};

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

/// Pushes the register `x`, which `store` writes in the form that `load` reads.
pub(super) fn push_from(code: &mut Code, store: &'static Inst, load: &'static Inst, x: Operand) {
    in_red_zone(code, store, &[], PASSAGE, &[x]);
    in_red_zone(code, load, &[], PASSAGE, &[]);
}

/// Pops the top with `store`, from where `load` takes it to the register `out`.
pub(super) fn pop_to(code: &mut Code, store: &'static Inst, load: &'static Inst, out: Operand) {
    in_red_zone(code, store, &[], PASSAGE, &[]);
    in_red_zone(code, load, &[out], PASSAGE, &[]);
}

/// Pops an integer while the control word rounds towards zero.
pub(super) fn truncate(code: &mut Code, operands: &[Operand]) {
    const TOWARDS_ZERO: i64 = 0xc00;
    let saved = PASSAGE - 2;
    let changed = PASSAGE - 4;
    in_red_zone(code, &FNSTCW, &[], saved, &[]);
    in_red_zone(code, &FNSTCW, &[], changed, &[]);
    in_red_zone(code, &OR16_MI, &[EFLAGS.into()], changed, &[TOWARDS_ZERO.into()]);
    in_red_zone(code, &FLDCW, &[], changed, &[]);
    pop_to(code, &FISTPLL, &MOV64_RM, operands[0]);
    in_red_zone(code, &FLDCW, &[], saved, &[]);
}
