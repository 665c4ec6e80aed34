//! The moves of lanes, the lookups and the constants that [`whole`](super::whole) has in fewer shapes.

use dagsmith_desc::{ImmKind, aliases, formats, instructions};

use super::*;
use crate::arrangements::*;
use crate::features::NEON;
use crate::immediates::{FLOAT_BYTE, steps};
use crate::instructions::THREE;
use crate::registers::*;

formats! {
    /// A constant in any arrangement.
    ANY_FILL: 32 { group[31, 28:19, 11:10] t[30] op[29] mode[15, 12] place[14:13] imm[18:16, 9:5] rd[4:0] }
}

static FIRST_EIGHT: ImmKind = steps!(4, 8 from 0 by 1 at 0);

arranged! { instructions! {
    set MOVES_T where [NEON];
    table HALF_VECTORS {
        T     half;
        _16B  "8b";
        _8H   "4h";
        _4S   "2s";
    }
    for HALF_VECTORS { for ARRANGEMENTS[$T] {
        let $from_lane = "{rn}.$element[{lane}]";
        form [<HalfSplat $T>]: COPY (rn: GPR_W) -> (rd: VECTOR)
                "{rd}.$half, {rn}" [kind = SIGNED - HALF, group = 1, lane = 1 << $size] {
            [<DUP_ $half:upper>]      "dup"  [code = 1] {}
        }
        form [<HalfSplatLane $T>]: COPY (rn: VECTOR, lane: [<LANE $T>]) -> (rd: VECTOR)
                "{rd}.$half, $from_lane" [kind = SIGNED - HALF, group = 1] {
            [<DUP_LANE_ $half:upper>] "dup"  [code = 0] {}
        }
    }}
    table SIGNED_MOVES {
        T     widths;
        _16B  [W X];
        _8H   [W X];
        _4S   X;
    }
    for SIGNED_MOVES { for ARRANGEMENTS[$T] { for WIDTHS[$widths] {
        form [<ExtractSigned $W $T>]: COPY (rn: VECTOR, lane: [<LANE $T>]) -> (rd: $GPR)
                "{rd}, {rn}.$element[{lane}]" [kind = (SIGNED - HALF) | $sf << 6, group = 1] {
            [<SMOV_ $W $T>] "smov" [code = 5] {}
        }
    }}}
    for ARRANGEMENTS {
        form [<ToScalar $T>]: COPY (rn: VECTOR, lane: [<LANE $T>]) -> (rd: [<SCALAR_ $element:upper>])
                "{rd}, {rn}.$element[{lane}]" [kind = 0x5e, group = 1] {
            [<DUP_ $element:upper>] "dup" [code = 0] {}
        }
    }
    form FromUpper: THREE (rn: VECTOR) -> (rd: GPR_X) "{rd}, {rn}.d[1]" [sf = 1, op = 0xf5, low = 0] {
        FMOV_X_UPPER "fmov" [rm = 0x0e] {}
    }
    form ToUpper: THREE (rn: GPR_X) -> (rd: VECTOR) "{rd}.d[1], {rn}" [sf = 1, op = 0xf5, low = 0] {
        FMOV_UPPER_X "fmov" [rm = 0x0f] {}
    }
    form HalfWindow: WINDOW (rn: VECTOR, rm: VECTOR, byte: FIRST_EIGHT) -> (rd: VECTOR)
            "{rd}.8b, {rn}.8b, {rm}.8b, #{byte}" [kind = UNSIGNED - HALF] {
        EXT_8B "ext" [group = 0] {}
    }

    // Only a table of one register is selected, since the allocator has no lists.
    let $fields = [group = 0xe, u = 0, size = 0, same = 0];
    form AnyLookup: ANY_BITS (t: EITHER_16B, rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
            "{rd:same}, { {rn:table} }, {rm:same}" $fields {
        TBL1_T "tbl" [code = 0] { rd = (intrinsic "llvm.aarch64.neon.tbl1.*" t rn rm) }
    }
    form AnyLookupOrKeep: ANY_BITS (t: EITHER_16B, rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd)
            "{rd:same}, { {rn:table} }, {rm:same}" $fields {
        TBX1_T "tbx" [code = 4] { out = (intrinsic "llvm.aarch64.neon.tbx1.*" t rd rn rm) }
    }
    table LENGTHS { n; 2; 3; 4; }
    for LENGTHS {
        form [<AnyLookup $n>]: ANY_BITS (t: EITHER_16B, rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                "{rd:same}, { {rn*$n:table} }, {rm:same}" $fields {
            [<TBL $n _T>] "tbl" [code = ($n - 1) << 3]     {}
            [<TBX $n _T>] "tbx" [code = ($n - 1) << 3 | 4] {}
        }
    }

    let $group = group = 0x781;
    table PLACES { T mode; _8H 2; _4S 0; }
    for PLACES { for ARRANGEMENTS[$T] {
        form [<AnyFill $T>]: ANY_FILL (t: [<EITHER $T>], imm: BYTE, place: [<PLACE $T>]) -> (rd: VECTOR)
                "{rd:same}, #{imm}, lsl #{place}" [$group] {
            [<MOVI_ $element:upper _T>] "movi" [op = 0, mode = $mode]     {}
            [<MVNI_ $element:upper _T>] "mvni" [op = 1, mode = $mode]     {}
            [<ORRI_ $element:upper _T>] "orr"  [op = 0, mode = $mode + 1] {}
            [<BICI_ $element:upper _T>] "bic"  [op = 1, mode = $mode + 1] {}
        }
    }}
    table ONES { amount mode; 8 2; 16 3; }
    for ONES {
        form [<AnyFillOnes $amount>]: ANY_FILL (t: EITHER_4S, imm: BYTE) -> (rd: VECTOR)
                "{rd:same}, #{imm}, msl #$amount" [$group, mode = $mode, place = 2] {
            [<MOVI_MSL $amount _T>] "movi" [op = 0] {}
            [<MVNI_MSL $amount _T>] "mvni" [op = 1] {}
        }
    }
    form HalfFillBytes: FILL (imm: BYTE) -> (rd: VECTOR) "{rd}.8b, #{imm}" [group = 1, mode = 2, place = 3] {
        MOVI_8B "movi" [kind = SIGNED - HALF + 1] {}
    }
    form HalfFillMask: FILL (imm: BYTE_MASK) -> (rd: FPR_D) "{rd}, #{imm}" [group = 1, mode = 2, place = 3] {
        MOVI_D  "movi" [kind = UNSIGNED - HALF + 1] {}
    }
    form AnyFillSingles: ANY_FILL (t: EITHER_4S, imm: FLOAT_BYTE) -> (rd: VECTOR)
            "{rd:same}, #{imm}" [$group, mode = 3, place = 3] {
        FMOVI_T  "fmov" [op = 0] {}
    }
    form FillDoubles: FILL (imm: FLOAT_BYTE) -> (rd: VECTOR) "{rd}.2d, #{imm}" [group = 1, mode = 3, place = 3] {
        FMOVI_2D "fmov" [kind = UNSIGNED + 1] {}
    }
}}

arranged! { aliases! {
    set MOVE_ALIASES;
    for ARRANGEMENTS {
        "mov" "{rd}.$element[{lane}], {rn}"                  => ([<INS $T>] rd rd rn lane);
        "mov" "{rd}.$element[{lane}], {rn}.$element[{from}]" => ([<INS_LANE $T>] rd rd rn from lane);
        "mov" "{rd}, {rn}.$element[{lane}]"                  => ([<DUP_ $element:upper>] rd rn lane);
    }
    for ARRANGEMENTS[_4S _2D] { "mov" "{rd}, {rn}.$element[{lane}]" => ([<UMOV $T>] rd rn lane); }
    table UNSHIFTED {
        written  E  t;
        "4h"     H  1;
        "8h"     H  5;
        "2s"     S  2;
        "4s"     S  6;
    }
    for UNSHIFTED {
        "movi" "{rd}.$written, #{imm}" => ([<MOVI_ $E _T>] rd $t imm 0);
        "mvni" "{rd}.$written, #{imm}" => ([<MVNI_ $E _T>] rd $t imm 0);
        "orr"  "{rd}.$written, #{imm}" => ([<ORRI_ $E _T>] rd $t imm 0);
        "bic"  "{rd}.$written, #{imm}" => ([<BICI_ $E _T>] rd $t imm 0);
    }
}}
