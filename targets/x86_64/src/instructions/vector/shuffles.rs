//! Moves of lanes within each 128 bits.

use super::prelude::*;

vector_family! {
    table ZIPS {
        OP          op            opcode    wide  value;
        PUNPCKLBW   "punpcklbw"   0x660f60  AVX2  (zip_low.v16i8 x $y);
        PUNPCKLWD   "punpcklwd"   0x660f61  AVX2  (zip_low.v8i16 x $y);
        PUNPCKLDQ   "punpckldq"   0x660f62  AVX2  (zip_low.v4i32 x $y);
        PUNPCKLQDQ  "punpcklqdq"  0x660f6c  AVX2  (zip_low.v2i64 x $y);
        PUNPCKHBW   "punpckhbw"   0x660f68  AVX2  (zip_high.v16i8 x $y);
        PUNPCKHWD   "punpckhwd"   0x660f69  AVX2  (zip_high.v8i16 x $y);
        PUNPCKHDQ   "punpckhdq"   0x660f6a  AVX2  (zip_high.v4i32 x $y);
        PUNPCKHQDQ  "punpckhqdq"  0x660f6d  AVX2  (zip_high.v2i64 x $y);
        UNPCKLPS    "unpcklps"    0x000f14  AVX   (zip_low.v4i32 x $y);
        UNPCKLPD    "unpcklpd"    0x660f14  AVX   (zip_low.v2i64 x $y);
        UNPCKHPS    "unpckhps"    0x000f15  AVX   (zip_high.v4i32 x $y);
        UNPCKHPD    "unpckhpd"    0x660f15  AVX   (zip_high.v2i64 x $y);
    }
    table PERMUTES {
        OP       op         opcode    value;
        PSHUFD   "pshufd"   0x660f70  (permute.v4i32 $y imm);
        PSHUFLW  "pshuflw"  0xf20f70  (permute_low.v8i16 $y imm);
        PSHUFHW  "pshufhw"  0xf30f70  (permute_high.v8i16 $y imm);
    }
    table TWO_SOURCES {
        OP       op         opcode    needs  wide  value;
        SHUFPS   "shufps"   0x000fc6  SSE2   AVX   (shuffle.v4i32 x $y imm);
        PALIGNR  "palignr"  0x663a0f  SSSE3  AVX2  (slide.v16i8 $y x imm);
        PBLENDW  "pblendw"  0x663a0e  SSE41  AVX2  (mix_lanes.v8i16 x $y imm);
    }
    // On 256 bits these take other bits of the immediate for the upper half. `twice` is the immediate
    // that does the same in both halves.
    table PER_LANE {
        OP       op         opcode    needs  operator   shape  twice;
        SHUFPD   "shufpd"   0x660fc6  SSE2   shuffle    v2i64  {(n & 3) * 5};
        BLENDPS  "blendps"  0x663a0c  SSE41  mix_lanes  v4i32  {(n & 15) * 17};
        BLENDPD  "blendpd"  0x663a0d  SSE41  mix_lanes  v2i64  {(n & 3) * 5};
    }
    table DUPLICATES {
        OP        op          opcode    value;
        MOVSLDUP  "movsldup"  0xf30f12  (permute.v4i32 $y 0xa0);
        MOVSHDUP  "movshdup"  0xf30f16  (permute.v4i32 $y 0xf5);
    }
    table BY_MASK {
        OP        op          legacy    opcode    wide  on_128            on_256;
        BLENDVPS  "blendvps"  0x663814  0x663a4a  AVX   "sse41.blendvps"  "avx.blendv.ps.256";
        BLENDVPD  "blendvpd"  0x663815  0x663a4b  AVX   "sse41.blendvpd"  "avx.blendv.pd.256";
        PBLENDVB  "pblendvb"  0x663810  0x663a4c  AVX2  "sse41.pblendvb"  "avx2.pblendvb";
    }
    table BY_VECTOR {
        OP        op          opcode    on_128               on_256;
        PERMILPS  "permilps"  0x66380c  "avx.vpermilvar.ps"  "avx.vpermilvar.ps.256";
        PERMILPD  "permilpd"  0x66380d  "avx.vpermilvar.pd"  "avx.vpermilvar.pd.256";
    }

    instructions! {
        set SHUFFLES;
        for ENCODINGS {
            let $needs = SSE2;
            let $F = Zip;
            let $rows = for ZIPS { $row };
            $binary

            let $wide = AVX2;
            let $F = Permute;
            let $rows = for PERMUTES { $row };
            $unary_with_number

            let $F = Shuffle;
            let $rows = for TWO_SOURCES { $row };
            $binary_with_number

            let $needs = SSE3;
            let $wide = AVX;
            let $F = Duplicate;
            let $rows = for DUPLICATES { $row } [<$V MOVDDUP $Y $FROM>] "$vmovddup" [op = 0xf20f12] where [$gate] {};
            $unary
        }
        let $F = PerLane;
        let $wide = AVX;
        for ENCODINGS[YMM] {
            let $rows = for PER_LANE { [<V $OP _Y $FROM>] "v$op" [op = $opcode] where [AVX] effects [$touches] {} };
            $binary_with_number
        }
        for ENCODINGS[VEX SSE] {
            let $needs = SSE41;
            let $rows = for PER_LANE { let $value = ($operator.$shape x $y imm); $row }
                [<$V INSERTPS $FROM>] "$vinsertps" [op = 0x663a21] where [$gate] effects [$touches] {};
            $binary_with_number
        }

        let $needs = AVX;
        for ENCODINGS[YMM VEX] {
            let $F = ByVector;
            let $rows = for BY_VECTOR { let $value = $named; $row };
            $binary

            let $F = PermuteFloats;
            let $rows = [<VPERMILPS $Y $FROM _I>] "vpermilps" [op = 0x663a04] where [AVX] { let $value = (permute.v4i32 $y imm); $semantics }
                [<VPERMILPD $Y $FROM _I>] "vpermilpd" [op = 0x663a05] where [AVX] {};
            $unary_with_number

            let $F = BlendLongs;
            let $rows = [<VPBLENDD $Y $FROM>] "vpblendd" [op = 0x663a02] where [AVX2] {};
            $binary_with_number

            for OPERANDS[$E] {
                let $inputs = x $y mask;
                let $value = $named;
                form [<ByMask $E>]: V4 (x: $VEC in v, y: $VEC in rm, mask: $VEC in w) -> (out: $VEC in reg)
                        "%{mask}, %{y}, $last" [how = $L | FOURTH] {
                    for SOURCES[register] { for BY_MASK { $row } }
                }
                form [<ByMaskLoad $E>]: VM4 (x: $VEC in v, $address, mask: $VEC in w) -> (out: $VEC in reg)
                        "%{mask}, {@}, $last" [how = $L | FOURTH] {
                    for SOURCES[memory] { for BY_MASK { $row } }
                }
            }
        }
        form ByMask: R (reg: VR, rm: VR, mask: VR @ XMM0) -> (out: VR = reg) "%xmm0, %{rm}, %{reg}" [how = L] where [SSE41] {
            for BY_MASK { $OP $op [op = $legacy] { out = (intrinsic "llvm.x86.$on_128" reg rm mask) } }
        }
        form ByMaskLoad: M (reg: VR, $address) "%xmm0, {@}, %{reg}" [how = L] where [SSE41] {
            for BY_MASK { [<$OP _RM>] $op [op = $legacy] {} }
        }
    }

    patterns! {
        set NAMED_SHUFFLES;
        for PER_LANE {
            [<$op _wide>](x: YR, y: YR, n: CONSTANT) ($operator.$shape x y n) => ([<V $OP _Y>] x y $twice);
        }
        for ENCODINGS[VEX SSE] {
            [<$v insertps>](x: VR, y: VR, n: UIMM8) (intrinsic "llvm.x86.sse41.insertps" x y n)
                => ([<$V INSERTPS>] x y n) where [$only];
        }
    }
}
