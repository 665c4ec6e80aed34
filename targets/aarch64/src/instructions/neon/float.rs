//! Instructions on floats in every arrangement.

use dagsmith_desc::{formats, instructions};

use super::arranged;
use crate::arrangements::*;
use crate::features::NEON;
use crate::registers::*;

// Of the two bits of an integer's size, the upper is here `a`, a part of the operation.
formats! {
    /// Three vectors of floats, or three scalars, in any arrangement.
    FLOAT_THREE: 32 { group[31, 27:24, 21] u[29] a[23] t[28, 30, 22] rm[20:16] code[15:10] rn[9:5] rd[4:0] }
    /// Two of them.
    FLOAT_TWO:   32 { group[31, 27:24] u[29] a[23] t[28, 30, 22] class[21:17, 11:10] code[16:12] rn[9:5] rd[4:0] }
}

arranged! {
    let $s = "";
    let $alike = "{rd:same}, {rn:same}";
    table ZEROS {
        op       u  code;
        "fcmgt"  0  0x0c;
        "fcmge"  1  0x0c;
        "fcmeq"  0  0x0d;
        "fcmle"  1  0x0d;
        "fcmlt"  0  0x0e;
    }

    instructions! {
        set FLOATS_T where [NEON];
        let $yes = rd = (intrinsic $named t rn rm);
        table BINARY {
            op         u  a  code  intrinsic;
            "fmaxnm"   0  0  0x31  [];
            "fminnm"   0  1  0x31  [];
            "fmaxnmp"  1  0  0x31  [$yes];
            "fminnmp"  1  1  0x31  [$yes];
            "fmla"     0  0  0x33  [];
            "fmls"     0  1  0x33  [];
            "fadd"     0  0  0x35  [];
            "fsub"     0  1  0x35  [];
            "faddp"    1  0  0x35  [$yes];
            "fmul"     1  0  0x37  [];
            "fmax"     0  0  0x3d  [];
            "fmin"     0  1  0x3d  [];
            "fmaxp"    1  0  0x3d  [$yes];
            "fminp"    1  1  0x3d  [$yes];
            "fdiv"     1  0  0x3f  [];
        }
        table BINARY_ANY {
            op         u  a  code  intrinsic;
            "fabd"     1  1  0x35  [$yes];
            "fmulx"    0  0  0x37  [$yes];
            "fcmeq"    0  0  0x39  [];
            "fcmge"    1  0  0x39  [];
            "fcmgt"    1  1  0x39  [];
            "facge"    1  0  0x3b  [$yes];
            "facgt"    1  1  0x3b  [$yes];
            "frecps"   0  0  0x3f  [$yes];
            "frsqrts"  0  1  0x3f  [$yes];
        }
        let $row = $NAME $op [u = $u, a = $a, code = $code] { $intrinsic };
        form FloatBinary: FLOAT_THREE (t: FLOATS, rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                "$alike, {rm:same}" [group = 0x1d] {
            for BINARY { $row }
        }
        form FloatBinaryAny: FLOAT_THREE (t: FLOATS_ANY, rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                "$alike, {rm:same}" [group = 0x1d] {
            for BINARY_ANY { $row }
        }

        let $yes = rd = (intrinsic $named t rn);
        table UNARY {
            op         u  a  code  intrinsic;
            "fabs"     0  1  0x0f  [];
            "fneg"     1  1  0x0f  [];
            "frintn"   0  0  0x18  [];
            "frintp"   0  1  0x18  [];
            "frinta"   1  0  0x18  [];
            "frintm"   0  0  0x19  [];
            "frintz"   0  1  0x19  [];
            "frintx"   1  0  0x19  [];
            "frinti"   1  1  0x19  [];
            "fsqrt"    1  1  0x1f  [];
        }
        table UNARY_ANY {
            op         u  a  code  intrinsic;
            "fcvtns"   0  0  0x1a  [$yes];
            "fcvtnu"   1  0  0x1a  [$yes];
            "fcvtps"   0  1  0x1a  [$yes];
            "fcvtpu"   1  1  0x1a  [$yes];
            "fcvtms"   0  0  0x1b  [$yes];
            "fcvtmu"   1  0  0x1b  [$yes];
            "fcvtzs"   0  1  0x1b  [$yes];
            "fcvtzu"   1  1  0x1b  [$yes];
            "fcvtas"   0  0  0x1c  [$yes];
            "fcvtau"   1  0  0x1c  [$yes];
            "scvtf"    0  0  0x1d  [];
            "ucvtf"    1  0  0x1d  [];
            "frecpe"   0  1  0x1d  [$yes];
            "frsqrte"  1  1  0x1d  [$yes];
        }
        let $fields = [group = 0xe, class = 0x42];
        form FloatUnary: FLOAT_TWO (t: FLOATS, rn: VECTOR) -> (rd: VECTOR) $alike $fields {
            for UNARY { $row }
        }
        form FloatUnaryAny: FLOAT_TWO (t: FLOATS_ANY, rn: VECTOR) -> (rd: VECTOR) $alike $fields {
            for UNARY_ANY { $row }
        }
        form FloatExponent: FLOAT_TWO (t: ONE_FLOAT, rn: VECTOR) -> (rd: VECTOR) $alike $fields {
            let $op = "frecpx";
            $NAME $op [u = 0, a = 1, code = 0x1f] { $yes }
        }
        form FloatZero: FLOAT_TWO (t: FLOATS_ANY, rn: VECTOR) -> (rd: VECTOR) "$alike, #0.0" $fields {
            for ZEROS { [<$op:upper Z_T>] $op [u = $u, a = 1, code = $code] {} }
        }

        for PARTS {
            form [<FloatNarrow $PART>]: FLOAT_TWO (t: [<RESIZED $PART>], rn: VECTOR) -> (rd: VECTOR)
                    "{rd:same}, {rn:wide}" $fields {
                let $op = "fcvtn";
                $PART_NAME "$op$part" [u = 0, a = 0, code = 0x16] { $yes }
            }
            form [<FloatNarrowOdd $PART>]: FLOAT_TWO (t: [<RESIZED_ODD $PART>], rn: VECTOR) -> (rd: VECTOR)
                    "{rd:same}, {rn:wide}" $fields {
                let $op = "fcvtxn";
                $PART_NAME "$op$part" [u = 1, a = 0, code = 0x16] { $yes }
            }
            form [<FloatLong $PART>]: FLOAT_TWO (t: [<RESIZED $PART>], rn: VECTOR) -> (rd: VECTOR)
                    "{rd:wide}, {rn:same}" $fields {
                let $op = "fcvtl";
                $PART_NAME "$op$part" [u = 0, a = 0, code = 0x17] { $yes }
            }
        }

        table ACROSS {
            stem      a  code;
            "fmaxnm"  0  0x0c;
            "fminnm"  1  0x0c;
            "fmax"    0  0x0f;
            "fmin"    1  0x0f;
        }
        let $fields = [group = 0xe, class = 0x62, u = 1];
        form FloatAcross: FLOAT_TWO (t: FOUR_FLOATS, rn: VECTOR) -> (rd: VECTOR) "{rd:lane}, {rn:same}" $fields {
            let $op = "$stemv";
            for ACROSS { $NAME $op [a = $a, code = $code] { $yes } }
        }
        form FloatPair: FLOAT_TWO (t: ONE_FLOAT, rn: VECTOR) -> (rd: VECTOR) "{rd:same}, {rn:pairs}" $fields {
            FADDP_PAIR_T "faddp" [a = 0, code = 0x0d] {}
            for ACROSS { [<$stem:upper P_PAIR_T>] "$stemp" [a = $a, code = $code] {} }
        }
    }
}
