//! A CPU with only `add`, `and`, `not`, loads, stores, a call and branches on the sign.
//!
//! Its immediates have five bits, and every instruction that writes a register sets the condition
//! codes. It has no pattern for a constant, and it jumps to no register but the link.

use dagsmith_desc::conditions::{NEGATIVE, NOT_NEGATIVE};
use dagsmith_desc::{
    Address, Code, Extension, Frame, ImmKind, Reg, ReturnAddress, Target, address_mode, formats,
    instructions, patterns,
};

use super::{CC, FLAGS, GPR, LR, R3, R4, R5, SP};

formats! {
    R: 16 {            op[15:12] rd[11:9] rs[8:6] how[5:3] rt[2:0] }
    I: 16 {            op[15:12] rd[11:9] rs[8:6] how[5:5] imm[4:0] }
    M: 16 {            op[15:12] rd[11:9] rs[8:6] imm[5:0] }
    B: 16 {            op[15:12] how[11:9] target[8:0] }
    L: 32 { imm[31:16] op[15:12] rd[11:9] how[8:0] }
}

static SIMM5: ImmKind = ImmKind::signed(5);
static SIMM6: ImmKind = ImmKind::signed(6);
static ADDRESS: ImmKind = ImmKind::signed(16);
static NEAR: ImmKind = ImmKind::signed(9).scaled(1).pc_relative();
static FAR: ImmKind = ImmKind::signed(16).scaled(1).pc_relative();

instructions! {
    set ALL;
    form RegReg: R (rs: GPR, rt: GPR) -> (rd: GPR, f: FLAGS @ CC) "{rd}, {rs}, {rt}" [how = 0] {
        ADD  "add"  [op = 1] { rd = (add rs rt); f = (logic_flags (add rs rt)) }
        AND  "and"  [op = 2] { rd = (and rs rt); f = (logic_flags (and rs rt)) }
    }
    form RegImm: I (rs: GPR, imm: SIMM5) -> (rd: GPR, f: FLAGS @ CC) "{rd}, {rs}, {imm}" [how = 1] {
        ADDI "addi" [op = 1] { rd = (add rs imm); f = (logic_flags (add rs imm)) }
        ANDI "andi" [op = 2] { rd = (and rs imm); f = (logic_flags (and rs imm)) }
    }
    form Unary: M (rs: GPR) -> (rd: GPR, f: FLAGS @ CC) "{rd}, {rs}" [imm = 0] {
        NOT  "not"  [op = 3] { rd = (xor rs {-1}); f = (logic_flags (xor rs {-1})) }
    }
    form Load: M (rs: GPR, imm: SIMM6) -> (rd: GPR) "{rd}, {imm}({rs})" [] clobbers [CC] {
        LD   "ld"   [op = 4] { rd = (load.i16    (@MEMORY rs imm)) }
        LDB  "ldb"  [op = 5] { rd = (zextload.i8 (@MEMORY rs imm)) }
    }
    form Store: M (rd: GPR, rs: GPR, imm: SIMM6) "{rd}, {imm}({rs})" [] {
        ST   "st"   [op = 6] { (store.i16 rd (@MEMORY rs imm)) }
        STB  "stb"  [op = 7] { (store.i8  rd (@MEMORY rs imm)) }
    }
    // No DAG has this sum of two constants, so it is selected for symbols alone.
    form Place: L (imm: ADDRESS) -> (rd: GPR) "{rd}, {imm}" [how = 0] {
        LA   "la"   [op = 8] { rd = (add imm 0) }
    }
    form Branch: B (f: FLAGS @ CC, target: NEAR) "{target}" [op = 9] {
        BRN  "brn"  [how = 4] { (brcond (flags_hold f {NEGATIVE}) target) }
        BRZP "brzp" [how = 3] { (brcond (flags_hold f {NOT_NEGATIVE}) target) }
    }
    form Jump: L (target: FAR in imm) "{target}" [op = 10, rd = 0] {
        JMP  "jmp"  [how = 0] { (br target) }
    }
    form Call: M (rs: GPR) "{rs}" [rd = 0, imm = 0] {
        JSRR "jsrr" [op = 11] { (call rs) }
    }
    form Bare: B () "" [how = 0, target = 0] {
        RET  "ret"  [op = 12] { (ret) }
    }
    form Test: pseudo (rs: GPR, target: NEAR) "{rs}, {target}" [] clobbers [CC] {
        BLTZ "" [] { (brcond (setlt rs 0) target) } => (ADDI rs [CC] rs 0), (BRN [CC] target);
        BGEZ "" [] { (brcond (setge rs 0) target) } => (ADDI rs [CC] rs 0), (BRZP [CC] target);
    }
}

address_mode! {
    /// A register plus six signed bits.
    MEMORY(base: GPR, offset: SIMM6) = (add base offset);
    register(p: GPR)         p         => p, 0;
    offset(p: GPR, c: SIMM6) (add p c) => p, c;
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
    reach: 15,
    jump_reach: u16::MAX as i64,
    scratch: &[R3],
    jump: &JMP,
    far_jump: None,
    copy: |code, _, to, from| code.emit(&ADDI, &[to.into(), CC.into(), from.into(), 0.into()]),
    load: |code, _, reg, at| code.emit(&LD, &[reg.into(), at.base.into(), at.offset.into()]),
    store: |code, _, reg, at| code.emit(&ST, &[reg.into(), at.base.into(), at.offset.into()]),
    add_immediate,
    align_down: |code, reg, align| {
        let mask = -i64::from(align);
        if SIMM5.fits(mask) {
            return code.emit(&ANDI, &[reg.into(), CC.into(), reg.into(), mask.into()]);
        }
        let temporary = code.scratch().into();
        code.emit(&LA, &[temporary, mask.into()]);
        code.emit(&AND, &[reg.into(), CC.into(), reg.into(), temporary]);
    },
};

fn add_immediate(code: &mut Code, reg: Reg, Address { base, offset }: Address) {
    if SIMM5.fits(offset) {
        return code.emit(&ADDI, &[reg.into(), CC.into(), base.into(), offset.into()]);
    }
    let temporary = if reg == base || reg == SP { code.scratch() } else { reg }.into();
    code.emit(&LA, &[temporary, i64::from(offset as i16).into()]);
    code.emit(&ADD, &[reg.into(), CC.into(), base.into(), temporary]);
}

static BASE: Extension =
    Extension { instructions: &[ALL], patterns: &[PATTERNS], ..Extension::EMPTY };

/// The CPU.
pub static CODES: Target = super::target("codes", &[&BASE], &FRAME);
