//! Scalar floats, and the intrinsics on the low lane of a vector.

use dagsmith_desc::patterns;

use super::MEM;
use crate::AVX;
use crate::instructions::*;
use crate::registers::*;
use crate::tables::family;

family! { patterns! {
    set SCALARS;
    // Out of range a conversion is poison, so the least integer will do.
    extended_to_quad(x: RFP80) (fptosi x) => (FP_TO_QUAD x);
    for ENCODINGS[VEX SSE] {
        [<$v load_quadruple>]($address)            (load.f128 $at) -> f128 => ([<$V MOVUPS_RM>] b i s d) where [$only];
        [<$v store_quadruple>](x: FR128, $address) (store.f128 x $at)      => ([<$V MOVUPS_MR>] b i s d x) where [$only];
        for SCALARS {
            let $sign_bit = ([<$V FROM_BITS_ $FORMAT>] {-1 << ($width - 1)});
            let $other_bits = ([<$V FROM_BITS_ $FORMAT>] {!(-1 << ($width - 1))});
            let $AND = [<$V AND_ $FORMAT>];
            [<$v $format _to_long>](x: $class) (fptosi x) => ([<$V CVTT $FORMAT 2SI_32>] x) where [$only];
            [<$v $format _to_quad>](x: $class) (fptosi x) => ([<$V CVTT $FORMAT 2SI_64>] x) where [$only];
            [<$v zero_ $format>](x: $int_class) (bitcast x) if zero_bits(x, -1) => ([<$V ZERO_ $FORMAT>]) where [$only];
            [<$v negate_ $format>](x: $class)   (fneg x) => ([<$V XOR_ $FORMAT>] x $sign_bit) where [$only];
            [<$v absolute_ $format>](x: $class) (fabs x) => ($AND x $other_bits) where [$only];
            [<$v sign_ $format>](x: $class, y: $class) (fcopysign x y)
                => ([<$V OR_ $FORMAT>] ($AND x $other_bits) ($AND y $sign_bit)) where [$only];
            for ROUNDING_MODES {
                [<$v $operator _ $format>](x: $class) ($operator x) => ([<$V ROUND $FORMAT>] x x $mode) where [$only];
            }
        }
    }
    // The other lanes may come from any register. A zero makes the result wait for none.
    for SCALARS {
        [<root_ $format>](x: $class) (fsqrt x) => ([<VSQRT $FORMAT>] x x);
        [<long_to_ $format>](n: GR32) (sitofp n) => ([<VCVTSI2 $FORMAT _32>] ([<VZERO_ $FORMAT>]) n);
        [<quad_to_ $format>](n: GR64) (sitofp n) => ([<VCVTSI2 $FORMAT _64>] ([<VZERO_ $FORMAT>]) n);
    }
    single_to_double(x: FR32) (fpext x)   => (VRESIZE_SS x x);
    double_to_single(x: FR64) (fptrunc x) => (VRESIZE_SD x x);
}}

family! { patterns! {
    set INTRINSICS;
    table FAMILIES {
        FORMAT  family;
        SS      "sse";
        SD      "sse2";
    }
    // Unordered floats are unequal, and neither is below the other.
    table ANSWERS {
        answer  truth;
        "eq"    (AND64_RR (TRUTH_E $flags) (TRUTH_NP $flags));
        "neq"   (OR64_RR (TRUTH_NE $flags) (TRUTH_P $flags));
        "gt"    (TRUTH_A $flags);
        "ge"    (TRUTH_AE $flags);
        "lt"    (TRUTH_A ($COMPARE y x));
        "le"    (TRUTH_AE ($COMPARE y x));
    }
    table COMPARISONS {
        OP     op;
        COMI   "comi";
        UCOMI  "ucomi";
    }
    table TO_INTEGERS {
        OP    op      bits  end;
        CVT   "cvt"   32    "";
        CVT   "cvt"   64    "64";
        CVTT  "cvtt"  32    "";
        CVTT  "cvtt"  64    "64";
    }
    for ENCODINGS[VEX SSE] {
        for SCALARS { for FAMILIES[$FORMAT] {
            [<$v min $format>](x: VR, y: VR) (intrinsic "llvm.x86.$family.min.$format" x y) -> v128
                => ([<$V MIN $FORMAT _RR>] x y) where [$only];
            [<$v max $format>](x: VR, y: VR) (intrinsic "llvm.x86.$family.max.$format" x y) -> v128
                => ([<$V MAX $FORMAT _RR>] x y) where [$only];
            [<$v cmp $format>](x: VR, y: VR, n: UIMM8) (intrinsic "llvm.x86.$family.cmp.$format" x y n) -> v128
                => ([<$V CMP $FORMAT>] x y n) where [$only];
            [<$v round $format>](x: VR, y: VR, n: UIMM8) (intrinsic "llvm.x86.sse41.round.$format" x y n) -> v128
                => ([<$V ROUND $FORMAT>] x y n) where [$only];
            for TO_INTEGERS {
                [<$v $op $format _ $bits>](x: VR) (intrinsic "llvm.x86.$family.$op$format2si$end" x)
                    => ([<$V $OP $FORMAT 2SI_ $bits>] x) where [$only];
            }
            for COMPARISONS { for ANSWERS {
                let $COMPARE = [<$V $OP $FORMAT>];
                let $flags = ($COMPARE x y);
                [<$v $op $answer _ $format>](x: VR, y: VR) (intrinsic "llvm.x86.$family.$op$answer.$format" x y) -> i32
                    => $truth where [$only];
            }}
        }}
        [<$v rcpss>](x: VR)   (intrinsic "llvm.x86.sse.rcp.ss" x)   => ([<$V RCPSS>] x x) where [$only];
        [<$v rsqrtss>](x: VR) (intrinsic "llvm.x86.sse.rsqrt.ss" x) => ([<$V RSQRTSS>] x x) where [$only];
    }
    cvtsd2ss(x: VR, y: VR)  (intrinsic "llvm.x86.sse2.cvtsd2ss" x y)         => (MOVSS_RR x (RESIZE_SD y)) where [!AVX];
    vcvtsd2ss(x: VR, y: VR) (intrinsic "llvm.x86.sse2.cvtsd2ss" x y) -> v128 => (VRESIZE_SD x y);
    for PACKED { for ENCODINGS[YMM VEX] { for WIDTHS[$E] {
        [<vfmaddsub $format $Y:lower>](x: $VEC, y: $VEC, z: $VEC) (intrinsic "llvm.x86.fma.vfmaddsub.$format$end" x y z)
            => ([<VFMADDSUB213 $FORMAT $Y>] x y z);
    }}}
}}
