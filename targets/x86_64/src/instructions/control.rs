//! Jumps, calls, and the instructions that test a condition.

use dagsmith_desc::conditions::*;
use dagsmith_desc::{Code, ImmKind, Operand, aliases, instructions, paste};

use super::how::*;
use super::*;
use crate::object::{GOTPCREL, TLSGD};
use crate::patterns::MEM;
use crate::registers::*;

static ANY_SYMBOL: ImmKind = ImmKind::symbol();

instructions! {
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
    form ThroughMemory: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) "*{@}" [how = L, op = 0xff] {
        CALL_M "callq" [reg = 2] { (call (load.i64 (@MEM b i s d))) }
        JMP_M  "jmpq"  [reg = 4] { (brind (load.i64 (@MEM b i s d))) }
    }
    // Indirect branch tracking does not ask for an `endbr64` where these lead.
    form Untracked: R (rm: GR64) "jmpq *%{rm}" [how = L, op = 0x3e00ff] {
        JMP_R_NOTRACK "notrack" [reg = 4] effects [INDIRECT] {}
    }
    form UntrackedMemory: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) "jmpq *{@}" [how = L, op = 0x3e00ff] {
        JMP_M_NOTRACK "notrack" [reg = 4] effects [INDIRECT, LOADS] {}
    }
    form UntrackedCall: R (rm: GR64) "callq *%{rm}" [how = L, op = 0x3e00ff] {
        CALL_R_NOTRACK "notrack" [reg = 2] effects [CALL] {}
    }
    form UntrackedCallMemory: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) "callq *{@}" [how = L, op = 0x3e00ff] {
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
        CALL_TLS "" [] { (call (tls_index symbol)) }        => {|code, all| find_thread_local(code, all[0])};
    }
    // Floats are equal if the zero flag is set and the parity flag is not.
    form TwoBranches: pseudo (f: FLAGS @ EFLAGS, target: BRANCH_OFFSET) "" [] {
        JNE_OR_P  "" [] { (brcond (setne (and f 20) 4) target) } => (JNE f target), (JP f target);
        JE_AND_NP "" [] { (brcond (seteq (and f 20) 4) target) } => {|code, all| branch_if_equal(code, all[0], all[1])};
    }
}

/// The linker knows this sequence by its sixteen bytes, and may rewrite them.
fn find_thread_local(code: &mut Code, symbol: Operand) {
    code.emit(&DATA16, &[]);
    code.emit(&LEA64, &[RDI.into(), RIP.into(), NONE.into(), 1.into(), symbol.with(TLSGD)]);
    [&DATA16, &DATA16, &REX64].into_iter().for_each(|prefix| code.emit(prefix, &[]));
    let callee = code.external("__tls_get_addr");
    code.emit(&CALL, &[callee.into()]);
}

fn branch_if_equal(code: &mut Code, flags: Operand, target: Operand) {
    let unordered = code.new_label();
    code.emit(&JP, &[flags, unordered.into()]);
    code.emit(&JE, &[flags, target]);
    code.place(unordered);
}

macro_rules! conditionals {
    ($($cc:ident $number:literal $jump:literal $set:literal $long:literal $quad:literal $flags:tt $table:tt;)+) => { paste! {
        instructions! {
            set CONDITIONALS;
            form Branch: BRANCH (f: FLAGS @ EFLAGS, target: BRANCH_OFFSET) "{target}" [escape = 0x0f] {
                $([<J $cc>] $jump [op = 0x80 | $number] { (brcond (flags_hold $flags $table) target) })+
            }
            form ShortBranch: SHORT (f: FLAGS @ EFLAGS, target: SHORT_OFFSET) "{target}" [] {
                $([<J $cc _SHORT>] $jump [op = 0x70 | $number] { means ([<J $cc>] f target) })+
            }
            form SetByte: R (rm: GR8, f: FLAGS @ EFLAGS) -> (out: GR8 = rm) "%{rm}" [how = BYTE_RM, reg = 0] {
                $([<SET $cc>] $set [op = 0x0f90 | $number] { out = (or.i64 (and.i64 rm {-256}) (flags_hold $flags $table)) })+
            }
            form Truth: pseudo (f: FLAGS @ EFLAGS) -> (out: GR64) "" [] {
                $([<TRUTH_ $cc>] "" [] { out = (flags_hold $flags $table) } => ([<SET $cc>] out out f), (MOVZBL_RR out out);)+
            }
            form Choose32: R (reg: GR32, rm: GR32, f: FLAGS @ EFLAGS) -> (out: GR32 = reg) "%{rm}, %{reg}" [how = L] {
                $([<CMOV $cc 32>] $long [op = 0x0f40 | $number] { out = (select (flags_hold $flags $table) rm reg) })+
            }
            form Choose64: R (reg: GR64, rm: GR64, f: FLAGS @ EFLAGS) -> (out: GR64 = reg) "%{rm}, %{reg}" [how = Q] {
                $([<CMOV $cc 64>] $quad [op = 0x0f40 | $number] { out = (select (flags_hold $flags $table) rm reg) })+
            }
        }
    }};
}

// Shifted down to the lowest bit, parity is tested by the tables for overflow.
conditionals! {
    O  0x0 "jo"  "seto"  "cmovol"  "cmovoq"  f         {OVERFLOW};
    NO 0x1 "jno" "setno" "cmovnol" "cmovnoq" f         {ALWAYS ^ OVERFLOW};
    B  0x2 "jb"  "setb"  "cmovbl"  "cmovbq"  f         {ULT};
    AE 0x3 "jae" "setae" "cmovael" "cmovaeq" f         {UGE};
    E  0x4 "je"  "sete"  "cmovel"  "cmoveq"  f         {EQ};
    NE 0x5 "jne" "setne" "cmovnel" "cmovneq" f         {NE};
    BE 0x6 "jbe" "setbe" "cmovbel" "cmovbeq" f         {ULE};
    A  0x7 "ja"  "seta"  "cmoval"  "cmovaq"  f         {UGT};
    S  0x8 "js"  "sets"  "cmovsl"  "cmovsq"  f         {NEGATIVE};
    NS 0x9 "jns" "setns" "cmovnsl" "cmovnsq" f         {ALWAYS ^ NEGATIVE};
    P  0xa "jp"  "setp"  "cmovpl"  "cmovpq"  (srl f 4) {OVERFLOW};
    NP 0xb "jnp" "setnp" "cmovnpl" "cmovnpq" (srl f 4) {ALWAYS ^ OVERFLOW};
    L  0xc "jl"  "setl"  "cmovll"  "cmovlq"  f         {LT};
    GE 0xd "jge" "setge" "cmovgel" "cmovgeq" f         {GE};
    LE 0xe "jle" "setle" "cmovlel" "cmovleq" f         {LE};
    G  0xf "jg"  "setg"  "cmovgl"  "cmovgq"  f         {GT};
}

macro_rules! other_names {
    ($($cc:ident $jump:literal $set:literal $long:literal $quad:literal;)+) => { paste! {
        aliases! {
            set CONDITION_ALIASES;
            $($jump "{target}"   => ([<J $cc>] [EFLAGS] target);
              $set  "%{r}"       => ([<SET $cc>] r r [EFLAGS]);
              $long "%{x}, %{r}" => ([<CMOV $cc 32>] r r x [EFLAGS]);
              $quad "%{x}, %{r}" => ([<CMOV $cc 64>] r r x [EFLAGS]);)+
        }
    }};
}

other_names! {
    E  "jz"  "setz"  "cmovzl"  "cmovzq";
    NE "jnz" "setnz" "cmovnzl" "cmovnzq";
    B  "jc"  "setc"  "cmovcl"  "cmovcq";
    AE "jnc" "setnc" "cmovncl" "cmovncq";
    AE "jnb" "setnb" "cmovnbl" "cmovnbq";
    BE "jna" "setna" "cmovnal" "cmovnaq";
}
