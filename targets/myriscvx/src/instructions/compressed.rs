//! C: 16-bit forms of common instructions. The emitter takes the first that fits.

use dagsmith_desc::{ImmKind, formats, instructions};

use super::*;
use crate::registers::*;
use crate::{C, D, F, WORD64};

formats! {
    /// Two registers.
    CR:    16 { funct4[15:12] rd[11:7] rs2[6:2] op[1:0] }
    /// A register and an immediate.
    CI:    16 { funct3[15:13] rd[11:7] imm[12, 6:2] op[1:0] }
    /// An adjustment of the stack pointer.
    CI16:  16 { funct3[15:13] rd[11:7] imm[12, 4:3, 5, 2, 6] op[1:0] }
    /// A load of four bytes from the stack.
    CI4:   16 { funct3[15:13] rd[11:7] imm[3:2, 12, 6:4] op[1:0] }
    /// A load of eight bytes from the stack.
    CI8:   16 { funct3[15:13] rd[11:7] imm[4:2, 12, 6:5] op[1:0] }
    /// A store of four bytes to the stack.
    CSS4:  16 { funct3[15:13] imm[8:7, 12:9] rs2[6:2] op[1:0] }
    /// A store of eight bytes to the stack.
    CSS8:  16 { funct3[15:13] imm[9:7, 12:10] rs2[6:2] op[1:0] }
    /// An address on the stack.
    CIW:   16 { funct3[15:13] imm[10:7, 12:11, 5, 6] rd[4:2] op[1:0] }
    /// A load or store of four bytes.
    CL4:   16 { funct3[15:13] imm[5, 12:10, 6] rs1[9:7] data[4:2] op[1:0] }
    /// A load or store of eight bytes.
    CL8:   16 { funct3[15:13] imm[6:5, 12:10] rs1[9:7] data[4:2] op[1:0] }
    /// Two of the eight registers.
    CA:    16 { funct6[15:10] rd[9:7] funct2[6:5] rs2[4:2] op[1:0] }
    /// One of the eight registers, and an immediate.
    CAI:   16 { funct3[15:13] imm[12, 6:2] funct2[11:10] rd[9:7] op[1:0] }
    /// Branches.
    CB:    16 { funct3[15:13] target[12, 6:5, 2, 11:10, 4:3] rs1[9:7] op[1:0] }
    /// Jumps.
    CJ:    16 { funct3[15:13] target[12, 8, 10:9, 6, 7, 2, 11, 5:3] op[1:0] }
    /// An instruction without operands.
    CBARE: 16 { bits[15:0] }
}

pub(super) static SIMM6: ImmKind = ImmKind::signed(6);
static STEP: ImmKind = ImmKind::signed(6).nonzero();
static STACK_STEP: ImmKind = ImmKind::signed(6).scaled(4).nonzero();
static STACK_PLACE: ImmKind = ImmKind::unsigned(8).scaled(2).nonzero();
static SHORT_SHAMT: ImmKind = ImmKind::unsigned(6).nonzero().below_word();
static OFFSET4: ImmKind = ImmKind::unsigned(5).scaled(2);
static OFFSET8: ImmKind = ImmKind::unsigned(5).scaled(3);
static STACK4: ImmKind = ImmKind::unsigned(6).scaled(2);
static STACK8: ImmKind = ImmKind::unsigned(6).scaled(3);
pub(super) static SHORT_BRANCH: ImmKind = ImmKind::signed(8).scaled(1).pc_relative();
pub(super) static SHORT_JUMP: ImmKind = ImmKind::signed(11).scaled(1).pc_relative();
/// Six bits that are sign-extended to the twenty of `lui`.
static SHORT_UPPER: ImmKind = ImmKind::signed(6).coded(
    |value| matches!(value, 1..32 | 0xf_ffe0..=0xf_ffff).then_some(value as u64 & 63),
    |bits| STEP.decode(bits).map(|value| value & 0xf_ffff),
);

instructions! {
    set COMPRESSED where [C];
    form ShortBare: CBARE () "" [] {
        C_UNIMP    "c.unimp"    [bits = 0x0000] { means (UNIMP) }
        C_NOP      "c.nop"      [bits = 0x0001] { means (ADDI [ZERO] [ZERO] 0) }
        C_EBREAK   "c.ebreak"   [bits = 0x9002] { means (EBREAK) }
    }
    form Small: CI (rd: GPR_NONZERO, imm: SIMM6) "{rd}, {imm}" [op = 1] {
        C_LI       "c.li"       [funct3 = 2]                { means (ADDI rd [ZERO] imm) }
        C_ADDIW    "c.addiw"    [funct3 = 1] where [WORD64] { means (ADDIW rd rd imm) }
    }
    form Step: CI (rd: GPR_NONZERO, imm: STEP) "{rd}, {imm}" [op = 1] {
        C_ADDI     "c.addi"     [funct3 = 0] { means (ADDI rd rd imm) }
    }
    form StackStep: CI16 (imm: STACK_STEP) "sp, {imm}" [op = 1, rd = 2] {
        C_ADDI16SP "c.addi16sp" [funct3 = 3] { means (ADDI [SP] [SP] imm) }
    }
    form StackPlace: CIW (rd: GPRC, imm: STACK_PLACE) "{rd}, sp, {imm}" [op = 0] {
        C_ADDI4SPN "c.addi4spn" [funct3 = 0] { means (ADDI rd [SP] imm) }
    }
    form ShortUpper: CI (rd: GPR_UPPER, imm: SHORT_UPPER) "{rd}, {imm}" [op = 1] {
        C_LUI      "c.lui"      [funct3 = 3] { means (LUI rd imm) }
    }
    form Left: CI (rd: GPR_NONZERO, imm: SHORT_SHAMT) "{rd}, {imm}" [op = 2] {
        C_SLLI     "c.slli"     [funct3 = 0] { means (SLLI rd rd imm) }
    }
    form Right: CAI (rd: GPRC, imm: SHORT_SHAMT) "{rd}, {imm}" [op = 1, funct3 = 4] {
        C_SRLI     "c.srli"     [funct2 = 0] { means (SRLI rd rd imm) }
        C_SRAI     "c.srai"     [funct2 = 1] { means (SRAI rd rd imm) }
    }
    form Mask: CAI (rd: GPRC, imm: SIMM6) "{rd}, {imm}" [op = 1, funct3 = 4] {
        C_ANDI     "c.andi"     [funct2 = 2] { means (ANDI rd rd imm) }
    }
    form AnyPair: CR (rd: GPR_NONZERO, rs2: GPR_NONZERO) "{rd}, {rs2}" [op = 2] {
        C_MV       "c.mv"       [funct4 = 8] { means (ADDI rd rs2 0), (ADD rd [ZERO] rs2), (ADD rd rs2 [ZERO]) }
        C_ADD      "c.add"      [funct4 = 9] { means (ADD rd rd rs2), (ADD rd rs2 rd) }
    }
    form Pair: CA (rd: GPRC, rs2: GPRC) "{rd}, {rs2}" [op = 1] {
        C_SUB      "c.sub"      [funct6 = 0x23, funct2 = 0]                { means (SUB rd rd rs2) }
        C_XOR      "c.xor"      [funct6 = 0x23, funct2 = 1]                { means (XOR rd rd rs2), (XOR rd rs2 rd) }
        C_OR       "c.or"       [funct6 = 0x23, funct2 = 2]                { means (OR rd rd rs2), (OR rd rs2 rd) }
        C_AND      "c.and"      [funct6 = 0x23, funct2 = 3]                { means (AND rd rd rs2), (AND rd rs2 rd) }
        C_SUBW     "c.subw"     [funct6 = 0x27, funct2 = 0] where [WORD64] { means (SUBW rd rd rs2) }
        C_ADDW     "c.addw"     [funct6 = 0x27, funct2 = 1] where [WORD64] { means (ADDW rd rd rs2), (ADDW rd rs2 rd) }
    }

    form ShortBranch: CB (rs1: GPRC, target: SHORT_BRANCH) "{rs1}, {target}" [op = 1] {
        C_BEQZ     "c.beqz"     [funct3 = 6] { means (BEQ rs1 [ZERO] target), (BEQ [ZERO] rs1 target) }
        C_BNEZ     "c.bnez"     [funct3 = 7] { means (BNE rs1 [ZERO] target), (BNE [ZERO] rs1 target) }
    }
    form ShortJump: CJ (target: SHORT_JUMP) "{target}" [op = 1] {
        C_J        "c.j"        [funct3 = 5]                 { means (JAL [ZERO] target) }
        C_JAL      "c.jal"      [funct3 = 1] where [!WORD64] { means (JAL [RA] target) }
    }
    form ShortThrough: CR (rs1: GPR_NONZERO in rd) "{rs1}" [op = 2, rs2 = 0] {
        C_JR       "c.jr"       [funct4 = 8] { means (JALR [ZERO] rs1 0) }
        C_JALR     "c.jalr"     [funct4 = 9] { means (JALR [RA] rs1 0) }
    }

    form Word: CL4 (data: GPRC, rs1: GPRC, imm: OFFSET4) "{data}, {imm}({rs1})" [op = 0] {
        C_LW       "c.lw"       [funct3 = 2] { means (LW data rs1 imm) }
        C_SW       "c.sw"       [funct3 = 6] { means (SW data rs1 imm) }
    }
    form Long: CL8 (data: GPRC, rs1: GPRC, imm: OFFSET8) "{data}, {imm}({rs1})" [op = 0] where [WORD64] {
        C_LD       "c.ld"       [funct3 = 3] { means (LD data rs1 imm) }
        C_SD       "c.sd"       [funct3 = 7] { means (SD data rs1 imm) }
    }
    form Single: CL4 (data: FPR32C, rs1: GPRC, imm: OFFSET4) "{data}, {imm}({rs1})" [op = 0] where [F, !WORD64] {
        C_FLW      "c.flw"      [funct3 = 3] { means (FLW data rs1 imm) }
        C_FSW      "c.fsw"      [funct3 = 7] { means (FSW data rs1 imm) }
    }
    form Double: CL8 (data: FPR64C, rs1: GPRC, imm: OFFSET8) "{data}, {imm}({rs1})" [op = 0] where [D] {
        C_FLD      "c.fld"      [funct3 = 1] { means (FLD data rs1 imm) }
        C_FSD      "c.fsd"      [funct3 = 5] { means (FSD data rs1 imm) }
    }

    form ReloadWord: CI4 (rd: GPR_NONZERO, imm: STACK4) "{rd}, {imm}(sp)" [op = 2] {
        C_LWSP     "c.lwsp"     [funct3 = 2]                    { means (LW rd [SP] imm) }
    }
    form ReloadLong: CI8 (rd: GPR_NONZERO, imm: STACK8) "{rd}, {imm}(sp)" [op = 2] {
        C_LDSP     "c.ldsp"     [funct3 = 3] where [WORD64]     { means (LD rd [SP] imm) }
    }
    form ReloadSingle: CI4 (rd: FPR32, imm: STACK4) "{rd}, {imm}(sp)" [op = 2] {
        C_FLWSP    "c.flwsp"    [funct3 = 3] where [F, !WORD64] { means (FLW rd [SP] imm) }
    }
    form ReloadDouble: CI8 (rd: FPR64, imm: STACK8) "{rd}, {imm}(sp)" [op = 2] {
        C_FLDSP    "c.fldsp"    [funct3 = 1] where [D]          { means (FLD rd [SP] imm) }
    }
    form SpillWord: CSS4 (rs2: GPR, imm: STACK4) "{rs2}, {imm}(sp)" [op = 2] {
        C_SWSP     "c.swsp"     [funct3 = 6]                    { means (SW rs2 [SP] imm) }
    }
    form SpillLong: CSS8 (rs2: GPR, imm: STACK8) "{rs2}, {imm}(sp)" [op = 2] {
        C_SDSP     "c.sdsp"     [funct3 = 7] where [WORD64]     { means (SD rs2 [SP] imm) }
    }
    form SpillSingle: CSS4 (rs2: FPR32, imm: STACK4) "{rs2}, {imm}(sp)" [op = 2] {
        C_FSWSP    "c.fswsp"    [funct3 = 7] where [F, !WORD64] { means (FSW rs2 [SP] imm) }
    }
    form SpillDouble: CSS8 (rs2: FPR64, imm: STACK8) "{rs2}, {imm}(sp)" [op = 2] {
        C_FSDSP    "c.fsdsp"    [funct3 = 5] where [D]          { means (FSD rs2 [SP] imm) }
    }
}
