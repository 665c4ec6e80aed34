//! Loads and stores. Each kind of access has the same ten ways to name its address.

#![allow(clippy::unusual_byte_groupings, reason = "the groups are the fields size, V and opc")]

use dagsmith_desc::{ImmKind, Inst, address_mode, aliases, formats, instructions, paste};

use super::{ADDU_X, ADRP};
use crate::immediates::{SIMM9, steps};
use crate::object::{LO12, PLAIN, is_near};
use crate::registers::*;

formats! {
    /// An access with a signed offset.
    UNSCALED: 32 { kind[31:30, 26, 23:22] op[29:27, 25:24, 21] offset[20:12] mode[11:10]                    rn[9:5] rt[4:0] }
    /// An access with an index.
    INDEXED:  32 { kind[31:30, 26, 23:22] op[29:27, 25:24, 21] rm[20:16] option[15:13] scale[12] mode[11:10] rn[9:5] rt[4:0] }
    /// An access to two registers.
    PAIR:     32 { kind[31:30, 26, 22] op[29:27, 25] mode[24:23] offset[21:15] rt2[14:10]                    rn[9:5] rt[4:0] }
}

/// What depends on the size of an access: its offsets, and a format that has relocations of its own.
macro_rules! sizes {
    ($($size:tt $log:tt,)+) => { paste! {$(
        formats! {
            /// An access with an offset that is a multiple of its size.
            [<SCALED $size>]: 32 { kind[31:30, 26, 23:22] op[29:27, 25:24] offset[21:10] rn[9:5] rt[4:0] }
        }
        pub(crate) static [<OFFSET $size>]: ImmKind = ImmKind::unsigned(12).scaled($log);
        static [<SCALE $size>]: ImmKind = steps!(1, 1 from $log by 1 at 1);
        address_mode! {
            /// A register plus up to 4,095 times the size.
            [<MEMORY $size>](base: BASE_X, offset: [<OFFSET $size>]) = (add base offset);
            register(p: BASE_X)                    p                                        => p, 0;
            offset(p: BASE_X, c: [<OFFSET $size>]) (add p c)                                => p, c;
            far_offset(p: BASE_X, c: CONSTANT)     (add p c) if holds(c >= 4096 * $size)    => (ADDU_X p {c >> 12}), {c & 0xfff};
            global(s: SYMBOL)                      (global_address s) if aligned($size)     => (ADRP (%PLAIN s)), (%LO12 s);
            global_offset(s: SYMBOL, c: CONSTANT)  (add (global_address s) c) if one_use() && aligned($size) && is_near(c, $size)
                => (ADRP (%PLAIN s c)), (%LO12 s c);
        }
    )+}};
}
sizes! { 1 0, 2 1, 4 2, 8 3, 16 4, }

address_mode! {
    /// A register plus nine signed bits.
    NEARBY(base: BASE_X, offset: SIMM9) = (add base offset);
    offset(p: BASE_X, c: SIMM9) (add p c) => p, c;
}

/// The instructions of one kind of access that take an offset.
#[derive(Debug)]
pub(crate) struct Access {
    pub scaled: &'static Inst,
    pub unscaled: &'static Inst,
    /// Those that add the offset to the base, before the access and after it.
    pub stepping: [&'static Inst; 2],
}

/// A row is `NAME "scaled" "unscaled" size kind [stored] operator.type [loaded]`.
macro_rules! accesses {
    ($($name:ident $scaled:tt $unscaled:tt $size:tt $kind:tt [$($in:ident: $from:ident)?] $op:ident.$ty:ident [$($out:ident: $to:ident)?])+) => { paste! {
        instructions! {
            set ACCESSING;
            $(form [<Scaled $name>]: [<SCALED $size>] ($($in: $from,)? rn: BASE_X, offset: [<OFFSET $size>]) -> ($($out: $to)?)
                    "{rt}, [{rn}, #{offset}]" [kind = $kind, op = 0x1d] {
                $name $scaled [] { $($out =)? ($op.$ty $($in)? (@[<MEMORY $size>] rn offset)) }
            }
            form [<Unscaled $name>]: UNSCALED ($($in: $from,)? rn: BASE_X, offset: SIMM9) -> ($($out: $to)?)
                    "{rt}, [{rn}, #{offset}]" [kind = $kind, op = 0x38, mode = 0] {
                [<$name _UNSCALED>] $unscaled [] { $($out =)? ($op.$ty $($in)? (@NEARBY rn offset)) }
            }
            form [<Pre $name>]: UNSCALED ($($in: $from,)? rn: BASE_X, offset: SIMM9) -> ($($out: $to,)? next: BASE_X = rn)
                    "{rt}, [{rn}, #{offset}]!" [kind = $kind, op = 0x38, mode = 3] {
                [<$name _PRE>] $scaled [] effects [FUSED] { $($out =)? ($op.$ty $($in)? (add rn offset)); next = (add rn offset) }
            }
            form [<Post $name>]: UNSCALED ($($in: $from,)? rn: BASE_X, offset: SIMM9) -> ($($out: $to,)? next: BASE_X = rn)
                    "{rt}, [{rn}], #{offset}" [kind = $kind, op = 0x38, mode = 1] {
                [<$name _POST>] $scaled [] effects [FUSED] { $($out =)? ($op.$ty $($in)? rn); next = (add rn offset) }
            }
            form [<Index $name>]: INDEXED ($($in: $from,)? rn: BASE_X, rm: GPR_X) -> ($($out: $to)?)
                    "{rt}, [{rn}, {rm}]" [kind = $kind, op = 0x39, mode = 2, option = 3, scale = 0] {
                [<$name _INDEX>] $scaled [] { $($out =)? ($op.$ty $($in)? (add rn rm)) }
            }
            form [<Uxtw $name>]: INDEXED ($($in: $from,)? rn: BASE_X, rm: GPR_W) -> ($($out: $to)?)
                    "{rt}, [{rn}, {rm}, uxtw]" [kind = $kind, op = 0x39, mode = 2, option = 2, scale = 0] {
                [<$name _UXTW>] $scaled [] { $($out =)? ($op.$ty $($in)? (add rn (zext rm))) }
            }
            form [<Sxtw $name>]: INDEXED ($($in: $from,)? rn: BASE_X, rm: GPR_W) -> ($($out: $to)?)
                    "{rt}, [{rn}, {rm}, sxtw]" [kind = $kind, op = 0x39, mode = 2, option = 6, scale = 0] {
                [<$name _SXTW>] $scaled [] { $($out =)? ($op.$ty $($in)? (add rn (sext rm))) }
            }
            form [<Element $name>]: INDEXED ($($in: $from,)? rn: BASE_X, rm: GPR_X, scale: [<SCALE $size>]) -> ($($out: $to)?)
                    "{rt}, [{rn}, {rm}, lsl #{scale}]" [kind = $kind, op = 0x39, mode = 2, option = 3] {
                [<$name _ELEMENT>] $scaled [] { $($out =)? ($op.$ty $($in)? (add rn (shl rm scale))) }
            }
            form [<UxtwElement $name>]: INDEXED ($($in: $from,)? rn: BASE_X, rm: GPR_W, scale: [<SCALE $size>]) -> ($($out: $to)?)
                    "{rt}, [{rn}, {rm}, uxtw #{scale}]" [kind = $kind, op = 0x39, mode = 2, option = 2] {
                [<$name _UXTW_ELEMENT>] $scaled [] { $($out =)? ($op.$ty $($in)? (add rn (shl (zext rm) scale))) }
            }
            form [<SxtwElement $name>]: INDEXED ($($in: $from,)? rn: BASE_X, rm: GPR_W, scale: [<SCALE $size>]) -> ($($out: $to)?)
                    "{rt}, [{rn}, {rm}, sxtw #{scale}]" [kind = $kind, op = 0x39, mode = 2, option = 6] {
                [<$name _SXTW_ELEMENT>] $scaled [] { $($out =)? ($op.$ty $($in)? (add rn (shl (sext rm) scale))) }
            })+
        }

        aliases! {
            set ACCESS_ALIASES;
            $($scaled   "{rt}, [{rn}]"            == ($name rt rn 0);
              $unscaled "{rt}, [{rn}]"            == ([<$name _UNSCALED>] rt rn 0);
              $scaled   "{rt}, [{rn}, #{offset}]" => ([<$name _UNSCALED>] rt rn offset);)+
        }

        pub(crate) static ACCESSES: &[Access] =
            &[$(Access { scaled: &$name, unscaled: &[<$name _UNSCALED>], stepping: [&[<$name _PRE>], &[<$name _POST>]] }),+];
    }};
}
accesses! {
    LDR_X   "ldr"   "ldur"   8  0b11_0_01 []            load.i64     [rt: GPR_X]
    STR_X   "str"   "stur"   8  0b11_0_00 [rt: GPR_X]   store.i64    []
    LDR_W   "ldr"   "ldur"   4  0b10_0_01 []            zextload.i32 [rt: GPR_LOW]
    STR_W   "str"   "stur"   4  0b10_0_00 [rt: GPR_LOW] store.i32    []
    LDRB    "ldrb"  "ldurb"  1  0b00_0_01 []            zextload.i8  [rt: GPR_LOW]
    STRB    "strb"  "sturb"  1  0b00_0_00 [rt: GPR_LOW] store.i8     []
    LDRH    "ldrh"  "ldurh"  2  0b01_0_01 []            zextload.i16 [rt: GPR_LOW]
    STRH    "strh"  "sturh"  2  0b01_0_00 [rt: GPR_LOW] store.i16    []
    LDRSB_W "ldrsb" "ldursb" 1  0b00_0_11 []            sextload.i8  [rt: GPR_W]
    LDRSB_X "ldrsb" "ldursb" 1  0b00_0_10 []            sextload.i8  [rt: GPR_X]
    LDRSH_W "ldrsh" "ldursh" 2  0b01_0_11 []            sextload.i16 [rt: GPR_W]
    LDRSH_X "ldrsh" "ldursh" 2  0b01_0_10 []            sextload.i16 [rt: GPR_X]
    LDRSW   "ldrsw" "ldursw" 4  0b10_0_10 []            sextload.i32 [rt: GPR_X]
    LDR_H   "ldr"   "ldur"   2  0b01_1_01 []            load.f16     [rt: FPR_H]
    STR_H   "str"   "stur"   2  0b01_1_00 [rt: FPR_H]   store.f16    []
    LDR_S   "ldr"   "ldur"   4  0b10_1_01 []            load.f32     [rt: FPR_S]
    STR_S   "str"   "stur"   4  0b10_1_00 [rt: FPR_S]   store.f32    []
    LDR_D   "ldr"   "ldur"   8  0b11_1_01 []            load.f64     [rt: FPR_D]
    STR_D   "str"   "stur"   8  0b11_1_00 [rt: FPR_D]   store.f64    []
    LDR_Q   "ldr"   "ldur"   16 0b00_1_11 []            load.v128    [rt: FPR_Q]
    STR_Q   "str"   "stur"   16 0b00_1_10 [rt: FPR_Q]   store.v128   []
}

static PAIR_OFFSET4: ImmKind = ImmKind::signed(7).scaled(2);
static PAIR_OFFSET8: ImmKind = ImmKind::signed(7).scaled(3);
static PAIR_OFFSET16: ImmKind = ImmKind::signed(7).scaled(4);

/// Two accesses of one kind, to neighbours in memory.
#[derive(Debug)]
pub(crate) struct Pair {
    pub single: &'static Inst,
    pub plain: &'static Inst,
    pub stepping: [&'static Inst; 2],
}

/// A row is `NAME "mnemonic" SINGLE size kind [stored] operator.type [loaded]`.
macro_rules! pairs {
    ($($name:ident $mnemonic:tt $single:ident $size:tt $kind:tt [$($a:ident $b:ident: $from:ident)?] $op:ident.$ty:ident [$($x:ident $y:ident: $to:ident)?])+) => { paste! {
        instructions! {
            set PAIRING;
            $(form [<Plain $name>]: PAIR ($($a: $from, $b: $from,)? rn: BASE_X, offset: [<PAIR_OFFSET $size>]) -> ($($x: $to, $y: $to)?)
                    "{rt}, {rt2}, [{rn}, #{offset}]" [kind = $kind, op = 0xa, mode = 2] {
                $name $mnemonic [] effects [FUSED] {
                    $($x =)? ($op.$ty $($a)? (add rn offset)); $($y =)? ($op.$ty $($b)? (add (add rn offset) $size))
                }
            }
            form [<Pre $name>]: PAIR ($($a: $from, $b: $from,)? rn: BASE_X, offset: [<PAIR_OFFSET $size>]) -> ($($x: $to, $y: $to,)? next: BASE_X = rn)
                    "{rt}, {rt2}, [{rn}, #{offset}]!" [kind = $kind, op = 0xa, mode = 3] {
                [<$name _PRE>] $mnemonic [] effects [FUSED] {
                    $($x =)? ($op.$ty $($a)? (add rn offset)); $($y =)? ($op.$ty $($b)? (add (add rn offset) $size)); next = (add rn offset)
                }
            }
            form [<Post $name>]: PAIR ($($a: $from, $b: $from,)? rn: BASE_X, offset: [<PAIR_OFFSET $size>]) -> ($($x: $to, $y: $to,)? next: BASE_X = rn)
                    "{rt}, {rt2}, [{rn}], #{offset}" [kind = $kind, op = 0xa, mode = 1] {
                [<$name _POST>] $mnemonic [] effects [FUSED] {
                    $($x =)? ($op.$ty $($a)? rn); $($y =)? ($op.$ty $($b)? (add rn $size)); next = (add rn offset)
                }
            })+
        }

        aliases! {
            set PAIR_ALIASES;
            $($mnemonic "{rt}, {rt2}, [{rn}]" == ($name rt rt2 rn 0);)+
        }

        pub(crate) static PAIRS: &[Pair] =
            &[$(Pair { single: &$single, plain: &$name, stepping: [&[<$name _PRE>], &[<$name _POST>]] }),+];
    }};
}
pairs! {
    LDP_X "ldp"   LDR_X 8  0b10_0_1 []                load.i64     [rt rt2: GPR_X]
    STP_X "stp"   STR_X 8  0b10_0_0 [rt rt2: GPR_X]   store.i64    []
    LDP_W "ldp"   LDR_W 4  0b00_0_1 []                zextload.i32 [rt rt2: GPR_LOW]
    STP_W "stp"   STR_W 4  0b00_0_0 [rt rt2: GPR_LOW] store.i32    []
    LDPSW "ldpsw" LDRSW 4  0b01_0_1 []                sextload.i32 [rt rt2: GPR_X]
    LDP_S "ldp"   LDR_S 4  0b00_1_1 []                load.f32     [rt rt2: FPR_S]
    STP_S "stp"   STR_S 4  0b00_1_0 [rt rt2: FPR_S]   store.f32    []
    LDP_D "ldp"   LDR_D 8  0b01_1_1 []                load.f64     [rt rt2: FPR_D]
    STP_D "stp"   STR_D 8  0b01_1_0 [rt rt2: FPR_D]   store.f64    []
    LDP_Q "ldp"   LDR_Q 16 0b10_1_1 []                load.v128    [rt rt2: FPR_Q]
    STP_Q "stp"   STR_Q 16 0b10_1_0 [rt rt2: FPR_Q]   store.v128   []
}
