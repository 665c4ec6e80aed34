//! The SSE2 instructions on vectors. None takes an address, which would have to be aligned.

use dagsmith_desc::instructions;

use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

/// 2<sup>31</sup> as two singles. From there on, and for a NaN, a conversion gives the least `i32`.
const SINGLE_LIMITS: i64 = 0x4f00_0000_4f00_0000;
/// 2<sup>31</sup> as a double.
const DOUBLE_LIMIT: i64 = 0x41e0 << 48;
/// The least `i32`, twice.
const LEAST_LONGS: i64 = i64::MIN | 1 << 31;

family! { instructions! {
    set VECTORS;
    // The operators on two vectors of integers, `$x` and `$y`.
    table BINARY {
        OP          op            opcode    result;
        PADDB       "paddb"       0x660ffc  (add.v16i8 $x $y);
        PADDW       "paddw"       0x660ffd  (add.v8i16 $x $y);
        PADDD       "paddd"       0x660ffe  (add.v4i32 $x $y);
        PADDQ       "paddq"       0x660fd4  (add.v2i64 $x $y);
        PSUBB       "psubb"       0x660ff8  (sub.v16i8 $x $y);
        PSUBW       "psubw"       0x660ff9  (sub.v8i16 $x $y);
        PSUBD       "psubd"       0x660ffa  (sub.v4i32 $x $y);
        PSUBQ       "psubq"       0x660ffb  (sub.v2i64 $x $y);
        PADDSB      "paddsb"      0x660fec  (saddsat.v16i8 $x $y);
        PADDSW      "paddsw"      0x660fed  (saddsat.v8i16 $x $y);
        PADDUSB     "paddusb"     0x660fdc  (uaddsat.v16i8 $x $y);
        PADDUSW     "paddusw"     0x660fdd  (uaddsat.v8i16 $x $y);
        PSUBSB      "psubsb"      0x660fe8  (ssubsat.v16i8 $x $y);
        PSUBSW      "psubsw"      0x660fe9  (ssubsat.v8i16 $x $y);
        PSUBUSB     "psubusb"     0x660fd8  (usubsat.v16i8 $x $y);
        PSUBUSW     "psubusw"     0x660fd9  (usubsat.v8i16 $x $y);
        PMULLW      "pmullw"      0x660fd5  (mul.v8i16 $x $y);
        PMULHW      "pmulhw"      0x660fe5  (mulhs.v8i16 $x $y);
        PMULHUW     "pmulhuw"     0x660fe4  (mulhu.v8i16 $x $y);
        PMULUDQ     "pmuludq"     0x660ff4  (mul.v2i64 (and $x 0xffff_ffff) (and $y 0xffff_ffff));
        PMINUB      "pminub"      0x660fda  (umin.v16i8 $x $y);
        PMAXUB      "pmaxub"      0x660fde  (umax.v16i8 $x $y);
        PMINSW      "pminsw"      0x660fea  (smin.v8i16 $x $y);
        PMAXSW      "pmaxsw"      0x660fee  (smax.v8i16 $x $y);
        ANDNPS      "andnps"      0x000f55  (and (xor $x {-1}) $y);
        PCMPEQB     "pcmpeqb"     0x660f74  (seteq.v16i8 $x $y);
        PCMPEQW     "pcmpeqw"     0x660f75  (seteq.v8i16 $x $y);
        PCMPEQD     "pcmpeqd"     0x660f76  (seteq.v4i32 $x $y);
        PCMPGTB     "pcmpgtb"     0x660f64  (setgt.v16i8 $x $y);
        PCMPGTW     "pcmpgtw"     0x660f65  (setgt.v8i16 $x $y);
        PCMPGTD     "pcmpgtd"     0x660f66  (setgt.v4i32 $x $y);
        PUNPCKLBW   "punpcklbw"   0x660f60  (zip_low.v16i8 $x $y);
        PUNPCKLWD   "punpcklwd"   0x660f61  (zip_low.v8i16 $x $y);
        PUNPCKLDQ   "punpckldq"   0x660f62  (zip_low.v4i32 $x $y);
        PUNPCKLQDQ  "punpcklqdq"  0x660f6c  (zip_low.v2i64 $x $y);
        PUNPCKHBW   "punpckhbw"   0x660f68  (zip_high.v16i8 $x $y);
        PUNPCKHWD   "punpckhwd"   0x660f69  (zip_high.v8i16 $x $y);
        PUNPCKHDQ   "punpckhdq"   0x660f6a  (zip_high.v4i32 $x $y);
        PUNPCKHQDQ  "punpckhqdq"  0x660f6d  (zip_high.v2i64 $x $y);
        PACKSSWB    "packsswb"    0x660f63  (narrow_signed.v16i8 $x $y);
        PACKSSDW    "packssdw"    0x660f6b  (narrow_signed.v8i16 $x $y);
        PACKUSWB    "packuswb"    0x660f67  (narrow_unsigned.v16i8 $x $y);
    }
    form Lanes: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
        let $x = reg;
        let $y = rm;
        for BINARY { $OP $op [op = $opcode] { out = $result } }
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
        CVTTPS2DQ "cvttps2dq" [op = 0xf30f5b] {
            reg = (blend (fsetuge.v4f32 rm {SINGLE_LIMITS}) {LEAST_LONGS} (fptosi.v4i32 rm))
        }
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
}}

family! { instructions! {
    set VECTOR_SHIFTS;
    form ShiftLanes: R (rm: VR, imm: UIMM8) -> (out: VR = rm) "${imm}, %{rm}" [how = L] {
        for VECTOR_SHIFT_OPERATORS { $OP $op [op = $by_number, reg = $digit] { out = ($operator.$shape rm imm) } }
    }
    form ShiftLanesBy: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
        for VECTOR_SHIFT_OPERATORS {
            [<$OP _RR>] $op [op = $by_register] { out = ($operator.$shape reg (extract_lane.v2i64 rm 0)) }
        }
    }
}}

family! { instructions! {
    set VECTOR_FLOATS;
    table PACKED {
        FORMAT  format  prefix    shape;
        PS      "ps"    0x000f00  v4f32;
        PD      "pd"    0x660f00  v2f64;
    }
    for PACKED {
        form [<Lanes $FORMAT>]: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
            for FLOAT_OPERATORS {
                [<$OP $FORMAT>] "$op$format" [op = $prefix | $opcode] { out = ($operator.$shape reg rm) }
            }
            [<MIN $FORMAT>] "min$format" [op = $prefix | 0x5d] { out = (blend (fsetolt.$shape reg rm) reg rm) }
            [<MAX $FORMAT>] "max$format" [op = $prefix | 0x5f] { out = (blend (fsetogt.$shape reg rm) reg rm) }
        }
        form [<Roots $FORMAT>]: R (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L] {
            [<SQRT $FORMAT>] "sqrt$format" [op = $prefix | 0x51] { reg = (fsqrt.$shape rm) }
        }
        // Two bits of the immediate choose a test, and the third its opposite.
        form [<Compare $FORMAT>]: R (reg: VR, rm: VR, imm: UIMM8) -> (out: VR = reg) "${imm}, %{rm}, %{reg}" [how = L] {
            [<CMP $FORMAT>] "cmp$format" [op = $prefix | 0xc2] {
                out = (xor
                    (select (and imm 2)
                        (select (and imm 1) (fsetuno.$shape reg rm) (fsetole.$shape reg rm))
                        (select (and imm 1) (fsetolt.$shape reg rm) (fsetoeq.$shape reg rm)))
                    (select (and imm 4) {-1} 0))
            }
        }
    }
}}
