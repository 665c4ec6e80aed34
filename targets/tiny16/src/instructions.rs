//! The instruction set. Arithmetic, logic and shifts set the flags; moves, loads, stores and `lea`
//! leave them alone, so those can stand between a comparison and its branch.

use dagsmith_desc::conditions::*;
use dagsmith_desc::{ImmKind, aliases, formats, instructions};

use crate::patterns::MEMORY;
use crate::registers::*;

formats! {
    /// Two registers.
    SHORT:  16 {            group[15:12] op[11:6]          rs[5:3] rd[2:0] }
    /// A register and a small number.
    QUICK:  16 {            group[15:12] op[11:9]  imm[8:3]        rd[2:0] }
    /// Two registers and a small offset.
    NEAR:   16 {            group[15:12] op[11:11] imm[10:6] rs[5:3] rd[2:0] }
    /// A branch.
    BRANCH: 16 {            group[15:12] op[11:8]  target[7:0] }
    /// Two registers, and a number in a halfword of its own.
    LONG:   32 { imm[31:16] group[15:12] op[11:6]          rs[5:3] rd[2:0] }
}

/// Any number or address.
pub static IMM16: ImmKind = ImmKind::signed(16);
static SIMM6: ImmKind = ImmKind::signed(6);
static AMOUNT: ImmKind = ImmKind::unsigned(6).below_word();
static NEAR_OFFSET: ImmKind = ImmKind::unsigned(5).scaled(1);
static BRANCH_OFFSET: ImmKind = ImmKind::signed(8).scaled(1).pc_relative();
static JUMP_OFFSET: ImmKind = ImmKind::signed(16).scaled(1).pc_relative();

instructions! {
    set ALL;
    form Bare: SHORT () "" [group = 0, rs = 0, rd = 0] {
        TRAP  "trap" [op = 0] { (trap) }
        RET   "ret"  [op = 1] { (ret) }
    }
    form Through: SHORT (rs: GPR) "{rs}" [group = 0, rd = 0] {
        JMPR  "jmpr"  [op = 2] { (brind rs) }
        CALLR "callr" [op = 3] { (call rs) }
    }
    form Unary: SHORT (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [group = 0] {
        MOV   "mov"  [op = 4] { rd = rs }
        SXB   "sxb"  [op = 5] { rd = (sext_inreg.i8 rs) }
        ZXB   "zxb"  [op = 6] { rd = (and rs 255) }
        SWAB  "swab" [op = 7] { rd = (bswap rs) }
    }
    form Binary: SHORT (rd: GPR, rs: GPR) -> (out: GPR = rd, f: FLAGS @ CC) "{rd}, {rs}" [group = 1] {
        ADD   "add"  [op = 0] { out = (add rd rs); f = (add_flags rd rs) }
        SUB   "sub"  [op = 1] { out = (sub rd rs); f = (sub_flags rd rs) }
        AND   "and"  [op = 2] { out = (and rd rs); f = (logic_flags (and rd rs)) }
        OR    "or"   [op = 3] { out = (or rd rs);  f = (logic_flags (or rd rs)) }
        XOR   "xor"  [op = 4] { out = (xor rd rs); f = (logic_flags (xor rd rs)) }
        SHL   "shl"  [op = 5] { out = (shl rd (mod_width rs)); f = (logic_flags (shl rd (mod_width rs))) }
        SHR   "shr"  [op = 6] { out = (srl rd (mod_width rs)); f = (logic_flags (srl rd (mod_width rs))) }
        SAR   "sar"  [op = 7] { out = (sra rd (mod_width rs)); f = (logic_flags (sra rd (mod_width rs))) }
    }
    form Compare: SHORT (rd: GPR, rs: GPR) -> (f: FLAGS @ CC) "{rd}, {rs}" [group = 1] {
        CMP   "cmp"  [op = 8] { f = (sub_flags rd rs) }
    }
    form Test: SHORT (f: FLAGS @ CC) -> (rd: GPR) "{rd}" [group = 2, rs = 0] {
        SEQ   "seq"  [op = 0] { rd = (flags_hold f {EQ}) }
        SNE   "sne"  [op = 1] { rd = (flags_hold f {NE}) }
        SLT   "slt"  [op = 2] { rd = (flags_hold f {LT}) }
        SGE   "sge"  [op = 3] { rd = (flags_hold f {GE}) }
        SLE   "sle"  [op = 4] { rd = (flags_hold f {LE}) }
        SGT   "sgt"  [op = 5] { rd = (flags_hold f {GT}) }
        SLO   "slo"  [op = 6] { rd = (flags_hold f {ULT}) }
        SHS   "shs"  [op = 7] { rd = (flags_hold f {UGE}) }
        SLS   "sls"  [op = 8] { rd = (flags_hold f {ULE}) }
        SHI   "shi"  [op = 9] { rd = (flags_hold f {UGT}) }
    }
    form Branch: BRANCH (f: FLAGS @ CC, target: BRANCH_OFFSET) "{target}" [group = 3] {
        BEQ   "beq"  [op = 0] { (brcond (flags_hold f {EQ}) target) }
        BNE   "bne"  [op = 1] { (brcond (flags_hold f {NE}) target) }
        BLT   "blt"  [op = 2] { (brcond (flags_hold f {LT}) target) }
        BGE   "bge"  [op = 3] { (brcond (flags_hold f {GE}) target) }
        BLE   "ble"  [op = 4] { (brcond (flags_hold f {LE}) target) }
        BGT   "bgt"  [op = 5] { (brcond (flags_hold f {GT}) target) }
        BLO   "blo"  [op = 6] { (brcond (flags_hold f {ULT}) target) }
        BHS   "bhs"  [op = 7] { (brcond (flags_hold f {UGE}) target) }
        BLS   "bls"  [op = 8] { (brcond (flags_hold f {ULE}) target) }
        BHI   "bhi"  [op = 9] { (brcond (flags_hold f {UGT}) target) }
    }
    form Shift: QUICK (rd: GPR, imm: AMOUNT) -> (out: GPR = rd, f: FLAGS @ CC) "{rd}, {imm}" [group = 4] {
        SHLI  "shli" [op = 0] { out = (shl rd imm); f = (logic_flags (shl rd imm)) }
        SHRI  "shri" [op = 1] { out = (srl rd imm); f = (logic_flags (srl rd imm)) }
        SARI  "sari" [op = 2] { out = (sra rd imm); f = (logic_flags (sra rd imm)) }
    }

    form Constant: LONG (imm: IMM16) -> (rd: GPR) "{rd}, {imm}" [group = 8, rs = 0] {
        LI    "li"   [op = 0] { rd = imm }
    }
    form Immediate: LONG (rd: GPR, imm: IMM16) -> (out: GPR = rd, f: FLAGS @ CC) "{rd}, {imm}" [group = 9, rs = 0] {
        ANDI  "andi" [op = 2] { out = (and rd imm); f = (logic_flags (and rd imm)) }
        ORI   "ori"  [op = 3] { out = (or rd imm);  f = (logic_flags (or rd imm)) }
        XORI  "xori" [op = 4] { out = (xor rd imm); f = (logic_flags (xor rd imm)) }
    }
    form CompareImmediate: LONG (rd: GPR, imm: IMM16) -> (f: FLAGS @ CC) "{rd}, {imm}" [group = 9, rs = 0] {
        CMPI  "cmpi" [op = 8] { f = (sub_flags rd imm) }
    }
    form Load: LONG (rs: GPR, imm: IMM16) -> (rd: GPR) "{rd}, [{rs}, {imm}]" [group = 10] {
        LEA   "lea"  [op = 0] { rd = (add rs imm) }
        LD    "ld"   [op = 1] { rd = (load.i16    (@MEMORY rs imm)) }
        LDB   "ldb"  [op = 2] { rd = (zextload.i8 (@MEMORY rs imm)) }
    }
    form Store: LONG (rd: GPR, rs: GPR, imm: IMM16) "{rd}, [{rs}, {imm}]" [group = 10] {
        ST    "st"   [op = 3] { (store.i16 rd (@MEMORY rs imm)) }
        STB   "stb"  [op = 4] { (store.i8  rd (@MEMORY rs imm)) }
    }
    form Jump: LONG (target: JUMP_OFFSET in imm) "{target}" [group = 11, rs = 0, rd = 0] {
        JMP   "jmp"  [op = 0] { (br target) }
        CALL  "call" [op = 1] { (call target) }
    }

    // The emitter uses these wherever the operands allow.
    form QuickConstant: QUICK (imm: SIMM6) -> (rd: GPR) "{rd}, {imm}" [group = 4] {
        LIQ   "liq"  [op = 3] { means (LI rd imm) }
    }
    form QuickStep: QUICK (rd: GPR, imm: SIMM6) -> (out: GPR = rd) "{rd}, {imm}" [group = 4] {
        LEAQ  "leaq" [op = 4] { means (LEA out rd imm) }
    }
    form QuickCompare: QUICK (rd: GPR, imm: SIMM6) -> (f: FLAGS @ CC) "{rd}, {imm}" [group = 4] {
        CMPQ  "cmpq" [op = 5] { means (CMPI f rd imm) }
    }
    form QuickLoad: NEAR (rs: GPR, imm: NEAR_OFFSET) -> (rd: GPR) "{rd}, [{rs}, {imm}]" [group = 5] {
        LDQ   "ldq"  [op = 0] { means (LD rd rs imm) }
    }
    form QuickStore: NEAR (rd: GPR, rs: GPR, imm: NEAR_OFFSET) "{rd}, [{rs}, {imm}]" [group = 5] {
        STQ   "stq"  [op = 1] { means (ST rd rs imm) }
    }
    form QuickJump: BRANCH (target: BRANCH_OFFSET) "{target}" [group = 3] {
        JMPQ  "jmpq" [op = 15] { means (JMP target) }
    }

    form Tail: pseudo (target: JUMP_OFFSET) "{target}" [] {
        TAIL  "" [] { (tail_call target) } => (JMP target);
    }
    form TailThrough: pseudo (rs: GPR_TAIL) "{rs}" [] {
        TAILR "" [] { (tail_call rs) }     => (JMPR rs);
    }
}

aliases! {
    set ALIASES;
    "nop" ""             == (MOV [R0] [R0]);
    "ld"  "{rd}, [{rs}]" == (LD rd rs 0);
    "ldb" "{rd}, [{rs}]" == (LDB rd rs 0);
    "st"  "{rd}, [{rs}]" == (ST rd rs 0);
    "stb" "{rd}, [{rs}]" == (STB rd rs 0);
}
