//! One plain instruction set, in many shapes: of its words, its memories and its constants.

use dagsmith::desc::memories::{Memories, Memory};
use dagsmith::desc::object::ObjectFormat;
use dagsmith::desc::pipeline::{Delay, Pipeline};
use dagsmith::desc::*;

registers! {
    ZERO = 0 constant 0, A0 = 1, A1 = 2, A2 = 3, A3 = 4, T0 = 5, T1 = 6, S0 = 7, S1 = 8, FP = 9, SP = 10, LR = 11;
    class GPR: word = [A0, A1, A2, A3, T0, T1, S0, S1, FP, LR, SP, ZERO];
}

calling_convention! {
    /// Four words in registers.
    C {
        arguments {
            any  if BYVAL        => CopyToStack;
            word unless VARIADIC => Regs(&[A0, A1, A2, A3]);
            word                 => Stack;
        }
        returns { word => Regs(&[A0, A1]); }
        callee_saved: &[S0, S1, FP],
        stack_align: 4,
    }
}

static SIMM16: ImmKind = ImmKind::signed(16);
static SIMM32: ImmKind = ImmKind::signed(32);
static ANYWHERE: ImmKind = ImmKind::symbol();

address_mode! {
    /// A register plus sixteen bits.
    MEMORY(base: GPR, offset: SIMM16) = (add base offset);
    register(p: GPR)          p         => p, 0;
    offset(p: GPR, c: SIMM16) (add p c) => p, c;
}

/// The rows and the frame that all have. The module declares the formats `I`, `B`, `J` and `N`, the
/// kinds `NEAR` and `FAR`, and `LI` and `CALL` in the set `OWN`.
macro_rules! common {
    (jump_reach: $jump_reach:expr) => {
        instructions! {
            set COMMON;
            form Registers: I (rs: GPR, rt: GPR in imm) -> (rd: GPR) "{rd}, {rs}, {rt}" [spare = 1] {
                ADD  "add"  [op = 1]  { rd = (add rs rt) }
                SUB  "sub"  [op = 2]  { rd = (sub rs rt) }
                AND  "and"  [op = 3]  { rd = (and rs rt) }
                OR   "or"   [op = 4]  { rd = (or rs rt) }
                XOR  "xor"  [op = 5]  { rd = (xor rs rt) }
                SHL  "shl"  [op = 6]  { rd = (shl rs (mod_width rt)) }
                SHR  "shr"  [op = 7]  { rd = (srl rs (mod_width rt)) }
                SAR  "sar"  [op = 8]  { rd = (sra rs (mod_width rt)) }
                SLT  "slt"  [op = 9]  { rd = (setlt rs rt) }
                SLTU "sltu" [op = 10] { rd = (setult rs rt) }
            }
            form Immediate: I (rs: GPR, imm: SIMM16) -> (rd: GPR) "{rd}, {rs}, {imm}" [spare = 2] {
                ADDI "addi" [op = 11] { rd = (add rs imm) }
                ANDI "andi" [op = 12] { rd = (and rs imm) }
                LD   "ld"   [op = 13] { rd = (load (@MEMORY rs imm)) }
            }
            form Store: I (rd: GPR, rs: GPR, imm: SIMM16) "{rd}, {rs}, {imm}" [spare = 3] {
                ST   "st"   [op = 14] { (store rd (@MEMORY rs imm)) }
            }
            form Branch: B (rd: GPR, rs: GPR, imm: NEAR) "{rd}, {rs}, {imm}" [spare = 0] {
                BEQ  "beq"  [op = 15] { (brcond (seteq rd rs) imm) }
                BNE  "bne"  [op = 16] { (brcond (setne rd rs) imm) }
            }
            form Jump: J (imm: FAR) "{imm}" [rd = 0, rs = 0, spare = 0] {
                JMP  "jmp"  [op = 17] { (br imm) }
            }
            form Through: I (rs: GPR) "{rs}" [rd = 0, imm = 0, spare = 0] {
                JMPR  "jmpr"  [op = 18] { (brind rs) }
                CALLR "callr" [op = 19] { (call rs) }
            }
            form Bare: N () "" [spare = 0] {
                TRAP "trap" [op = 0]  { (trap) }
                RET  "ret"  [op = 20] { (ret) }
            }
        }
        patterns! {
            set PATTERNS;
            small(c: SIMM16)           c                  => (ADDI [ZERO] c);
            address(s: SYMBOL)         (global_address s) => (LI s);
            nonzero(c: GPR, to: LABEL) (brcond c to)      => (BNE c [ZERO] to);
        }
        pub static FRAME: Frame = Frame {
            stack_pointer: SP,
            frame_pointer: FP,
            base_pointer: S1,
            return_address: ReturnAddress::Register(LR),
            reserved: &[],
            reach: i16::MAX as i64,
            jump_reach: $jump_reach,
            scratch: &[T1],
            jump: &JMP,
            far_jump: Some(|code, label| {
                let scratch = code.scratch().into();
                code.emit(&LI, &[scratch, label]);
                code.emit(&JMPR, &[scratch]);
            }),
            copy: |code, _, to, from| code.emit(&ADDI, &[to.into(), from.into(), 0.into()]),
            load: |code, _, reg, at| code.emit(&LD, &[reg.into(), at.base.into(), at.offset.into()]),
            store: |code, _, reg, at| code.emit(&ST, &[reg.into(), at.base.into(), at.offset.into()]),
            add_immediate: |code, reg, Address { base, offset }| {
                if SIMM16.fits(offset) {
                    return code.emit(&ADDI, &[reg.into(), base.into(), offset.into()]);
                }
                let temporary = if reg == base || reg == SP { code.scratch() } else { reg }.into();
                code.emit(&LI, &[temporary, offset.into()]);
                code.emit(&ADD, &[reg.into(), base.into(), temporary]);
            },
            align_down: |code, reg, align| {
                code.emit(&ANDI, &[reg.into(), reg.into(), (-i64::from(align)).into()])
            },
        };
        pub static ALL: Extension =
            Extension { instructions: &[COMMON, OWN], patterns: &[PATTERNS], ..Extension::EMPTY };
    };
}

/// Accesses to bytes.
macro_rules! bytes {
    () => {
        instructions! {
            set BYTE_ROWS;
            form LoadByte: I (rs: GPR, imm: SIMM16) -> (rd: GPR) "{rd}, {rs}, {imm}" [spare = 0] {
                LDB "ldb" [op = 21] { rd = (zextload.i8 (@MEMORY rs imm)) }
            }
            form StoreByte: I (rd: GPR, rs: GPR, imm: SIMM16) "{rd}, {rs}, {imm}" [spare = 0] {
                STB "stb" [op = 22] { (store.i8 rd (@MEMORY rs imm)) }
            }
        }
        pub static BYTES: Extension = Extension { instructions: &[BYTE_ROWS], ..Extension::EMPTY };
    };
}

/// A 16-bit machine, whose constants and calls fit an instruction.
macro_rules! sixteen_bits {
    (near: $near:expr, call: $call:expr) => {
        use I as B;
        use I as J;
        use NEAR as FAR;
        static NEAR: ImmKind = $near;
        static CALLEE: ImmKind = $call;
        instructions! {
            set OWN;
            form Constant: I (imm: SIMM16) -> (rd: GPR) "{rd}, {imm}" [rs = 0, spare = 0] {
                LI "li" [op = 23] { rd = imm }
            }
            form Call: I (imm: CALLEE) "{imm}" [rd = 0, rs = 0, spare = 0] {
                CALL "call" [op = 24] { (call imm) }
            }
        }
        common!(jump_reach: 30_000);
    };
}

/// A 32-bit machine with short jumps, whose constants and calls come from pools.
macro_rules! pooled {
    ($kind:expr) => {
        static NEAR: ImmKind = ImmKind::signed(7).scaled(1).counted_from(4);
        static FAR: ImmKind = ImmKind::signed(9).scaled(1).pc_relative();
        static POOL: ImmKind = $kind;
        instructions! {
            set OWN;
            form FromPool: P (imm: POOL) -> (rd: GPR) "{rd}, {imm}" [] {
                LDP "ldp" [op = 23] { rd = (load imm) }
            }
            form Constant: pseudo (value: SIMM32) -> (rd: GPR) "{rd}, {value}" [] {
                LI "li" [] { rd = value } => (LDP rd (=value));
            }
            form Call: pseudo (target: ANYWHERE) "{target}" [] {
                CALL "call" [] { (call target) } => (LDP [LR] (=target)), (CALLR [LR]);
            }
        }
        common!(jump_reach: 510);
    };
}

/// Declares `pipelined`, which gives a target delay slots and late loads.
macro_rules! pipelined {
    () => {
        static PIPELINE: Pipeline = Pipeline {
            delay_slots: &[Delay::jumps(1)],
            late_results: &[Delay::loads(1)],
            ..Pipeline::new(|code| code.emit(&ADDI, &[ZERO.into(), ZERO.into(), 0.into()]))
        };
        const fn pipelined(name: &'static str, target: Target) -> Target {
            Target { name, hooks: Hooks { pipeline: Some(&PIPELINE), ..target.hooks }, ..target }
        }
    };
}

const fn target(
    name: &'static str,
    (word, byte_order): (Ty, ByteOrder),
    memories: &'static Memories,
    extensions: &'static [&'static Extension],
    frame: &'static Frame,
) -> Target {
    static ABIS: [Abi; 1] =
        [Abi { names: &["standard"], requires: Requires::NOTHING, c: &C, fast: &C, library: &C }];
    let (clang_triple, data_layout) = match (word.bits(), byte_order) {
        (16, _) => ("msp430", "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16"),
        (_, ByteOrder::Little) => ("mipsel", "e-m:e-p:32:32-i64:64-n32-S64"),
        (_, ByteOrder::Big) => ("mips", "E-m:e-p:32:32-i64:64-n32-S64"),
    };
    Target {
        name,
        aliases: &[],
        about: "A CPU of an unusual shape",
        data_layout,
        registers: REGISTERS,
        classes: CLASSES,
        extensions,
        cpus: const { &[Cpu { name: "generic", features: Features::empty() }] },
        abis: &ABIS,
        frame,
        object: &ObjectFormat::DEFAULT,
        front_end: FrontEnd { clang_triple, flags: |_, flags| flags.push("-fno-pic".into()) },
        hooks: Hooks { word, byte_order, memories, function_align: |_| 1, ..Hooks::DEFAULT },
    }
}

const fn aligned(target: Target, function_align: fn(&Machine) -> u32) -> Target {
    Target { hooks: Hooks { function_align, ..target.hooks }, ..target }
}

const LITTLE16: (Ty, ByteOrder) = (Ty::i16, ByteOrder::Little);
const LITTLE32: (Ty, ByteOrder) = (Ty::i32, ByteOrder::Little);
const BIG32: (Ty, ByteOrder) = (Ty::i32, ByteOrder::Big);

/// As Thumb-1, its loads reach ahead from an aligned address. It has byte addresses, and
/// only accesses words.
pub mod ahead {
    use super::*;
    formats! {
        I: 48 { op[47:42] rd[41:38] rs[37:34] imm[33:18] spare[17:0] }
        B: 32 { op[31:26] rd[25:22] rs[21:18] imm[17:11] spare[10:0] }
        J: 32 { op[31:26] rd[25:22] rs[21:18] imm[17:9] spare[8:0] }
        P: 16 { op[15:10] rd[9:6] imm[5:0] }
        N: 16 { op[15:10] spare[9:0] }
    }
    pooled!(ImmKind::unsigned(6).scaled(2).counted_from(4).aligned_down(4));
    pub static TARGET: Target =
        aligned(target("ahead", BIG32, &Memories::SHARED, &[&ALL], &FRAME), |_| 2);
}

/// As Xtensa, its loads reach only back.
pub mod behind {
    use super::*;
    formats! {
        I: 48 { spare[47:30] imm[29:14] rs[13:10] rd[9:6] op[5:0] }
        B: 32 { spare[31:21] imm[20:14] rs[13:10] rd[9:6] op[5:0] }
        J: 32 { spare[31:23] imm[22:14] rs[13:10] rd[9:6] op[5:0] }
        P: 16 { imm[15:10] rd[9:6] op[5:0] }
        N: 16 { spare[15:6] op[5:0] }
    }
    pooled!(ImmKind::unsigned(6).scaled(2).counted_from(-256).aligned_up(4));
    bytes!();
    pub static TARGET: Target =
        aligned(target("behind", LITTLE32, &Memories::SHARED, &[&ALL, &BYTES], &FRAME), |_| 2);
}

/// As SuperH, it has delay slots, and a nearer load for literals of two bytes. Its loads are late.
pub mod slots {
    use super::*;
    formats! {
        I: 32 { spare[31:30] imm[29:14] rs[13:10] rd[9:6] op[5:0] }
        B: 32 { spare[31:21] imm[20:14] rs[13:10] rd[9:6] op[5:0] }
        J: 32 { spare[31:23] imm[22:14] rs[13:10] rd[9:6] op[5:0] }
        P: 16 { imm[15:10] rd[9:6] op[5:0] }
        N: 32 { spare[31:6] op[5:0] }
    }
    pooled!(ImmKind::unsigned(6).scaled(2).counted_from(4).aligned_down(4));
    bytes!();
    static NEAR_POOL: ImmKind = ImmKind::unsigned(6).scaled(1).counted_from(4);
    static UIMM16: ImmKind = ImmKind::unsigned(16);
    instructions! {
        set HALF_ROWS;
        form HalfFromPool: P (imm: NEAR_POOL) -> (rd: GPR) "{rd}, {imm}" [] {
            LDPH "ldph" [op = 24] { rd = (zextload.i16 imm) }
        }
        form HalfConstant: pseudo (value: UIMM16) -> (rd: GPR) "{rd}, {value}" [] {
            LIH "" [] { rd = value } => (LDPH rd (=i16 value));
        }
    }
    static HALVES: Extension = Extension { instructions: &[HALF_ROWS], ..Extension::EMPTY };
    pipelined!();
    pub static TARGET: Target = pipelined(
        "slots",
        aligned(
            target("slots", LITTLE32, &Memories::SHARED, &[&HALVES, &ALL, &BYTES], &FRAME),
            |_| 2,
        ),
    );
}

/// 32-bit machines whose addresses count words, or halves of words. An address takes two instructions.
pub mod words {
    use super::*;
    use I as B;
    use I as J;
    use NEAR as FAR;
    formats! {
        I: 32 { op[31:26] rd[25:22] rs[21:18] spare[17:16] imm[15:0] }
        N: 32 { op[31:26] spare[25:0] }
    }
    static NEAR: ImmKind = ImmKind::signed(16).scaled(2).counted_from(4);
    static ABSOLUTE: ImmKind = ImmKind::unsigned(26).scaled(2);
    modifiers! {
        pub static MODIFIERS;
        /// What `lui` gets.
        HI "hi" ["%hi(", ")"] Address high;
        /// What is added to it.
        LO "lo" ["%lo(", ")"] Address low;
    }
    fn low(number: i64) -> i64 {
        (number as i16).into()
    }
    fn high(number: i64) -> i64 {
        low((number - low(number)) >> 16)
    }
    fn in_halves(code: &mut Code, operands: &[Operand]) {
        let &[rd, value] = operands else { unreachable!() };
        let part = |modifier, of: fn(i64) -> i64| {
            value.imm().map_or(value.with(modifier), |it| of(it).into())
        };
        code.emit(&LUI, &[rd, part(HI, high)]);
        code.emit(&ADDI, &[rd, rd, part(LO, low)]);
    }
    instructions! {
        set OWN;
        form Upper: I (imm: SIMM16) -> (rd: GPR) "{rd}, {imm}" [rs = 0, spare = 0] {
            LUI "lui" [op = 23] { rd = (shl imm 16) }
        }
        form Call: N (target: ABSOLUTE in spare) "{target}" [] {
            CALL "call" [op = 24] { (call target) }
        }
        form Constant: pseudo (value: SIMM32) -> (rd: GPR) "{rd}, {value}" [] {
            LI "li" [] { rd = value } => {in_halves};
        }
    }
    patterns! {
        set FIELDS;
        field(s: SYMBOL, c: SIMM16) (load (add (global_address s) c)) => (LD (LUI (%HI s c)) (%LO s c));
    }
    common!(jump_reach: 1 << 16);

    const fn of_units(
        name: &'static str,
        kind: (Ty, ByteOrder),
        memories: &'static Memories,
    ) -> Target {
        static OBJECT: ObjectFormat =
            ObjectFormat { modifiers: MODIFIERS, ..ObjectFormat::DEFAULT };
        static EXTENSIONS: [&Extension; 2] =
            [&ALL, &Extension { patterns: &[FIELDS], ..Extension::EMPTY }];
        Target {
            object: &OBJECT,
            ..aligned(target(name, kind, memories, &EXTENSIONS, &FRAME), |_| 4)
        }
    }
    pub const fn memory(bits: u8) -> Memories {
        Memories { data: Memory::new("memory").of_units(bits), ..Memories::SHARED }
    }
    pub static TARGET: Target = of_units("words32", BIG32, &memory(32));
    pub static HALVES: Target = of_units("halves32", LITTLE32, &memory(16));
    pipelined!();
    pub static SLOTS: Target = pipelined("words32_slots", TARGET);
}

/// Instructions of 18 bits and twice that, in a memory of their own.
pub mod bits18 {
    use super::*;
    formats! {
        I: 2 x 18 { spare[35:30] imm[29:14] rs[13:10] rd[9:6] op[5:0] }
        N: 18     { spare[17:6] op[5:0] }
    }
    sixteen_bits!(near: ImmKind::signed(16).times(3).counted_from(6), call: ImmKind::unsigned(16).times(3));
    bytes!();
    static MEMORIES: Memories = Memories {
        data: Memory::new("RAM").at(0x10_0000),
        code: Some(Memory::new("ROM").of_units(18)),
        ..Memories::SHARED
    };
    pub static TARGET: Target = target("bits18", LITTLE16, &MEMORIES, &[&ALL, &BYTES], &FRAME);
}

/// Instructions of 12 bits and three times that. As Hack's, its other memory has 16-bit words.
pub mod bits12 {
    use super::*;
    formats! {
        I: 3 x 12 { spare[35:30] imm[29:14] rs[13:10] rd[9:6] op[5:0] }
        N: 12     { spare[11:6] op[5:0] }
    }
    sixteen_bits!(near: ImmKind::signed(16).scaled(1).pc_relative(), call: ImmKind::unsigned(16).scaled(1));
    static MEMORIES: Memories = Memories {
        data: Memory::new("RAM").at(0x10_0000).of_units(16),
        code: Some(Memory::new("ROM").of_units(12)),
        ..Memories::SHARED
    };
    pub static TARGET: Target = target("bits12", LITTLE16, &MEMORIES, &[&ALL], &FRAME);
    pipelined!();
    pub static SLOTS: Target = pipelined("bits12_slots", TARGET);
}

/// A machine whose instructions are longer than eight bytes, with operands across the eighth.
macro_rules! long {
    ($name:literal, $kind:expr) => {
        use I as B;
        use I as J;
        use NEAR as FAR;
        static NEAR: ImmKind = ImmKind::signed(16).pc_relative();
        static CALLEE: ImmKind = ImmKind::signed(32).pc_relative();
        instructions! {
            set OWN;
            form Constant: W (imm: SIMM32) -> (rd: GPR) "{rd}, {imm}" [spare = 5] {
                LI "li" [op = 23] { rd = imm }
            }
            form Call: W (imm: CALLEE) "{imm}" [rd = 0, spare = 0] {
                CALL "call" [op = 24] { (call imm) }
            }
        }
        common!(jump_reach: 30_000);
        bytes!();
        pub static TARGET: Target = target($name, $kind, &Memories::SHARED, &[&ALL, &BYTES], &FRAME);
    };
}

pub mod long_little {
    use super::*;
    formats! {
        I: 72 { imm[71:56] spare[55:14] rs[13:10] rd[9:6] op[5:0] }
        W: 96 { imm[95:80, 70:55] spare[79:71, 54:10] rd[9:6] op[5:0] }
        N: 8  { spare[7:6] op[5:0] }
    }
    long!("long_little", LITTLE32);
}

pub mod long_big {
    use super::*;
    formats! {
        I: 80  { op[79:74] rd[73:70] imm[69:54] spare[53:4] rs[3:0] }
        W: 128 { op[127:122] rd[121:118] imm[117:86] spare[85:0] }
        N: 8   { op[7:2] spare[1:0] }
    }
    long!("long_big", BIG32);
}
