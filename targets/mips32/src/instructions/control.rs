//! Branches, jumps, traps, and what only a kernel runs.

use dagsmith_desc::{ImmKind, formats, instructions};

use super::*;
use crate::R2;
use crate::registers::*;

formats! {
    /// A code for the system.
    SYSTEM:  32 { op[31:26] code[25:6] funct[5:0] }
    /// A move to or from the system's coprocessor.
    COP0:    32 { op[31:26] rs[25:21] rt[20:16] rd[15:11] zero[10:3] select[2:0] }
}

static UIMM3: ImmKind = ImmKind::unsigned(3);
static UIMM20: ImmKind = ImmKind::unsigned(20);

instructions! {
    set CONTROL;
    form Compare: BRANCH (rs: GPR, rt: GPR, target: BRANCH_OFFSET) "{rs}, {rt}, {target}" [] {
        BEQ    "beq"    [op = 4] { (brcond (seteq rs rt) target) }
        BNE    "bne"    [op = 5] { (brcond (setne rs rt) target) }
    }
    form Sign: BRANCH (rs: GPR, target: BRANCH_OFFSET) "{rs}, {target}" [] {
        BLEZ   "blez"   [op = 6, rt = 0] { (brcond (setle rs 0) target) }
        BGTZ   "bgtz"   [op = 7, rt = 0] { (brcond (setgt rs 0) target) }
        BLTZ   "bltz"   [op = 1, rt = 0] { (brcond (setlt rs 0) target) }
        BGEZ   "bgez"   [op = 1, rt = 1] { (brcond (setge rs 0) target) }
    }
    form SignAndLink: BRANCH (rs: GPR, target: BRANCH_OFFSET) -> (link: GPR @ RA) "{rs}, {target}" [op = 1] {
        BLTZAL "bltzal" [rt = 0x10] { link = (next_pc); (brcond (setlt rs 0) target) }
        BGEZAL "bgezal" [rt = 0x11] { link = (next_pc); (brcond (setge rs 0) target) }
    }
    form Jump: JUMP (target: JUMP_TARGET) "{target}" [] {
        J      "j"      [op = 2] { (br target) }
        JAL    "jal"    [op = 3] { (call target) }
    }
    form Through: R (rs: GPR) "{rs}" [op = 0, rt = 0, rd = 0, sa = 0] {
        JR     "jr"     [funct = 8] { (brind rs) }
    }
    form Link: R (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [op = 0, rt = 0, sa = 0] {
        JALR   "jalr"   [funct = 9] { rd = (next_pc); (brind rs) }
    }

    form TrapIf: TRAP (rs: GPR, rt: GPR, code: UIMM10) "{rs}, {rt}, {code}" [op = 0] {
        TGE    "tge"    [funct = 0x30] { (trap_if (setge rs rt)) }
        TGEU   "tgeu"   [funct = 0x31] { (trap_if (setuge rs rt)) }
        TLT    "tlt"    [funct = 0x32] { (trap_if (setlt rs rt)) }
        TLTU   "tltu"   [funct = 0x33] { (trap_if (setult rs rt)) }
        TEQ    "teq"    [funct = 0x34] { (trap_if (seteq rs rt)) }
        TNE    "tne"    [funct = 0x36] { (trap_if (setne rs rt)) }
    }
    form Break: CODES (code: UIMM10, more: UIMM10) "{code}, {more}" [op = 0] {
        BREAK  "break"  [funct = 0x0d] { (debug_trap) }
    }
    form System: SYSTEM (code: UIMM20) "{code}" [op = 0] {
        SYSCALL "syscall" [funct = 0x0c] {}
    }
    form Bare: SYSTEM () "" [op = 0x10, code = 0x8_0000] {
        ERET   "eret"   [funct = 0x18] {}
        WAIT   "wait"   [funct = 0x20] {}
    }
    form ReadControl: COP0 (rd: UIMM5, select: UIMM3) -> (rt: GPR) "{rt}, ${rd}, {select}" [op = 0x10, zero = 0] {
        MFC0   "mfc0"   [rs = 0] {}
    }
    form WriteControl: COP0 (rt: GPR, rd: UIMM5, select: UIMM3) "{rt}, ${rd}, {select}" [op = 0x10, zero = 0] {
        MTC0   "mtc0"   [rs = 4] {}
    }
    form Interrupts: COP0 () -> (rt: GPR) "{rt}" [op = 0x10, rs = 0x0b, rd = 12, select = 0] where [R2] {
        DI     "di"     [zero = 0] {}
        EI     "ei"     [zero = 4] {}
    }
    form UserLocal: R () -> (rt: GPR) "{rt}, $29" [op = 0x1f, rs = 0, rd = 29, sa = 0] {
        /// Before release 2, Linux emulates it.
        RDHWR  "rdhwr"  [funct = 0x3b] { rt = (thread_pointer) }
    }
}
