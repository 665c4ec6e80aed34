//! Pseudo-instructions, and the other spellings that assembly has.

use dagsmith_desc::{Code, ImmKind, Operand, Ordering, aliases, family, instructions};

use super::*;
use crate::object::{HIGH, LOW};
use crate::registers::*;

static WORD: ImmKind = ImmKind::signed(32);
static ADDRESS: ImmKind = ImmKind::symbol();

family! { instructions! {
    set PSEUDO;
    form Return: pseudo () "" [] {
        RET   "" [] { (ret) }  => (JR [RA]);
        ABORT "" [] { (trap) } => (TEQ [ZERO] [ZERO] 0);
    }
    form Tail: pseudo (callee: JUMP_TARGET) "{callee}" [] {
        TAIL  "" [] { (tail_call callee) } => (J callee);
    }
    // A position-independent callee finds its own address in `$t9`.
    form CallThrough: pseudo (rs: GPR @ T9) "{rs}" [] {
        CALLR "" [] { (call rs) }      => (JALR [RA] rs);
        TAILR "" [] { (tail_call rs) } => (JR rs);
    }
    form Fence: pseudo (order: WORD) "" [] {
        FENCE "" [] { (fence order) } => (SYNC 0);
    }
    form Exchange: pseudo (old: GPR, new: GPR, p: GPR, order: WORD) -> (#[early] rd: GPR) "" [] clobbers [AT] {
        CMPXCHG "" [] { rd = (atomic_cmpxchg.i32 old new p order) } => {exchange};
    }

    form Constant: pseudo (imm: WORD) -> (rt: GPR) "{rt}, {imm}" [] {
        LI "li" [] effects [] {} => {|code, all| load_immediate(code, all[0], all[1])};
    }
    form Locate: pseudo (symbol: ADDRESS) -> (rt: GPR) "{rt}, {symbol}" [] {
        LA "la" [] effects [] {} => (LUI rt (%HIGH symbol)), (ADDIU rt rt (%LOW symbol));
    }
    table ORDERINGS {
        name  letters  left  right  branch;
        LT    "lt"     rs    rt     BNE;
        GE    "ge"     rs    rt     BEQ;
        GT    "gt"     rt    rs     BNE;
        LE    "le"     rt    rs     BEQ;
    }
    form Ordered: pseudo (rs: GPR, rt: GPR, target: BRANCH_OFFSET) "{rs}, {rt}, {target}" [] clobbers [AT] {
        for ORDERINGS {
            [<B $name>]   "b$letters"  [] {} => (SLT  [AT] $left $right), ($branch [AT] [ZERO] target);
            [<B $name U>] "b$lettersu" [] {} => (SLTU [AT] $left $right), ($branch [AT] [ZERO] target);
        }
    }
}}

aliases! {
    set ALIASES;
    "nop"     ""                  == (SLL [ZERO] [ZERO] 0);
    "ssnop"   ""                  == (SLL [ZERO] [ZERO] 1);
    "ehb"     ""                  == (SLL [ZERO] [ZERO] 3);
    "move"    "{rd}, {rs}"        == (OR rd rs [ZERO]);
    "not"     "{rd}, {rs}"        == (NOR rd rs [ZERO]);
    "negu"    "{rd}, {rs}"        == (SUBU rd [ZERO] rs);
    "neg"     "{rd}, {rs}"        == (SUB rd [ZERO] rs);
    "b"       "{to}"              == (BEQ [ZERO] [ZERO] to);
    "bal"     "{to}"              == (BGEZAL [RA] [ZERO] to);
    "beqz"    "{rs}, {to}"        == (BEQ rs [ZERO] to);
    "bnez"    "{rs}, {to}"        == (BNE rs [ZERO] to);
    "jalr"    "{rs}"              == (JALR [RA] rs);
    "teq"     "{rs}, {rt}"        == (TEQ rs rt 0);
    "break"   ""                  == (BREAK 0 0);
    "break"   "{code}"            == (BREAK code 0);
    "syscall" ""                  == (SYSCALL 0);
    "sync"    ""                  == (SYNC 0);
    "di"      ""                  == (DI [ZERO]);
    "ei"      ""                  == (EI [ZERO]);
    "mfc0"    "{rt}, ${rd}"       == (MFC0 rt rd 0);
    "mtc0"    "{rt}, ${rd}"       == (MTC0 rt rd 0);

    "j"       "{rs}"              => (JR rs);
    "la"      "{rt}, {n}"         => (LI rt n);
    "div"     "$zero, {rs}, {rt}" => (DIV [HI] [LO] rs rt);
    "divu"    "$zero, {rs}, {rt}" => (DIVU [HI] [LO] rs rt);
    "addiu"   "{rt}, {n}"         => (ADDIU rt rt n);
    "add"     "{rt}, {rs}, {n}"   => (ADDI rt rs n);
    "addu"    "{rt}, {rs}, {n}"   => (ADDIU rt rs n);
    "and"     "{rt}, {rs}, {n}"   => (ANDI rt rs n);
    "or"      "{rt}, {rs}, {n}"   => (ORI rt rs n);
    "xor"     "{rt}, {rs}, {n}"   => (XORI rt rs n);
    "slt"     "{rt}, {rs}, {n}"   => (SLTI rt rs n);
    "sltu"    "{rt}, {rs}, {n}"   => (SLTIU rt rs n);
    "sll"     "{rd}, {rt}, {rs}"  => (SLLV rd rt rs);
    "srl"     "{rd}, {rt}, {rs}"  => (SRLV rd rt rs);
    "sra"     "{rd}, {rt}, {rs}"  => (SRAV rd rt rs);
}

/// Sets `rt` to any number, with no other register.
fn load_immediate(code: &mut Code, rt: Operand, value: Operand) {
    match value.imm() {
        Some(number) if number >> 16 == 0 && !SIMM16.fits(number) => {
            code.emit(&ORI, &[rt, ZERO.into(), value])
        }
        Some(number) if !SIMM16.fits(number) => {
            code.emit(&LUI, &[rt, (number >> 16 & 0xffff).into()]);
            if number & 0xffff != 0 {
                code.emit(&ORI, &[rt, rt, (number & 0xffff).into()]);
            }
        }
        _ => code.emit(&ADDIU, &[rt, ZERO.into(), value]),
    }
}

/// The loop is written after allocation, since a spill inside it could break the link for ever.
fn exchange(code: &mut Code, operands: &[Operand]) {
    let [rd, old, new, p, order] = std::array::from_fn(|index| operands[index]);
    let is_ordered = order.imm().is_none_or(|order| order > Ordering::Monotonic as i64);
    let fence = |code: &mut Code| is_ordered.then(|| code.emit(&SYNC, &[0.into()]));
    let again = code.new_label();
    let done = code.new_label();
    fence(code);
    code.place(again);
    code.emit(&LL, &[rd, p, 0.into()]);
    code.emit(&BNE, &[rd, old, done.into()]);
    code.emit(&OR, &[AT.into(), new, ZERO.into()]);
    code.emit(&SC, &[AT.into(), AT.into(), p, 0.into()]);
    code.emit(&BEQ, &[AT.into(), ZERO.into(), again.into()]);
    code.place(done);
    fence(code);
}
