//! Conversions of vectors between widths, and between integers and floats.

use super::prelude::*;

/// 2<sup>31</sup> as two singles. From there on, and for a NaN, a conversion gives the least `i32`.
const SINGLE_LIMITS: i64 = 0x4f00_0000_4f00_0000;
/// 2<sup>31</sup> as a double.
const DOUBLE_LIMIT: i64 = 0x41e0 << 48;
/// The least `i32`, twice.
const LEAST_LONGS: i64 = i64::MIN | 1 << 31;

vector_family! {
    table SAME_WIDTH {
        OP         op           opcode    on_128            on_256                value;
        CVTDQ2PS   "cvtdq2ps"   0x000f5b  ""                ""                    (sitofp.v4f32 $y);
        CVTPS2DQ   "cvtps2dq"   0x660f5b  "sse2.cvtps2dq"   "avx.cvt.ps2dq.256"   [$named];
        CVTTPS2DQ  "cvttps2dq"  0xf30f5b  "sse2.cvttps2dq"  "avx.cvtt.ps2dq.256"  [$truncated_singles];
    }
    // Each reads the lower half of `$y`, and doubles the width of its lanes.
    table DOUBLING {
        OP        op          opcode    needs  wide  doubled;
        PMOVSXBW  "pmovsxbw"  0x663820  SSE41  AVX2  (sext.v8i16 $y);
        PMOVSXWD  "pmovsxwd"  0x663823  SSE41  AVX2  (sext.v4i32 $y);
        PMOVSXDQ  "pmovsxdq"  0x663825  SSE41  AVX2  (sext.v2i64 $y);
        PMOVZXBW  "pmovzxbw"  0x663830  SSE41  AVX2  (zext.v8i16 $y);
        PMOVZXWD  "pmovzxwd"  0x663833  SSE41  AVX2  (zext.v4i32 $y);
        PMOVZXDQ  "pmovzxdq"  0x663835  SSE41  AVX2  (zext.v2i64 $y);
        CVTDQ2PD  "cvtdq2pd"  0xf30fe6  SSE2   AVX   (si32tofp.v2f64 $y);
        CVTPS2PD  "cvtps2pd"  0x000f5a  SSE2   AVX   (fpext.v2f64 $y);
    }
    table FURTHER {
        OP        op          opcode    value;
        PMOVSXBD  "pmovsxbd"  0x663821  (sext.v4i32 (sext.v8i16 rm));
        PMOVSXBQ  "pmovsxbq"  0x663822  (sext.v2i64 (sext.v4i32 (sext.v8i16 rm)));
        PMOVSXWQ  "pmovsxwq"  0x663824  (sext.v2i64 (sext.v4i32 rm));
        PMOVZXBD  "pmovzxbd"  0x663831  (zext.v4i32 (zext.v8i16 rm));
        PMOVZXBQ  "pmovzxbq"  0x663832  (zext.v2i64 (zext.v4i32 (zext.v8i16 rm)));
        PMOVZXWQ  "pmovzxwq"  0x663834  (zext.v2i64 (zext.v4i32 rm));
    }
    // Each gives lanes of half the width. `on_both` is its value on 256 bits.
    table HALVING {
        OP         op           opcode    on_128            on_256                value                 on_both;
        CVTPD2PS   "cvtpd2ps"   0x660f5a  "sse2.cvtpd2ps"   "avx.cvt.pd2.ps.256"  (fptrunc.v4f32 rm)    [$both_singles];
        CVTPD2DQ   "cvtpd2dq"   0xf20fe6  "sse2.cvtpd2dq"   "avx.cvt.pd2dq.256"   [$named]              [$named];
        CVTTPD2DQ  "cvttpd2dq"  0x660fe6  "sse2.cvttpd2dq"  "avx.cvtt.pd2dq.256"  [$truncated_doubles]  [$named];
    }
    let $truncated_singles = (blend (fsetuge.v4f32 $y {SINGLE_LIMITS}) {LEAST_LONGS} (fptosi.v4i32 $y));
    let $truncated_doubles =
        (blend (unzip_even.v4i32 (fsetuge.v2f64 rm {DOUBLE_LIMIT}) 0) {LEAST_LONGS} (fptosi32.v4i32 rm));
    let $both_singles = (zip_low.v2i64 (fptrunc.v4f32 (bottom_half rm)) (fptrunc.v4f32 (top_half rm)));

    instructions! {
        set CONVERSIONS;
        let $needs = SSE2;
        let $wide = AVX;
        for ENCODINGS {
            let $F = Convert;
            let $rows = for SAME_WIDTH { $row };
            $unary

            for OPERANDS[$E] {
                form [<WidenLoad $E>]: $MF ($address) -> (reg: $VEC) "{@}, %{reg}" [how = $L $no_v] {
                    for DOUBLING { [<$V $OP $Y _RM>] "$v$op" [op = $opcode] where [$gate] {} }
                    let $needs = SSE41;
                    let $wide = AVX2;
                    for FURTHER { [<$V $OP $Y _RM>] "$v$op" [op = $opcode] where [$gate] {} }
                }
            }
        }
        let $inputs = rm;
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] {
            form [<Resize $E>]: $RF (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L $no_v] {
                let $y = rm;
                for DOUBLING { [<$V $OP>] "$v$op" [op = $opcode] where [$gate] { reg = $doubled } }
                for HALVING { [<$V $OP>] "$v$op" [op = $opcode] where [$gate] { reg = $value } }
                let $needs = SSE41;
                for FURTHER { [<$V $OP>] "$v$op" [op = $opcode] where [$gate] { reg = $value } }
            }
        }}
        form NarrowLoad: M ($address) -> (reg: VR) "{@}, %{reg}" [how = L] {
            for HALVING { [<$OP _RM>] $op [op = $opcode] {} }
        }
        for OPERANDS[YMM] {
            form Widen: V (rm: VR) -> (reg: YR) "%{rm}, %{reg}" [how = WIDE, v = 0] {
                for DOUBLING {
                    [<V $OP _Y>] "v$op" [op = $opcode] where [$wide] {
                        reg = (join_halves let $y = rm; $doubled let $y = (zip_high.v2i64 rm rm); $doubled)
                    }
                }
                for FURTHER { [<V $OP _Y>] "v$op" [op = $opcode] where [AVX2] {} }
            }
            form Narrow: V (rm: YR) -> (reg: VR) "%{rm}, %{reg}" [how = WIDE, v = 0] where [AVX] {
                for HALVING { [<V $OP _Y>] "v$op" [op = $opcode] { reg = $on_both } }
            }
        }
        for ENCODINGS[YMM VEX] { for WIDTHS[$E] {
            form [<FromHalves $E>]: V (rm: VR) -> (reg: $VEC) "%{rm}, %{reg}" [how = $L, v = 0] where [F16C] {
                [<VCVTPH2PS $Y>] "vcvtph2ps" [op = 0x663813] effects [] {}
            }
            form [<LoadHalves $E>]: VM ($address) -> (reg: $VEC) "{@}, %{reg}" [how = $L, v = 0] where [F16C] {
                [<VCVTPH2PS $Y _RM>] "vcvtph2ps" [op = 0x663813] {}
            }
            form [<ToHalves $E>]: V (reg: $VEC, imm: UIMM8) -> (rm: VR) "${imm}, %{reg}, %{rm}" [how = $L, v = 0] {
                [<VCVTPS2PH $Y>] "vcvtps2ph" [op = 0x663a1d] where [F16C] {
                    rm = (intrinsic "llvm.x86.vcvtps2ph.$bits" reg imm)
                }
            }
            form [<StoreHalves $E>]: VM ($address, reg: $VEC, imm: UIMM8) "${imm}, %{reg}, {@}" [how = $L, v = 0] {
                [<VCVTPS2PH $Y _MR>] "vcvtps2ph" [op = 0x663a1d] where [F16C] {}
            }
        }}
    }

    patterns! {
        set NAMED_CONVERSIONS;
        let $inputs = x;
        for ENCODINGS { for OPERANDS[$E] {
            for SAME_WIDTH[CVTTPS2DQ] {
                [<$v $op $Y:lower>](x: $VEC) $named => ([<$V $OP $Y>] x) where [$only];
                // Out of range a conversion is poison, so the least integer will do.
                [<$v singles_to_longs $Y:lower>](x: $VEC) (fptosi.v4i32 x) => ([<$V $OP $Y>] x) where [$only];
            }
            for HALVING[CVTPD2PS] { [<$v $op $Y:lower>](x: $VEC) $named => ([<$V $OP $Y>] x) where [$only]; }
        }}
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] { for HALVING[CVTTPD2DQ] {
            [<$v $op>](x: VR)             $named             => ([<$V $OP>] x) where [$only];
            [<$v doubles_to_longs>](x: VR) (fptosi32.v4i32 x) => ([<$V $OP>] x) where [$only];
        }}}
        from_halves(x: VR)      (fpext.v4f32 x) => (VCVTPH2PS x);
        from_all_halves(x: VR)  (join_halves (fpext.v4f32 x) (fpext.v4f32 (zip_high.v2i64 x x))) => (VCVTPH2PS_Y x);
    }
}
