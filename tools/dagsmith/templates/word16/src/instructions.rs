//! The instructions. One row gives an instruction's bits, its assembly and what it does, with the
//! hardware's addresses, which count words. No instruction knows of bytes: the compiler builds C's
//! from words.

use dagsmith::desc::{ImmKind, aliases, formats, instructions};

use crate::patterns::MEMORY;
use crate::registers::*;

formats! {
    /// Three registers.
    R: 16 { op[15:12] rd[11:9] rs[8:6] rt[5:3] function[2:0] }
    /// Two registers and a small number.
    I: 16 { op[15:12] rd[11:9] rs[8:6] imm[5:0] }
    /// A shift.
    S: 16 { op[15:12] rd[11:9] rs[8:6] function[5:4] amount[3:0] }
    /// A register and a larger number.
    L: 16 { op[15:12] rd[11:9] imm[8:0] }
    /// A long distance.
    J: 16 { op[15:12] target[11:0] }
}

pub static SIMM6: ImmKind = ImmKind::signed(6);
pub static SIMM9: ImmKind = ImmKind::signed(9);
static AMOUNT: ImmKind = ImmKind::unsigned(4);
/// Any number or address.
static WORD: ImmKind = ImmKind::signed(16);
static SYMBOL: ImmKind = ImmKind::symbol();
// The tools measure distances in bytes. These fields count words, from the next instruction.
static NEAR: ImmKind = ImmKind::signed(9).scaled(1).counted_from(2);
static FAR: ImmKind = ImmKind::signed(12).scaled(1).counted_from(2);

instructions! {
    set ALL;
    form Arithmetic: R (rs: GPR, rt: GPR) -> (rd: GPR) "{rd}, {rs}, {rt}" [op = 1] {
        ADD   "add"   [function = 0] { rd = (add rs rt) }
        SUB   "sub"   [function = 1] { rd = (sub rs rt) }
        AND   "and"   [function = 2] { rd = (and rs rt) }
        OR    "or"    [function = 3] { rd = (or rs rt) }
        XOR   "xor"   [function = 4] { rd = (xor rs rt) }
        SHL   "shl"   [function = 5] { rd = (shl rs (mod_width rt)) }
        SHR   "shr"   [function = 6] { rd = (srl rs (mod_width rt)) }
        SAR   "sar"   [function = 7] { rd = (sra rs (mod_width rt)) }
    }
    form Compare: R (rs: GPR, rt: GPR) -> (rd: GPR) "{rd}, {rs}, {rt}" [op = 2] {
        SEQ   "seq"   [function = 0] { rd = (seteq rs rt) }
        SNE   "sne"   [function = 1] { rd = (setne rs rt) }
        SLT   "slt"   [function = 2] { rd = (setlt rs rt) }
        SGE   "sge"   [function = 3] { rd = (setge rs rt) }
        SLTU  "sltu"  [function = 4] { rd = (setult rs rt) }
        SGEU  "sgeu"  [function = 5] { rd = (setuge rs rt) }
    }
    form Immediate: I (rs: GPR, imm: SIMM6) -> (rd: GPR) "{rd}, {rs}, {imm}" [] {
        ADDI  "addi"  [op = 3] { rd = (add rs imm) }
        ANDI  "andi"  [op = 4] { rd = (and rs imm) }
    }
    form Shift: S (rs: GPR, amount: AMOUNT) -> (rd: GPR) "{rd}, {rs}, {amount}" [op = 5] {
        SHLI  "shli"  [function = 0] { rd = (shl rs amount) }
        SHRI  "shri"  [function = 1] { rd = (srl rs amount) }
        SARI  "sari"  [function = 2] { rd = (sra rs amount) }
    }
    form Constant: L (imm: SIMM9) -> (rd: GPR) "{rd}, {imm}" [] {
        LI    "li"    [op = 6] { rd = imm }
    }

    form Load: I (rs: GPR, imm: SIMM6) -> (rd: GPR) "{rd}, {imm}({rs})" [] {
        LD    "ld"    [op = 7] { rd = (load (@MEMORY rs imm)) }
    }
    form Store: I (rd: GPR, rs: GPR, imm: SIMM6) "{rd}, {imm}({rs})" [] {
        ST    "st"    [op = 8] { (store rd (@MEMORY rs imm)) }
    }
    form LoadNear: L (place: NEAR in imm) -> (rd: GPR) "{rd}, {place}" [] {
        LDP   "ldp"   [op = 9] { rd = (load place) }
    }

    form Branch: L (rd: GPR, target: NEAR in imm) "{rd}, {target}" [] {
        BZ    "bz"    [op = 10] { (brcond (seteq rd 0) target) }
        BNZ   "bnz"   [op = 11] { (brcond (setne rd 0) target) }
    }
    form Jump: J (target: FAR) "{target}" [] {
        JMP   "jmp"   [op = 12] { (br target) }
    }
    form ThroughMemory: J (place: FAR in target) "{place}" [] {
        JMPP  "jmpp"  [op = 13] { (brind (load place)) }
        CALLP "callp" [op = 14] { (call (load place)) }
    }
    form Through: R (rs: GPR) "{rs}" [op = 0, rd = 0, rt = 0] {
        JMPR  "jmpr"  [function = 2] { (brind rs) }
        CALLR "callr" [function = 3] { (call rs) }
    }
    form Bare: R () "" [op = 0, rd = 0, rs = 0, rt = 0] {
        TRAP  "trap"  [function = 0] { (trap) }
        RET   "ret"   [function = 1] { (ret) }
    }

    // A pseudo-instruction has no bits. `(=x)` is the label of a word that holds `x`, in a pool that
    // the compiler keeps within reach.
    form Literal: pseudo (value: WORD) -> (rd: GPR) "{rd}, {value}" [] {
        LITERAL  "lw"   [] { rd = value }         => (LDP rd (=value));
    }
    form Anywhere: pseudo (target: SYMBOL) "{target}" [] {
        CALL     "call" [] { (call target) }      => (CALLP (=target));
        TAIL     ""     [] { (tail_call target) } => (JMPP (=target));
        FAR_JUMP ""     [] { }                    => (JMPP (=target));
    }
    form TailThrough: pseudo (rs: GPR_TAIL) "{rs}" [] {
        TAILR    ""     [] { (tail_call rs) }     => (JMPR rs);
    }
}

aliases! {
    set ALIASES;
    "mov" "{rd}, {rs}" == (ADDI rd rs 0);
}
