//! Shifts by a constant in every arrangement, and conversions to and from fixed point. The constant also
//! tells the size of a lane, so each size has its own rows.

use dagsmith_desc::{formats, instructions};

use super::*;
use crate::arrangements::*;
use crate::features::NEON;
use crate::registers::*;

formats! {
    /// A vector or a scalar, and an amount.
    ANY_SHIFT: 32 { group[31, 27:23] u[29] t[28, 30] amount[22:16] code[15:10] rn[9:5] rd[4:0] }
}

arranged! { instructions! {
    set SHIFTS_T where [NEON];
    let $fields = [group = 0x1e, code = $code];
    let $alike = "{rd:same}, {rn:same}, #{amount}";
    // `name` is the intrinsic's, or one that `intrinsics::neon` uses where the amount is a constant.
    let $yes = rd = (intrinsic "llvm.aarch64.neon.$name.*" t rn amount);
    table ROWS {
        op        signs  code  KIND   AMOUNT  name             intrinsic;
        "shr"     [S U]  0x01  USUAL  RIGHT   ""               [];
        "rshr"    [S U]  0x09  USUAL  RIGHT   "$s$op"          [$yes];
        "shl"     0      0x15  USUAL  LEFT    ""               [];
        "sqshlu"  1      0x19  ANY    LEFT    "$op.immediate"  [$yes];
        "qshl"    [S U]  0x1d  ANY    LEFT    "$s$op.immediate" [$yes];
    }
    let $inserts = out = (intrinsic "llvm.aarch64.neon.v$op.*" t rd rn amount);
    table MERGING {
        op      signs  code  AMOUNT  intrinsic;
        "sra"   [S U]  0x05  RIGHT   [];
        "rsra"  [S U]  0x0d  RIGHT   [];
        "sri"   1      0x11  RIGHT   [$inserts];
        "sli"   1      0x15  LEFT    [$inserts];
    }
    for ARRANGEMENTS {
        let $ROW = [<$s:upper $op:upper I_ $element:upper _T>];
        for ROWS {
            form [<AnyShift_ $op $T>]: ANY_SHIFT (t: [<$KIND $T>], rn: VECTOR, amount: [<$AMOUNT $T>]) -> (rd: VECTOR)
                    $alike $fields {
                for SIGNS[$signs] { $ROW "$s$op" [u = $u] { $intrinsic } }
            }
        }
        for MERGING {
            form [<AnyShift_ $op $T>]: ANY_SHIFT (t: [<USUAL $T>], rd: VECTOR, rn: VECTOR, amount: [<$AMOUNT $T>])
                    -> (out: VECTOR = rd) $alike $fields {
                for SIGNS[$signs] { $ROW "$s$op" [u = $u] effects [] { $intrinsic } }
            }
        }
    }

    table NARROWERS {
        op          u  code;
        "shrn"      0  0x21;
        "rshrn"     0  0x23;
        "sqshrun"   1  0x21;
        "sqrshrun"  1  0x23;
        "sqshrn"    0  0x25;
        "uqshrn"    1  0x25;
        "sqrshrn"   0  0x27;
        "uqrshrn"   1  0x27;
    }
    // Only those that saturate also take scalars.
    table NARROWING {
        KIND     members;
        VECTORS  ["shrn" "rshrn"];
        ANY      ["sqshrun" "sqrshrun" "sqshrn" "uqshrn" "sqrshrn" "uqrshrn"];
    }
    for ARRANGEMENTS[_16B _8H _4S] { for PARTS { for NARROWING {
        form [<AnyNarrow $KIND $PART $T>]: ANY_SHIFT (t: [<$KIND $PART $T>], rn: VECTOR, amount: [<RIGHT $T>])
                -> (rd: VECTOR) "{rd:same}, {rn:wide}, #{amount}" [group = 0x1e] {
            let $name = "$op$part";
            for NARROWERS[$members] { [<$name:upper _ $element:upper _T>] $name [u = $u, code = $code] { $yes } }
        }
    }}}

    table FIXED {
        op        u  code  name;
        "scvtf"   0  0x39  "vcvtfxs2fp";
        "ucvtf"   1  0x39  "vcvtfxu2fp";
        "fcvtzs"  0  0x3f  "vcvtfp2fxs";
        "fcvtzu"  1  0x3f  "vcvtfp2fxu";
    }
    for ARRANGEMENTS[_4S _2D] {
        form [<AnyFixed $T>]: ANY_SHIFT (t: [<ANY $T>], rn: VECTOR, amount: [<RIGHT $T>]) -> (rd: VECTOR)
                $alike [group = 0x1e] {
            for FIXED { [<$op:upper I_ $element:upper _T>] $op [u = $u, code = $code] { $yes } }
        }
    }
}}
