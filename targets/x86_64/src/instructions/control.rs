//! Jumps, calls, and the instructions that test a condition.

use dagsmith_desc::conditions::*;
use dagsmith_desc::{Code, ImmKind, Operand, aliases, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::relocations::{GOTPCREL, TLSGD};
use crate::tables::family;

static ANY_SYMBOL: ImmKind = ImmKind::symbol();

family! { instructions! {
    set JUMPS;
    form Jump: NEAR (target: NEAR_OFFSET) "{target}" [] {
        JMP  "jmp"   [op = 0xe9] { (br target) }
        CALL "callq" [op = 0xe8] { (call target) }
    }
    form ShortJump: SHORT (target: SHORT_OFFSET) "{target}" [] {
        JMP_SHORT "jmp" [op = 0xeb] { means (JMP target) }
    }
    form Through: R (rm: GR64) "*%{rm}" [how = L, op = 0xff] {
        CALL_R "callq" [reg = 2] { (call rm) }
        JMP_R  "jmpq"  [reg = 4] { (brind rm) }
    }
    form ThroughMemory: M ($address) "*{@}" [how = L, op = 0xff] {
        CALL_M "callq" [reg = 2] { (call (load.i64 $at)) }
        JMP_M  "jmpq"  [reg = 4] { (brind (load.i64 $at)) }
    }
    // Indirect branch tracking does not ask for an `endbr64` where these lead.
    form Untracked: R (rm: GR64) "jmpq *%{rm}" [how = L, op = 0x3e00ff] {
        JMP_R_NOTRACK "notrack" [reg = 4] effects [INDIRECT] {}
    }
    form UntrackedMemory: M ($address) "jmpq *{@}" [how = L, op = 0x3e00ff] {
        JMP_M_NOTRACK "notrack" [reg = 4] effects [INDIRECT, LOADS] {}
    }
    form UntrackedCall: R (rm: GR64) "callq *%{rm}" [how = L, op = 0x3e00ff] {
        CALL_R_NOTRACK "notrack" [reg = 2] effects [CALL] {}
    }
    form UntrackedCallMemory: M ($address) "callq *{@}" [how = L, op = 0x3e00ff] {
        CALL_M_NOTRACK "notrack" [reg = 2] effects [CALL, LOADS] {}
    }
    form LeaveAndPop: R (imm: UIMM16) "${imm}" [how = BARE, reg = 0, rm = 0] {
        /// Returns, and pops `imm` bytes of arguments.
        RET_I "retq" [op = 0xc2] effects [RETURN] {}
    }
    form Leave: R () "" [how = BARE, reg = 0, rm = 0] {
        RET  "retq" [op = 0xc3]   { (ret) }
        UD2  "ud2"  [op = 0x0f0b] { (trap) }
        INT3 "int3" [op = 0xcc]   { (debug_trap) }
    }
    form Tail: pseudo (target: NEAR_OFFSET) "" [] {
        TAIL "" [] { (tail_call target) } => (JMP target);
    }
    form TailThrough: pseudo (target: GR_TAIL) "" [] {
        TAIL_R "" [] { (tail_call target) } => (JMP_R target);
    }
    form ThroughTable: pseudo (symbol: ANY_SYMBOL) "" [] {
        CALL_GOT "" [] { (call (got_address symbol)) }      => (CALL_M [RIP] [NONE] 1 (%GOTPCREL symbol));
        TAIL_GOT "" [] { (tail_call (got_address symbol)) } => (JMP_M [RIP] [NONE] 1 (%GOTPCREL symbol));
        CALL_TLS "" [] { (call (tls_index symbol)) }        => {call_tls_get_addr};
    }
    // Floats are equal if the zero flag is set and the parity flag is not.
    form TwoBranches: pseudo (f: FLAGS @ EFLAGS, target: BRANCH_OFFSET) "" [] {
        JNE_OR_P  "" [] { (brcond (setne (and f 20) 4) target) } => (JNE f target), (JP f target);
        JE_AND_NP "" [] { (brcond (seteq (and f 20) 4) target) } => {branch_if_equal};
    }
}}

/// The linker knows this sequence by its sixteen bytes, and may rewrite them.
fn call_tls_get_addr(code: &mut Code, operands: &[Operand]) {
    code.emit(&DATA16, &[]);
    code.emit(&LEA64, &[RDI.into(), RIP.into(), NONE.into(), 1.into(), operands[0].with(TLSGD)]);
    for prefix in [&DATA16, &DATA16, &REX64] {
        code.emit(prefix, &[]);
    }
    let callee = code.external("__tls_get_addr");
    code.emit(&CALL, &[callee.into()]);
}

/// Skips a `je` if the floats were unordered.
fn branch_if_equal(code: &mut Code, operands: &[Operand]) {
    let unordered = code.new_label();
    code.emit(&JP, &[operands[0], unordered.into()]);
    code.emit(&JE, operands);
    code.place(unordered);
}

family! { instructions! {
    set CONDITIONALS;
    form Branch: BRANCH (f: FLAGS @ EFLAGS, target: BRANCH_OFFSET) "{target}" [escape = 0x0f] {
        for CONDITIONS { [<J $CC>] "j$cc" [op = 0x80 | $code] { (brcond $holds target) } }
    }
    form ShortBranch: SHORT (f: FLAGS @ EFLAGS, target: SHORT_OFFSET) "{target}" [] {
        for CONDITIONS { [<J $CC _SHORT>] "j$cc" [op = 0x70 | $code] { means ([<J $CC>] f target) } }
    }
    form SetByte: R (rm: GR8, f: FLAGS @ EFLAGS) -> (out: GR8 = rm) "%{rm}" [how = BYTE_RM, reg = 0] {
        for CONDITIONS { [<SET $CC>] "set$cc" [op = 0x0f90 | $code] { out = (or.i64 (and.i64 rm {-256}) $holds) } }
    }
    form Boolean: pseudo (f: FLAGS @ EFLAGS) -> (out: GR64) "" [] {
        for CONDITIONS { [<TRUTH_ $CC>] "" [] { out = $holds } => ([<SET $CC>] out out f), (MOVZBL_RR out out); }
    }
    for SIZES[32 64] {
        form [<Select $bits>]: R (reg: $class, rm: $class, f: FLAGS @ EFLAGS) -> (out: $class = reg)
                "%{rm}, %{reg}" [how = $how] {
            for CONDITIONS {
                [<CMOV $CC $bits>] "cmov$cc$suffix" [op = 0x0f40 | $code] { out = (select $holds rm reg) }
            }
        }
    }
}}

family! { aliases! {
    set CONDITION_ALIASES;
    table OTHER_NAMES {
        cc    CC;
        "z"   E;
        "nz"  NE;
        "c"   B;
        "nae" B;
        "nc"  AE;
        "nb"  AE;
        "na"  BE;
        "nbe" A;
        "pe"  P;
        "po"  NP;
        "nge" L;
        "nl"  GE;
        "ng"  LE;
        "nle" G;
    }
    for OTHER_NAMES { "j$cc" "{target}" => ([<J $CC>] [EFLAGS] target); }
    "call" "{target}" => (CALL target);
    "jmpq" "{target}" => (JMP target);
}}
