//! `.insn`: how assembly writes an instruction that the assembler does not know, by its format and
//! fields or as one number. Prefetches are here too, since their bits decode as `ori`.

use dagsmith_desc::{ImmKind, RegClass, RegSet, formats, instructions};

use super::compressed::{SHORT_BRANCH, SHORT_JUMP, SIMM6};
use super::*;
use crate::C;
use crate::extensions::cache_blocks::ZICBOP;
use crate::registers::{FPR64, FPR64C, GPR, GPRC};

formats! {
    /// Two bytes.
    SHORT: 16 { value[15:0] }
    /// Four bytes.
    LONG:  32 { value[31:0] }
    /// An `ori` into `zero`.
    HINT: 32 { offset[31:25] kind[24:20] rs1[19:15] low[14:0] }
    /// CIW, with its immediate in the order of its bits.
    PLAIN_CIW: 16 { funct3[15:13] imm[12:5] rd[4:2] op[1:0] }
    /// CSS, with its immediate in the order of its bits.
    PLAIN_CSS: 16 { funct3[15:13] imm[12:7] rs2[6:2] op[1:0] }
    /// CL and CS, with their immediate in the order of its bits.
    PLAIN_CL:  16 { funct3[15:13] imm[12:10, 6:5] rs1[9:7] data[4:2] op[1:0] }
}

/// A field may hold a register of either bank.
static ANY: RegClass =
    RegClass { name: "GPR or FPR", members: RegSet(GPR.members.0 | FPR64.members.0), ..GPR };
/// A field of three bits, for a register of either bank.
static ANYC: RegClass =
    RegClass { name: "GPRC or FPRC", members: RegSet(GPRC.members.0 | FPR64C.members.0), ..GPRC };

#[rustfmt::skip]
static OPCODE: ImmKind = ImmKind::unsigned(7).named(&[
    (0x03, "LOAD"),   (0x07, "LOAD_FP"),   (0x0b, "CUSTOM_0"), (0x0f, "MISC_MEM"), (0x13, "OP_IMM"),
    (0x17, "AUIPC"),  (0x1b, "OP_IMM_32"), (0x23, "STORE"),    (0x27, "STORE_FP"), (0x2b, "CUSTOM_1"),
    (0x2f, "AMO"),    (0x33, "OP"),        (0x37, "LUI"),      (0x3b, "OP_32"),    (0x43, "MADD"),
    (0x47, "MSUB"),   (0x4b, "NMSUB"),     (0x4f, "NMADD"),    (0x53, "OP_FP"),    (0x57, "OP_V"),
    (0x5b, "CUSTOM_2"), (0x63, "BRANCH"),  (0x67, "JALR"),     (0x6f, "JAL"),      (0x73, "SYSTEM"),
    (0x7b, "CUSTOM_3"),
]);
/// The opcode of a compressed instruction.
static QUADRANT: ImmKind = ImmKind::unsigned(2)
    .coded(|value| (0..3).contains(&value).then_some(value as u64), |bits| Some(bits as i64))
    .named(&[(0, "C0"), (1, "C1"), (2, "C2")]);
static BLOCK_OFFSET: ImmKind = ImmKind::signed(7).scaled(5);
static BITS2: ImmKind = ImmKind::unsigned(2);
static BITS3: ImmKind = ImmKind::unsigned(3);
static BITS4: ImmKind = ImmKind::unsigned(4);
static BITS6: ImmKind = ImmKind::unsigned(6);
static BITS7: ImmKind = ImmKind::unsigned(7);
static BITS8: ImmKind = ImmKind::unsigned(8);

// The low bits of an instruction give its length.
static SHORT_VALUE: ImmKind = ImmKind::unsigned(16).coded(
    |value| (value >> 16 == 0 && value & 3 != 3).then_some(value as u64),
    |bits| Some(bits as i64),
);
static LONG_VALUE: ImmKind = ImmKind::unsigned(32).coded(
    |value| (value >> 32 == 0 && value & 3 == 3 && value & 0x1f != 0x1f).then_some(value as u64),
    |bits| Some(bits as i64),
);

// A format whose name starts with that of another comes before it.
instructions! {
    set RAW;
    form RawR4: R4 (opcode: OPCODE, funct3: BITS3, funct2: BITS2, rd: ANY, rs1: ANY, rs2: ANY, rs3: ANY)
        "r4 {opcode}, {funct3}, {funct2}, {rd}, {rs1}, {rs2}, {rs3}" [] { RAW_R4 ".insn" [] {} }
    form RawLongR: R4 (opcode: OPCODE, funct3: BITS3, funct2: BITS2, rd: ANY, rs1: ANY, rs2: ANY, rs3: ANY)
        "r {opcode}, {funct3}, {funct2}, {rd}, {rs1}, {rs2}, {rs3}" [] { RAW_LONG_R ".insn" [] {} }
    form RawR: R (opcode: OPCODE, funct3: BITS3, funct7: BITS7, rd: ANY, rs1: ANY, rs2: ANY)
        "r {opcode}, {funct3}, {funct7}, {rd}, {rs1}, {rs2}" [] { RAW_R ".insn" [] {} }
    form RawI: I (opcode: OPCODE, funct3: BITS3, rd: ANY, rs1: ANY, imm: SIMM12)
        "i {opcode}, {funct3}, {rd}, {rs1}, {imm}" [] { RAW_I ".insn" [] {} }
    form RawLoad: I (opcode: OPCODE, funct3: BITS3, rd: ANY, rs1: GPR, imm: SIMM12)
        "i {opcode}, {funct3}, {rd}, {imm}({rs1})" [] { RAW_LOAD ".insn" [] {} }
    form RawSb: B (opcode: OPCODE, funct3: BITS3, rs1: ANY, rs2: ANY, target: BRANCH_OFFSET)
        "sb {opcode}, {funct3}, {rs1}, {rs2}, {target}" [] { RAW_SB ".insn" [] {} }
    form RawB: B (opcode: OPCODE, funct3: BITS3, rs1: ANY, rs2: ANY, target: BRANCH_OFFSET)
        "b {opcode}, {funct3}, {rs1}, {rs2}, {target}" [] { RAW_B ".insn" [] {} }
    form RawS: S (opcode: OPCODE, funct3: BITS3, rs2: ANY, rs1: GPR, imm: SIMM12)
        "s {opcode}, {funct3}, {rs2}, {imm}({rs1})" [] { RAW_S ".insn" [] {} }
    form RawUj: J (opcode: OPCODE, rd: ANY, target: JUMP_OFFSET) "uj {opcode}, {rd}, {target}" [] { RAW_UJ ".insn" [] {} }
    form RawJ:  J (opcode: OPCODE, rd: ANY, target: JUMP_OFFSET) "j {opcode}, {rd}, {target}"  [] { RAW_J  ".insn" [] {} }
    form RawU:  U (opcode: OPCODE, rd: ANY, imm: UIMM20)         "u {opcode}, {rd}, {imm}"     [] { RAW_U  ".insn" [] {} }
    form RawCr: CR (op: QUADRANT, funct4: BITS4, rd: ANY, rs2: ANY)
        "cr {op}, {funct4}, {rd}, {rs2}" [] where [C] { RAW_CR ".insn" [] {} }
    form RawCiw: PLAIN_CIW (op: QUADRANT, funct3: BITS3, rd: ANYC, imm: BITS8)
        "ciw {op}, {funct3}, {rd}, {imm}" [] where [C] { RAW_CIW ".insn" [] {} }
    form RawCi: CI (op: QUADRANT, funct3: BITS3, rd: ANY, imm: SIMM6)
        "ci {op}, {funct3}, {rd}, {imm}" [] where [C] { RAW_CI ".insn" [] {} }
    form RawCss: PLAIN_CSS (op: QUADRANT, funct3: BITS3, rs2: ANY, imm: BITS6)
        "css {op}, {funct3}, {rs2}, {imm}" [] where [C] { RAW_CSS ".insn" [] {} }
    form RawCl: PLAIN_CL (op: QUADRANT, funct3: BITS3, data: ANYC, rs1: GPRC, imm: UIMM5)
        "cl {op}, {funct3}, {data}, {imm}({rs1})" [] where [C] { RAW_CL ".insn" [] {} }
    form RawCs: PLAIN_CL (op: QUADRANT, funct3: BITS3, data: ANYC, rs1: GPRC, imm: UIMM5)
        "cs {op}, {funct3}, {data}, {imm}({rs1})" [] where [C] { RAW_CS ".insn" [] {} }
    form RawCa: CA (op: QUADRANT, funct6: BITS6, funct2: BITS2, rd: ANYC, rs2: ANYC)
        "ca {op}, {funct6}, {funct2}, {rd}, {rs2}" [] where [C] { RAW_CA ".insn" [] {} }
    form RawCb: CB (op: QUADRANT, funct3: BITS3, rs1: ANYC, target: SHORT_BRANCH)
        "cb {op}, {funct3}, {rs1}, {target}" [] where [C] { RAW_CB ".insn" [] {} }
    form RawCj: CJ (op: QUADRANT, funct3: BITS3, target: SHORT_JUMP)
        "cj {op}, {funct3}, {target}" [] where [C] { RAW_CJ ".insn" [] {} }
    form RawTwo:   SHORT (value: SHORT_VALUE) "2, {value}" [] { RAW_TWO   ".insn" [] {} }
    form RawFour:  LONG  (value: LONG_VALUE)  "4, {value}" [] { RAW_FOUR  ".insn" [] {} }
    form RawLong:  LONG  (value: LONG_VALUE)  "{value}"    [] { RAW_LONG  ".insn" [] {} }
    form RawShort: SHORT (value: SHORT_VALUE) "{value}"    [] { RAW_SHORT ".insn" [] {} }

    form Prefetch: HINT (rs1: GPR, offset: BLOCK_OFFSET) "{offset}({rs1})" [low = 0x6013] where [ZICBOP] {
        PREFETCH_I "prefetch.i" [kind = 0] {}
        PREFETCH_R "prefetch.r" [kind = 1] {}
        PREFETCH_W "prefetch.w" [kind = 3] {}
    }
}
