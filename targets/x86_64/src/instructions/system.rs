//! Prefixes, fences, the probe of the stack, and what inline assembly asks of the CPU.

use dagsmith_desc::{Code, Operand, Ordering, PAGE_BYTES, instructions};

use super::atomic::ORDER;
use super::how::*;
use super::*;
use crate::registers::*;

instructions! {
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
    form Touch: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) "{@}" [] {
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
        FENCE "" [] { (fence order) } => {|code, all| if all[0] == Operand::Imm(Ordering::SeqCst as i64) { code.emit(&MFENCE, &[]) }};
    }
    form Probe: pseudo (bytes: IMM64) "" [] clobbers [EFLAGS] {
        PROBE "" [] {} => {|code, all| probe(code, all[0].imm().unwrap_or(0))};
    }
}

/// Reads a word of each page below the stack pointer, down to the last of `bytes`.
fn probe(code: &mut Code, bytes: i64) {
    const MOST_UNROLLED: i64 = 4;
    let [flags, sp, none, cursor] = [EFLAGS, RSP, NONE, R11].map(Operand::from);
    let touch = |code: &mut Code, index, offset: i64| {
        code.emit(&TEST64_MR, &[flags, sp, index, 1.into(), offset.into(), sp])
    };
    let pages = bytes / PAGE_BYTES;
    if pages <= MOST_UNROLLED {
        (1..=pages).for_each(|page| touch(code, none, -page * PAGE_BYTES));
        return touch(code, none, -bytes);
    }
    let again = code.new_label();
    in_red_zone(code, &MOV64_MR, &[], -8, &[cursor]);
    code.emit(&MOVABS, &[cursor, (-pages * PAGE_BYTES).into()]);
    in_red_zone(code, &MOV64_MR, &[], -16, &[cursor]);
    code.emit(&MOV32_RI, &[cursor, 0.into()]);
    code.place(again);
    code.emit(&SUB64_RI, &[cursor, flags, cursor, PAGE_BYTES.into()]);
    touch(code, cursor, 0);
    in_red_zone(code, &CMP64_RM, &[flags, cursor], -16, &[]);
    code.emit(&JNE, &[flags, again.into()]);
    touch(code, cursor, -(bytes % PAGE_BYTES));
    in_red_zone(code, &MOV64_RM, &[cursor], -8, &[]);
}
