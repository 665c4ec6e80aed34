//! Singles and doubles in the low lane of a vector register. An instruction that writes one takes the
//! other lanes from its first input, and the intrinsics rely on that.

use dagsmith_desc::{aliases, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::features::*;
use crate::registers::*;
use crate::tables::family;

family! {
    // The mnemonic that moves the bits of each format, and its conversion to the other format.
    table CONVERSIONS {
        FORMAT  move_bits  other  other_class  resize   round;
        SS      "movd"     "sd"   FR64         fpext    0x663a0a;
        SD      "movq"     "ss"   FR32         fptrunc  0x663a0b;
    }
    table INTEGERS {
        bits  integers  how  letter  least;
        32    GR32      L    "l"     {-1 << 31};
        64    GR64      Q    "q"     {i64::MIN};
    }
    // An operation on one float. With VEX, the result's other lanes come from one more input.
    table UNARY {
        E    merged              shown           tied;
        VEX  [x: $class in v,]   "%{x}, %{reg}"  [];
        SSE  []                  "%{reg}"        [= x];
    }
    table LOGIC {
        OP   operator;
        AND  and;
        OR   or;
        XOR  xor;
    }
    table PREDICATE_NAMES {
        name     predicate;
        "eq"     0;
        "lt"     1;
        "le"     2;
        "unord"  3;
        "neq"    4;
        "nlt"    5;
        "nle"    6;
        "ord"    7;
    }
    let $needs = SSE2;

    instructions! {
        set FLOATS;
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] { for UNARY[$E] { for SCALARS { for CONVERSIONS[$FORMAT] {
            let $alone = [how = L $no_v] where [$gate];
            let $joined = [how = L] where [$gate];
            form [<Load $FORMAT $E>]: $MF ($address) -> (reg: $class) "{@}, %{reg}" $alone {
                [<$V MOV $FORMAT _RM>] "$vmov$format" [op = $prefix | 0x10] { reg = $loaded }
            }
            form [<Store $FORMAT $E>]: $MF ($address, reg: $class) "%{reg}, {@}" $alone {
                [<$V MOV $FORMAT _MR>] "$vmov$format" [op = $prefix | 0x11] { (store.$ty reg $at) }
            }
            form [<FromBits $FORMAT $E>]: $RF (rm: $int_class) -> (reg: $class) "%{rm}, %{reg}" [how = $int_how $no_v] {
                [<$V FROM_BITS_ $FORMAT>] "$v$move_bits" [op = 0x660f6e] where [$gate] { reg = (bitcast rm) }
            }
            form [<ToBits $FORMAT $E>]: $RF (reg: $class) -> (rm: $int_class) "%{reg}, %{rm}" [how = $int_how $no_v] {
                [<$V TO_BITS_ $FORMAT>] "$v$move_bits" [op = 0x660f7e] where [$gate] { rm = (bitcast reg) }
            }
            form [<Binary $FORMAT $E>]: $RF (x: $class in $first, rm: $class) -> (out: $class $result) "%{rm}, $last" $joined {
                for FLOAT_OPERATORS {
                    [<$V $OP $FORMAT _RR>] "$v$op$format" [op = $prefix | $opcode] { out = ($operator x rm) }
                }
                [<$V MIN $FORMAT _RR>] "$vmin$format" [op = $prefix | 0x5d] { out = (select (fsetolt x rm) x rm) }
                [<$V MAX $FORMAT _RR>] "$vmax$format" [op = $prefix | 0x5f] { out = (select (fsetogt x rm) x rm) }
            }
            form [<BinaryLoad $FORMAT $E>]: $MF (x: $class in $first, $address) -> (out: $class $result) "{@}, $last" $joined {
                for FLOAT_OPERATORS {
                    [<$V $OP $FORMAT _RM>] "$v$op$format" [op = $prefix | $opcode] { out = ($operator x $loaded) }
                }
                [<$V MIN $FORMAT _RM>]    "$vmin$format"        [op = $prefix | 0x5d] {}
                [<$V MAX $FORMAT _RM>]    "$vmax$format"        [op = $prefix | 0x5f] {}
                [<$V SQRT $FORMAT _RM>]   "$vsqrt$format"       [op = $prefix | 0x51] {}
                [<$V RESIZE_ $FORMAT _RM>] "$vcvt$format2$other" [op = $prefix | 0x5a] {}
            }
            form [<Root $FORMAT $E>]: $RF ($merged rm: $class) -> (reg: $class) "%{rm}, $shown" $joined {
                [<$V SQRT $FORMAT>] "$vsqrt$format" [op = $prefix | 0x51] { reg = (fsqrt rm) }
            }
            form [<Resize $FORMAT $E>]: $RF ($merged rm: $class) -> (reg: $other_class) "%{rm}, $shown" $joined {
                [<$V RESIZE_ $FORMAT>] "$vcvt$format2$other" [op = $prefix | 0x5a] { reg = ($resize rm) }
            }
            form [<Compare $FORMAT $E>]: $RF (reg: $class, rm: $class) -> (f: FLAGS @ EFLAGS) "%{rm}, %{reg}" $alone {
                let $x = reg;
                let $y = rm;
                [<$V UCOMI $FORMAT>] "$vucomi$format" [op = $packed | 0x2e] { f = $float_flags }
                [<$V COMI $FORMAT>]  "$vcomi$format"  [op = $packed | 0x2f] { f = $float_flags }
            }
            form [<CompareLoad $FORMAT $E>]: $MF (reg: $class, $address) "{@}, %{reg}" $alone {
                [<$V UCOMI $FORMAT _RM>] "$vucomi$format" [op = $packed | 0x2e] {}
                [<$V COMI $FORMAT _RM>]  "$vcomi$format"  [op = $packed | 0x2f] {}
            }
            form [<WithNumber $FORMAT $E>]: $RF (x: $class in $first, rm: $class, imm: UIMM8) -> (out: $class $result)
                    "${imm}, %{rm}, $last" $joined {
                [<$V CMP $FORMAT>] "$vcmp$format" [op = $prefix | 0xc2] effects [] {}
                [<$V ROUND $FORMAT>] "$vround$format" [op = $round] where [SSE41] {
                    out = (select (and imm 4) (frint rm) (select (and imm 2)
                        (select (and imm 1) (ftrunc rm) (fceil rm))
                        (select (and imm 1) (ffloor rm) (froundeven rm))))
                }
            }
            form [<WithNumberLoad $FORMAT $E>]: $MF (x: $class in $first, $address, imm: UIMM8) -> (out: $class $result)
                    "${imm}, {@}, $last" $joined {
                [<$V CMP $FORMAT _RM>]   "$vcmp$format"   [op = $prefix | 0xc2] {}
                [<$V ROUND $FORMAT _RM>] "$vround$format" [op = $round] where [SSE41] {}
            }
            for INTEGERS {
                form [<FromInteger $FORMAT $bits $E>]: $RF ($merged rm: $integers) -> (reg: $class) "%{rm}, $shown" [how = $how] {
                    [<$V CVTSI2 $FORMAT _ $bits>] "$vcvtsi2$format" [op = $prefix | 0x2a] where [$gate] { reg = (sitofp rm) }
                }
                form [<LoadInteger $FORMAT $bits $E>]: $MF ($merged $address) -> (reg: $class) "{@}, $shown" [how = $how] {
                    [<$V CVTSI2 $FORMAT _ $bits _RM>] "$vcvtsi2$format$letter" [op = $prefix | 0x2a] where [$gate] {}
                }
                form [<ToInteger $FORMAT $bits $E>]: $RF (rm: $class) -> (reg: $integers) "%{rm}, %{reg}" [how = $how $no_v] where [$gate] {
                    let $x = rm;
                    [<$V CVTT $FORMAT 2SI_ $bits>] "$vcvtt$format2si" [op = $prefix | 0x2c] { reg = $truncated }
                    [<$V CVT $FORMAT 2SI_ $bits>]  "$vcvt$format2si"  [op = $prefix | 0x2d] effects [] {}
                }
                form [<LoadToInteger $FORMAT $bits $E>]: $MF ($address) -> (reg: $integers) "{@}, %{reg}" [how = $how $no_v] where [$gate] {
                    [<$V CVTT $FORMAT 2SI_ $bits _RM>] "$vcvtt$format2si" [op = $prefix | 0x2c] {}
                    [<$V CVT $FORMAT 2SI_ $bits _RM>]  "$vcvt$format2si"  [op = $prefix | 0x2d] {}
                }
            }

            form [<Zero $FORMAT $E>]: pseudo () -> (out: $class) "" [] where [$gate] {
                [<$V ZERO_ $FORMAT>] "" [] { out = (bitcast (trunc.$int 0)) } => ([<$V XORPS>] out out out);
            }
            form [<Logic $FORMAT $E>]: pseudo (x: $class, y: $class) -> (out: $class $tied) "" [] where [$gate] {
                for LOGIC {
                    [<$V $OP _ $FORMAT>] "" [] { out = (bitcast ($operator (bitcast.$int x) (bitcast.$int y))) }
                        => ([<$V $OP PS>] out x y);
                }
            }
        }}}}}
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] {
            form [<Estimate $E>]: $RF (x: VR in $first, rm: VR) -> (out: VR $result) "%{rm}, $last" [how = L] where [$gate] {
                [<$V RSQRTSS>] "$vrsqrtss" [op = 0xf30f52] effects [] {}
                [<$V RCPSS>]   "$vrcpss"   [op = 0xf30f53] effects [] {}
            }
        }}
    }

    aliases! {
        set FLOAT_ALIASES;
        for SCALARS { for INTEGERS {
            "cvtsi2$format$letter"   "%{n}, %{x}" => ([<CVTSI2 $FORMAT _ $bits>] x n);
            "cvtt$format2si$letter"  "%{x}, %{n}" => ([<CVTT $FORMAT 2SI_ $bits>] n x);
            "cvt$format2si$letter"   "%{x}, %{n}" => ([<CVT $FORMAT 2SI_ $bits>] n x);
        }}
        "movd" "%{n}, %{x}" => (FROM_BITS_SD x n);
        "movd" "%{x}, %{n}" => (TO_BITS_SD n x);
        for PREDICATE_NAMES {
            for PACKED  { "cmp$name$format" "%{y}, %{x}" => ([<CMP $FORMAT>] x x y $predicate); }
            for SCALARS { "cmp$name$format" "%{y}, %{x}" => ([<CMP $FORMAT>] x x y $predicate); }
        }
        "sha256rnds2" "%{y}, %{x}" => (SHA256RNDS2 x x y [XMM0]);
        "pblendvb"    "%{y}, %{x}" => (PBLENDVB x x y [XMM0]);
        "blendvps"    "%{y}, %{x}" => (BLENDVPS x x y [XMM0]);
        "blendvpd"    "%{y}, %{x}" => (BLENDVPD x x y [XMM0]);
    }
}

family! { instructions! {
    set FUSED where [FMA];
    // The digits of a mnemonic number the operands in the order in which they are multiplied and added.
    // The first order keeps a sum in its register, so it is the one that is selected.
    table ORDERS {
        order  code  a    b     c;
        231    0xb0  v    [$y]  reg;
        213    0xa0  v    reg   [$y];
        132    0x90  reg  [$y]  v;
    }
    table SIGNS {
        OP     op       low  value;
        MADD   "madd"   0x8  (fma $suffix $a $b $c);
        MSUB   "msub"   0xa  (fma $suffix $a $b (fneg $suffix $c));
        NMADD  "nmadd"  0xc  (fma $suffix (fneg $suffix $a) $b $c);
        NMSUB  "nmsub"  0xe  (fma $suffix (fneg $suffix $a) $b (fneg $suffix $c));
    }
    // A scalar's opcode is one more than a vector's.
    table SHAPES {
        NAME  format  class  ty    suffix    how       scalar;
        SS    "ss"    FR32   f32   []        L         1;
        SD    "sd"    FR64   f64   []        Q         1;
        PS    "ps"    VR     v128  [.v4f32]  L         0;
        PD    "pd"    VR     v128  [.v2f64]  Q         0;
        PS_Y  "ps"    YR     v256  [.v4f32]  WIDE      0;
        PD_Y  "pd"    YR     v256  [.v2f64]  [WIDE | Q]  0;
    }
    let $rows = for ORDERS { for SIGNS {
        [<VF $OP $order $NAME $FROM>] "vf$op$order$format" [op = 0x663800 | $code | $low | $scalar] { out = $value }
    }};
    let $alternating = for ORDERS {
        [<VFMADDSUB $order $NAME $FROM>] "vfmaddsub$order$format" [op = 0x663806 | $code] effects [$touches] {}
        [<VFMSUBADD $order $NAME $FROM>] "vfmsubadd$order$format" [op = 0x663807 | $code] effects [$touches] {}
    };
    let $forms = for SOURCES[register] {
        form [<$F $NAME>]: V (reg: $class, v: $class, rm: $class) -> (out: $class = reg) "%{rm}, %{v}, %{reg}" [how = $how] {
            $all
        }
    } for SOURCES[memory] {
        form [<$F Load $NAME>]: VM (reg: $class, v: $class, $address) -> (out: $class = reg) "{@}, %{v}, %{reg}" [how = $how] {
            $all
        }
    };
    table SOURCES {
        source    FROM   y          touches;
        register  []     rm         [];
        memory    [_RM]  [$loaded]  [LOADS];
    }
    for SHAPES { let $F = Fused; let $all = $rows; $forms }
    for SHAPES[PS PD PS_Y PD_Y] { let $F = Alternating; let $all = $alternating; $forms }
}}
