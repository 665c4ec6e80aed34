//! Singles and doubles in the SSE registers, and the moves of those registers.
//!
//! A conversion to an integer gives the least integer for a NaN, and for a float out of range.

use dagsmith_desc::{instructions, paste};

use super::how::*;
use super::*;
use crate::patterns::MEM;
use crate::registers::*;

macro_rules! scalars {
    ($($set:ident $x:ident $ty:ident $class:ident $prefix:literal $packed:literal $int:ident $ints:ident $size:ident $other:ident $resize:ident
       [$mov:literal $bits:literal $sqrt:literal $min:literal $max:literal $compare:literal $from:literal $to:literal $resized:literal]
       [$($name:ident $text:literal $opcode:literal $op:ident),+];)+) => { paste! {$(
        instructions! {
            set $set;
            form [<Load $x>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (reg: $class) "{@}, %{reg}" [how = L] {
                [<MOV $x _RM>] $mov [op = $prefix | 0x10] { reg = (load.$ty (@MEM b i s d)) }
            }
            form [<Store $x>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: $class) "%{reg}, {@}" [how = L] {
                [<MOV $x _MR>] $mov [op = $prefix | 0x11] { (store.$ty reg (@MEM b i s d)) }
            }
            form [<FromBits $x>]: R (rm: $ints) -> (reg: $class) "%{rm}, %{reg}" [how = $size] {
                [<FROM_BITS_ $x>] $bits [op = 0x660f6e] { reg = (bitcast rm) }
            }
            form [<ToBits $x>]: R (reg: $class) -> (rm: $ints) "%{reg}, %{rm}" [how = $size] {
                [<TO_BITS_ $x>] $bits [op = 0x660f7e] { rm = (bitcast reg) }
            }
            form [<Binary $x>]: R (reg: $class, rm: $class) -> (out: $class = reg) "%{rm}, %{reg}" [how = L] {
                $([<$name $x _RR>] $text [op = $prefix | $opcode] { out = ($op reg rm) })+
                [<MIN $x _RR>] $min [op = $prefix | 0x5d] { out = (select (fsetolt reg rm) reg rm) }
                [<MAX $x _RR>] $max [op = $prefix | 0x5f] { out = (select (fsetogt reg rm) reg rm) }
            }
            form [<BinaryLoad $x>]: M (reg: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (out: $class = reg) "{@}, %{reg}" [how = L] {
                $([<$name $x _RM>] $text [op = $prefix | $opcode] { out = ($op reg (load.$ty (@MEM b i s d))) })+
            }
            form [<Root $x>]: R (rm: $class) -> (reg: $class) "%{rm}, %{reg}" [how = L] {
                [<SQRT $x>] $sqrt [op = $prefix | 0x51] { reg = (fsqrt rm) }
            }
            // Less is the carry, equal is zero, and unordered is both with parity.
            form [<Compare $x>]: R (reg: $class, rm: $class) -> (f: FLAGS @ EFLAGS) "%{rm}, %{reg}" [how = L] {
                [<UCOMI $x>] $compare [op = $packed | 0x2e]
                    { f = (select (fsetuno reg rm) 22 (select (fsetolt reg rm) 2 (select (fsetoeq reg rm) 4 0))) }
            }
            form [<Resize $x>]: R (rm: $class) -> (reg: $other) "%{rm}, %{reg}" [how = L] {
                [<RESIZE_ $x>] $resized [op = $prefix | 0x5a] { reg = ($resize rm) }
            }
            form [<FromLong $x>]: R (rm: GR32) -> (reg: $class) "%{rm}, %{reg}" [how = L] { [<CVTSI2 $x _32>]  $from [op = $prefix | 0x2a] { reg = (sitofp rm) } }
            form [<FromQuad $x>]: R (rm: GR64) -> (reg: $class) "%{rm}, %{reg}" [how = Q] { [<CVTSI2 $x _64>]  $from [op = $prefix | 0x2a] { reg = (sitofp rm) } }
            form [<ToLong $x>]:   R (rm: $class) -> (reg: GR32) "%{rm}, %{reg}" [how = L] { [<CVTT $x 2SI_32>] $to   [op = $prefix | 0x2c] { reg = (select (fsetolt rm (fneg (sitofp.$ty {-1 << 31}))) (fptosi rm) {-1 << 31}) } }
            form [<ToQuad $x>]:   R (rm: $class) -> (reg: GR64) "%{rm}, %{reg}" [how = Q] { [<CVTT $x 2SI_64>] $to   [op = $prefix | 0x2c] { reg = (select (fsetolt rm (fneg (sitofp.$ty {i64::MIN}))) (fptosi rm) {i64::MIN}) } }

            form [<Zero $x>]: pseudo () -> (out: $class) "" [] {
                [<ZERO_ $x>] "" [] { out = (bitcast (trunc.$int 0)) } => (XORPS out out out);
            }
            form [<Logic $x>]: pseudo (x: $class, y: $class) -> (out: $class = x) "" [] {
                [<AND_ $x>] "" [] { out = (bitcast (and (bitcast.$int x) (bitcast.$int y))) } => (ANDPS out x y);
                [<OR_ $x>]  "" [] { out = (bitcast (or (bitcast.$int x) (bitcast.$int y))) }  => (ORPS out x y);
                [<XOR_ $x>] "" [] { out = (bitcast (xor (bitcast.$int x) (bitcast.$int y))) } => (XORPS out x y);
            }
        }
    )+}};
}

scalars! {
    SINGLE SS f32 FR32 0xf30f00 0x000f00 i32 GR32 L FR64 fpext
        ["movss" "movd" "sqrtss" "minss" "maxss" "ucomiss" "cvtsi2ss" "cvttss2si" "cvtss2sd"]
        [ADD "addss" 0x58 fadd, MUL "mulss" 0x59 fmul, SUB "subss" 0x5c fsub, DIV "divss" 0x5e fdiv];
    DOUBLE SD f64 FR64 0xf20f00 0x660f00 i64 GR64 Q FR32 fptrunc
        ["movsd" "movq" "sqrtsd" "minsd" "maxsd" "ucomisd" "cvtsi2sd" "cvttsd2si" "cvtsd2ss"]
        [ADD "addsd" 0x58 fadd, MUL "mulsd" 0x59 fmul, SUB "subsd" 0x5c fsub, DIV "divsd" 0x5e fdiv];
}

instructions! {
    set SSE;
    form MoveWhole: R (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L] {
        MOVAPS_RR "movaps" [op = 0x0f28] { reg = rm }
    }
    form LoadWhole: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (reg: VR) "{@}, %{reg}" [how = L] {
        MOVUPS_RM "movups" [op = 0x0f10] { reg = (load.v128 (@MEM b i s d)) }
    }
    form StoreWhole: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: VR) "%{reg}, {@}" [how = L] {
        MOVUPS_MR "movups" [op = 0x0f11] { (store.v128 reg (@MEM b i s d)) }
    }
    form LogicWhole: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
        ANDPS "andps" [op = 0x0f54] { out = (and reg rm) }
        ORPS  "orps"  [op = 0x0f56] { out = (or reg rm) }
        XORPS "xorps" [op = 0x0f57] { out = (xor reg rm) }
    }
}
