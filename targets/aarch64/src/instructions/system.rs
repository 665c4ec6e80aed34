//! System registers, caches, prefetches, exceptions and hints, which programs reach through assembly.

use dagsmith_desc::{ImmKind, aliases, formats, instructions};

use super::*;
use crate::immediates::{NEAR, SIMM9, UIMM16};
use crate::registers::*;
use crate::system_names::*;
use crate::tables::family;

formats! {
    /// An operation of the system, field by field.
    OPERATION:   32 { op[31:19] op1[18:16] crn[15:12] crm[11:8] op2[7:5] rt[4:0] }
    /// One that has a name.
    MAINTENANCE: 32 { op[31:19] crn[15:12] what[18:16, 11:5] rt[4:0] }
    /// A change of the processor's state.
    SET_STATE:   32 { op[31:19, 15:12, 4:0] what[18:16, 7:5] imm[11:8] }
    /// An undefined instruction.
    UNDEFINED:   32 { op[31:16] imm[15:0] }
}

static UIMM3: ImmKind = ImmKind::unsigned(3);
static UIMM4: ImmKind = ImmKind::unsigned(4);
static TIMES_EIGHT: ImmKind = crate::immediates::steps!(1, 1 from 3 by 1 at 1);

const SYS_OP: u64 = 0xd508_0000 >> 19;

family! { instructions! {
    set SYSTEM_ACCESS;
    form ReadSystem: SYSTEM (imm: READABLE) -> (rt: GPR_X) "{rt}, {imm}" [] {
        MRS  "mrs"  [op = 0x6a9] {}
    }
    form WriteSystem: SYSTEM (imm: WRITABLE, rt: GPR_X) "{imm}, {rt}" [] {
        MSR  "msr"  [op = 0x6a8] {}
    }
    form SetState: SET_STATE (what: STATE, imm: UIMM4) "{what}, #{imm}" [] {
        MSRI "msr"  [op = 0x1aa0 << 9 | 0x9f] {}
    }
    let $fields = op1: UIMM3, crn: UIMM4, crm: UIMM4, op2: UIMM3;
    let $written = "#{op1}, c{crn}, c{crm}, #{op2}";
    form Operation: OPERATION ($fields, rt: GPR_X) "$written, {rt}" [] {
        SYS  "sys"  [op = SYS_OP] {}
    }
    form Query: OPERATION ($fields) -> (rt: GPR_X) "{rt}, $written" [] {
        SYSL "sysl" [op = SYS_OP + 4] {}
    }
    table UNITS { op crn; "dc" 7; "ic" 7; "at" 7; "tlbi" 8; }
    for UNITS {
        form [<Maintain_ $op>]: MAINTENANCE (what: [<$op:upper _OPERATION>], rt: GPR_X) "{what}, {rt}" [op = SYS_OP] {
            [<$op:upper>] $op [crn = $crn] {}
        }
    }
    for UNITS["ic" "tlbi"] {
        form [<MaintainAll_ $op>]: MAINTENANCE (what: [<$op:upper _WHOLE>]) "{what}" [op = SYS_OP, rt = 31] {
            [<$op:upper _ALL>] $op [crn = $crn] {}
        }
    }

    form Trap: SYSTEM (imm: UIMM16) "#{imm}" [] {
        HVC  "hvc"  [op = 0x6a0, rt = 2] {}
        SMC  "smc"  [op = 0x6a0, rt = 3] {}
        HLT  "hlt"  [op = 0x6a2, rt = 0] {}
    }
    form Undefined: UNDEFINED (imm: UIMM16) "#{imm}" [] {
        UDF  "udf"  [op = 0] {}
    }
    form BareSystem: WHOLE () "" [] {
        ERET "eret" [bits = 0xd69f_03e0] {}
        SB   "sb"   [bits = 0xd503_30ff] {}
    }

    let $what = what: PREFETCH in rt;
    form Prefetch: SCALED8 ($what, rn: BASE_X, offset: OFFSET8) "{what}, [{rn}, #{offset}]" [kind = 0x1a] {
        PRFM  "prfm"  [op = 0x1d] { nothing }
    }
    form PrefetchNearby: UNSCALED ($what, rn: BASE_X, offset: SIMM9) "{what}, [{rn}, #{offset}]" [kind = 0x1a] {
        PRFUM "prfum" [op = 0x38, mode = 0] { nothing }
    }
    form PrefetchLiteral: LITERAL ($what, place: NEAR) "{what}, {place}" [] {
        PRFM_LITERAL "prfm" [op = 0xd8] {}
    }
    table INDEXINGS {
        MODE      source  option  text      scaled;
        _INDEX    GPR_X   3       ""        "lsl";
        _UXTW     GPR_W   2       ", uxtw"  "uxtw";
        _SXTW     GPR_W   6       ", sxtw"  "sxtw";
    }
    for INDEXINGS {
        let $indexed = kind = 0x1a, op = 0x39, mode = 2, option = $option;
        form [<Prefetch $MODE>]: INDEXED ($what, rn: BASE_X, rm: $source) "{what}, [{rn}, {rm}$text]" [$indexed] {
            [<PRFM $MODE>] "prfm" [scale = 0] { nothing }
        }
        form [<PrefetchElement $MODE>]: INDEXED ($what, rn: BASE_X, rm: $source, scale: TIMES_EIGHT)
                "{what}, [{rn}, {rm}, $scaled #{scale}]" [$indexed] {
            [<PRFM $MODE _ELEMENT>] "prfm" [] { nothing }
        }
    }
}}

family! { aliases! {
    set SYSTEM_ALIASES;
    "prfm"  "{what}, [{rn}]"             == (PRFM what rn 0);
    "prfm"  "#{what}, [{rn}]"            => (PRFM what rn 0);
    "prfm"  "#{what}, [{rn}, #{offset}]" => (PRFM what rn offset);
    "prfm"  "{what}, [{rn}, #{offset}]"  => (PRFUM what rn offset);
    "prfum" "{what}, [{rn}]"             == (PRFUM what rn 0);
    "sys"   "#{a}, c{n}, c{m}, #{b}"     => (SYS a n m b [XZR]);
    "ssbb"  ""                           => (DSB 0);
    "pssbb" ""                           => (DSB 4);
    table HINTS {
        op  number;
        "sevl"       5;   "dgh"        6;   "esb"        16;  "csdb"       20;
        "pacia1716"  8;   "pacib1716"  10;  "autia1716"  12;  "autib1716"  14;
        "paciaz"     24;  "pacibz"     26;  "autiaz"     28;  "autibz"     30;
    }
    for HINTS { $op "" => (HINT $number); }
}}
