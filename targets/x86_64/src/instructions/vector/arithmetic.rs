//! Arithmetic, logic, comparisons and shifts of vectors of integers.

use super::prelude::*;

vector_family! {
    table PLAIN {
        OP       op         opcode    needs  value;
        PADDB    "paddb"    0x660ffc  SSE2   (add.v16i8 x $y);
        PADDW    "paddw"    0x660ffd  SSE2   (add.v8i16 x $y);
        PADDD    "paddd"    0x660ffe  SSE2   (add.v4i32 x $y);
        PADDQ    "paddq"    0x660fd4  SSE2   (add.v2i64 x $y);
        PSUBB    "psubb"    0x660ff8  SSE2   (sub.v16i8 x $y);
        PSUBW    "psubw"    0x660ff9  SSE2   (sub.v8i16 x $y);
        PSUBD    "psubd"    0x660ffa  SSE2   (sub.v4i32 x $y);
        PSUBQ    "psubq"    0x660ffb  SSE2   (sub.v2i64 x $y);
        PADDSB   "paddsb"   0x660fec  SSE2   (saddsat.v16i8 x $y);
        PADDSW   "paddsw"   0x660fed  SSE2   (saddsat.v8i16 x $y);
        PADDUSB  "paddusb"  0x660fdc  SSE2   (uaddsat.v16i8 x $y);
        PADDUSW  "paddusw"  0x660fdd  SSE2   (uaddsat.v8i16 x $y);
        PSUBSB   "psubsb"   0x660fe8  SSE2   (ssubsat.v16i8 x $y);
        PSUBSW   "psubsw"   0x660fe9  SSE2   (ssubsat.v8i16 x $y);
        PSUBUSB  "psubusb"  0x660fd8  SSE2   (usubsat.v16i8 x $y);
        PSUBUSW  "psubusw"  0x660fd9  SSE2   (usubsat.v8i16 x $y);
        PMULLW   "pmullw"   0x660fd5  SSE2   (mul.v8i16 x $y);
        PMULLD   "pmulld"   0x663840  SSE41  (mul.v4i32 x $y);
        PMULUDQ  "pmuludq"  0x660ff4  SSE2   (umul_halves.v2i64 x $y);
        PMULDQ   "pmuldq"   0x663828  SSE41  (smul_halves.v2i64 x $y);
        PMINUB   "pminub"   0x660fda  SSE2   (umin.v16i8 x $y);
        PMINUW   "pminuw"   0x66383a  SSE41  (umin.v8i16 x $y);
        PMINUD   "pminud"   0x66383b  SSE41  (umin.v4i32 x $y);
        PMAXUB   "pmaxub"   0x660fde  SSE2   (umax.v16i8 x $y);
        PMAXUW   "pmaxuw"   0x66383e  SSE41  (umax.v8i16 x $y);
        PMAXUD   "pmaxud"   0x66383f  SSE41  (umax.v4i32 x $y);
        PMINSB   "pminsb"   0x663838  SSE41  (smin.v16i8 x $y);
        PMINSW   "pminsw"   0x660fea  SSE2   (smin.v8i16 x $y);
        PMINSD   "pminsd"   0x663839  SSE41  (smin.v4i32 x $y);
        PMAXSB   "pmaxsb"   0x66383c  SSE41  (smax.v16i8 x $y);
        PMAXSW   "pmaxsw"   0x660fee  SSE2   (smax.v8i16 x $y);
        PMAXSD   "pmaxsd"   0x66383d  SSE41  (smax.v4i32 x $y);
        PCMPEQB  "pcmpeqb"  0x660f74  SSE2   (seteq.v16i8 x $y);
        PCMPEQW  "pcmpeqw"  0x660f75  SSE2   (seteq.v8i16 x $y);
        PCMPEQD  "pcmpeqd"  0x660f76  SSE2   (seteq.v4i32 x $y);
        PCMPEQQ  "pcmpeqq"  0x663829  SSE41  (seteq.v2i64 x $y);
        PCMPGTB  "pcmpgtb"  0x660f64  SSE2   (setgt.v16i8 x $y);
        PCMPGTW  "pcmpgtw"  0x660f65  SSE2   (setgt.v8i16 x $y);
        PCMPGTD  "pcmpgtd"  0x660f66  SSE2   (setgt.v4i32 x $y);
        PCMPGTQ  "pcmpgtq"  0x663837  SSE42  (setgt.v2i64 x $y);
    }
    // The first of each kind is the shortest, and is selected.
    table LOGIC {
        OP      op        opcode    wide  value;
        ANDPS   "andps"   0x000f54  AVX   (and x $y);
        ANDPD   "andpd"   0x660f54  AVX   (and x $y);
        PAND    "pand"    0x660fdb  AVX2  (and x $y);
        ORPS    "orps"    0x000f56  AVX   (or x $y);
        ORPD    "orpd"    0x660f56  AVX   (or x $y);
        POR     "por"     0x660feb  AVX2  (or x $y);
        XORPS   "xorps"   0x000f57  AVX   (xor x $y);
        XORPD   "xorpd"   0x660f57  AVX   (xor x $y);
        PXOR    "pxor"    0x660fef  AVX2  (xor x $y);
        ANDNPS  "andnps"  0x000f55  AVX   (and (xor x {-1}) $y);
        ANDNPD  "andnpd"  0x660f55  AVX   (and (xor x {-1}) $y);
        PANDN   "pandn"   0x660fdf  AVX2  (and (xor x {-1}) $y);
    }
    // Operators that are intrinsics too.
    table BOTH {
        OP        op          opcode    needs  on_128               on_256           value;
        PMULHW    "pmulhw"    0x660fe5  SSE2   "sse2.pmulh.w"       "avx2.pmulh.w"   (mulhs.v8i16 x $y);
        PMULHUW   "pmulhuw"   0x660fe4  SSE2   "sse2.pmulhu.w"      "avx2.pmulhu.w"  (mulhu.v8i16 x $y);
        PACKSSWB  "packsswb"  0x660f63  SSE2   "sse2.packsswb.128"  "avx2.packsswb"  (narrow_signed.v16i8 x $y);
        PACKSSDW  "packssdw"  0x660f6b  SSE2   "sse2.packssdw.128"  "avx2.packssdw"  (narrow_signed.v8i16 x $y);
        PACKUSWB  "packuswb"  0x660f67  SSE2   "sse2.packuswb.128"  "avx2.packuswb"  (narrow_unsigned.v16i8 x $y);
        PACKUSDW  "packusdw"  0x66382b  SSE41  "sse41.packusdw"     "avx2.packusdw"  (narrow_unsigned.v8i16 x $y);
        PSHUFB    "pshufb"    0x663800  SSSE3  "ssse3.pshuf.b.128"  "avx2.pshuf.b"   (pick_lanes.v16i8 x $y);
    }
    table INTRINSICS {
        OP         op           opcode    needs  on_128                   on_256;
        PAVGB      "pavgb"      0x660fe0  SSE2   "sse2.pavg.b"            "avx2.pavg.b";
        PAVGW      "pavgw"      0x660fe3  SSE2   "sse2.pavg.w"            "avx2.pavg.w";
        PMADDWD    "pmaddwd"    0x660ff5  SSE2   "sse2.pmadd.wd"          "avx2.pmadd.wd";
        PSADBW     "psadbw"     0x660ff6  SSE2   "sse2.psad.bw"           "avx2.psad.bw";
        PHADDW     "phaddw"     0x663801  SSSE3  "ssse3.phadd.w.128"      "avx2.phadd.w";
        PHADDD     "phaddd"     0x663802  SSSE3  "ssse3.phadd.d.128"      "avx2.phadd.d";
        PHADDSW    "phaddsw"    0x663803  SSSE3  "ssse3.phadd.sw.128"     "avx2.phadd.sw";
        PMADDUBSW  "pmaddubsw"  0x663804  SSSE3  "ssse3.pmadd.ub.sw.128"  "avx2.pmadd.ub.sw";
        PHSUBW     "phsubw"     0x663805  SSSE3  "ssse3.phsub.w.128"      "avx2.phsub.w";
        PHSUBD     "phsubd"     0x663806  SSSE3  "ssse3.phsub.d.128"      "avx2.phsub.d";
        PHSUBSW    "phsubsw"    0x663807  SSSE3  "ssse3.phsub.sw.128"     "avx2.phsub.sw";
        PSIGNB     "psignb"     0x663808  SSSE3  "ssse3.psign.b.128"      "avx2.psign.b";
        PSIGNW     "psignw"     0x663809  SSSE3  "ssse3.psign.w.128"      "avx2.psign.w";
        PSIGND     "psignd"     0x66380a  SSSE3  "ssse3.psign.d.128"      "avx2.psign.d";
        PMULHRSW   "pmulhrsw"   0x66380b  SSSE3  "ssse3.pmul.hr.sw.128"   "avx2.pmul.hr.sw";
    }
    table MAGNITUDES {
        OP     op       opcode    value;
        PABSB  "pabsb"  0x66381c  (abs.v16i8 $y);
        PABSW  "pabsw"  0x66381d  (abs.v8i16 $y);
        PABSD  "pabsd"  0x66381e  (abs.v4i32 $y);
    }
    table DIFFERENCES {
        OP       op         opcode    on_128           on_256;
        MPSADBW  "mpsadbw"  0x663a42  "sse41.mpsadbw"  "avx2.mpsadbw";
    }
    table LEAST {
        OP          op            opcode    on_128;
        PHMINPOSUW  "phminposuw"  0x663841  "sse41.phminposuw";
    }
    let $wide = AVX2;
    let $value = $named;

    instructions! {
        set VECTORS;
        for ENCODINGS {
            let $F = Lanes;
            let $needs = SSE2;
            let $rows = for PLAIN { $row } for LOGIC { $row } for BOTH { $row } for INTRINSICS { $row };
            $binary

            let $F = Magnitude;
            let $needs = SSSE3;
            let $rows = for MAGNITUDES { $row };
            $unary

            let $F = Differences;
            let $needs = SSE41;
            let $rows = for DIFFERENCES { $row };
            $binary_with_number

            form [<Fill $E>]: pseudo () -> (out: $VEC) "" [] {
                let $needs = SSE2;
                let $wide = AVX;
                [<$V VECTOR_ZEROS $Y>] "" [] where [$gate] { out = 0 } => ([<$V XORPS>] out out out);
                let $wide = AVX2;
                [<$V VECTOR_ONES $Y>] "" [] where [$gate] { out = {-1} } => ([<$V PCMPEQD $Y>] out out out);
            }
        }
        for ENCODINGS[VEX SSE] {
            let $F = Least;
            let $needs = SSE41;
            let $rows = for LEAST { $row };
            $unary
        }
    }

    patterns! {
        set NAMED_OPERATORS;
        for ENCODINGS { for OPERANDS[$E] { for BOTH {
            let $inputs = x y;
            [<$v $op $Y:lower>](x: $VEC, y: $VEC) $named => ([<$V $OP $Y>] x y) where [$only];
        }}}
    }
}

vector_family! {
    // Where the first input and the result of a shift by a number are.
    table BY_NUMBER {
        E    result   last            family;
        YMM  [in v]   "%{x}, %{out}"  "avx2";
        VEX  [in v]   "%{x}, %{out}"  "sse2";
        SSE  [= x]    "%{x}"          "sse2";
    }
    table BY_LANE {
        OP      op        opcode    size  name       value;
        PSRLVD  "psrlvd"  0x663845  L     "psrlv.d"  (srl.v4i32 x $y);
        PSRLVQ  "psrlvq"  0x663845  Q     "psrlv.q"  (srl.v2i64 x $y);
        PSRAVD  "psravd"  0x663846  L     "psrav.d"  (sra.v4i32 x $y);
        PSLLVD  "psllvd"  0x663847  L     "psllv.d"  (shl.v4i32 x $y);
        PSLLVQ  "psllvq"  0x663847  Q     "psllv.q"  (shl.v2i64 x $y);
    }
    let $needs = SSE2;
    let $wide = AVX2;

    instructions! {
        set VECTOR_SHIFTS;
        for ENCODINGS { for OPERANDS[$E] {
            form [<ShiftLanesBy $E>]: $RF (x: $VEC in $first, rm: VR) -> (out: $VEC $result)
                    "%{rm}, $last" [how = $L] where [$gate] {
                for VECTOR_SHIFT_OPERATORS {
                    [<$V $OP $Y _RR>] "$v$op" [op = $by_register] { out = ($operator.$shape x (extract_lane.v2i64 rm 0)) }
                }
            }
            form [<ShiftLanesByLoad $E>]: $MF (x: $VEC in $first, $address) -> (out: $VEC $result)
                    "{@}, $last" [how = $L] where [$gate] {
                for VECTOR_SHIFT_OPERATORS { [<$V $OP $Y _RM>] "$v$op" [op = $by_register] {} }
            }
            for BY_NUMBER[$E] {
                form [<ShiftLanes $E>]: $RF (x: $VEC in rm, imm: UIMM8) -> (out: $VEC $result)
                        "${imm}, $last" [how = $L] where [$gate] {
                    for VECTOR_SHIFT_OPERATORS {
                        [<$V $OP $Y>] "$v$op" [op = $by_number, reg = $digit] { out = ($operator.$shape x imm) }
                    }
                    [<$V PSRLDQ $Y>] "$vpsrldq" [op = 0x660f73, reg = 3] { out = (slide.v16i8 x 0 imm) }
                    [<$V PSLLDQ $Y>] "$vpslldq" [op = 0x660f73, reg = 7] { out = (slide.v16i8 0 x (sub 16 imm)) }
                }
            }
        }}
        for ENCODINGS[YMM VEX] { for BY_LANE {
            let $needs = AVX2;
            for OPERANDS[$E] {
                form [<Shift $OP $E>]: V (x: $VEC in v, y: $VEC in rm) -> (out: $VEC in reg)
                        "%{y}, $last" [how = $L | $size] {
                    for SOURCES[register] { $row }
                }
                form [<ShiftLoad $OP $E>]: VM (x: $VEC in v, $address) -> (out: $VEC in reg)
                        "{@}, $last" [how = $L | $size] {
                    for SOURCES[memory] { $row }
                }
            }
        }}
    }

    patterns! {
        set NAMED_SHIFTS;
        for ENCODINGS { for BY_NUMBER[$E] { for VECTOR_SHIFT_OPERATORS {
            let $by_scalar = ([<$V $OP $Y _RR>] x ([<$V FROM_BITS_SD>] n));
            [<$v $op _by_scalar $Y:lower>](x: $VEC, n: GR64) ($operator.$shape x n) => $by_scalar where [$only];
            [<$v $op _by_vector $Y:lower>](x: $VEC, n: VR) (intrinsic "llvm.x86.$family.$stem.$lane" x n)
                => ([<$V $OP $Y _RR>] x n) where [$only];
            [<$v $op _by_number $Y:lower>](x: $VEC, n: UIMM8) (intrinsic "llvm.x86.$family.$stemi.$lane" x n)
                => ([<$V $OP $Y>] x n) where [$only];
            [<$v $op _by_int $Y:lower>](x: $VEC, n: GR32) (intrinsic "llvm.x86.$family.$stemi.$lane" x n)
                => ([<$V $OP $Y _RR>] x ([<$V FROM_BITS_SS>] n)) where [$only];
        }}}
        for BY_LANE {
            [<$op>](x: VR, n: VR)       (intrinsic "llvm.x86.avx2.$name" x n)     => ([<V $OP>] x n);
            [<$op _wide>](x: YR, n: YR) (intrinsic "llvm.x86.avx2.$name.256" x n) => ([<V $OP _Y>] x n);
        }
    }
}
