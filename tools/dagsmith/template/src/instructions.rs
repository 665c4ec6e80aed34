//! The instructions. One row gives an instruction's bits, its assembly and what it does; from that
//! follow the assembler, the disassembler, the simulator and the compiler's plain use of it.

use dagsmith::desc::{ImmKind, aliases, formats, instructions, modifiers};

use crate::patterns::MEMORY;
use crate::registers::*;

formats! {
    /// Three registers.
    R: 32 { op[31:24] rd[23:20] rs[19:16] rt[15:12] function[11:0] }
    /// Two registers and a number.
    I: 32 { op[31:24] rd[23:20] rs[19:16] imm[15:0] }
    /// A long distance.
    J: 32 { op[31:24] target[23:0] }
}

pub static SIMM16: ImmKind = ImmKind::signed(16);
static UIMM16: ImmKind = ImmKind::unsigned(16);
static AMOUNT: ImmKind = ImmKind::unsigned(16).below_word();
static BRANCH_OFFSET: ImmKind = ImmKind::signed(16).scaled(2).pc_relative();
static JUMP_OFFSET: ImmKind = ImmKind::signed(24).scaled(2).pc_relative();

modifiers! {
    pub static MODIFIERS;
    /// The part of an address that `lui` makes.
    HI "hi" ["%hi(", ")"] Address high;
    /// The part that is added to it.
    LO "lo" ["%lo(", ")"] Address low;
}

instructions! {
    set ALL;
    form RegReg: R (rs: GPR, rt: GPR) -> (rd: GPR) "{rd}, {rs}, {rt}" [op = 0x01] {
        ADD   "add"   [function = 0] { rd = (add rs rt) }
        SUB   "sub"   [function = 1] { rd = (sub rs rt) }
        AND   "and"   [function = 2] { rd = (and rs rt) }
        OR    "or"    [function = 3] { rd = (or rs rt) }
        XOR   "xor"   [function = 4] { rd = (xor rs rt) }
        SHL   "shl"   [function = 5] { rd = (shl rs (mod_width rt)) }
        SHR   "shr"   [function = 6] { rd = (srl rs (mod_width rt)) }
        SAR   "sar"   [function = 7] { rd = (sra rs (mod_width rt)) }
        SLT   "slt"   [function = 8] { rd = (setlt rs rt) }
        SLTU  "sltu"  [function = 9] { rd = (setult rs rt) }
    }
    form RegImm: I (rs: GPR, imm: SIMM16) -> (rd: GPR) "{rd}, {rs}, {imm}" [] {
        ADDI  "addi"  [op = 0x10] { rd = (add rs imm) }
        ANDI  "andi"  [op = 0x11] { rd = (and rs imm) }
        XORI  "xori"  [op = 0x12] { rd = (xor rs imm) }
    }
    form Shift: I (rs: GPR, imm: AMOUNT) -> (rd: GPR) "{rd}, {rs}, {imm}" [] {
        SHLI  "shli"  [op = 0x15] { rd = (shl rs imm) }
        SHRI  "shri"  [op = 0x16] { rd = (srl rs imm) }
        SARI  "sari"  [op = 0x17] { rd = (sra rs imm) }
    }
    form Upper: I (imm: UIMM16) -> (rd: GPR) "{rd}, {imm}" [rs = 0] {
        LUI   "lui"   [op = 0x18] { rd = (shl imm 16) }
    }

    form Load: I (rs: GPR, imm: SIMM16) -> (rd: GPR) "{rd}, {imm}({rs})" [] {
        LDB   "ldb"   [op = 0x20] { rd = (zextload.i8  (@MEMORY rs imm)) }
        LDH   "ldh"   [op = 0x21] { rd = (zextload.i16 (@MEMORY rs imm)) }
        LDW   "ldw"   [op = 0x22] { rd = (load.i32     (@MEMORY rs imm)) }
    }
    form Store: I (rd: GPR, rs: GPR, imm: SIMM16) "{rd}, {imm}({rs})" [] {
        STB   "stb"   [op = 0x28] { (store.i8  rd (@MEMORY rs imm)) }
        STH   "sth"   [op = 0x29] { (store.i16 rd (@MEMORY rs imm)) }
        STW   "stw"   [op = 0x2a] { (store.i32 rd (@MEMORY rs imm)) }
    }

    form Branch: I (rd: GPR, rs: GPR, target: BRANCH_OFFSET in imm) "{rd}, {rs}, {target}" [] {
        BEQ   "beq"   [op = 0x30] { (brcond (seteq rd rs) target) }
        BNE   "bne"   [op = 0x31] { (brcond (setne rd rs) target) }
        BLT   "blt"   [op = 0x32] { (brcond (setlt rd rs) target) }
        BGE   "bge"   [op = 0x33] { (brcond (setge rd rs) target) }
        BLTU  "bltu"  [op = 0x34] { (brcond (setult rd rs) target) }
        BGEU  "bgeu"  [op = 0x35] { (brcond (setuge rd rs) target) }
    }
    form Jump: J (target: JUMP_OFFSET) "{target}" [] {
        JMP   "jmp"   [op = 0x40] { (br target) }
        CALL  "call"  [op = 0x41] { (call target) }
    }
    form Through: I (rs: GPR) "{rs}" [rd = 0, imm = 0] {
        JMPR  "jmpr"  [op = 0x42] { (brind rs) }
        CALLR "callr" [op = 0x43] { (call rs) }
    }
    form Bare: J () "" [target = 0] {
        TRAP  "trap"  [op = 0x00] { (trap) }
        RET   "ret"   [op = 0x44] { (ret) }
    }

    // A pseudo-instruction has no bits: it tells the compiler one more use of real ones.
    form Tail: pseudo (target: JUMP_OFFSET) "{target}" [] {
        TAIL  ""      [] { (tail_call target) } => (JMP target);
    }
    form TailThrough: pseudo (rs: GPR_TAIL) "{rs}" [] {
        TAILR ""      [] { (tail_call rs) }     => (JMPR rs);
    }
}

aliases! {
    set ALIASES;
    "li"  "{rd}, {imm}" == (ADDI rd [ZERO] imm);
    "mov" "{rd}, {rs}"  == (ADDI rd rs 0);
}

/// The low sixteen bits of a number, signed.
pub fn low(number: i64) -> i64 {
    (number as i16).into()
}

/// The operand of the `lui` that makes the rest.
pub fn high(number: i64) -> i64 {
    (number - low(number)) >> 16 & 0xffff
}
