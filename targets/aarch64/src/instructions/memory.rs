//! Loads and stores. Each kind of access has the same ten ways to name its address.

#![allow(clippy::unusual_byte_groupings, reason = "the groups are the fields size, V and opc")]

use dagsmith_desc::{ImmKind, Inst, address_mode, aliases, formats, instructions};

use super::{ADDU_X, ADRP};
use crate::immediates::{SIMM9, steps};
use crate::object::{LO12, PLAIN, is_near};
use crate::registers::*;
use crate::tables::family;

formats! {
    /// An access with a signed offset.
    UNSCALED: 32 { kind[31:30, 26, 23:22] op[29:27, 25:24, 21] offset[20:12] mode[11:10] rn[9:5] rt[4:0] }
    /// An access with an index.
    INDEXED:  32 {
        kind[31:30, 26, 23:22] op[29:27, 25:24, 21] rm[20:16] option[15:13] scale[12] mode[11:10] rn[9:5] rt[4:0]
    }
    /// An access to two registers.
    PAIR:     32 { kind[31:30, 26, 22] op[29:27, 25] mode[24:23] offset[21:15] rt2[14:10] rn[9:5] rt[4:0] }
}

// What depends on the size of an access: its offsets, and a format that has relocations of its own.
family! {
    table SIZES {
        bytes  log;
        1      0;
        2      1;
        4      2;
        8      3;
        16     4;
    }
    let $OFFSET = [<OFFSET $bytes>];
    for SIZES {
        formats! {
            /// An access with an offset that is a multiple of its size.
            [<SCALED $bytes>]: 32 { kind[31:30, 26, 23:22] op[29:27, 25:24] offset[21:10] rn[9:5] rt[4:0] }
        }
        pub(crate) static $OFFSET: ImmKind = ImmKind::unsigned(12).scaled($log);
        static [<SCALE $bytes>]: ImmKind = steps!(1, 1 from $log by 1 at 1);
        address_mode! {
            /// A register plus up to 4,095 times the size.
            [<MEMORY $bytes>](base: BASE_X, offset: $OFFSET) = (add base offset);
            register(p: BASE_X)                p                                     => p, 0;
            offset(p: BASE_X, c: $OFFSET)      (add p c)                             => p, c;
            far_offset(p: BASE_X, c: CONSTANT) (add p c) if holds(c >= 4096 * $bytes)
                => (ADDU_X p {c >> 12}), {c & 0xfff};
            global(s: SYMBOL)                  (global_address s) if aligned($bytes) => (ADRP (%PLAIN s)), (%LO12 s);
            global_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c)
                if one_use() && aligned($bytes) && is_near(c, $bytes) => (ADRP (%PLAIN s c)), (%LO12 s c);
        }
    }
    for SIZES[4 8 16] {
        pub(crate) static [<PAIR_OFFSET $bytes>]: ImmKind = ImmKind::signed(7).scaled($log);
    }
}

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

family! {
    table KINDS {
        OP       scaled   unscaled  bytes  kind       direction  class    operator;
        LDR_X    "ldr"    "ldur"    8      0b11_0_01  LOAD       GPR_X    [load.i64];
        STR_X    "str"    "stur"    8      0b11_0_00  STORE      GPR_X    [store.i64];
        LDR_W    "ldr"    "ldur"    4      0b10_0_01  LOAD       GPR_LOW  [zextload.i32];
        STR_W    "str"    "stur"    4      0b10_0_00  STORE      GPR_LOW  [store.i32];
        LDRB     "ldrb"   "ldurb"   1      0b00_0_01  LOAD       GPR_LOW  [zextload.i8];
        STRB     "strb"   "sturb"   1      0b00_0_00  STORE      GPR_LOW  [store.i8];
        LDRH     "ldrh"   "ldurh"   2      0b01_0_01  LOAD       GPR_LOW  [zextload.i16];
        STRH     "strh"   "sturh"   2      0b01_0_00  STORE      GPR_LOW  [store.i16];
        LDRSB_W  "ldrsb"  "ldursb"  1      0b00_0_11  LOAD       GPR_W    [sextload.i8];
        LDRSB_X  "ldrsb"  "ldursb"  1      0b00_0_10  LOAD       GPR_X    [sextload.i8];
        LDRSH_W  "ldrsh"  "ldursh"  2      0b01_0_11  LOAD       GPR_W    [sextload.i16];
        LDRSH_X  "ldrsh"  "ldursh"  2      0b01_0_10  LOAD       GPR_X    [sextload.i16];
        LDRSW    "ldrsw"  "ldursw"  4      0b10_0_10  LOAD       GPR_X    [sextload.i32];
        LDR_H    "ldr"    "ldur"    2      0b01_1_01  LOAD       FPR_H    [load.f16];
        STR_H    "str"    "stur"    2      0b01_1_00  STORE      FPR_H    [store.f16];
        LDR_S    "ldr"    "ldur"    4      0b10_1_01  LOAD       FPR_S    [load.f32];
        STR_S    "str"    "stur"    4      0b10_1_00  STORE      FPR_S    [store.f32];
        LDR_D    "ldr"    "ldur"    8      0b11_1_01  LOAD       FPR_D    [load.f64];
        STR_D    "str"    "stur"    8      0b11_1_00  STORE      FPR_D    [store.f64];
        LDR_Q    "ldr"    "ldur"    16     0b00_1_11  LOAD       FPR_Q    [load.v128];
        STR_Q    "str"    "stur"    16     0b00_1_10  STORE      FPR_Q    [store.v128];
    }
    // Where `rt` stands among the operands, and what is done with it at the address `$at`.
    table DIRECTIONS {
        direction  stored         loaded        loaded_and_base                  access;
        LOAD       []             [rt: $class]  [rt: $class, next: BASE_X = rn]  [rt = ($operator $at)];
        STORE      [rt: $class,]  []            [next: BASE_X = rn]              ($operator rt $at);
    }
    // The ways to add the index `rm` to the base. `scale` is an operand unless `fields` fix it.
    let $scaled_by = , scale: [<SCALE $bytes>];
    table INDEXINGS {
        MODE           source  scale         fields                   text                 index;
        _INDEX         GPR_X   []            [option = 3, scale = 0]  ""                   rm;
        _UXTW          GPR_W   []            [option = 2, scale = 0]  ", uxtw"             (zext rm);
        _SXTW          GPR_W   []            [option = 6, scale = 0]  ", sxtw"             (sext rm);
        _ELEMENT       GPR_X   [$scaled_by]  [option = 3]             ", lsl #{scale}"     (shl rm scale);
        _UXTW_ELEMENT  GPR_W   [$scaled_by]  [option = 2]             ", uxtw #{scale}"    (shl (zext rm) scale);
        _SXTW_ELEMENT  GPR_W   [$scaled_by]  [option = 6]             ", sxtw #{scale}"    (shl (sext rm) scale);
    }

    instructions! {
        set ACCESSING;
        for KINDS { for DIRECTIONS[$direction] {
            form [<Scaled $OP>]: [<SCALED $bytes>] ($stored rn: BASE_X, offset: [<OFFSET $bytes>]) -> ($loaded)
                    "{rt}, [{rn}, #{offset}]" [kind = $kind, op = 0x1d] {
                let $at = (@[<MEMORY $bytes>] rn offset);
                $OP $scaled [] { $access }
            }
            form [<Unscaled $OP>]: UNSCALED ($stored rn: BASE_X, offset: SIMM9) -> ($loaded)
                    "{rt}, [{rn}, #{offset}]" [kind = $kind, op = 0x38, mode = 0] {
                let $at = (@NEARBY rn offset);
                [<$OP _UNSCALED>] $unscaled [] { $access }
            }
            form [<Pre $OP>]: UNSCALED ($stored rn: BASE_X, offset: SIMM9) -> ($loaded_and_base)
                    "{rt}, [{rn}, #{offset}]!" [kind = $kind, op = 0x38, mode = 3] {
                let $at = (add rn offset);
                [<$OP _PRE>] $scaled [] effects [FUSED] { $access; next = (add rn offset) }
            }
            form [<Post $OP>]: UNSCALED ($stored rn: BASE_X, offset: SIMM9) -> ($loaded_and_base)
                    "{rt}, [{rn}], #{offset}" [kind = $kind, op = 0x38, mode = 1] {
                let $at = rn;
                [<$OP _POST>] $scaled [] effects [FUSED] { $access; next = (add rn offset) }
            }
            for INDEXINGS {
                form [<Indexed $OP $MODE>]: INDEXED ($stored rn: BASE_X, rm: $source $scale) -> ($loaded)
                        "{rt}, [{rn}, {rm}$text]" [kind = $kind, op = 0x39, mode = 2, $fields] {
                    let $at = (add rn $index);
                    [<$OP $MODE>] $scaled [] { $access }
                }
            }
        }}
    }

    aliases! {
        set ACCESS_ALIASES;
        for KINDS {
            $scaled   "{rt}, [{rn}]"            == ($OP rt rn 0);
            $unscaled "{rt}, [{rn}]"            == ([<$OP _UNSCALED>] rt rn 0);
            $scaled   "{rt}, [{rn}, #{offset}]" => ([<$OP _UNSCALED>] rt rn offset);
            $scaled   "{rt}, [{rn}, {rm}, lsl #0]"  => ([<$OP _INDEX>] rt rn rm);
            $scaled   "{rt}, [{rn}, {rm}, uxtw #0]" => ([<$OP _UXTW>] rt rn rm);
            $scaled   "{rt}, [{rn}, {rm}, sxtw #0]" => ([<$OP _SXTW>] rt rn rm);
        }
    }

    pub(crate) static ACCESSES: &[Access] = &[for KINDS {
        Access { scaled: &$OP, unscaled: &[<$OP _UNSCALED>], stepping: [&[<$OP _PRE>], &[<$OP _POST>]] },
    }];
}

/// Two accesses of one kind, to neighbours in memory.
#[derive(Debug)]
pub(crate) struct Pair {
    pub single: &'static Inst,
    pub plain: &'static Inst,
    pub stepping: [&'static Inst; 2],
}

family! {
    table KINDS {
        OP     op       SINGLE  bytes  kind      direction  class    operator;
        LDP_X  "ldp"    LDR_X   8      0b10_0_1  LOAD       GPR_X    [load.i64];
        STP_X  "stp"    STR_X   8      0b10_0_0  STORE      GPR_X    [store.i64];
        LDP_W  "ldp"    LDR_W   4      0b00_0_1  LOAD       GPR_LOW  [zextload.i32];
        STP_W  "stp"    STR_W   4      0b00_0_0  STORE      GPR_LOW  [store.i32];
        LDPSW  "ldpsw"  LDRSW   4      0b01_0_1  LOAD       GPR_X    [sextload.i32];
        LDP_S  "ldp"    LDR_S   4      0b00_1_1  LOAD       FPR_S    [load.f32];
        STP_S  "stp"    STR_S   4      0b00_1_0  STORE      FPR_S    [store.f32];
        LDP_D  "ldp"    LDR_D   8      0b01_1_1  LOAD       FPR_D    [load.f64];
        STP_D  "stp"    STR_D   8      0b01_1_0  STORE      FPR_D    [store.f64];
        LDP_Q  "ldp"    LDR_Q   16     0b10_1_1  LOAD       FPR_Q    [load.v128];
        STP_Q  "stp"    STR_Q   16     0b10_1_0  STORE      FPR_Q    [store.v128];
    }
    // Where `rt` and `rt2` stand among the operands, and what is done with them from the address `$at` on.
    let $both = rt: $class, rt2: $class;
    table DIRECTIONS {
        direction  stored    loaded   loaded_and_base             first                   second;
        LOAD       []        [$both]  [$both, next: BASE_X = rn]  [rt = ($operator $at)]  [rt2 = ($operator $above)];
        STORE      [$both,]  []       [next: BASE_X = rn]         ($operator rt $at)      ($operator rt2 $above);
    }
    let $above = (add $at $bytes);
    let $inputs = $stored rn: BASE_X, offset: [<PAIR_OFFSET $bytes>];

    instructions! {
        set PAIRING;
        for KINDS { for DIRECTIONS[$direction] {
            let $at = (add rn offset);
            form [<Plain $OP>]: PAIR ($inputs) -> ($loaded)
                    "{rt}, {rt2}, [{rn}, #{offset}]" [kind = $kind, op = 0xa, mode = 2] {
                $OP $op [] effects [FUSED] { $first; $second }
            }
            form [<Pre $OP>]: PAIR ($inputs) -> ($loaded_and_base)
                    "{rt}, {rt2}, [{rn}, #{offset}]!" [kind = $kind, op = 0xa, mode = 3] {
                [<$OP _PRE>] $op [] effects [FUSED] { $first; $second; next = (add rn offset) }
            }
            form [<Post $OP>]: PAIR ($inputs) -> ($loaded_and_base)
                    "{rt}, {rt2}, [{rn}], #{offset}" [kind = $kind, op = 0xa, mode = 1] {
                let $at = rn;
                [<$OP _POST>] $op [] effects [FUSED] { $first; $second; next = (add rn offset) }
            }
        }}
    }

    aliases! {
        set PAIR_ALIASES;
        for KINDS { $op "{rt}, {rt2}, [{rn}]" == ($OP rt rt2 rn 0); }
    }

    pub(crate) static PAIRS: &[Pair] = &[for KINDS {
        Pair { single: &$SINGLE, plain: &$OP, stepping: [&[<$OP _PRE>], &[<$OP _POST>]] },
    }];
}
