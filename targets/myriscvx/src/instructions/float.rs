//! F and D: single- and double-precision floats.
//!
//! The compiler uses each instruction in one rounding mode, which its semantics describe. The rows
//! whose names end in `_RM` take the mode as an operand, and serve assembly.

use dagsmith_desc::{ImmKind, aliases, instructions};

use super::{I, R, R4, S, SIMM12};
use crate::patterns::MEMORY;
use crate::registers::{FPR32, FPR64, GPR};
use crate::{D, F, WORD64};

const NEAREST: u64 = 0;
const TO_ZERO: u64 = 1;
const DYNAMIC: u64 = 7;

/// A rounding mode.
pub static ROUNDING: ImmKind = ImmKind::unsigned(3)
    .coded(
        |mode| is_mode(mode).then_some(mode as u64),
        |bits| Some(bits as i64).filter(|&mode| is_mode(mode)),
    )
    .named(&[
        (NEAREST, "rne"),
        (TO_ZERO, "rtz"),
        (2, "rdn"),
        (3, "rup"),
        (4, "rmm"),
        (DYNAMIC, "dyn"),
    ]);

fn is_mode(mode: i64) -> bool {
    matches!(mode, 0..=4 | 7)
}

instructions! {
    set SINGLE where [F];
    form LoadSingle: I (rs1: GPR, imm: SIMM12) -> (rd: FPR32) "{rd}, {imm}({rs1})" [opcode = 0x07] {
        FLW "flw" [funct3 = 2] { rd = (load.f32 (@MEMORY rs1 imm)) }
    }
    form StoreSingle: S (rs2: FPR32, rs1: GPR, imm: SIMM12) "{rs2}, {imm}({rs1})" [opcode = 0x27] {
        FSW "fsw" [funct3 = 2] { (store.f32 rs2 (@MEMORY rs1 imm)) }
    }
    form BinarySingle: R (rs1: FPR32, rs2: FPR32) -> (rd: FPR32) "{rd}, {rs1}, {rs2}" [opcode = 0x53] {
        FADD_S   "fadd.s"   [funct7 = 0x00, funct3 = DYNAMIC] { rd = (fadd rs1 rs2) }
        FSUB_S   "fsub.s"   [funct7 = 0x04, funct3 = DYNAMIC] { rd = (fsub rs1 rs2) }
        FMUL_S   "fmul.s"   [funct7 = 0x08, funct3 = DYNAMIC] { rd = (fmul rs1 rs2) }
        FDIV_S   "fdiv.s"   [funct7 = 0x0c, funct3 = DYNAMIC] { rd = (fdiv rs1 rs2) }
        FSGNJ_S  "fsgnj.s"  [funct7 = 0x10, funct3 = 0]       { rd = (fcopysign rs1 rs2) }
        FSGNJN_S "fsgnjn.s" [funct7 = 0x10, funct3 = 1]       { rd = (fcopysign rs1 (fneg rs2)) }
        FSGNJX_S "fsgnjx.s" [funct7 = 0x10, funct3 = 2]       { rd = (bitcast.f32 (xor (bitcast.i32 rs1) (and (bitcast.i32 rs2) {i32::MIN as i64}))) }
        FMIN_S   "fmin.s"   [funct7 = 0x14, funct3 = 0]       { rd = (fminimumnum rs1 rs2) }
        FMAX_S   "fmax.s"   [funct7 = 0x14, funct3 = 1]       { rd = (fmaximumnum rs1 rs2) }
    }
    form FusedSingle: R4 (rs1: FPR32, rs2: FPR32, rs3: FPR32) -> (rd: FPR32) "{rd}, {rs1}, {rs2}, {rs3}" [funct2 = 0, funct3 = DYNAMIC] {
        FMADD_S  "fmadd.s"  [opcode = 0x43] { rd = (fma rs1 rs2 rs3) }
        FMSUB_S  "fmsub.s"  [opcode = 0x47] { rd = (fma rs1 rs2 (fneg rs3)) }
        FNMSUB_S "fnmsub.s" [opcode = 0x4b] { rd = (fma (fneg rs1) rs2 rs3) }
        FNMADD_S "fnmadd.s" [opcode = 0x4f] { rd = (fma (fneg rs1) rs2 (fneg rs3)) }
    }
    form RootSingle: R (rs1: FPR32) -> (rd: FPR32) "{rd}, {rs1}" [opcode = 0x53, rs2 = 0] {
        FSQRT_S "fsqrt.s" [funct7 = 0x2c, funct3 = DYNAMIC] { rd = (fsqrt rs1) }
    }
    form CompareSingle: R (rs1: FPR32, rs2: FPR32) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x53, funct7 = 0x50] {
        FLE_S "fle.s" [funct3 = 0] { rd = (fsetole rs1 rs2) }
        FLT_S "flt.s" [funct3 = 1] { rd = (fsetolt rs1 rs2) }
        FEQ_S "feq.s" [funct3 = 2] { rd = (fsetoeq rs1 rs2) }
    }
    form InspectSingle: R (rs1: FPR32) -> (rd: GPR) "{rd}, {rs1}" [opcode = 0x53, funct7 = 0x70, rs2 = 0] {
        FMV_X_W  "fmv.x.w"  [funct3 = 0] { rd = (float_bits rs1) }
        FCLASS_S "fclass.s" [funct3 = 1] effects [] {}
    }
    form TruncateSingle: R (rs1: FPR32) -> (rd: GPR) "{rd}, {rs1}, rtz" [opcode = 0x53, funct7 = 0x60, funct3 = TO_ZERO] {
        FCVT_W_S  "fcvt.w.s"  [rs2 = 0]                { rd = (fptosi32 rs1) }
        FCVT_WU_S "fcvt.wu.s" [rs2 = 1]                { rd = (fptoui32 rs1) }
        FCVT_L_S  "fcvt.l.s"  [rs2 = 2] where [WORD64] { rd = (fptosi rs1) }
        FCVT_LU_S "fcvt.lu.s" [rs2 = 3] where [WORD64] { rd = (fptoui rs1) }
    }
    form MakeSingle: R (rs1: GPR) -> (rd: FPR32) "{rd}, {rs1}" [opcode = 0x53] {
        FCVT_S_W  "fcvt.s.w"  [funct7 = 0x68, rs2 = 0, funct3 = DYNAMIC]                { rd = (si32tofp rs1) }
        FCVT_S_WU "fcvt.s.wu" [funct7 = 0x68, rs2 = 1, funct3 = DYNAMIC]                { rd = (ui32tofp rs1) }
        FCVT_S_L  "fcvt.s.l"  [funct7 = 0x68, rs2 = 2, funct3 = DYNAMIC] where [WORD64] { rd = (sitofp rs1) }
        FCVT_S_LU "fcvt.s.lu" [funct7 = 0x68, rs2 = 3, funct3 = DYNAMIC] where [WORD64] { rd = (uitofp rs1) }
        FMV_W_X   "fmv.w.x"   [funct7 = 0x78, rs2 = 0, funct3 = 0]                      { rd = (float_from_bits rs1) }
    }

    form RoundedBinarySingle: R (rs1: FPR32, rs2: FPR32, rm: ROUNDING in funct3) -> (rd: FPR32) "{rd}, {rs1}, {rs2}, {rm}" [opcode = 0x53] {
        FADD_S_RM "fadd.s" [funct7 = 0x00] effects [] {}
        FSUB_S_RM "fsub.s" [funct7 = 0x04] effects [] {}
        FMUL_S_RM "fmul.s" [funct7 = 0x08] effects [] {}
        FDIV_S_RM "fdiv.s" [funct7 = 0x0c] effects [] {}
    }
    form RoundedFusedSingle: R4 (rs1: FPR32, rs2: FPR32, rs3: FPR32, rm: ROUNDING in funct3) -> (rd: FPR32)
            "{rd}, {rs1}, {rs2}, {rs3}, {rm}" [funct2 = 0] {
        FMADD_S_RM  "fmadd.s"  [opcode = 0x43] effects [] {}
        FMSUB_S_RM  "fmsub.s"  [opcode = 0x47] effects [] {}
        FNMSUB_S_RM "fnmsub.s" [opcode = 0x4b] effects [] {}
        FNMADD_S_RM "fnmadd.s" [opcode = 0x4f] effects [] {}
    }
    form RoundedRootSingle: R (rs1: FPR32, rm: ROUNDING in funct3) -> (rd: FPR32) "{rd}, {rs1}, {rm}" [opcode = 0x53, rs2 = 0] {
        FSQRT_S_RM "fsqrt.s" [funct7 = 0x2c] effects [] {}
    }
    form RoundedFromSingle: R (rs1: FPR32, rm: ROUNDING in funct3) -> (rd: GPR) "{rd}, {rs1}, {rm}" [opcode = 0x53, funct7 = 0x60] {
        FCVT_W_S_RM  "fcvt.w.s"  [rs2 = 0]                effects [] {}
        FCVT_WU_S_RM "fcvt.wu.s" [rs2 = 1]                effects [] {}
        FCVT_L_S_RM  "fcvt.l.s"  [rs2 = 2] where [WORD64] effects [] {}
        FCVT_LU_S_RM "fcvt.lu.s" [rs2 = 3] where [WORD64] effects [] {}
    }
    form RoundedToSingle: R (rs1: GPR, rm: ROUNDING in funct3) -> (rd: FPR32) "{rd}, {rs1}, {rm}" [opcode = 0x53, funct7 = 0x68] {
        FCVT_S_W_RM  "fcvt.s.w"  [rs2 = 0]                effects [] {}
        FCVT_S_WU_RM "fcvt.s.wu" [rs2 = 1]                effects [] {}
        FCVT_S_L_RM  "fcvt.s.l"  [rs2 = 2] where [WORD64] effects [] {}
        FCVT_S_LU_RM "fcvt.s.lu" [rs2 = 3] where [WORD64] effects [] {}
    }
}

instructions! {
    set DOUBLE where [D];
    form LoadDouble: I (rs1: GPR, imm: SIMM12) -> (rd: FPR64) "{rd}, {imm}({rs1})" [opcode = 0x07] {
        FLD "fld" [funct3 = 3] { rd = (load.f64 (@MEMORY rs1 imm)) }
    }
    form StoreDouble: S (rs2: FPR64, rs1: GPR, imm: SIMM12) "{rs2}, {imm}({rs1})" [opcode = 0x27] {
        FSD "fsd" [funct3 = 3] { (store.f64 rs2 (@MEMORY rs1 imm)) }
    }
    form BinaryDouble: R (rs1: FPR64, rs2: FPR64) -> (rd: FPR64) "{rd}, {rs1}, {rs2}" [opcode = 0x53] {
        FADD_D   "fadd.d"   [funct7 = 0x01, funct3 = DYNAMIC] { rd = (fadd rs1 rs2) }
        FSUB_D   "fsub.d"   [funct7 = 0x05, funct3 = DYNAMIC] { rd = (fsub rs1 rs2) }
        FMUL_D   "fmul.d"   [funct7 = 0x09, funct3 = DYNAMIC] { rd = (fmul rs1 rs2) }
        FDIV_D   "fdiv.d"   [funct7 = 0x0d, funct3 = DYNAMIC] { rd = (fdiv rs1 rs2) }
        FSGNJ_D  "fsgnj.d"  [funct7 = 0x11, funct3 = 0]       { rd = (fcopysign rs1 rs2) }
        FSGNJN_D "fsgnjn.d" [funct7 = 0x11, funct3 = 1]       { rd = (fcopysign rs1 (fneg rs2)) }
        FSGNJX_D "fsgnjx.d" [funct7 = 0x11, funct3 = 2]       { rd = (bitcast.f64 (xor (bitcast.i64 rs1) (and (bitcast.i64 rs2) {i64::MIN}))) }
        FMIN_D   "fmin.d"   [funct7 = 0x15, funct3 = 0]       { rd = (fminimumnum rs1 rs2) }
        FMAX_D   "fmax.d"   [funct7 = 0x15, funct3 = 1]       { rd = (fmaximumnum rs1 rs2) }
    }
    form FusedDouble: R4 (rs1: FPR64, rs2: FPR64, rs3: FPR64) -> (rd: FPR64) "{rd}, {rs1}, {rs2}, {rs3}" [funct2 = 1, funct3 = DYNAMIC] {
        FMADD_D  "fmadd.d"  [opcode = 0x43] { rd = (fma rs1 rs2 rs3) }
        FMSUB_D  "fmsub.d"  [opcode = 0x47] { rd = (fma rs1 rs2 (fneg rs3)) }
        FNMSUB_D "fnmsub.d" [opcode = 0x4b] { rd = (fma (fneg rs1) rs2 rs3) }
        FNMADD_D "fnmadd.d" [opcode = 0x4f] { rd = (fma (fneg rs1) rs2 (fneg rs3)) }
    }
    form RootDouble: R (rs1: FPR64) -> (rd: FPR64) "{rd}, {rs1}" [opcode = 0x53, rs2 = 0] {
        FSQRT_D "fsqrt.d" [funct7 = 0x2d, funct3 = DYNAMIC] { rd = (fsqrt rs1) }
    }
    form CompareDouble: R (rs1: FPR64, rs2: FPR64) -> (rd: GPR) "{rd}, {rs1}, {rs2}" [opcode = 0x53, funct7 = 0x51] {
        FLE_D "fle.d" [funct3 = 0] { rd = (fsetole rs1 rs2) }
        FLT_D "flt.d" [funct3 = 1] { rd = (fsetolt rs1 rs2) }
        FEQ_D "feq.d" [funct3 = 2] { rd = (fsetoeq rs1 rs2) }
    }
    form InspectDouble: R (rs1: FPR64) -> (rd: GPR) "{rd}, {rs1}" [opcode = 0x53, funct7 = 0x71, rs2 = 0] {
        FMV_X_D  "fmv.x.d"  [funct3 = 0] where [WORD64] { rd = (bitcast rs1) }
        FCLASS_D "fclass.d" [funct3 = 1]                effects [] {}
    }
    form TruncateDouble: R (rs1: FPR64) -> (rd: GPR) "{rd}, {rs1}, rtz" [opcode = 0x53, funct7 = 0x61, funct3 = TO_ZERO] {
        FCVT_W_D  "fcvt.w.d"  [rs2 = 0]                { rd = (fptosi32 rs1) }
        FCVT_WU_D "fcvt.wu.d" [rs2 = 1]                { rd = (fptoui32 rs1) }
        FCVT_L_D  "fcvt.l.d"  [rs2 = 2] where [WORD64] { rd = (fptosi rs1) }
        FCVT_LU_D "fcvt.lu.d" [rs2 = 3] where [WORD64] { rd = (fptoui rs1) }
    }
    form MakeDouble: R (rs1: GPR) -> (rd: FPR64) "{rd}, {rs1}" [opcode = 0x53] {
        FCVT_D_W  "fcvt.d.w"  [funct7 = 0x69, rs2 = 0, funct3 = NEAREST]                { rd = (si32tofp rs1) }
        FCVT_D_WU "fcvt.d.wu" [funct7 = 0x69, rs2 = 1, funct3 = NEAREST]                { rd = (ui32tofp rs1) }
        FCVT_D_L  "fcvt.d.l"  [funct7 = 0x69, rs2 = 2, funct3 = DYNAMIC] where [WORD64] { rd = (sitofp rs1) }
        FCVT_D_LU "fcvt.d.lu" [funct7 = 0x69, rs2 = 3, funct3 = DYNAMIC] where [WORD64] { rd = (uitofp rs1) }
        FMV_D_X   "fmv.d.x"   [funct7 = 0x79, rs2 = 0, funct3 = 0]       where [WORD64] { rd = (bitcast rs1) }
    }
    form Narrow: R (rs1: FPR64) -> (rd: FPR32) "{rd}, {rs1}" [opcode = 0x53] {
        FCVT_S_D "fcvt.s.d" [funct7 = 0x20, rs2 = 1, funct3 = DYNAMIC] { rd = (fptrunc rs1) }
    }
    form Widen: R (rs1: FPR32) -> (rd: FPR64) "{rd}, {rs1}" [opcode = 0x53] {
        FCVT_D_S "fcvt.d.s" [funct7 = 0x21, rs2 = 0, funct3 = NEAREST] { rd = (fpext rs1) }
    }

    form RoundedBinaryDouble: R (rs1: FPR64, rs2: FPR64, rm: ROUNDING in funct3) -> (rd: FPR64) "{rd}, {rs1}, {rs2}, {rm}" [opcode = 0x53] {
        FADD_D_RM "fadd.d" [funct7 = 0x01] effects [] {}
        FSUB_D_RM "fsub.d" [funct7 = 0x05] effects [] {}
        FMUL_D_RM "fmul.d" [funct7 = 0x09] effects [] {}
        FDIV_D_RM "fdiv.d" [funct7 = 0x0d] effects [] {}
    }
    form RoundedFusedDouble: R4 (rs1: FPR64, rs2: FPR64, rs3: FPR64, rm: ROUNDING in funct3) -> (rd: FPR64)
            "{rd}, {rs1}, {rs2}, {rs3}, {rm}" [funct2 = 1] {
        FMADD_D_RM  "fmadd.d"  [opcode = 0x43] effects [] {}
        FMSUB_D_RM  "fmsub.d"  [opcode = 0x47] effects [] {}
        FNMSUB_D_RM "fnmsub.d" [opcode = 0x4b] effects [] {}
        FNMADD_D_RM "fnmadd.d" [opcode = 0x4f] effects [] {}
    }
    form RoundedRootDouble: R (rs1: FPR64, rm: ROUNDING in funct3) -> (rd: FPR64) "{rd}, {rs1}, {rm}" [opcode = 0x53, rs2 = 0] {
        FSQRT_D_RM "fsqrt.d" [funct7 = 0x2d] effects [] {}
    }
    form RoundedFromDouble: R (rs1: FPR64, rm: ROUNDING in funct3) -> (rd: GPR) "{rd}, {rs1}, {rm}" [opcode = 0x53, funct7 = 0x61] {
        FCVT_W_D_RM  "fcvt.w.d"  [rs2 = 0]                effects [] {}
        FCVT_WU_D_RM "fcvt.wu.d" [rs2 = 1]                effects [] {}
        FCVT_L_D_RM  "fcvt.l.d"  [rs2 = 2] where [WORD64] effects [] {}
        FCVT_LU_D_RM "fcvt.lu.d" [rs2 = 3] where [WORD64] effects [] {}
    }
    form RoundedToDouble: R (rs1: GPR, rm: ROUNDING in funct3) -> (rd: FPR64) "{rd}, {rs1}, {rm}" [opcode = 0x53, funct7 = 0x69] {
        FCVT_D_W_RM  "fcvt.d.w"  [rs2 = 0]                effects [] {}
        FCVT_D_WU_RM "fcvt.d.wu" [rs2 = 1]                effects [] {}
        FCVT_D_L_RM  "fcvt.d.l"  [rs2 = 2] where [WORD64] effects [] {}
        FCVT_D_LU_RM "fcvt.d.lu" [rs2 = 3] where [WORD64] effects [] {}
    }
    form RoundedNarrow: R (rs1: FPR64, rm: ROUNDING in funct3) -> (rd: FPR32) "{rd}, {rs1}, {rm}" [opcode = 0x53, rs2 = 1] {
        FCVT_S_D_RM "fcvt.s.d" [funct7 = 0x20] effects [] {}
    }
    form RoundedWiden: R (rs1: FPR32, rm: ROUNDING in funct3) -> (rd: FPR64) "{rd}, {rs1}, {rm}" [opcode = 0x53, rs2 = 0] {
        FCVT_D_S_RM "fcvt.d.s" [funct7 = 0x21] effects [] {}
    }
}

aliases! {
    set FLOAT_ALIASES;
    "fmv.s"     "{rd}, {rs}"     == (FSGNJ_S rd rs rs);
    "fneg.s"    "{rd}, {rs}"     == (FSGNJN_S rd rs rs);
    "fabs.s"    "{rd}, {rs}"     == (FSGNJX_S rd rs rs);
    "fgt.s"     "{rd}, {a}, {b}" => (FLT_S rd b a);
    "fge.s"     "{rd}, {a}, {b}" => (FLE_S rd b a);
    "fcvt.w.s"  "{rd}, {rs}"     == (FCVT_W_S_RM rd rs 7);
    "fcvt.wu.s" "{rd}, {rs}"     == (FCVT_WU_S_RM rd rs 7);
    "fcvt.l.s"  "{rd}, {rs}"     == (FCVT_L_S_RM rd rs 7);
    "fcvt.lu.s" "{rd}, {rs}"     == (FCVT_LU_S_RM rd rs 7);
    "fmv.d"     "{rd}, {rs}"     == (FSGNJ_D rd rs rs);
    "fneg.d"    "{rd}, {rs}"     == (FSGNJN_D rd rs rs);
    "fabs.d"    "{rd}, {rs}"     == (FSGNJX_D rd rs rs);
    "fgt.d"     "{rd}, {a}, {b}" => (FLT_D rd b a);
    "fge.d"     "{rd}, {a}, {b}" => (FLE_D rd b a);
    "fcvt.w.d"  "{rd}, {rs}"     == (FCVT_W_D_RM rd rs 7);
    "fcvt.wu.d" "{rd}, {rs}"     == (FCVT_WU_D_RM rd rs 7);
    "fcvt.l.d"  "{rd}, {rs}"     == (FCVT_L_D_RM rd rs 7);
    "fcvt.lu.d" "{rd}, {rs}"     == (FCVT_LU_D_RM rd rs 7);
    "fmv.x.s"   "{rd}, {rs}"     => (FMV_X_W rd rs);
    "fmv.s.x"   "{rd}, {rs}"     => (FMV_W_X rd rs);
}
