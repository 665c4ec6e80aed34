//! Integer instructions in every arrangement.

use dagsmith_desc::{aliases, formats, instructions};

use super::arranged;
use crate::arrangements::*;
use crate::features::{AES, DOTPROD, NEON, RDM};
use crate::registers::*;

formats! {
    /// Three vectors, or three scalars, in any arrangement.
    ANY_THREE: 32 { group[31, 27:24] u[29] t[28, 30, 23:22] same[21] rm[20:16] code[15:10] rn[9:5] rd[4:0] }
    /// Two of them.
    ANY_TWO:   32 { group[31, 27:24] u[29] t[28, 30, 23:22] class[21:17, 11:10] code[16:12] rn[9:5] rd[4:0] }
    /// Three vectors of bytes, where the size is a part of the operation.
    ANY_BITS:  32 { group[31, 28:24] u[29] t[30] size[23:22] same[21] rm[20:16] code[15:10] rn[9:5] rd[4:0] }
}

arranged! { instructions! {
    set INTEGERS_T where [NEON];
    let $syntax = "{rd:same}, {rn:same}, {rm:same}";
    let $yes = rd = (intrinsic $named t rn rm);
    // A row names its intrinsic unless LLVM has none, or an operator stands for it.
    table ROWS {
        op          signs  same  code  KIND        intrinsic;
        "hadd"      [S U]  1     0x01  SMALL       [$yes];
        "qadd"      [S U]  1     0x03  ANY         [$yes];
        "rhadd"     [S U]  1     0x05  SMALL       [$yes];
        "hsub"      [S U]  1     0x09  SMALL       [$yes];
        "qsub"      [S U]  1     0x0b  ANY         [$yes];
        "cmgt"      0      1     0x0d  USUAL       [];
        "cmhi"      1      1     0x0d  USUAL       [];
        "cmge"      0      1     0x0f  USUAL       [];
        "cmhs"      1      1     0x0f  USUAL       [];
        "shl"       [S U]  1     0x11  USUAL       [$yes];
        "qshl"      [S U]  1     0x13  ANY         [$yes];
        "rshl"      [S U]  1     0x15  USUAL       [$yes];
        "qrshl"     [S U]  1     0x17  ANY         [$yes];
        "max"       [S U]  1     0x19  SMALL       [];
        "min"       [S U]  1     0x1b  SMALL       [];
        "abd"       [S U]  1     0x1d  SMALL       [$yes];
        "add"       0      1     0x21  USUAL       [];
        "sub"       1      1     0x21  USUAL       [];
        "cmtst"     0      1     0x23  USUAL       [];
        "cmeq"      1      1     0x23  USUAL       [];
        "mla"       0      1     0x25  SMALL       [];
        "mls"       1      1     0x25  SMALL       [];
        "mul"       0      1     0x27  SMALL       [];
        "pmul"      1      1     0x27  OCTETS      [$yes];
        "maxp"      [S U]  1     0x29  SMALL       [$yes];
        "minp"      [S U]  1     0x2b  SMALL       [$yes];
        "sqdmulh"   0      1     0x2d  MIDDLE_ANY  [$yes];
        "sqrdmulh"  1      1     0x2d  MIDDLE_ANY  [$yes];
        "addp"      0      1     0x2f  VECTORS     [$yes];
        "uzp1"      0      0     0x06  VECTORS     [];
        "trn1"      0      0     0x0a  VECTORS     [];
        "zip1"      0      0     0x0e  VECTORS     [];
        "uzp2"      0      0     0x16  VECTORS     [];
        "trn2"      0      0     0x1a  VECTORS     [];
        "zip2"      0      0     0x1e  VECTORS     [];
    }
    for ROWS {
        form [<Any_ $op>]: ANY_THREE (t: $KIND, rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                $syntax [group = 0xe, same = $same, code = $code] {
            for SIGNS[$signs] { $NAME "$s$op" [u = $u] { $intrinsic } }
        }
    }

    let $yes = out = (intrinsic $named t rd rn rm);
    table SUMS {
        op          signs  same  code  KIND        from     FEATURE  intrinsic;
        "aba"       [S U]  1     0x1f  SMALL       "same"   NEON     [$yes];
        "sqrdmlah"  1      0     0x21  MIDDLE_ANY  "same"   RDM      [$yes];
        "sqrdmlsh"  1      0     0x23  MIDDLE_ANY  "same"   RDM      [$yes];
        "dot"       [S U]  0     0x25  WORDS       "bytes"  DOTPROD  [$yes];
    }
    for SUMS {
        form [<Any_ $op>]: ANY_THREE (t: $KIND, rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd)
                "{rd:same}, {rn:$from}, {rm:$from}" [group = 0xe, same = $same, code = $code] where [$FEATURE] {
            for SIGNS[$signs] { $NAME "$s$op" [u = $u] { $intrinsic } }
        }
    }

    form AnyBitwise: ANY_BITS (t: EITHER_16B, rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
            $syntax [group = 0xe, same = 1, code = 7] {
        AND_T "and" [u = 0, size = 0] {}
        BIC_T "bic" [u = 0, size = 1] {}
        ORR_T "orr" [u = 0, size = 2] {}
        ORN_T "orn" [u = 0, size = 3] {}
        EOR_T "eor" [u = 1, size = 0] {}
        BSL_T "bsl" [u = 1, size = 1] {}
        BIT_T "bit" [u = 1, size = 2] {}
        BIF_T "bif" [u = 1, size = 3] {}
    }
    form AnyReversal: ANY_BITS (t: EITHER_16B, rn: VECTOR) -> (rd: VECTOR)
            "{rd:same}, {rn:same}" [group = 0xe, same = 1, rm = 0, code = 0x16] {
        RBIT_T "rbit" [u = 1, size = 1] {}
    }
}}

// Three vectors whose lanes differ in size. The plain sums and products have all their shapes in `widening`.
arranged! { instructions! {
    set MIXED_T where [NEON];
    let $long = "{rd:wide}, {rn:same}, {rm:same}";
    let $narrow = "{rd:same}, {rn:wide}, {rm:wide}";
    let $fields = [group = 0xe, same = 1, code = $code];
    for PARTS {
        table ROWS {
            op         signs  code  KIND        syntax;
            "addhn"    0      0x10  SMALL       [$narrow];
            "raddhn"   1      0x10  SMALL       [$narrow];
            "subhn"    0      0x18  SMALL       [$narrow];
            "rsubhn"   1      0x18  SMALL       [$narrow];
            "abdl"     [S U]  0x1c  SMALL       [$long];
            "sqdmull"  0      0x34  MIDDLE_ANY  [$long];
            "pmull"    0      0x38  OCTETS      [$long];
        }
        for ROWS {
            form [<Any_ $op $part>]: ANY_THREE (t: [<$KIND $PART>], rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                    $syntax $fields {
                for SIGNS[$signs] { $PART_NAME "$s$op$part" [u = $u] { rd = (intrinsic $named t rn rm) } }
            }
        }
        table SUMS {
            op         signs  code  KIND;
            "abal"     [S U]  0x14  SMALL;
            "sqdmlal"  0      0x24  MIDDLE_ANY;
            "sqdmlsl"  0      0x2c  MIDDLE_ANY;
        }
        for SUMS {
            form [<Any_ $op $part>]: ANY_THREE (t: [<$KIND $PART>], rd: VECTOR, rn: VECTOR, rm: VECTOR)
                    -> (out: VECTOR = rd) $long $fields {
                for SIGNS[$signs] { $PART_NAME "$s$op$part" [u = $u] effects [] {} }
            }
        }
        form [<CarryLess $PART>]: ANY_THREE (t: [<DOUBLES $PART>], rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                $long [group = 0xe, same = 1, code = 0x38] where [AES] {
            [<PMULL $part _1Q>] "pmull$part" [u = 0] effects [] {}
        }
    }
}}

arranged! { instructions! {
    set UNARY_T where [NEON];
    let $alike = "{rd:same}, {rn:same}";
    let $yes = rd = (intrinsic $named t rn);
    // The `class` 0x62 works across the lanes.
    table ROWS {
        op         signs  class  code  KIND        syntax                    intrinsic;
        "rev64"    0      0x42   0x00  SMALL       [$alike]                  [];
        "rev32"    1      0x42   0x00  SHORT       [$alike]                  [];
        "rev16"    0      0x42   0x01  OCTETS      [$alike]                  [];
        "addlp"    [S U]  0x42   0x02  SMALL       "{rd:pairs}, {rn:same}"   [$yes];
        "cls"      0      0x42   0x04  SMALL       [$alike]                  [$yes];
        "clz"      1      0x42   0x04  SMALL       [$alike]                  [];
        "cnt"      0      0x42   0x05  OCTETS      [$alike]                  [];
        "mvn"      1      0x42   0x05  OCTETS      [$alike]                  [];
        "sqabs"    0      0x42   0x07  ANY         [$alike]                  [$yes];
        "sqneg"    1      0x42   0x07  ANY         [$alike]                  [$yes];
        "abs"      0      0x42   0x0b  USUAL       [$alike]                  [];
        "neg"      1      0x42   0x0b  USUAL       [$alike]                  [];
        "urecpe"   0      0x42   0x1c  WORDS       [$alike]                  [$yes];
        "ursqrte"  1      0x42   0x1c  WORDS       [$alike]                  [$yes];
        "addlv"    [S U]  0x62   0x03  SEVERAL     "{rd:long}, {rn:same}"    [$yes];
        "maxv"     [S U]  0x62   0x0a  SEVERAL     "{rd:lane}, {rn:same}"    [$yes];
        "minv"     [S U]  0x62   0x1a  SEVERAL     "{rd:lane}, {rn:same}"    [$yes];
        "addv"     0      0x62   0x1b  SEVERAL     "{rd:lane}, {rn:same}"    [$yes];
    }
    for ROWS {
        form [<Any_ $op>]: ANY_TWO (t: $KIND, rn: VECTOR) -> (rd: VECTOR)
                $syntax [group = 0xe, class = $class, code = $code] {
            for SIGNS[$signs] { $NAME "$s$op" [u = $u] { $intrinsic } }
        }
    }
    form AnyZero: ANY_TWO (t: USUAL, rn: VECTOR) -> (rd: VECTOR) "$alike, #0" [group = 0xe, class = 0x42] {
        CMGTZ_T "cmgt" [u = 0, code = 0x08] {}
        CMGEZ_T "cmge" [u = 1, code = 0x08] {}
        CMEQZ_T "cmeq" [u = 0, code = 0x09] {}
        CMLEZ_T "cmle" [u = 1, code = 0x09] {}
        CMLTZ_T "cmlt" [u = 0, code = 0x0a] {}
    }
    form AnyOtherSign: ANY_TWO (t: ANY, rd: VECTOR, rn: VECTOR) -> (out: VECTOR = rd)
            $alike [group = 0xe, class = 0x42, code = 0x03] {
        SUQADD_T "suqadd" [u = 0] { out = (intrinsic "llvm.aarch64.neon.suqadd.*" t rd rn) }
        USQADD_T "usqadd" [u = 1] { out = (intrinsic "llvm.aarch64.neon.usqadd.*" t rd rn) }
    }
    form AnyPairSum: ANY_TWO (t: SMALL, rd: VECTOR, rn: VECTOR) -> (out: VECTOR = rd)
            "{rd:pairs}, {rn:same}" [group = 0xe, class = 0x42, code = 0x06] {
        SADALP_T "sadalp" [u = 0] effects [] {}
        UADALP_T "uadalp" [u = 1] effects [] {}
    }

    table NARROWINGS {
        op        signs  code  KIND;
        "xtn"     0      0x12  SMALL;
        "sqxtun"  1      0x12  SMALL_ANY;
        "qxtn"    [S U]  0x14  SMALL_ANY;
    }
    for PARTS {
        for NARROWINGS {
            form [<Any_ $op $part>]: ANY_TWO (t: [<$KIND $PART>], rn: VECTOR) -> (rd: VECTOR)
                    "{rd:same}, {rn:wide}" [group = 0xe, class = 0x42, code = $code] {
                for SIGNS[$signs] { $PART_NAME "$s$op$part" [u = $u] { $yes } }
            }
        }
        form [<AnyRaise $PART>]: ANY_TWO (t: [<SMALL $PART>], rn: VECTOR) -> (rd: VECTOR)
                "{rd:wide}, {rn:same}, #{t:bits}" [group = 0xe, class = 0x42, code = 0x13] {
            [<SHLL $part _T>] "shll$part" [u = 1] {}
        }
    }
}}

aliases! {
    set INTEGER_ALIASES;
    "mov" "{rd}.8b, {rn}.8b"   == (ORR_T rd 0 rn rn);
    "not" "{rd}.8b, {rn}.8b"   => (MVN_T rd 0 rn);
    "not" "{rd}.16b, {rn}.16b" => (MVN_T rd 4 rn);
}
