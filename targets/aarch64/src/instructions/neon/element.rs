//! Products whose second factor is one lane of a register.

use dagsmith_desc::{ImmKind, formats, instructions};

use super::arranged;
use crate::arrangements::*;
use crate::features::{DOTPROD, NEON, RDM};
use crate::registers::*;

// The smaller the lane, the more bits its number takes from the size and from `rm`.
formats! {
    /// A lane of 16 bits.
    BY_8H: 32 { group[31, 27:24, 10] u[29] t[28, 30] size[23:22] lane[11, 21:20] rm[19:16] code[15:12] rn[9:5] rd[4:0] }
    /// A lane of 32 bits.
    BY_4S: 32 { group[31, 27:24, 10] u[29] t[28, 30] size[23:22] lane[11, 21]    rm[20:16] code[15:12] rn[9:5] rd[4:0] }
    /// A lane of 64 bits.
    BY_2D: 32 { group[21, 31, 27:24, 10] u[29] t[28, 30] size[23:22] lane[11]    rm[20:16] code[15:12] rn[9:5] rd[4:0] }
}

/// The number of one of 16 bytes.
pub static INDEX_16B: ImmKind = ImmKind::unsigned(4);
/// The number of one of eight lanes.
pub static INDEX_8H: ImmKind = ImmKind::unsigned(3);
/// The number of one of four lanes.
pub static INDEX_4S: ImmKind = ImmKind::unsigned(2);
/// The number of one of two lanes.
pub static INDEX_2D: ImmKind = ImmKind::unsigned(1);

arranged! {
    table FACTORS {
        T    FACTOR;
        _8H  VECTOR_LOW;
        _4S  VECTOR;
        _2D  VECTOR;
    }
    let $factor = rm: $FACTOR, lane: [<INDEX $T>];
    let $by = "{rm}.$element[{lane}]";
    let $fields = group = 0x1e, size = $size;

    // One shape of each product that ordinary IR has.
    instructions! {
        set BY_LANE where [NEON];
        let $lane = (splat_lane.$shape rm lane);
        let $whole = [$fields, t = 1];
        for FACTORS[_8H _4S] { for ARRANGEMENTS[$T] {
            form [<Scale $T>]: [<BY $T>] (rn: VECTOR, $factor) -> (rd: VECTOR) "$two, $by" $whole {
                [<MUL_LANE $T>] "mul" [u = 0, code = 8] { rd = (mul.$shape rn $lane) }
            }
            form [<ScaleSum $T>]: [<BY $T>] (rd: VECTOR, rn: VECTOR, $factor) -> (out: VECTOR = rd)
                    "$two, $by" $whole {
                [<MLA_LANE $T>] "mla" [u = 1, code = 0] { out = (add.$shape rd (mul.$shape rn $lane)) }
                [<MLS_LANE $T>] "mls" [u = 1, code = 4] { out = (sub.$shape rd (mul.$shape rn $lane)) }
            }
        }}
        for FACTORS[_4S _2D] { for ARRANGEMENTS[$T] {
            form [<FloatScale $T>]: [<BY $T>] (rn: VECTOR, $factor) -> (rd: VECTOR) "$two, $by" $whole {
                [<FMUL_LANE $T>] "fmul" [u = 0, code = 9] { rd = (fmul.$float_shape rn $lane) }
            }
            form [<FloatScaleSum $T>]: [<BY $T>] (rd: VECTOR, rn: VECTOR, $factor) -> (out: VECTOR = rd)
                    "$two, $by" $whole {
                [<FMLA_LANE $T>] "fmla" [u = 0, code = 1] { out = (fma.$float_shape rn $lane rd) }
                [<FMLS_LANE $T>] "fmls" [u = 0, code = 5] { out = (fma.$float_shape (fneg.$float_shape rn) $lane rd) }
            }
        }}

        table LONG {
            T    to    from  wide   signed         unsigned;
            _8H  "4s"  "4h"  v4i32  mul            mul;
            _4S  "2d"  "2s"  v2i64  smul_halves    umul_halves;
        }
        table EXTENSIONS {
            key  extend  multiply;
            S    sext    [$signed];
            U    zext    [$unsigned];
        }
        let $product = ($multiply.$wide ($extend.$wide rn) ($extend.$wide $lane));
        for LONG { for FACTORS[$T] { for ARRANGEMENTS[$T] {
            let $syntax = "{rd}.$to, {rn}.$from, $by";
            form [<LongScale $T>]: [<BY $T>] (rn: VECTOR, $factor) -> (rd: VECTOR) $syntax [$fields, t = 0] {
                for EXTENSIONS { for SIGNS[$key] {
                    [<$key MULL_LANE_ $to:upper>] "$smull" [u = $u, code = 0xa] { rd = $product }
                }}
            }
            form [<LongScaleSum $T>]: [<BY $T>] (rd: VECTOR, rn: VECTOR, $factor) -> (out: VECTOR = rd)
                    $syntax [$fields, t = 0] {
                for EXTENSIONS { for SIGNS[$key] {
                    [<$key MLAL_LANE_ $to:upper>] "$smlal" [u = $u, code = 2] { out = (add.$wide rd $product) }
                    [<$key MLSL_LANE_ $to:upper>] "$smlsl" [u = $u, code = 6] { out = (sub.$wide rd $product) }
                }}
            }
        }}}
    }

    instructions! {
        set BY_LANE_T where [NEON];
        table ROWS {
            op          u  code  FEATURE;
            "mla"       1  0x0   NEON;
            "mls"       1  0x4   NEON;
            "mul"       0  0x8   NEON;
            "sqdmulh"   0  0xc   NEON;
            "sqrdmulh"  0  0xd   NEON;
            "sqrdmlah"  1  0xd   RDM;
            "sqrdmlsh"  1  0xf   RDM;
            "smlal"     0  0x2   NEON;
            "umlal"     1  0x2   NEON;
            "smlsl"     0  0x6   NEON;
            "umlsl"     1  0x6   NEON;
            "smull"     0  0xa   NEON;
            "umull"     1  0xa   NEON;
            "sqdmlal"   0  0x3   NEON;
            "sqdmlsl"   0  0x7   NEON;
            "sqdmull"   0  0xb   NEON;
            "fmla"      0  0x1   NEON;
            "fmls"      0  0x5   NEON;
            "fmul"      0  0x9   NEON;
            "fmulx"     1  0x9   NEON;
        }
        // The upper halves of the long products come after the lower, which are above unless they saturate.
        table GROUPS {
            FORM       KIND          sizes      to      part  members;
            Plain      VECTORS       [_8H _4S]  "same"  ""    ["mla" "mls" "mul"];
            High       ANY           [_8H _4S]  "same"  ""    ["sqdmulh" "sqrdmulh" "sqrdmlah" "sqrdmlsh"];
            Doubled    ANY_LOW       [_8H _4S]  "wide"  ""    ["sqdmlal" "sqdmlsl" "sqdmull"];
            Upper      VECTORS_HIGH  [_8H _4S]  "wide"  "2"
                ["smlal" "umlal" "smlsl" "umlsl" "smull" "umull" "sqdmlal" "sqdmlsl" "sqdmull"];
            Float      ANY           [_4S _2D]  "same"  ""    ["fmla" "fmls" "fmul" "fmulx"];
        }
        for GROUPS { for FACTORS[$sizes] { for ARRANGEMENTS[$T] {
            form [<AnyScale $FORM $T>]: [<BY $T>] (t: [<$KIND $T>], rn: VECTOR, $factor) -> (rd: VECTOR)
                    "{rd:$to}, {rn:same}, $by" [$fields] {
                for ROWS[$members] {
                    [<$op:upper $part _LANE_ $element:upper _T>] "$op$part" [u = $u, code = $code]
                        where [$FEATURE] effects [] {}
                }
            }
        }}}
        form AnyDotByLane: BY_4S (t: VECTORS_4S, rd: VECTOR, rn: VECTOR, rm: VECTOR, lane: INDEX_4S)
                -> (out: VECTOR = rd) "{rd:same}, {rn:bytes}, {rm}.4b[{lane}]"
                [group = 0x1e, size = 2, code = 0xe] where [DOTPROD] {
            SDOT_LANE_T "sdot" [u = 0] effects [] {}
            UDOT_LANE_T "udot" [u = 1] effects [] {}
        }
    }
}
