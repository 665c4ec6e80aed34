//! Shifts, rotations and the counting of bits.

use dagsmith_desc::instructions;

use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;
use crate::{BMI, LZCNT, POPCNT};

family! { instructions! {
    set SHIFTS;
    // `digit` is the field `reg`, and `shifted` is `rm` after the operator by `$amount`.
    table OPERATORS {
        OP   op     digit  shifted;
        ROL  "rol"  0      (rotl rm $amount);
        ROR  "ror"  1      (rotr rm $amount);
        SHL  "shl"  4      (shl rm (mod_width $amount));
        SHR  "shr"  5      (srl rm (mod_width $amount));
        SAR  "sar"  7      (sra rm (mod_width $amount));
    }
    for SIZES[32 64] {
        form [<Shift $bits>]: R (rm: $class, imm: UIMM8) -> (out: $class = rm)
                "${imm}, %{rm}" [how = $how, op = 0xc1] clobbers [EFLAGS] {
            let $amount = imm;
            for OPERATORS { [<$OP $bits _RI>] "$op$suffix" [reg = $digit] { out = $shifted } }
        }
        form [<ShiftBy $bits>]: R (rm: $class, n: $class @ RCX) -> (out: $class = rm)
                "%cl, %{rm}" [how = $how, op = 0xd3] clobbers [EFLAGS] {
            let $amount = n;
            for OPERATORS { [<$OP $bits _RR>] "$op$suffix" [reg = $digit] { out = $shifted } }
        }
        form [<Funnel $bits>]: R (rm: $class, reg: $class, imm: UIMM8) -> (out: $class = rm)
                "${imm}, %{reg}, %{rm}" [how = $how] clobbers [EFLAGS] {
            [<SHLD $bits _RI>] "shld$suffix" [op = 0x0fa4] { out = (fshl rm reg imm) }
            [<SHRD $bits _RI>] "shrd$suffix" [op = 0x0fac] { out = (fshr reg rm imm) }
        }
        form [<FunnelBy $bits>]: R (rm: $class, reg: $class, n: $class @ RCX) -> (out: $class = rm)
                "%cl, %{reg}, %{rm}" [how = $how] clobbers [EFLAGS] {
            [<SHLD $bits _RR>] "shld$suffix" [op = 0x0fa5] { out = (fshl rm reg n) }
            [<SHRD $bits _RR>] "shrd$suffix" [op = 0x0fad] { out = (fshr reg rm n) }
        }
        form [<Swap $bits>]: R (rm: $class) -> (out: $class = rm) "%{rm}" [how = $how | IN_OPCODE, reg = 0] {
            [<BSWAP $bits>] "bswap$suffix" [op = 0x0fc8] { out = (bswap rm) }
        }
        // The CPU defines only the carry, so a pattern may read no other flag of these two.
        form [<TestBit $bits>]: R (rm: $class, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, %{rm}" [how = $how] {
            [<BT $bits _RR>] "bt$suffix" [op = 0x0fa3] { f = (select (setne (and (srl rm (mod_width reg)) 1) 0) 2 0) }
        }
        form [<TestNumberedBit $bits>]: R (rm: $class, imm: UIMM8) -> (f: FLAGS @ EFLAGS)
                "${imm}, %{rm}" [how = $how, reg = 4] {
            [<BT $bits _RI>] "bt$suffix" [op = 0x0fba] { f = (select (setne (and (srl rm (mod_width imm)) 1) 0) 2 0) }
        }
    }
    for SIZES[8 16] {
        form [<Shift $bits>]: R (rm: $class, imm: UIMM8) "${imm}, %{rm}" [how = $how_rm, op = 0xc0 | $w] {
            for OPERATORS { [<$OP $bits _RI>] "$op$suffix" [reg = $digit] {} }
        }
        form [<ShiftBy $bits>]: R (rm: $class) "%cl, %{rm}" [how = $how_rm, op = 0xd2 | $w] {
            for OPERATORS { [<$OP $bits _RR>] "$op$suffix" [reg = $digit] {} }
        }
    }
}}

family! { instructions! {
    set BITS;
    form Scan64: R (reg: GR64, rm: GR64) -> (out: GR64 = reg) "%{rm}, %{reg}" [how = Q] clobbers [EFLAGS] {
        BSF64 "bsfq" [op = 0x0fbc] { out = (select (seteq rm 0) reg (cttz rm)) }
        BSR64 "bsrq" [op = 0x0fbd] { out = (select (seteq rm 0) reg (xor (ctlz rm) 63)) }
    }
    // For zero these leave even the upper half as it is.
    form Scan32: R (reg: GR32, rm: GR32) "%{rm}, %{reg}" [how = L] {
        BSF32 "bsfl" [op = 0x0fbc] {}
        BSR32 "bsrl" [op = 0x0fbd] {}
    }
    for SIZES[32 64] {
        form [<Count $bits>]: R (rm: $class) -> (reg: $class) "%{rm}, %{reg}" [how = $how] clobbers [EFLAGS] {
            [<POPCNT $bits>] "popcnt$suffix" [op = 0xf30fb8] where [POPCNT] { reg = (ctpop rm) }
            [<TZCNT $bits>]  "tzcnt$suffix"  [op = 0xf30fbc] where [BMI]    { reg = (cttz rm) }
            [<LZCNT $bits>]  "lzcnt$suffix"  [op = 0xf30fbd] where [LZCNT]  { reg = (ctlz rm) }
        }
    }
}}
