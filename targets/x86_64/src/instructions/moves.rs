//! Moves, extensions, loads and stores of the general registers. None of them touches the flags.

use dagsmith_desc::{aliases, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

family! { instructions! {
    set MOVES;
    // A move into a byte or a word keeps the rest of its register, so only assembly uses one.
    for SIZES[8 16] {
        form [<Move $bits>]: R (reg: $class) -> (rm: $class) "%{reg}, %{rm}" [how = $how_reg | $how_rm] {
            [<MOV $bits _RR>] "mov$suffix" [op = 0x88 | $w] {}
        }
        form [<Set $bits>]: R (imm: $imm) -> (rm: $class) "${imm}, %{rm}" [how = $how_rm | IN_OPCODE, reg = 0] {
            [<MOV $bits _RI>] "mov$suffix" [op = 0xb0 | $w << 3] {}
        }
        form [<Load $bits>]: M ($address) -> (reg: $class) "{@}, %{reg}" [how = $how_reg] {
            [<MOV $bits _RM>] "mov$suffix" [op = 0x8a | $w] {}
        }
    }
    for SIZES[32 64] {
        form [<Move $bits>]: R (reg: $class) -> (rm: $class) "%{reg}, %{rm}" [how = $how] {
            [<MOV $bits _RR>] "mov$suffix" [op = 0x89] { rm = reg }
        }
    }
    form Set32: R (imm: IMM32) -> (rm: GR32) "${imm}, %{rm}" [how = L | IN_OPCODE, reg = 0] {
        MOV32_RI "movl"    [op = 0xb8] { rm = imm }
    }
    form Set64: R (imm: SIMM32) -> (rm: GR64) "${imm}, %{rm}" [how = Q, reg = 0] {
        MOV64_RI "movq"    [op = 0xc7] { rm = imm }
    }
    form SetAny: R (imm: IMM64) -> (rm: GR64) "${imm}, %{rm}" [how = Q | IN_OPCODE, reg = 0] {
        MOVABS   "movabsq" [op = 0xb8] { rm = imm }
    }

    form Byte32: R (rm: GR8) -> (reg: GR32) "%{rm}, %{reg}" [how = BYTE_RM] {
        MOVZBL_RR "movzbl" [op = 0x0fb6] { reg = (and rm 0xff) }
        MOVSBL_RR "movsbl" [op = 0x0fbe] { reg = (sext_inreg.i8 rm) }
    }
    form Byte64: R (rm: GR8) -> (reg: GR64) "%{rm}, %{reg}" [how = BYTE_RM | Q] {
        MOVZBQ_RR "movzbq" [op = 0x0fb6] { reg = (and rm 0xff) }
        MOVSBQ_RR "movsbq" [op = 0x0fbe] { reg = (sext (sext_inreg.i8 rm)) }
    }
    form Word32: R (rm: GR16) -> (reg: GR32) "%{rm}, %{reg}" [how = L] {
        MOVZWL_RR "movzwl" [op = 0x0fb7] { reg = (and rm 0xffff) }
        MOVSWL_RR "movswl" [op = 0x0fbf] { reg = (sext_inreg.i16 rm) }
    }
    form Word64: R (rm: GR16) -> (reg: GR64) "%{rm}, %{reg}" [how = Q] {
        MOVZWQ_RR "movzwq" [op = 0x0fb7] { reg = (and rm 0xffff) }
        MOVSWQ_RR "movswq" [op = 0x0fbf] { reg = (sext (sext_inreg.i16 rm)) }
    }
    form Long64: R (rm: GR32) -> (reg: GR64) "%{rm}, %{reg}" [how = Q] {
        MOVSLQ_RR "movslq" [op = 0x63] { reg = (sext rm) }
    }
    form Clear: pseudo (x: GR32) -> (out: GR64) "" [] {
        MOVZLQ_RR "" [] { out = (zext x) } => (MOV32_RR out x);
    }

    form Load32: M ($address) -> (reg: GR32) "{@}, %{reg}" [how = L] {
        MOV32_RM  "movl"   [op = 0x8b]   { reg = (load.i32 $at) }
        MOVZBL_RM "movzbl" [op = 0x0fb6] { reg = (zextload.i8 $at) }
        MOVZWL_RM "movzwl" [op = 0x0fb7] { reg = (zextload.i16 $at) }
        MOVSBL_RM "movsbl" [op = 0x0fbe] { reg = (sextload.i8 $at) }
        MOVSWL_RM "movswl" [op = 0x0fbf] { reg = (sextload.i16 $at) }
        LEA32     "leal"   [op = 0x8d]   { reg = (trunc $at) }
    }
    form Load64: M ($address) -> (reg: GR64) "{@}, %{reg}" [how = Q] {
        MOV64_RM  "movq"   [op = 0x8b]   { reg = (load.i64 $at) }
        MOVSBQ_RM "movsbq" [op = 0x0fbe] { reg = (sextload.i8 $at) }
        MOVSWQ_RM "movswq" [op = 0x0fbf] { reg = (sextload.i16 $at) }
        MOVSLQ_RM "movslq" [op = 0x63]   { reg = (sextload.i32 $at) }
        LEA64     "leaq"   [op = 0x8d]   { reg = $at }
    }
    form LoadOwn: M (d: SIMM32) -> (reg: GR64) "%fs:{d}, %{reg}" [how = Q | FS, b = 16, i = 16, s = 0] {
        MOV64_FS "movq" [op = 0x8b] { reg = (load.i64 (add (thread_pointer) d)) }
    }

    for SIZES {
        form [<Store $bits>]: M ($address, reg: $class) "%{reg}, {@}" [how = $how_reg] {
            [<MOV $bits _MR>] "mov$suffix" [op = 0x88 | $w] { (store.$ty reg $at) }
        }
    }
    for SIZES {
        form [<Fill $bits>]: M ($address, imm: $imm) "${imm}, {@}" [how = $how, reg = 0] {
            [<MOV $bits _MI>] "mov$suffix" [op = 0xc6 | $w] { (store.$ty imm $at) }
        }
    }

    form Push: R (rm: GR64, top: GR64 @ RSP) -> (below: GR64 @ RSP) "%{rm}" [how = IN_OPCODE, reg = 0] {
        PUSH "pushq" [op = 0x50] { below = (sub top 8); (store.i64 rm (sub top 8)) }
    }
    form Pop: R (top: GR64 @ RSP) -> (above: GR64 @ RSP, rm: GR64) "%{rm}" [how = IN_OPCODE, reg = 0] {
        POP "popq" [op = 0x58] { above = (add top 8); rm = (load.i64 top) }
    }
    form PushNumber: R (imm: SIMM32) "${imm}" [how = BARE, reg = 0, rm = 0] { PUSH_I "pushq" [op = 0x68] {} }
}}

aliases! {
    set MOVE_ALIASES;
    "movq"    "${imm}, %{rm}" => (MOVABS rm imm);
    "notrack" ""              => (SEG_DS);
    "cltq"    ""              => (MOVSLQ_RR [RAX] [RAX]);
}
