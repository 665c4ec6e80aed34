//! The LC-3, with its own encodings: word addresses, no shift, no `or`, no subtraction, and nothing
//! that reaches further than 1,024 words but a register.

use dagsmith::desc::conditions::*;
use dagsmith::desc::memories::{Memories, Memory};
use dagsmith::desc::object::ObjectFormat;
use dagsmith::desc::*;

registers! {
    R0 = 0, R1 = 1, R2 = 2, R3 = 3, R4 = 4, R5 = 5, R6 = 6, R7 = 7, CC = 0;
    class GPR: word = [R0, R1, R2, R3, R4, R5, R7, R6];
    /// A jump through `r7` is `ret`.
    class NOT_LINK: word = [R0, R1, R2, R3, R4, R5, R6];
    class FLAGS: flags = [CC];
}

calling_convention! {
    /// Two words in registers.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[R0, R1]);
            word                 => Stack;
        }
        returns { word => Regs(&[R0, R1]); }
        callee_saved: &[R4, R5],
        stack_align: 2,
    }
}

formats! {
    R: 16 { op[15:12] rd[11:9] rs[8:6] how[5:3] rt[2:0] }
    I: 16 { op[15:12] rd[11:9] rs[8:6] how[5] imm[4:0] }
    M: 16 { op[15:12] rd[11:9] rs[8:6] imm[5:0] }
    P: 16 { op[15:12] rd[11:9] target[8:0] }
    J: 16 { op[15:11] target[10:0] }
}

static SIMM5: ImmKind = ImmKind::signed(5);
static SIMM6: ImmKind = ImmKind::signed(6);
static WORD: ImmKind = ImmKind::signed(16);
static ANYWHERE: ImmKind = ImmKind::symbol();
static OFFSET9: ImmKind = ImmKind::signed(9).scaled(1).counted_from(2);
static OFFSET11: ImmKind = ImmKind::signed(11).scaled(1).counted_from(2);

instructions! {
    set ALL;
    form RegReg: R (rs: GPR, rt: GPR) -> (rd: GPR, f: FLAGS @ CC) "{rd}, {rs}, {rt}" [how = 0] {
        ADD  "add"  [op = 1] { rd = (add rs rt); f = (logic_flags (add rs rt)) }
        AND  "and"  [op = 5] { rd = (and rs rt); f = (logic_flags (and rs rt)) }
    }
    form RegImm: I (rs: GPR, imm: SIMM5) -> (rd: GPR, f: FLAGS @ CC) "{rd}, {rs}, #{imm}" [how = 1] {
        ADDI "add"  [op = 1] { rd = (add rs imm); f = (logic_flags (add rs imm)) }
        ANDI "and"  [op = 5] { rd = (and rs imm); f = (logic_flags (and rs imm)) }
    }
    form Unary: M (rs: GPR) -> (rd: GPR, f: FLAGS @ CC) "{rd}, {rs}" [imm = 0x3f] {
        NOT  "not"  [op = 9] { rd = (xor rs {-1}); f = (logic_flags (xor rs {-1})) }
    }
    form Load: M (rs: GPR, imm: SIMM6) -> (rd: GPR) "{rd}, {rs}, #{imm}" [] clobbers [CC] {
        LDR  "ldr"  [op = 6] { rd = (load (@MEMORY rs imm)) }
    }
    form Store: M (rd: GPR, rs: GPR, imm: SIMM6) "{rd}, {rs}, #{imm}" [] {
        STR  "str"  [op = 7] { (store rd (@MEMORY rs imm)) }
    }
    form Relative: P (target: OFFSET9) -> (rd: GPR) "{rd}, {target}" [] clobbers [CC] {
        LD   "ld"   [op = 2]  { rd = (load target) }
        LDI  "ldi"  [op = 10] { rd = (load (load target)) }
        LEA  "lea"  [op = 14] { rd = target }
    }
    form StoreRelative: P (rd: GPR, target: OFFSET9) "{rd}, {target}" [] {
        ST   "st"   [op = 3]  { (store rd target) }
        STI  "sti"  [op = 11] { (store rd (load target)) }
    }
    form Branch: P (f: FLAGS @ CC, target: OFFSET9) "{target}" [op = 0] {
        BRN  "brn"  [rd = 4] { (brcond (flags_hold f {NEGATIVE}) target) }
        BRZP "brzp" [rd = 3] { (brcond (flags_hold f {NOT_NEGATIVE}) target) }
        BRZ  "brz"  [rd = 2] { (brcond (flags_hold f {EQ}) target) }
        BRNP "brnp" [rd = 5] { (brcond (flags_hold f {NE}) target) }
    }
    form Jump: P (target: OFFSET9) "{target}" [op = 0] {
        BR   "br"   [rd = 7] { (br target) }
    }
    form NearCall: J (target: OFFSET11) "{target}" [] {
        JSR  "jsr"  [op = 9] { (call target) }
    }
    form CallThrough: M (rs: GPR) "{rs}" [rd = 0, imm = 0] {
        JSRR "jsrr" [op = 4] { (call rs) }
    }
    form JumpThrough: M (rs: NOT_LINK) "{rs}" [rd = 0, imm = 0] {
        JMP  "jmp"  [op = 12] { (brind rs) }
    }
    form Bare: M () "" [rd = 0] {
        RET  "ret"  [op = 12, rs = 7, imm = 0]    { (ret) }
        HALT "halt" [op = 15, rs = 0, imm = 0x25] { (trap) }
    }

    form Test: pseudo (rs: GPR, target: OFFSET9) "{rs}, {target}" [] clobbers [CC] {
        BLTZ "" [] { (brcond (setlt rs 0) target) } => (ADDI rs [CC] rs 0), (BRN [CC] target);
        BGEZ "" [] { (brcond (setge rs 0) target) } => (ADDI rs [CC] rs 0), (BRZP [CC] target);
        BEQZ "" [] { (brcond (seteq rs 0) target) } => (ADDI rs [CC] rs 0), (BRZ [CC] target);
        BNEZ "" [] { (brcond (setne rs 0) target) } => (ADDI rs [CC] rs 0), (BRNP [CC] target);
    }
    form Literal: pseudo (value: WORD) -> (rd: GPR) "{rd}, {value}" [] clobbers [CC] {
        LI   "li"   [] { rd = value } => (LD rd (=value));
    }
    form Call: pseudo (target: ANYWHERE) "{target}" [] {
        CALL "call" [] { (call target) } => (LD [R7] (=target)), (JSRR [R7]);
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
    address(s: SYMBOL) (global_address s) => (LI s);
}

static FRAME: Frame = Frame {
    stack_pointer: R6,
    frame_pointer: R5,
    base_pointer: R4,
    return_address: ReturnAddress::Register(R7),
    reserved: &[],
    reach: 15,
    jump_reach: 510,
    scratch: &[R3],
    jump: &BR,
    far_jump: Some(|code, label| {
        let scratch = code.scratch().into();
        let literal = code.literal(label);
        code.emit(&LD, &[scratch, literal]);
        code.emit(&JMP, &[scratch]);
    }),
    copy: |code, _, to, from| code.emit(&ADDI, &[to.into(), CC.into(), from.into(), 0.into()]),
    load: |code, _, reg, at| code.emit(&LDR, &[reg.into(), at.base.into(), at.offset.into()]),
    store: |code, _, reg, at| code.emit(&STR, &[reg.into(), at.base.into(), at.offset.into()]),
    add_immediate: |code, reg, at| with_number(code, [&ADDI, &ADD], reg, at.base, at.offset),
    align_down: |code, reg, align| with_number(code, [&ANDI, &AND], reg, reg, -i64::from(align)),
};

fn with_number(
    code: &mut Code,
    [short, long]: [&'static Inst; 2],
    reg: Reg,
    base: Reg,
    number: i64,
) {
    if SIMM5.fits(number) {
        return code.emit(short, &[reg.into(), CC.into(), base.into(), number.into()]);
    }
    let temporary = if reg == base || reg == R6 { code.scratch() } else { reg }.into();
    code.emit(&LI, &[temporary, number.into()]);
    code.emit(long, &[reg.into(), CC.into(), base.into(), temporary]);
}

pub static TARGET: Target = Target {
    name: "lc3",
    aliases: &[],
    about: "The Little Computer 3",
    data_layout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    registers: REGISTERS,
    classes: CLASSES,
    extensions: &[&Extension { instructions: &[ALL], patterns: &[PATTERNS], ..Extension::EMPTY }],
    cpus: &[Cpu { name: "generic", features: Features::empty() }],
    abis: &[Abi {
        names: &["standard"],
        requires: Requires::NOTHING,
        c: &C,
        fast: &C,
        library: &C,
    }],
    frame: &FRAME,
    object: &ObjectFormat { word_directive: 2, comment: ";", ..ObjectFormat::DEFAULT },
    front_end: FrontEnd { clang_triple: "msp430", flags: |_, _| {} },
    hooks: Hooks {
        word: Ty::i16,
        memories: &Memories { data: Memory::new("memory").of_units(16), ..Memories::SHARED },
        function_align: |_| 2,
        ..Hooks::DEFAULT
    },
};
