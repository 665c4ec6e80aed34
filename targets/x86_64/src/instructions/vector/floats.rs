//! Arithmetic and comparisons of vectors of floats.

use super::prelude::*;

vector_family! {
    table EXTREMES {
        OP   op     code  order;
        MIN  "min"  0x5d  fsetolt;
        MAX  "max"  0x5f  fsetogt;
    }
    table PAIRWISE {
        OP        op          opcode    on_128            on_256;
        ADDSUBPS  "addsubps"  0xf20fd0  "sse3.addsub.ps"  "avx.addsub.ps.256";
        ADDSUBPD  "addsubpd"  0x660fd0  "sse3.addsub.pd"  "avx.addsub.pd.256";
        HADDPS    "haddps"    0xf20f7c  "sse3.hadd.ps"    "avx.hadd.ps.256";
        HADDPD    "haddpd"    0x660f7c  "sse3.hadd.pd"    "avx.hadd.pd.256";
        HSUBPS    "hsubps"    0xf20f7d  "sse3.hsub.ps"    "avx.hsub.ps.256";
        HSUBPD    "hsubpd"    0x660f7d  "sse3.hsub.pd"    "avx.hsub.pd.256";
    }
    table UNARY {
        OP       op         opcode    on_128          on_256              value;
        SQRTPS   "sqrtps"   0x000f51  ""              ""                  (fsqrt.v4f32 $y);
        SQRTPD   "sqrtpd"   0x660f51  ""              ""                  (fsqrt.v2f64 $y);
        RSQRTPS  "rsqrtps"  0x000f52  "sse.rsqrt.ps"  "avx.rsqrt.ps.256"  [$named];
        RCPPS    "rcpps"    0x000f53  "sse.rcp.ps"    "avx.rcp.ps.256"    [$named];
    }
    table ROUNDINGS {
        OP       op         opcode    shape  on_128            on_256;
        ROUNDPS  "roundps"  0x663a08  v4f32  "sse41.round.ps"  "avx.round.ps.256";
        ROUNDPD  "roundpd"  0x663a09  v2f64  "sse41.round.pd"  "avx.round.pd.256";
    }
    table DOT_PRODUCTS {
        OP    op      opcode    on_128        on_256;
        DPPS  "dpps"  0x663a40  "sse41.dpps"  "avx.dp.ps.256";
        DPPD  "dppd"  0x663a41  "sse41.dppd"  "";
    }
    // Two bits of the immediate choose a test, and the third its opposite. With VEX the fourth gives
    // unordered lanes the other answer.
    table UNORDERED {
        E    flip;
        YMM  (select (and imm 8) (fsetuno.$shape x $y) 0);
        VEX  (select (and imm 8) (fsetuno.$shape x $y) 0);
        SSE  0;
    }
    let $compared = (xor
        (select (and imm 2)
            (select (and imm 1) (fsetuno.$shape x $y) (fsetole.$shape x $y))
            (select (and imm 1) (fsetolt.$shape x $y) (fsetoeq.$shape x $y)))
        (xor (select (and imm 4) {-1} 0) $flip));
    let $directed = (select (and imm 2)
        (select (and imm 1) (ftrunc.$shape $y) (fceil.$shape $y))
        (select (and imm 1) (ffloor.$shape $y) (froundeven.$shape $y)));
    let $wide = AVX;

    instructions! {
        set VECTOR_FLOATS;
        for ENCODINGS {
            let $needs = SSE2;
            for PACKED {
                let $F = Lanes $FORMAT;
                let $rows = for FLOAT_OPERATORS {
                    [<$V $OP $FORMAT $Y $FROM>] "$v$op$format" [op = $prefix | $opcode] where [$gate] {
                        let $value = ($operator.$shape x $y);
                        $semantics
                    }
                } for EXTREMES {
                    [<$V $OP $FORMAT $Y $FROM>] "$v$op$format" [op = $prefix | $code] where [$gate] {
                        let $value = (blend ($order.$shape x $y) x $y);
                        $semantics
                    }
                };
                $binary

                let $F = Compare $FORMAT;
                let $rows = for UNORDERED[$E] {
                    [<$V CMP $FORMAT $Y $FROM>] "$vcmp$format" [op = $prefix | 0xc2] where [$gate] {
                        let $value = $compared;
                        $semantics
                    }
                };
                $binary_with_number
            }
            let $F = Roots;
            let $rows = for UNARY { $row };
            $unary

            let $value = $named;
            let $F = Pairwise;
            let $needs = SSE3;
            let $rows = for PAIRWISE { $row };
            $binary

            let $F = Round;
            let $needs = SSE41;
            let $rows = for ROUNDINGS { let $value = (select (and imm 4) (frint.$shape $y) $directed); $row };
            $unary_with_number

            let $F = DotSingles;
            let $rows = for DOT_PRODUCTS[DPPS] { $row };
            $binary_with_number
        }
        for ENCODINGS[VEX SSE] {
            let $value = $named;
            let $F = DotDoubles;
            let $needs = SSE41;
            let $rows = for DOT_PRODUCTS[DPPD] { $row };
            $binary_with_number
        }
    }

    table PREDICATES {
        operator  predicate;
        fsetoeq   0;
        fsetolt   1;
        fsetole   2;
        fsetuno   3;
        fsetune   4;
        fsetuge   5;
        fsetugt   6;
        fsetord   7;
    }
    // How the names of intrinsics start and end.
    table NAMES {
        E    start      end;
        YMM  "avx"      ".256";
        VEX  [$family]  "";
        SSE  [$family]  "";
    }
    patterns! {
        set FLOAT_LANES;
        for ENCODINGS { for OPERANDS[$E] { for NAMES[$E] {
            let $both = x: $VEC, y: $VEC;
            for PACKED {
                let $CMP = [<$V CMP $FORMAT $Y>];
                for PREDICATES {
                    [<$v $operator _ $format $Y:lower>]($both) ($operator.$shape x y) => ($CMP x y $predicate) where [$only];
                }
                [<$v cmp $format $Y:lower>]($both, n: UIMM8) (intrinsic "llvm.x86.$start.cmp.$format$end" x y n)
                    => ($CMP x y n) where [$only];
                for EXTREMES {
                    [<$v $op $format $Y:lower>]($both) (intrinsic "llvm.x86.$start.$op.$format$end" x y)
                        => ([<$V $OP $FORMAT $Y>] x y) where [$only];
                }
            }
            for ROUNDINGS {
                let $inputs = x n;
                [<$v $op $Y:lower>](x: $VEC, n: UIMM8) $named => ([<$V $OP $Y>] x n) where [$only];
                for ROUNDING_MODES {
                    [<$v $operator _ $op $Y:lower>](x: $VEC) ($operator.$shape x) => ([<$V $OP $Y>] x $mode) where [$only];
                }
            }
        }}}
    }
}
