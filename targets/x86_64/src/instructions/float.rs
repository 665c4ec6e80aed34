//! Singles and doubles in the SSE registers, and the moves of those registers.

use dagsmith_desc::instructions;

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

family! { instructions! {
    set FLOATS;
    // The mnemonic that moves the bits of each format, and its conversion to the other format.
    table CONVERSIONS {
        FORMAT  move_bits  other  other_class  resize;
        SS      "movd"     "sd"   FR64         fpext;
        SD      "movq"     "ss"   FR32         fptrunc;
    }
    table INTEGERS {
        bits  integers  how  least;
        32    GR32      L    {-1 << 31};
        64    GR64      Q    {i64::MIN};
    }
    for SCALARS { for CONVERSIONS[$FORMAT] {
        form [<Load $FORMAT>]: M ($address) -> (reg: $class) "{@}, %{reg}" [how = L] {
            [<MOV $FORMAT _RM>] "mov$format" [op = $prefix | 0x10] { reg = $loaded }
        }
        form [<Store $FORMAT>]: M ($address, reg: $class) "%{reg}, {@}" [how = L] {
            [<MOV $FORMAT _MR>] "mov$format" [op = $prefix | 0x11] { (store.$ty reg $at) }
        }
        form [<FromBits $FORMAT>]: R (rm: $int_class) -> (reg: $class) "%{rm}, %{reg}" [how = $int_how] {
            [<FROM_BITS_ $FORMAT>] $move_bits [op = 0x660f6e] { reg = (bitcast rm) }
        }
        form [<ToBits $FORMAT>]: R (reg: $class) -> (rm: $int_class) "%{reg}, %{rm}" [how = $int_how] {
            [<TO_BITS_ $FORMAT>] $move_bits [op = 0x660f7e] { rm = (bitcast reg) }
        }
        form [<Binary $FORMAT>]: R (reg: $class, rm: $class) -> (out: $class = reg) "%{rm}, %{reg}" [how = L] {
            for FLOAT_OPERATORS {
                [<$OP $FORMAT _RR>] "$op$format" [op = $prefix | $opcode] { out = ($operator reg rm) }
            }
            [<MIN $FORMAT _RR>] "min$format" [op = $prefix | 0x5d] { out = (select (fsetolt reg rm) reg rm) }
            [<MAX $FORMAT _RR>] "max$format" [op = $prefix | 0x5f] { out = (select (fsetogt reg rm) reg rm) }
        }
        form [<BinaryLoad $FORMAT>]: M (reg: $class, $address) -> (out: $class = reg) "{@}, %{reg}" [how = L] {
            for FLOAT_OPERATORS {
                [<$OP $FORMAT _RM>] "$op$format" [op = $prefix | $opcode] { out = ($operator reg $loaded) }
            }
        }
        form [<Root $FORMAT>]: R (rm: $class) -> (reg: $class) "%{rm}, %{reg}" [how = L] {
            [<SQRT $FORMAT>] "sqrt$format" [op = $prefix | 0x51] { reg = (fsqrt rm) }
        }
        form [<Compare $FORMAT>]: R (reg: $class, rm: $class) -> (f: FLAGS @ EFLAGS) "%{rm}, %{reg}" [how = L] {
            let $x = reg;
            let $y = rm;
            [<UCOMI $FORMAT>] "ucomi$format" [op = $packed | 0x2e] { f = $float_flags }
        }
        form [<Resize $FORMAT>]: R (rm: $class) -> (reg: $other_class) "%{rm}, %{reg}" [how = L] {
            [<RESIZE_ $FORMAT>] "cvt$format2$other" [op = $prefix | 0x5a] { reg = ($resize rm) }
        }
        for INTEGERS {
            form [<FromInteger $FORMAT $bits>]: R (rm: $integers) -> (reg: $class) "%{rm}, %{reg}" [how = $how] {
                [<CVTSI2 $FORMAT _ $bits>] "cvtsi2$format" [op = $prefix | 0x2a] { reg = (sitofp rm) }
            }
        }
        for INTEGERS {
            form [<ToInteger $FORMAT $bits>]: R (rm: $class) -> (reg: $integers) "%{rm}, %{reg}" [how = $how] {
                let $x = rm;
                [<CVTT $FORMAT 2SI_ $bits>] "cvtt$format2si" [op = $prefix | 0x2c] { reg = $truncated }
            }
        }

        form [<Zero $FORMAT>]: pseudo () -> (out: $class) "" [] {
            [<ZERO_ $FORMAT>] "" [] { out = (bitcast (trunc.$int 0)) } => (XORPS out out out);
        }
        form [<Logic $FORMAT>]: pseudo (x: $class, y: $class) -> (out: $class = x) "" [] {
            [<AND_ $FORMAT>] "" [] { out = (bitcast (and (bitcast.$int x) (bitcast.$int y))) } => (ANDPS out x y);
            [<OR_ $FORMAT>]  "" [] { out = (bitcast (or (bitcast.$int x) (bitcast.$int y))) }  => (ORPS out x y);
            [<XOR_ $FORMAT>] "" [] { out = (bitcast (xor (bitcast.$int x) (bitcast.$int y))) } => (XORPS out x y);
        }
    }}
}}

family! { instructions! {
    set SSE;
    form MoveWhole: R (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L] {
        MOVAPS_RR "movaps" [op = 0x0f28] { reg = rm }
    }
    form LoadWhole: M ($address) -> (reg: VR) "{@}, %{reg}" [how = L] {
        MOVUPS_RM "movups" [op = 0x0f10] { reg = (load.v128 $at) }
    }
    form StoreWhole: M ($address, reg: VR) "%{reg}, {@}" [how = L] {
        MOVUPS_MR "movups" [op = 0x0f11] { (store.v128 reg $at) }
    }
    form LogicWhole: R (reg: VR, rm: VR) -> (out: VR = reg) "%{rm}, %{reg}" [how = L] {
        ANDPS "andps" [op = 0x0f54] { out = (and reg rm) }
        ORPS  "orps"  [op = 0x0f56] { out = (or reg rm) }
        XORPS "xorps" [op = 0x0f57] { out = (xor reg rm) }
    }
}}
