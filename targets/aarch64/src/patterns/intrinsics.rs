//! Intrinsics that a row serves under another name, and those that fold into their users. A name that
//! ends in `.*` is one that [`crate::intrinsics`] makes.

use dagsmith_desc::patterns;

use crate::arrangements::*;
use crate::instructions::*;
use crate::registers::*;
use crate::system_names::{READABLE, WRITABLE};
use crate::tables::family;

family! { patterns! {
    set SCALARS;
    table ROUNDINGS {
        op;
        "fcvtas"; "fcvtms"; "fcvtns"; "fcvtps"; "fcvtzs";
        "fcvtau"; "fcvtmu"; "fcvtnu"; "fcvtpu"; "fcvtzu";
    }
    table TYPES { F float; S "f32"; D "f64"; }
    for ROUNDINGS { for WIDTHS { for TYPES {
        [<$op _ $w _ $float>](x: [<FPR_ $F>]) (intrinsic "llvm.aarch64.neon.$op.i$bits.$float" x)
            => ([<$op:upper _ $W _ $F>] x);
    }}}
    read_system(r: READABLE)            (intrinsic "llvm.read_register" r)    => (MRS r);
    write_system(r: WRITABLE, x: GPR_X) (intrinsic "llvm.write_register" r x) => (MSR r x);
    leading_signs_w(x: GPR_W) (intrinsic "llvm.aarch64.cls" x)          => (CLS_W x);
    leading_signs_x(x: GPR_X) (intrinsic "llvm.aarch64.cls64" x) -> i32 => (CLS_X x);
}}

family! { patterns! {
    set CARRY_LESS;
    let $carry_less = intrinsic "llvm.aarch64.neon.pmull64.*";
    carry_less(x: VECTOR, y: VECTOR)       ($carry_less x y) => (PMULL_1Q 3 x y);
    carry_less_upper(x: VECTOR, y: VECTOR) ($carry_less (splat_lane.v2i64 x 1) (splat_lane.v2i64 y 1))
        => (PMULL2_1Q 7 x y);
}}

family! { patterns! {
    set FOLDED;
    let $xy = x: VECTOR, y: VECTOR;
    table SIGNS { S s; S "s"; U "u"; }
    // The shape of twice the size, and the arrangement of half a register.
    table WIDER { T wide half; _16B v8i16 0; _8H v4i32 1; _4S v2i64 2; }
    for SIGNS {
        for WIDER { for ARRANGEMENTS[$T] {
            let $difference = (intrinsic "llvm.aarch64.neon.$sabd.*" t x y);
            let $long_difference = (zext.$wide (intrinsic "llvm.aarch64.neon.$sabd.*" $half x y));
            [<add_pairs_ $s _ $shape>](sum: VECTOR, t: [<VECTORS $T>], x: VECTOR)
                (add.$wide sum (intrinsic "llvm.aarch64.neon.$saddlp.*" t x)) => ([<$S ADALP_T>] t sum x);
            [<add_difference_ $s _ $shape>](sum: VECTOR, t: [<VECTORS $T>], $xy)
                (add.$shape sum $difference) if one_use() => ([<$S ABA_T>] t sum x y);
            [<long_difference_ $s _ $shape>]($xy) $long_difference => ([<$S ABDL_T>] $half x y);
            [<add_long_difference_ $s _ $shape>](sum: VECTOR, $xy)
                (add.$wide sum $long_difference) if one_use() => ([<$S ABAL_T>] $half sum x y);
        }}
        for ARRANGEMENTS {
            [<add_rounded_ $s _ $shape>](sum: VECTOR, t: [<VECTORS $T>], x: VECTOR, n: [<RIGHT $T>])
                (add.$shape sum (intrinsic "llvm.aarch64.neon.$srshr.*" t x n)) if one_use()
                => ([<$S RSRAI_ $element:upper _T>] t sum x n);
        }
        [<dot_by_lane_ $s>](t: VECTORS_4S, sum: VECTOR, $xy, n: INDEX_4S)
            (intrinsic "llvm.aarch64.neon.$sdot.*" t sum x (splat_lane.v4i32 y n)) => ([<$S DOT_LANE_T>] t sum x y n);
    }
    table DOUBLED { op; "sqdmulh"; "sqrdmulh"; }
    for DOUBLED { for ARRANGEMENTS[_8H _4S] {
        [<$op _by_lane_ $shape>](t: [<VECTORS $T>], $xy, n: [<INDEX $T>])
            (intrinsic "llvm.aarch64.neon.$op.*" t x (splat_lane.$shape y n))
            => ([<$op:upper _LANE_ $element:upper _T>] t x y n);
    }}
}}
