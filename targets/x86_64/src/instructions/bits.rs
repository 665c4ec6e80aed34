//! Shifts, rotations and the counting of bits.

use dagsmith_desc::{aliases, instructions, paste};

use super::how::*;
use super::*;
use crate::registers::*;
use crate::{BMI, LZCNT, POPCNT};

macro_rules! shifts {
    ($($n:literal $class:ident $how:ident $rol:literal $ror:literal $shl:literal $shr:literal $sar:literal $shld:literal $shrd:literal $bswap:literal $bt:literal;)+) => { paste! {$(
        instructions! {
            set [<SHIFTS $n>];
            form [<Shift $n>]: R (rm: $class, imm: UIMM8) -> (out: $class = rm) "${imm}, %{rm}" [how = $how, op = 0xc1] clobbers [EFLAGS] {
                [<ROL $n _RI>] $rol [reg = 0] { out = (rotl rm imm) }
                [<ROR $n _RI>] $ror [reg = 1] { out = (rotr rm imm) }
                [<SHL $n _RI>] $shl [reg = 4] { out = (shl rm (mod_width imm)) }
                [<SHR $n _RI>] $shr [reg = 5] { out = (srl rm (mod_width imm)) }
                [<SAR $n _RI>] $sar [reg = 7] { out = (sra rm (mod_width imm)) }
            }
            form [<ShiftBy $n>]: R (rm: $class, n: $class @ RCX) -> (out: $class = rm) "%cl, %{rm}" [how = $how, op = 0xd3] clobbers [EFLAGS] {
                [<ROL $n _RR>] $rol [reg = 0] { out = (rotl rm n) }
                [<ROR $n _RR>] $ror [reg = 1] { out = (rotr rm n) }
                [<SHL $n _RR>] $shl [reg = 4] { out = (shl rm (mod_width n)) }
                [<SHR $n _RR>] $shr [reg = 5] { out = (srl rm (mod_width n)) }
                [<SAR $n _RR>] $sar [reg = 7] { out = (sra rm (mod_width n)) }
            }
            form [<Funnel $n>]: R (rm: $class, reg: $class, imm: UIMM8) -> (out: $class = rm) "${imm}, %{reg}, %{rm}" [how = $how] clobbers [EFLAGS] {
                [<SHLD $n _RI>] $shld [op = 0x0fa4] { out = (fshl rm reg imm) }
                [<SHRD $n _RI>] $shrd [op = 0x0fac] { out = (fshr reg rm imm) }
            }
            form [<FunnelBy $n>]: R (rm: $class, reg: $class, n: $class @ RCX) -> (out: $class = rm) "%cl, %{reg}, %{rm}" [how = $how] clobbers [EFLAGS] {
                [<SHLD $n _RR>] $shld [op = 0x0fa5] { out = (fshl rm reg n) }
                [<SHRD $n _RR>] $shrd [op = 0x0fad] { out = (fshr reg rm n) }
            }
            form [<Swap $n>]: R (rm: $class) -> (out: $class = rm) "%{rm}" [how = $how | IN_OPCODE, reg = 0] {
                [<BSWAP $n>] $bswap [op = 0x0fc8] { out = (bswap rm) }
            }
            // The CPU defines only the carry.
            form [<TestBit $n>]: R (rm: $class, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, %{rm}" [how = $how] {
                [<BT $n _RR>] $bt [op = 0x0fa3] { f = (select (setne (and (srl rm (mod_width reg)) 1) 0) 2 0) }
            }
            form [<TestNumberedBit $n>]: R (rm: $class, imm: UIMM8) -> (f: FLAGS @ EFLAGS) "${imm}, %{rm}" [how = $how, reg = 4] {
                [<BT $n _RI>] $bt [op = 0x0fba] { f = (select (setne (and (srl rm (mod_width imm)) 1) 0) 2 0) }
            }
        }
    )+}};
}

shifts! {
    32 GR32 L "roll" "rorl" "shll" "shrl" "sarl" "shldl" "shrdl" "bswapl" "btl";
    64 GR64 Q "rolq" "rorq" "shlq" "shrq" "sarq" "shldq" "shrdq" "bswapq" "btq";
}

macro_rules! narrow_shifts {
    ($($n:literal $class:ident $how:ident $wide:literal $($name:ident $text:literal $digit:literal),+;)+) => { paste! {$(
        instructions! {
            set [<NARROW_SHIFTS $n>];
            form [<Shift $n>]: R (rm: $class, imm: UIMM8) "${imm}, %{rm}" [how = $how, op = 0xc0 | $wide] {
                $([<$name $n _RI>] $text [reg = $digit] {})+
            }
            form [<ShiftBy $n>]: R (rm: $class) "%cl, %{rm}" [how = $how, op = 0xd2 | $wide] {
                $([<$name $n _RR>] $text [reg = $digit] {})+
            }
        }
    )+}};
}

narrow_shifts! {
    8  GR8  BYTE_RM 0 ROL "rolb" 0, ROR "rorb" 1, SHL "shlb" 4, SHR "shrb" 5, SAR "sarb" 7;
    16 GR16 W       1 ROL "rolw" 0, ROR "rorw" 1, SHL "shlw" 4, SHR "shrw" 5, SAR "sarw" 7;
}

instructions! {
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
    form Count32: R (rm: GR32) -> (reg: GR32) "%{rm}, %{reg}" [how = L] clobbers [EFLAGS] {
        POPCNT32 "popcntl" [op = 0xf30fb8] where [POPCNT] { reg = (ctpop rm) }
        TZCNT32  "tzcntl"  [op = 0xf30fbc] where [BMI]    { reg = (cttz rm) }
        LZCNT32  "lzcntl"  [op = 0xf30fbd] where [LZCNT]  { reg = (ctlz rm) }
    }
    form Count64: R (rm: GR64) -> (reg: GR64) "%{rm}, %{reg}" [how = Q] clobbers [EFLAGS] {
        POPCNT64 "popcntq" [op = 0xf30fb8] where [POPCNT] { reg = (ctpop rm) }
        TZCNT64  "tzcntq"  [op = 0xf30fbc] where [BMI]    { reg = (cttz rm) }
        LZCNT64  "lzcntq"  [op = 0xf30fbd] where [LZCNT]  { reg = (ctlz rm) }
    }
}

aliases! {
    set SHIFT_ALIASES;
    "sall" "${n}, %{r}" => (SHL32_RI r r n);
    "salq" "${n}, %{r}" => (SHL64_RI r r n);
    "sall" "%cl, %{r}"  => (SHL32_RR r r [RCX]);
    "salq" "%cl, %{r}"  => (SHL64_RR r r [RCX]);
    "shll" "%{r}"       => (SHL32_RI r r 1);
    "shlq" "%{r}"       => (SHL64_RI r r 1);
    "shrl" "%{r}"       => (SHR32_RI r r 1);
    "shrq" "%{r}"       => (SHR64_RI r r 1);
    "sarl" "%{r}"       => (SAR32_RI r r 1);
    "sarq" "%{r}"       => (SAR64_RI r r 1);
}
