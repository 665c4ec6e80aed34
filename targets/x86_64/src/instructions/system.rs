//! Prefixes, fences, and what inline assembly asks of the CPU.

use dagsmith_desc::{Code, Operand, Ordering, instructions};

use super::atomic::ORDER;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

family! { instructions! {
    set SYSTEM;
    form Prefix: PREFIX () "" [] {
        LOCK   "lock"   [op = 0xf0] { nothing }
        REP    "rep"    [op = 0xf3] {}
        REPNE  "repne"  [op = 0xf2] {}
        DATA16 "data16" [op = 0x66] {}
        REX64  "rex64"  [op = 0x48] {}
        SEG_CS "cs"     [op = 0x2e] {}
        SEG_FS "fs"     [op = 0x64] {}
        SEG_GS "gs"     [op = 0x65] {}
        SEG_DS "ds"     [op = 0x3e] {}
    }
    form Plain: R () "" [reg = 0, rm = 0] {
        NOP     "nop"     [how = BARE,     op = 0x90]     { nothing }
        PAUSE   "pause"   [how = BARE,     op = 0xf30090] { nothing }
        HLT     "hlt"     [how = BARE,     op = 0xf4]     {}
        CLC     "clc"     [how = BARE,     op = 0xf8]     {}
        STC     "stc"     [how = BARE,     op = 0xf9]     {}
        CLD     "cld"     [how = BARE,     op = 0xfc]     {}
        STD     "std"     [how = BARE,     op = 0xfd]     {}
        LEAVE   "leave"   [how = BARE,     op = 0xc9]     {}
        PUSHF   "pushfq"  [how = BARE,     op = 0x9c]     {}
        POPF    "popfq"   [how = BARE,     op = 0x9d]     {}
        SYSCALL "syscall" [how = BARE,     op = 0x0f05]   {}
        RDTSC   "rdtsc"   [how = BARE,     op = 0x0f31]   {}
        EMMS    "emms"    [how = BARE,     op = 0x0f77]   {}
        CPUID   "cpuid"   [how = BARE,     op = 0x0fa2]   {}
        MOVSB   "movsb"   [how = BARE,     op = 0xa4]     {}
        MOVSL   "movsl"   [how = BARE,     op = 0xa5]     {}
        MOVSQ   "movsq"   [how = BARE | Q, op = 0xa5]     {}
        CMPSB   "cmpsb"   [how = BARE,     op = 0xa6]     {}
        STOSB   "stosb"   [how = BARE,     op = 0xaa]     {}
        STOSL   "stosl"   [how = BARE,     op = 0xab]     {}
        STOSQ   "stosq"   [how = BARE | Q, op = 0xab]     {}
        SCASB   "scasb"   [how = BARE,     op = 0xae]     {}
    }
    form Fixed: R () "" [how = L] {
        LFENCE  "lfence"  [op = 0x0fae,   reg = 5, rm = 0] { nothing }
        MFENCE  "mfence"  [op = 0x0fae,   reg = 6, rm = 0] { nothing }
        SFENCE  "sfence"  [op = 0x0fae,   reg = 7, rm = 0] { nothing }
        ENDBR64 "endbr64" [op = 0xf30f1e, reg = 7, rm = 2] { nothing }
        XGETBV  "xgetbv"  [op = 0x0f01,   reg = 2, rm = 0] {}
        RDTSCP  "rdtscp"  [op = 0x0f01,   reg = 7, rm = 1] {}
    }
    form ShadowStack: R (rm: GR64) "%{rm}" [how = Q] {
        RDSSPQ  "rdsspq"  [op = 0xf30f1e, reg = 1] {}
        INCSSPQ "incsspq" [op = 0xf30fae, reg = 5] {}
    }
    form Interrupt: R (imm: UIMM8) "${imm}" [how = BARE, reg = 0, rm = 0] { INT "int" [op = 0xcd] {} }
    form Touch: M ($address) "{@}" [] {
        NOPL        "nopl"        [how = L, op = 0x0f1f, reg = 0] { nothing }
        NOPW        "nopw"        [how = W, op = 0x0f1f, reg = 0] { nothing }
        PREFETCHNTA "prefetchnta" [how = L, op = 0x0f18, reg = 0] { nothing }
        PREFETCHT0  "prefetcht0"  [how = L, op = 0x0f18, reg = 1] { nothing }
        LDMXCSR     "ldmxcsr"     [how = L, op = 0x0fae, reg = 2] {}
        STMXCSR     "stmxcsr"     [how = L, op = 0x0fae, reg = 3] {}
        CLFLUSH     "clflush"     [how = L, op = 0x0fae, reg = 7] { nothing }
        CMPXCHG16B  "cmpxchg16b"  [how = Q, op = 0x0fc7, reg = 1] {}
    }
    form Fence: pseudo (order: ORDER) "" [] {
        FENCE "" [] { (fence order) } => {fence};
    }
}}

/// Only a sequentially consistent fence orders anything that the CPU does not order by itself.
fn fence(code: &mut Code, operands: &[Operand]) {
    if operands[0] == Operand::Imm(Ordering::SeqCst as i64) {
        code.emit(&MFENCE, &[]);
    }
}
