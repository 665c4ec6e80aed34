//! The SSE2 instructions on vectors. None takes an address, which would have to be aligned.

use dagsmith_desc::{instructions, paste};

use super::how::*;
use super::*;
use crate::registers::*;

/// 2<sup>31</sup> as two singles. From there on, and for a NaN, a conversion gives the least `i32`.
const SINGLE_LIMITS: i64 = 0x4f00_0000_4f00_0000;
/// 2<sup>31</sup> as a double.
const DOUBLE_LIMIT: i64 = 0x41e0 << 48;
/// The least `i32`, twice.
const LEAST_LONGS: i64 = i64::MIN | 1 << 31;

instructions! {
    set VECTORS;
    form Lanes: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
        PADDB      "paddb"      [op = 0x660ffc] { out = (add.v16i8 reg rm) }
        PADDW      "paddw"      [op = 0x660ffd] { out = (add.v8i16 reg rm) }
        PADDD      "paddd"      [op = 0x660ffe] { out = (add.v4i32 reg rm) }
        PADDQ      "paddq"      [op = 0x660fd4] { out = (add.v2i64 reg rm) }
        PSUBB      "psubb"      [op = 0x660ff8] { out = (sub.v16i8 reg rm) }
        PSUBW      "psubw"      [op = 0x660ff9] { out = (sub.v8i16 reg rm) }
        PSUBD      "psubd"      [op = 0x660ffa] { out = (sub.v4i32 reg rm) }
        PSUBQ      "psubq"      [op = 0x660ffb] { out = (sub.v2i64 reg rm) }
        PADDSB     "paddsb"     [op = 0x660fec] { out = (saddsat.v16i8 reg rm) }
        PADDSW     "paddsw"     [op = 0x660fed] { out = (saddsat.v8i16 reg rm) }
        PADDUSB    "paddusb"    [op = 0x660fdc] { out = (uaddsat.v16i8 reg rm) }
        PADDUSW    "paddusw"    [op = 0x660fdd] { out = (uaddsat.v8i16 reg rm) }
        PSUBSB     "psubsb"     [op = 0x660fe8] { out = (ssubsat.v16i8 reg rm) }
        PSUBSW     "psubsw"     [op = 0x660fe9] { out = (ssubsat.v8i16 reg rm) }
        PSUBUSB    "psubusb"    [op = 0x660fd8] { out = (usubsat.v16i8 reg rm) }
        PSUBUSW    "psubusw"    [op = 0x660fd9] { out = (usubsat.v8i16 reg rm) }
        PMULLW     "pmullw"     [op = 0x660fd5] { out = (mul.v8i16 reg rm) }
        PMULUDQ    "pmuludq"    [op = 0x660ff4] { out = (mul.v2i64 (and reg 0xffff_ffff) (and rm 0xffff_ffff)) }
        PMINUB     "pminub"     [op = 0x660fda] { out = (umin.v16i8 reg rm) }
        PMAXUB     "pmaxub"     [op = 0x660fde] { out = (umax.v16i8 reg rm) }
        PMINSW     "pminsw"     [op = 0x660fea] { out = (smin.v8i16 reg rm) }
        PMAXSW     "pmaxsw"     [op = 0x660fee] { out = (smax.v8i16 reg rm) }
        ANDNPS     "andnps"     [op = 0x000f55] { out = (and (xor reg {-1}) rm) }
        PCMPEQB    "pcmpeqb"    [op = 0x660f74] { out = (seteq.v16i8 reg rm) }
        PCMPEQW    "pcmpeqw"    [op = 0x660f75] { out = (seteq.v8i16 reg rm) }
        PCMPEQD    "pcmpeqd"    [op = 0x660f76] { out = (seteq.v4i32 reg rm) }
        PCMPGTB    "pcmpgtb"    [op = 0x660f64] { out = (setgt.v16i8 reg rm) }
        PCMPGTW    "pcmpgtw"    [op = 0x660f65] { out = (setgt.v8i16 reg rm) }
        PCMPGTD    "pcmpgtd"    [op = 0x660f66] { out = (setgt.v4i32 reg rm) }
        PUNPCKLBW  "punpcklbw"  [op = 0x660f60] { out = (zip_low.v16i8 reg rm) }
        PUNPCKLWD  "punpcklwd"  [op = 0x660f61] { out = (zip_low.v8i16 reg rm) }
        PUNPCKLDQ  "punpckldq"  [op = 0x660f62] { out = (zip_low.v4i32 reg rm) }
        PUNPCKLQDQ "punpcklqdq" [op = 0x660f6c] { out = (zip_low.v2i64 reg rm) }
        PUNPCKHBW  "punpckhbw"  [op = 0x660f68] { out = (zip_high.v16i8 reg rm) }
        PUNPCKHWD  "punpckhwd"  [op = 0x660f69] { out = (zip_high.v8i16 reg rm) }
        PUNPCKHDQ  "punpckhdq"  [op = 0x660f6a] { out = (zip_high.v4i32 reg rm) }
        PUNPCKHQDQ "punpckhqdq" [op = 0x660f6d] { out = (zip_high.v2i64 reg rm) }
        PACKSSWB   "packsswb"   [op = 0x660f63] { out = (narrow_signed.v16i8 reg rm) }
        PACKSSDW   "packssdw"   [op = 0x660f6b] { out = (narrow_signed.v8i16 reg rm) }
        PACKUSWB   "packuswb"   [op = 0x660f67] { out = (narrow_unsigned.v16i8 reg rm) }
    }
    form Permute: R (rm: VR, imm: UIMM8) -> (reg: VR) "${imm}, %{rm}, %{reg}" [how = L] {
        PSHUFD  "pshufd"  [op = 0x660f70] { reg = (permute.v4i32 rm imm) }
        PSHUFLW "pshuflw" [op = 0xf20f70] { reg = (permute_low.v8i16 rm imm) }
        PSHUFHW "pshufhw" [op = 0xf30f70] { reg = (permute_high.v8i16 rm imm) }
    }
    form Shuffle: R (reg: VR, rm: VR, imm: UIMM8) -> (out: VR = reg) "${imm}, %{rm}, %{reg}" [how = L] {
        SHUFPS "shufps" [op = 0x000fc6] { out = (shuffle.v4i32 reg rm imm) }
        SHUFPD "shufpd" [op = 0x660fc6] { out = (shuffle.v2i64 reg rm imm) }
    }
    form Slide: R (rm: VR, imm: UIMM8) -> (out: VR = rm) "${imm}, %{rm}" [how = L, op = 0x660f73] {
        PSRLDQ "psrldq" [reg = 3] { out = (slide.v16i8 rm 0 imm) }
        PSLLDQ "pslldq" [reg = 7] { out = (slide.v16i8 0 rm (sub 16 imm)) }
    }
    form Extract: R (rm: VR, imm: UIMM8) -> (reg: GR32) "${imm}, %{rm}, %{reg}" [how = L] {
        PEXTRW "pextrw" [op = 0x660fc5] { reg = (extract_lane.v8i16 rm imm) }
    }
    form Insert: R (reg: VR, rm: GR32, imm: UIMM8) -> (out: VR = reg) "${imm}, %{rm}, %{reg}" [how = L] {
        PINSRW "pinsrw" [op = 0x660fc4] { out = (insert_lane.v8i16 reg rm imm) }
    }
    form Signs: R (rm: VR) -> (reg: GR32) "%{rm}, %{reg}" [how = L] {
        PMOVMSKB "pmovmskb" [op = 0x660fd7] { reg = (lane_signs.v16i8 rm) }
        MOVMSKPS "movmskps" [op = 0x000f50] { reg = (lane_signs.v4i32 rm) }
        MOVMSKPD "movmskpd" [op = 0x660f50] { reg = (lane_signs.v2i64 rm) }
    }
    form ConvertLanes: R (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L] {
        CVTDQ2PS  "cvtdq2ps"  [op = 0x000f5b] { reg = (sitofp.v4f32 rm) }
        CVTDQ2PD  "cvtdq2pd"  [op = 0xf30fe6] { reg = (si32tofp.v2f64 rm) }
        CVTTPS2DQ "cvttps2dq" [op = 0xf30f5b] { reg = (blend (fsetuge.v4f32 rm {SINGLE_LIMITS}) {LEAST_LONGS} (fptosi.v4i32 rm)) }
        CVTTPD2DQ "cvttpd2dq" [op = 0x660fe6] {
            reg = (blend (unzip_even.v4i32 (fsetuge.v2f64 rm {DOUBLE_LIMIT}) 0) {LEAST_LONGS} (fptosi32.v4i32 rm))
        }
        CVTPS2PD  "cvtps2pd"  [op = 0x000f5a] { reg = (fpext.v2f64 rm) }
        CVTPD2PS  "cvtpd2ps"  [op = 0x660f5a] { reg = (fptrunc.v4f32 rm) }
    }
    form Fill: pseudo () -> (out: VR) "" [] {
        VECTOR_ZEROS "" [] { out = 0 }    => (XORPS out out out);
        VECTOR_ONES  "" [] { out = {-1} } => (PCMPEQD out out out);
    }
}

/// A row has the opcode for an amount in a register, and the opcode and extension for an immediate.
macro_rules! shifts {
    ($($name:ident $text:literal $by_register:literal $opcode:literal $extension:literal $op:ident.$shape:ident;)+) => { paste! { instructions! {
        set VECTOR_SHIFTS;
        form ShiftLanes: R (rm: VR, imm: UIMM8) -> (out: VR = rm) "${imm}, %{rm}" [how = L] {
            $($name $text [op = 0x660f00 | $opcode, reg = $extension] { out = ($op.$shape rm imm) })+
        }
        form ShiftLanesBy: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
            $([<$name _RR>] $text [op = 0x660f00 | $by_register] { out = ($op.$shape reg (extract_lane.v2i64 rm 0)) })+
        }
    }}};
}

shifts! {
    PSRLW "psrlw" 0xd1 0x71 2 srl_by.v8i16;
    PSRLD "psrld" 0xd2 0x72 2 srl_by.v4i32;
    PSRLQ "psrlq" 0xd3 0x73 2 srl_by.v2i64;
    PSRAW "psraw" 0xe1 0x71 4 sra_by.v8i16;
    PSRAD "psrad" 0xe2 0x72 4 sra_by.v4i32;
    PSLLW "psllw" 0xf1 0x71 6 shl_by.v8i16;
    PSLLD "pslld" 0xf2 0x72 6 shl_by.v4i32;
    PSLLQ "psllq" 0xf3 0x73 6 shl_by.v2i64;
}

macro_rules! floats {
    ($($x:ident $prefix:literal $shape:ident
       [$add:literal $mul:literal $sub:literal $div:literal $min:literal $max:literal $sqrt:literal $compare:literal];)+) => { paste! { instructions! {
        set VECTOR_FLOATS;
        $(form [<Lanes $x>]: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
            [<ADD $x>] $add [op = $prefix | 0x58] { out = (fadd.$shape reg rm) }
            [<MUL $x>] $mul [op = $prefix | 0x59] { out = (fmul.$shape reg rm) }
            [<SUB $x>] $sub [op = $prefix | 0x5c] { out = (fsub.$shape reg rm) }
            [<DIV $x>] $div [op = $prefix | 0x5e] { out = (fdiv.$shape reg rm) }
            [<MIN $x>] $min [op = $prefix | 0x5d] { out = (blend (fsetolt.$shape reg rm) reg rm) }
            [<MAX $x>] $max [op = $prefix | 0x5f] { out = (blend (fsetogt.$shape reg rm) reg rm) }
        }
        form [<Roots $x>]: R (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L] {
            [<SQRT $x>] $sqrt [op = $prefix | 0x51] { reg = (fsqrt.$shape rm) }
        }
        // Two bits of the immediate choose a test, and the third its opposite.
        form [<Compare $x>]: R (reg: VR, rm: VR, imm: UIMM8) -> (out: VR = reg) "${imm}, %{rm}, %{reg}" [how = L] {
            [<CMP $x>] $compare [op = $prefix | 0xc2] { out = (xor
                (select (and imm 2)
                    (select (and imm 1) (fsetuno.$shape reg rm) (fsetole.$shape reg rm))
                    (select (and imm 1) (fsetolt.$shape reg rm) (fsetoeq.$shape reg rm)))
                (select (and imm 4) {-1} 0)) }
        })+
    }}};
}

floats! {
    PS 0x000f00 v4f32 ["addps" "mulps" "subps" "divps" "minps" "maxps" "sqrtps" "cmpps"];
    PD 0x660f00 v2f64 ["addpd" "mulpd" "subpd" "divpd" "minpd" "maxpd" "sqrtpd" "cmppd"];
}
