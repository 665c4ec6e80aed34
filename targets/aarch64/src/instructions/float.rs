//! Scalar floats: singles and doubles, and conversions to and from halves.

use dagsmith_desc::{aliases, formats, instructions, paste};

use super::{CHOICE, FOUR, THREE};
use crate::immediates::CONDITION;
use crate::registers::*;

formats! {
    /// An operation on one float.
    SINGLE: 32 { op[31:21] code[20:15] low[14:10] rn[9:5] rd[4:0] }
}

/// The instructions on a float class, given the field `op` that most of them have.
macro_rules! floats {
    ($($f:ident $op:tt $w:ident $sf:tt;)+) => { paste! { instructions! {
        set FLOAT;
        $(form [<Binary $f>]: THREE (rn: [<FPR_ $f>], rm: [<FPR_ $f>]) -> (rd: [<FPR_ $f>]) "{rd}, {rn}, {rm}" [sf = 0, op = $op] {
            [<FMUL_ $f>]   "fmul"   [low = 0x02] { rd = (fmul rn rm) }
            [<FDIV_ $f>]   "fdiv"   [low = 0x06] { rd = (fdiv rn rm) }
            [<FADD_ $f>]   "fadd"   [low = 0x0a] { rd = (fadd rn rm) }
            [<FSUB_ $f>]   "fsub"   [low = 0x0e] { rd = (fsub rn rm) }
            [<FMAX_ $f>]   "fmax"   [low = 0x12] { rd = (fmaximum rn rm) }
            [<FMIN_ $f>]   "fmin"   [low = 0x16] { rd = (fminimum rn rm) }
            [<FMAXNM_ $f>] "fmaxnm" [low = 0x1a] { rd = (fmaxnum rn rm) }
            [<FMINNM_ $f>] "fminnm" [low = 0x1e] { rd = (fminnum rn rm) }
            [<FNMUL_ $f>]  "fnmul"  [low = 0x22] { rd = (fneg (fmul rn rm)) }
        }
        form [<Fused $f>]: FOUR (rn: [<FPR_ $f>], rm: [<FPR_ $f>], ra: [<FPR_ $f>]) -> (rd: [<FPR_ $f>]) "{rd}, {rn}, {rm}, {ra}" [sf = 0] {
            [<FMADD_ $f>]  "fmadd"  [op = $op + 7, minus = 0] { rd = (fma rn rm ra) }
            [<FMSUB_ $f>]  "fmsub"  [op = $op + 7, minus = 1] { rd = (fma (fneg rn) rm ra) }
            [<FNMADD_ $f>] "fnmadd" [op = $op + 8, minus = 0] { rd = (fma (fneg rn) rm (fneg ra)) }
            [<FNMSUB_ $f>] "fnmsub" [op = $op + 8, minus = 1] { rd = (fma rn rm (fneg ra)) }
        }
        form [<Unary $f>]: SINGLE (rn: [<FPR_ $f>]) -> (rd: [<FPR_ $f>]) "{rd}, {rn}" [op = $op, low = 0x10] {
            [<FMOV_ $f>]   "fmov"   [code = 0]  { rd = rn }
            [<FABS_ $f>]   "fabs"   [code = 1]  { rd = (fabs rn) }
            [<FNEG_ $f>]   "fneg"   [code = 2]  { rd = (fneg rn) }
            [<FSQRT_ $f>]  "fsqrt"  [code = 3]  { rd = (fsqrt rn) }
            [<FRINTN_ $f>] "frintn" [code = 8]  { rd = (froundeven rn) }
            [<FRINTP_ $f>] "frintp" [code = 9]  { rd = (fceil rn) }
            [<FRINTM_ $f>] "frintm" [code = 10] { rd = (ffloor rn) }
            [<FRINTZ_ $f>] "frintz" [code = 11] { rd = (ftrunc rn) }
            [<FRINTA_ $f>] "frinta" [code = 12] { rd = (fround rn) }
            [<FRINTX_ $f>] "frintx" [code = 14] { rd = (frint rn) }
            [<FRINTI_ $f>] "frinti" [code = 15] { rd = (fnearbyint rn) }
        }
        form [<Compare $f>]: THREE (rn: [<FPR_ $f>], rm: [<FPR_ $f>]) -> (f: FLAGS @ NZCV) "{rn}, {rm}" [sf = 0, op = $op, low = 8] {
            [<FCMP_ $f>]   "fcmp"   [rd = 0] { f = (float_flags rn rm) }
        }
        form [<CompareZero $f>]: THREE (rn: [<FPR_ $f>]) -> (f: FLAGS @ NZCV) "{rn}, #0.0" [sf = 0, op = $op, low = 8, rm = 0] {
            [<FCMPZ_ $f>]  "fcmp"   [rd = 8] { f = (float_flags rn 0) }
        }
        form [<Choose $f>]: CHOICE (rn: [<FPR_ $f>], rm: [<FPR_ $f>], f: FLAGS @ NZCV, cond: CONDITION) -> (rd: [<FPR_ $f>])
                "{rd}, {rn}, {rm}, {cond}" [sf = 0, op = $op] {
            [<FCSEL_ $f>]  "fcsel"  [low = 3] { rd = (select (flags_hold f cond) rn rm) }
        }
        form [<Bits $f>]: THREE (rn: [<FPR_ $f>]) -> (rd: [<GPR_ $w>]) "{rd}, {rn}" [sf = $sf, op = $op, low = 0] {
            [<FMOV_ $w _ $f>] "fmov" [rm = 6] { rd = (bitcast rn) }
        }
        form [<FromBits $f>]: THREE (rn: [<GPR_ $w>]) -> (rd: [<FPR_ $f>]) "{rd}, {rn}" [sf = $sf, op = $op, low = 0] {
            [<FMOV_ $f _ $w>] "fmov" [rm = 7] { rd = (bitcast rn) }
        })+
    }}};
}
floats! { S 0xf1 W 0; D 0xf3 X 1; }

/// The conversions between a float class and an integer class.
macro_rules! conversions {
    ($($f:ident $op:tt $w:ident $sf:tt;)+) => { paste! { instructions! {
        set CONVERSIONS;
        $(form [<Round $w $f>]: THREE (rn: [<FPR_ $f>]) -> (rd: [<GPR_ $w>]) "{rd}, {rn}" [sf = $sf, op = $op, low = 0] {
            [<FCVTNS_ $w _ $f>] "fcvtns" [rm = 0]  { rd = (fptosi_sat (froundeven rn)) }
            [<FCVTAS_ $w _ $f>] "fcvtas" [rm = 4]  { rd = (fptosi_sat (fround rn)) }
            [<FCVTPS_ $w _ $f>] "fcvtps" [rm = 8]  { rd = (fptosi_sat (fceil rn)) }
            [<FCVTMS_ $w _ $f>] "fcvtms" [rm = 16] { rd = (fptosi_sat (ffloor rn)) }
            [<FCVTZS_ $w _ $f>] "fcvtzs" [rm = 24] { rd = (fptosi_sat rn) }
            [<FCVTZU_ $w _ $f>] "fcvtzu" [rm = 25] { rd = (fptoui_sat rn) }
        }
        form [<Convert $f $w>]: THREE (rn: [<GPR_ $w>]) -> (rd: [<FPR_ $f>]) "{rd}, {rn}" [sf = $sf, op = $op, low = 0] {
            [<SCVTF_ $f _ $w>]  "scvtf"  [rm = 2]  { rd = (sitofp rn) }
            [<UCVTF_ $f _ $w>]  "ucvtf"  [rm = 3]  { rd = (uitofp rn) }
        })+
    }}};
}
conversions! { S 0xf1 W 0; S 0xf1 X 1; D 0xf3 W 0; D 0xf3 X 1; }

macro_rules! precisions {
    ($($to:ident $code:tt $how:ident $from:ident $op:tt;)+) => { paste! { instructions! {
        set PRECISIONS;
        $(form [<Precision $to $from>]: SINGLE (rn: [<FPR_ $from>]) -> (rd: [<FPR_ $to>]) "{rd}, {rn}" [op = $op, low = 0x10] {
            [<FCVT_ $to _ $from>] "fcvt" [code = $code] { rd = ($how rn) }
        })+
        form Merge: THREE (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) "{rd}.16b, {rn}.16b, {rm}.16b" [sf = 0, low = 7] {
            ORR_V "orr" [op = 0x275] { rd = (or rn rm) }
        }
    }}};
}
precisions! {
    D 5 fpext   S 0xf1;  S 4 fpext   H 0xf7;  D 5 fpext   H 0xf7;
    S 4 fptrunc D 0xf3;  H 7 fptrunc S 0xf1;  H 7 fptrunc D 0xf3;
}

aliases! {
    set FLOAT_ALIASES;
    "mov" "{rd}.16b, {rn}.16b" == (ORR_V rd rn rn);
}
