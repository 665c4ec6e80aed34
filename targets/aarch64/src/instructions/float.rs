//! Scalar floats: singles and doubles, and conversions to and from halves.

use dagsmith_desc::{aliases, formats, instructions};

use super::{CHOICE, FOUR, THREE};
use crate::immediates::CONDITION;
use crate::registers::*;
use crate::tables::family;

formats! {
    /// An operation on one float.
    SINGLE: 32 { op[31:21] code[20:15] low[14:10] rn[9:5] rd[4:0] }
}

family! { instructions! {
    set FLOAT;
    for PRECISIONS[S D] {
        form [<Binary $F>]: THREE (rn: $FPR, rm: $FPR) -> (rd: $FPR) "{rd}, {rn}, {rm}" [sf = 0, op = $float_op] {
            [<FMUL_ $F>]   "fmul"   [low = 0x02] { rd = (fmul rn rm) }
            [<FDIV_ $F>]   "fdiv"   [low = 0x06] { rd = (fdiv rn rm) }
            [<FADD_ $F>]   "fadd"   [low = 0x0a] { rd = (fadd rn rm) }
            [<FSUB_ $F>]   "fsub"   [low = 0x0e] { rd = (fsub rn rm) }
            [<FMAX_ $F>]   "fmax"   [low = 0x12] { rd = (fmaximum rn rm) }
            [<FMIN_ $F>]   "fmin"   [low = 0x16] { rd = (fminimum rn rm) }
            [<FMAXNM_ $F>] "fmaxnm" [low = 0x1a] { rd = (fmaxnum rn rm) }
            [<FMINNM_ $F>] "fminnm" [low = 0x1e] { rd = (fminnum rn rm) }
            [<FNMUL_ $F>]  "fnmul"  [low = 0x22] { rd = (fneg (fmul rn rm)) }
        }
        form [<Fused $F>]: FOUR (rn: $FPR, rm: $FPR, ra: $FPR) -> (rd: $FPR) "{rd}, {rn}, {rm}, {ra}" [sf = 0] {
            [<FMADD_ $F>]  "fmadd"  [op = $float_op + 7, minus = 0] { rd = (fma rn rm ra) }
            [<FMSUB_ $F>]  "fmsub"  [op = $float_op + 7, minus = 1] { rd = (fma (fneg rn) rm ra) }
            [<FNMADD_ $F>] "fnmadd" [op = $float_op + 8, minus = 0] { rd = (fma (fneg rn) rm (fneg ra)) }
            [<FNMSUB_ $F>] "fnmsub" [op = $float_op + 8, minus = 1] { rd = (fma rn rm (fneg ra)) }
        }
        form [<Unary $F>]: SINGLE (rn: $FPR) -> (rd: $FPR) "{rd}, {rn}" [op = $float_op, low = 0x10] {
            [<FMOV_ $F>]   "fmov"   [code = 0]  { rd = rn }
            [<FABS_ $F>]   "fabs"   [code = 1]  { rd = (fabs rn) }
            [<FNEG_ $F>]   "fneg"   [code = 2]  { rd = (fneg rn) }
            [<FSQRT_ $F>]  "fsqrt"  [code = 3]  { rd = (fsqrt rn) }
            [<FRINTN_ $F>] "frintn" [code = 8]  { rd = (froundeven rn) }
            [<FRINTP_ $F>] "frintp" [code = 9]  { rd = (fceil rn) }
            [<FRINTM_ $F>] "frintm" [code = 10] { rd = (ffloor rn) }
            [<FRINTZ_ $F>] "frintz" [code = 11] { rd = (ftrunc rn) }
            [<FRINTA_ $F>] "frinta" [code = 12] { rd = (fround rn) }
            [<FRINTX_ $F>] "frintx" [code = 14] { rd = (frint rn) }
            [<FRINTI_ $F>] "frinti" [code = 15] { rd = (fnearbyint rn) }
        }
        form [<Compare $F>]: THREE (rn: $FPR, rm: $FPR) -> (f: FLAGS @ NZCV) "{rn}, {rm}" [sf = 0, op = $float_op] {
            [<FCMP_ $F>]   "fcmp"   [low = 8, rd = 0] { f = (float_flags rn rm) }
        }
        form [<CompareZero $F>]: THREE (rn: $FPR) -> (f: FLAGS @ NZCV) "{rn}, #0.0" [sf = 0, op = $float_op, rm = 0] {
            [<FCMPZ_ $F>]  "fcmp"   [low = 8, rd = 8] { f = (float_flags rn 0) }
        }
        form [<Choose $F>]: CHOICE (rn: $FPR, rm: $FPR, f: FLAGS @ NZCV, cond: CONDITION) -> (rd: $FPR)
                "{rd}, {rn}, {rm}, {cond}" [sf = 0, op = $float_op] {
            [<FCSEL_ $F>]  "fcsel"  [low = 3] { rd = (select (flags_hold f cond) rn rm) }
        }
        for WIDTHS[$same_width] {
            form [<Bits $F>]: THREE (rn: $FPR) -> (rd: $GPR) "{rd}, {rn}" [sf = $sf, op = $float_op, low = 0] {
                [<FMOV_ $W _ $F>] "fmov" [rm = 6] { rd = (bitcast rn) }
            }
            form [<FromBits $F>]: THREE (rn: $GPR) -> (rd: $FPR) "{rd}, {rn}" [sf = $sf, op = $float_op, low = 0] {
                [<FMOV_ $F _ $W>] "fmov" [rm = 7] { rd = (bitcast rn) }
            }
        }
    }
}}

family! { instructions! {
    set CONVERSIONS;
    for PRECISIONS[S D] { for WIDTHS {
        form [<Round $W $F>]: THREE (rn: $FPR) -> (rd: $GPR) "{rd}, {rn}" [sf = $sf, op = $float_op, low = 0] {
            [<FCVTNS_ $W _ $F>] "fcvtns" [rm = 0]  { rd = (fptosi_sat (froundeven rn)) }
            [<FCVTAS_ $W _ $F>] "fcvtas" [rm = 4]  { rd = (fptosi_sat (fround rn)) }
            [<FCVTPS_ $W _ $F>] "fcvtps" [rm = 8]  { rd = (fptosi_sat (fceil rn)) }
            [<FCVTMS_ $W _ $F>] "fcvtms" [rm = 16] { rd = (fptosi_sat (ffloor rn)) }
            [<FCVTNU_ $W _ $F>] "fcvtnu" [rm = 1]  { rd = (fptoui_sat (froundeven rn)) }
            [<FCVTAU_ $W _ $F>] "fcvtau" [rm = 5]  { rd = (fptoui_sat (fround rn)) }
            [<FCVTPU_ $W _ $F>] "fcvtpu" [rm = 9]  { rd = (fptoui_sat (fceil rn)) }
            [<FCVTMU_ $W _ $F>] "fcvtmu" [rm = 17] { rd = (fptoui_sat (ffloor rn)) }
            [<FCVTZS_ $W _ $F>] "fcvtzs" [rm = 24] { rd = (fptosi_sat rn) }
            [<FCVTZU_ $W _ $F>] "fcvtzu" [rm = 25] { rd = (fptoui_sat rn) }
        }
        form [<Convert $F $W>]: THREE (rn: $GPR) -> (rd: $FPR) "{rd}, {rn}" [sf = $sf, op = $float_op, low = 0] {
            [<SCVTF_ $F _ $W>]  "scvtf"  [rm = 2]  { rd = (sitofp rn) }
            [<UCVTF_ $F _ $W>]  "ucvtf"  [rm = 3]  { rd = (uitofp rn) }
        }
    }}

    table RESIZINGS {
        TO  FROM  code  operator;
        D   S     5     fpext;
        S   H     4     fpext;
        D   H     5     fpext;
        S   D     4     fptrunc;
        H   S     7     fptrunc;
        H   D     7     fptrunc;
    }
    for RESIZINGS { for PRECISIONS[$FROM] {
        form [<Resize $TO $FROM>]: SINGLE (rn: $FPR) -> (rd: [<FPR_ $TO>]) "{rd}, {rn}" [op = $float_op, low = 0x10] {
            [<FCVT_ $TO _ $FROM>] "fcvt" [code = $code] { rd = ($operator rn) }
        }
    }}

    // This one copies a quadruple, so it is there without NEON too.
    form Merge: THREE (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) "{rd}.16b, {rn}.16b, {rm}.16b" [sf = 0, low = 7] {
        ORR_V "orr" [op = 0x275] { rd = (or rn rm) }
    }
}}

aliases! {
    set FLOAT_ALIASES;
    "mov" "{rd}.16b, {rn}.16b" == (ORR_V rd rn rn);
}
