//! Moves, extensions, loads and stores of the general registers. None of them touches the flags.

use dagsmith_desc::{aliases, instructions};

use super::how::*;
use super::*;
use crate::patterns::MEM;
use crate::registers::*;

instructions! {
    set MOVES;
    form Move8:  R (reg: GR8)  -> (rm: GR8)  "%{reg}, %{rm}" [how = BYTE_REG | BYTE_RM] { MOV8_RR "movb" [op = 0x88] {} }
    form Move16: R (reg: GR16) -> (rm: GR16) "%{reg}, %{rm}" [how = W] { MOV16_RR "movw" [op = 0x89] {} }
    form Move32: R (reg: GR32) -> (rm: GR32) "%{reg}, %{rm}" [how = L] { MOV32_RR "movl" [op = 0x89] { rm = reg } }
    form Move64: R (reg: GR64) -> (rm: GR64) "%{reg}, %{rm}" [how = Q] { MOV64_RR "movq" [op = 0x89] { rm = reg } }

    form Set8:   R (imm: IMM8)   -> (rm: GR8)  "${imm}, %{rm}" [how = BYTE_RM | IN_OPCODE, reg = 0] { MOV8_RI "movb" [op = 0xb0] {} }
    form Set16:  R (imm: IMM16)  -> (rm: GR16) "${imm}, %{rm}" [how = W | IN_OPCODE, reg = 0] { MOV16_RI "movw"    [op = 0xb8] {} }
    form Set32:  R (imm: IMM32)  -> (rm: GR32) "${imm}, %{rm}" [how = L | IN_OPCODE, reg = 0] { MOV32_RI "movl"    [op = 0xb8] { rm = imm } }
    form Set64:  R (imm: SIMM32) -> (rm: GR64) "${imm}, %{rm}" [how = Q, reg = 0]             { MOV64_RI "movq"    [op = 0xc7] { rm = imm } }
    form SetAny: R (imm: IMM64)  -> (rm: GR64) "${imm}, %{rm}" [how = Q | IN_OPCODE, reg = 0] { MOVABS   "movabsq" [op = 0xb8] { rm = imm } }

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

    form Load8:  M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (reg: GR8)  "{@}, %{reg}" [how = BYTE_REG] { MOV8_RM  "movb" [op = 0x8a] {} }
    form Load16: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (reg: GR16) "{@}, %{reg}" [how = W]        { MOV16_RM "movw" [op = 0x8b] {} }
    form Load32: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (reg: GR32) "{@}, %{reg}" [how = L] {
        MOV32_RM  "movl"   [op = 0x8b]   { reg = (load.i32 (@MEM b i s d)) }
        MOVZBL_RM "movzbl" [op = 0x0fb6] { reg = (zextload.i8 (@MEM b i s d)) }
        MOVZWL_RM "movzwl" [op = 0x0fb7] { reg = (zextload.i16 (@MEM b i s d)) }
        MOVSBL_RM "movsbl" [op = 0x0fbe] { reg = (sextload.i8 (@MEM b i s d)) }
        MOVSWL_RM "movswl" [op = 0x0fbf] { reg = (sextload.i16 (@MEM b i s d)) }
        LEA32     "leal"   [op = 0x8d]   { reg = (trunc (@MEM b i s d)) }
    }
    form Load64: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (reg: GR64) "{@}, %{reg}" [how = Q] {
        MOV64_RM  "movq"   [op = 0x8b]   { reg = (load.i64 (@MEM b i s d)) }
        MOVSBQ_RM "movsbq" [op = 0x0fbe] { reg = (sextload.i8 (@MEM b i s d)) }
        MOVSWQ_RM "movswq" [op = 0x0fbf] { reg = (sextload.i16 (@MEM b i s d)) }
        MOVSLQ_RM "movslq" [op = 0x63]   { reg = (sextload.i32 (@MEM b i s d)) }
        LEA64     "leaq"   [op = 0x8d]   { reg = (@MEM b i s d) }
    }
    form LoadOwn: M (d: SIMM32) -> (reg: GR64) "%fs:{d}, %{reg}" [how = Q | FS, b = 16, i = 16, s = 0] {
        MOV64_FS "movq" [op = 0x8b] { reg = (load.i64 (add (thread_pointer) d)) }
    }

    form Store8:  M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: GR8)  "%{reg}, {@}" [how = BYTE_REG] { MOV8_MR "movb" [op = 0x88] { (store.i8 reg (@MEM b i s d)) } }
    form Store16: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: GR16) "%{reg}, {@}" [how = W] { MOV16_MR "movw" [op = 0x89] { (store.i16 reg (@MEM b i s d)) } }
    form Store32: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: GR32) "%{reg}, {@}" [how = L] { MOV32_MR "movl" [op = 0x89] { (store.i32 reg (@MEM b i s d)) } }
    form Store64: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: GR64) "%{reg}, {@}" [how = Q] { MOV64_MR "movq" [op = 0x89] { (store.i64 reg (@MEM b i s d)) } }
    form Fill8:   M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: IMM8)   "${imm}, {@}" [how = L, reg = 0] { MOV8_MI  "movb" [op = 0xc6] { (store.i8 imm (@MEM b i s d)) } }
    form Fill16:  M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: IMM16)  "${imm}, {@}" [how = W, reg = 0] { MOV16_MI "movw" [op = 0xc7] { (store.i16 imm (@MEM b i s d)) } }
    form Fill32:  M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: IMM32)  "${imm}, {@}" [how = L, reg = 0] { MOV32_MI "movl" [op = 0xc7] { (store.i32 imm (@MEM b i s d)) } }
    form Fill64:  M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: SIMM32) "${imm}, {@}" [how = Q, reg = 0] { MOV64_MI "movq" [op = 0xc7] { (store.i64 imm (@MEM b i s d)) } }

    form Push: R (rm: GR64, top: GR64 @ RSP) -> (below: GR64 @ RSP) "%{rm}" [how = IN_OPCODE, reg = 0] {
        PUSH "pushq" [op = 0x50] { below = (sub top 8); (store.i64 rm (sub top 8)) }
    }
    form Pop: R (top: GR64 @ RSP) -> (above: GR64 @ RSP, rm: GR64) "%{rm}" [how = IN_OPCODE, reg = 0] {
        POP "popq" [op = 0x58] { above = (add top 8); rm = (load.i64 top) }
    }
    form PushNumber: R (imm: SIMM32) "${imm}" [how = BARE, reg = 0, rm = 0] { PUSH_I "pushq" [op = 0x68] {} }
}

aliases! {
    set MOVE_ALIASES;
    "movq" "${imm}, %{rm}" => (MOVABS rm imm);
    "notrack" ""           => (SEG_DS);
    "cltq" ""              => (MOVSLQ_RR [RAX] [RAX]);
}
