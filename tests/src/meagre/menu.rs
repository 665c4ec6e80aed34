//! A menu of instructions, from which a test keeps a few and disables the others.
//!
//! Loads and stores take no offset. The frame has instructions of its own, whose semantics are spelled
//! so that no DAG selects them.

use dagsmith_desc::{
    Extension, Frame, ImmKind, ReturnAddress, Target, formats, instructions, patterns,
};

use super::{GPR, LR, R3, R4, R5, SP};

formats! {
    R: 16 {            op[15:9] rd[8:6] rs[5:3] rt[2:0] }
    Q: 16 {            group[15:11] imm[10:6] rs[5:3] rd[2:0] }
    L: 32 { imm[31:16] op[15:9] rd[8:6] rs[5:3] rt[2:0] }
}

static SIMM5: ImmKind = ImmKind::signed(5);
static IMM16: ImmKind = ImmKind::signed(16);
static OFFSET: ImmKind = ImmKind::signed(16).scaled(1).pc_relative();

instructions! {
    set OPTIONAL;
    form RegReg: R (rs: GPR, rt: GPR) -> (rd: GPR) "{rd}, {rs}, {rt}" [] {
        ADD  "add"  [op = 1]  { rd = (add rs rt) }
        SUB  "sub"  [op = 2]  { rd = (sub rs rt) }
        AND  "and"  [op = 3]  { rd = (and rs rt) }
        OR   "or"   [op = 4]  { rd = (or rs rt) }
        XOR  "xor"  [op = 5]  { rd = (xor rs rt) }
        NAND "nand" [op = 6]  { rd = (xor (and rs rt) {-1}) }
        NOR  "nor"  [op = 7]  { rd = (and (xor rs {-1}) (xor rt {-1})) }
        BIC  "bic"  [op = 8]  { rd = (and (xor rs {-1}) rt) }
        ORN  "orn"  [op = 9]  { rd = (or rs (xor rt {-1})) }
        XNOR "xnor" [op = 10] { rd = (xor (xor rs rt) {-1}) }
        SLT  "slt"  [op = 11] { rd = (setlt rs rt) }
    }
    form Unary: R (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [rt = 0] {
        NOT  "not"  [op = 16] { rd = (xor rs {-1}) }
        NEG  "neg"  [op = 17] { rd = (sub 0 rs) }
        SHR  "shr"  [op = 18] { rd = (srl rs 1) }
        SAR  "sar"  [op = 19] { rd = (sra rs 1) }
        ROL  "rol"  [op = 20] { rd = (rotl rs 1) }
    }
    form Clear: R () -> (rd: GPR) "{rd}" [rs = 0, rt = 0] {
        CLR  "clr"  [op = 21] { rd = 0 }
    }
    form Quick: Q (rs: GPR, imm: SIMM5) -> (rd: GPR) "{rd}, {rs}, {imm}" [] {
        ADDI "addi" [group = 31] { rd = (add rs imm) }
    }
    form Constant: L (imm: IMM16) -> (rd: GPR) "{rd}, {imm}" [rs = 0, rt = 0] {
        LI   "li"   [op = 22] { rd = imm }
    }
    form Test: L (rs: GPR, target: OFFSET in imm) "{rs}, {target}" [rd = 0, rt = 0] {
        BLTZ "bltz" [op = 24] { (brcond (setlt rs 0) target) }
        BGEZ "bgez" [op = 25] { (brcond (setge rs 0) target) }
        BGTZ "bgtz" [op = 26] { (brcond (setgt rs 0) target) }
        BEQZ "beqz" [op = 27] { (brcond (seteq rs 0) target) }
    }
    form Compare: L (rs: GPR, rt: GPR, target: OFFSET in imm) "{rs}, {rt}, {target}" [rd = 0] {
        BEQ  "beq"  [op = 28] { (brcond (seteq rs rt) target) }
        BLT  "blt"  [op = 29] { (brcond (setlt rs rt) target) }
        BLTU "bltu" [op = 30] { (brcond (setult rs rt) target) }
    }
}

instructions! {
    set FIXED;
    form Move: R (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [rt = 0] {
        MOV  "mov"  [op = 32] { rd = rs }
        LD   "ld"   [op = 33] { rd = (load.i16 rs) }
        LDB  "ldb"  [op = 34] { rd = (sextload.i8 rs) }
    }
    form Store: R (rd: GPR, rs: GPR) "{rd}, {rs}" [rt = 0] {
        ST   "st"   [op = 35] { (store.i16 rd rs) }
        STB  "stb"  [op = 36] { (store.i8 rd rs) }
    }
    form ForFrame: L (rs: GPR, imm: IMM16) -> (rd: GPR) "{rd}, {rs}, {imm}" [rt = 0] {
        LEA  "lea"  [op = 37] { rd = (add rs (add imm 0)) }
        MASK "mask" [op = 38] { rd = (and rs (add imm 0)) }
    }
    form Place: L (imm: IMM16) -> (rd: GPR) "{rd}, {imm}" [rs = 0, rt = 0] {
        LA   "la"   [op = 39] { rd = (add imm 0) }
    }
    form Jump: L (target: OFFSET in imm) "{target}" [rd = 0, rs = 0, rt = 0] {
        JMP  "jmp"  [op = 40] { (br target) }
        CALL "call" [op = 41] { (call target) }
    }
    form Through: R (rs: GPR) "{rs}" [rd = 0, rt = 0] {
        CALLR "callr" [op = 42] { (call rs) }
    }
    form Bare: R () "" [rd = 0, rs = 0, rt = 0] {
        RET  "ret"  [op = 43] { (ret) }
    }
}

patterns! {
    set PATTERNS;
    address(s: SYMBOL) (global_address s) => (LA s);
}

static FRAME: Frame = Frame {
    stack_pointer: SP,
    frame_pointer: R5,
    base_pointer: R4,
    return_address: ReturnAddress::Register(LR),
    reserved: &[],
    reach: 0,
    jump_reach: u16::MAX as i64,
    scratch: &[R3],
    jump: &JMP,
    far_jump: None,
    copy: |code, _, to, from| code.emit(&MOV, &[to.into(), from.into()]),
    load: |code, _, reg, at| code.emit(&LD, &[reg.into(), at.base.into()]),
    store: |code, _, reg, at| code.emit(&ST, &[reg.into(), at.base.into()]),
    add_immediate: |code, reg, at| code.emit(&LEA, &[reg.into(), at.base.into(), at.offset.into()]),
    align_down: |code, reg, align| {
        code.emit(&MASK, &[reg.into(), reg.into(), (-i64::from(align)).into()])
    },
};

static BASE: Extension =
    Extension { instructions: &[OPTIONAL, FIXED], patterns: &[PATTERNS], ..Extension::EMPTY };

/// The CPU with the whole menu.
pub static MENU: Target = super::target("menu", &[&BASE], &FRAME);

/// The mnemonics to disable, so that of the optional instructions only those in `kept` are left.
pub fn all_but(kept: &str) -> Vec<String> {
    let is_kept = |mnemonic: &&str| kept.split(' ').any(|word| word == *mnemonic);
    OPTIONAL.iter().map(|inst| inst.mnemonic).filter(|it| !is_kept(it)).map(String::from).collect()
}
