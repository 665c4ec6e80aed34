//! Fences, traps, and the control and status registers.

use dagsmith_desc::{ImmKind, aliases, formats, instructions};

use super::csr_names::CSR;
use super::{ADD, I, R, UIMM5};
use crate::registers::{GP, GPR, SP, T0, TP, ZERO};

formats! {
    /// Fences.
    FENCES: 32 { mode[31:28] pred[27:24] succ[23:20] low[19:0] }
    /// An instruction without operands.
    WHOLE:  32 { bits[31:0] }
}

#[rustfmt::skip]
static ACCESSES: ImmKind = ImmKind::unsigned(4).named(&[
    (1, "w"), (2, "r"),  (3, "rw"),  (4, "o"),   (5, "ow"),  (6, "or"),   (7, "orw"), (8, "i"),
    (9, "iw"), (10, "ir"), (11, "irw"), (12, "io"), (13, "iow"), (14, "ior"), (15, "iorw"),
]);

instructions! {
    set SYSTEM;
    form Fence: FENCES (pred: ACCESSES, succ: ACCESSES) "{pred}, {succ}" [low = 0x0f] {
        FENCE     "fence"     [mode = 0]           { nothing }
    }
    form Bare: WHOLE () "" [] {
        FENCE_TSO "fence.tso" [bits = 0x8330_000f] { nothing }
        FENCE_I   "fence.i"   [bits = 0x0000_100f] { nothing }
        ECALL     "ecall"     [bits = 0x0000_0073] {}
        EBREAK    "ebreak"    [bits = 0x0010_0073] { (debug_trap) }
        UNIMP     "unimp"     [bits = 0xc000_1073] { (trap) }
        SRET      "sret"      [bits = 0x1020_0073] effects [OPAQUE, RETURN] {}
        MRET      "mret"      [bits = 0x3020_0073] effects [OPAQUE, RETURN] {}
        DRET      "dret"      [bits = 0x7b20_0073] effects [OPAQUE, RETURN] {}
        WFI       "wfi"       [bits = 0x1050_0073] { nothing }
    }
    form Translation: R (rs1: GPR, rs2: GPR) "{rs1}, {rs2}" [opcode = 0x73, funct3 = 0, rd = 0] {
        SFENCE_VMA "sfence.vma" [funct7 = 9] { nothing }
    }
    form Csr: I (csr: CSR in imm, rs1: GPR) -> (rd: GPR) "{rd}, {csr}, {rs1}" [opcode = 0x73] {
        CSRRW  "csrrw"  [funct3 = 1] {}
        CSRRS  "csrrs"  [funct3 = 2] {}
        CSRRC  "csrrc"  [funct3 = 3] {}
    }
    form CsrImm: I (csr: CSR in imm, value: UIMM5 in rs1) -> (rd: GPR) "{rd}, {csr}, {value}" [opcode = 0x73] {
        CSRRWI "csrrwi" [funct3 = 5] {}
        CSRRSI "csrrsi" [funct3 = 6] {}
        CSRRCI "csrrci" [funct3 = 7] {}
    }
}

aliases! {
    set SYSTEM_ALIASES;
    "fence"      ""                 == (FENCE 15 15);
    "pause"      ""                 => (FENCE 1 0);
    "ntl.p1"     ""                 => (ADD [ZERO] [ZERO] [SP]);
    "ntl.pall"   ""                 => (ADD [ZERO] [ZERO] [GP]);
    "ntl.s1"     ""                 => (ADD [ZERO] [ZERO] [TP]);
    "ntl.all"    ""                 => (ADD [ZERO] [ZERO] [T0]);
    "scall"      ""                 => (ECALL);
    "sbreak"     ""                 => (EBREAK);
    "sfence.vma" ""                 == (SFENCE_VMA [ZERO] [ZERO]);
    "sfence.vma" "{rs}"             == (SFENCE_VMA rs [ZERO]);
    "rdcycle"    "{rd}"             == (CSRRS rd 0xc00 [ZERO]);
    "rdtime"     "{rd}"             == (CSRRS rd 0xc01 [ZERO]);
    "rdinstret"  "{rd}"             == (CSRRS rd 0xc02 [ZERO]);
    "rdcycleh"   "{rd}"             => (CSRRS rd 0xc80 [ZERO]);
    "rdtimeh"    "{rd}"             => (CSRRS rd 0xc81 [ZERO]);
    "rdinstreth" "{rd}"             => (CSRRS rd 0xc82 [ZERO]);
    "frflags"    "{rd}"             => (CSRRS rd 1 [ZERO]);
    "frrm"       "{rd}"             => (CSRRS rd 2 [ZERO]);
    "frcsr"      "{rd}"             => (CSRRS rd 3 [ZERO]);
    "frsr"       "{rd}"             => (CSRRS rd 3 [ZERO]);
    "fssr"       "{rs}"             => (CSRRW [ZERO] 3 rs);
    "fssr"       "{rd}, {rs}"       => (CSRRW rd 3 rs);
    "fsflags"    "{rs}"             => (CSRRW [ZERO] 1 rs);
    "fsrm"       "{rs}"             => (CSRRW [ZERO] 2 rs);
    "fscsr"      "{rs}"             => (CSRRW [ZERO] 3 rs);
    "fsflags"    "{rd}, {rs}"       => (CSRRW rd 1 rs);
    "fsrm"       "{rd}, {rs}"       => (CSRRW rd 2 rs);
    "fscsr"      "{rd}, {rs}"       => (CSRRW rd 3 rs);
    "fsflagsi"   "{n}"              => (CSRRWI [ZERO] 1 n);
    "fsrmi"      "{n}"              => (CSRRWI [ZERO] 2 n);
    "fsflagsi"   "{rd}, {n}"        => (CSRRWI rd 1 n);
    "fsrmi"      "{rd}, {n}"        => (CSRRWI rd 2 n);
    "csrr"       "{rd}, {csr}"      == (CSRRS rd csr [ZERO]);
    "csrw"       "{csr}, {rs}"      == (CSRRW [ZERO] csr rs);
    "csrs"       "{csr}, {rs}"      == (CSRRS [ZERO] csr rs);
    "csrc"       "{csr}, {rs}"      == (CSRRC [ZERO] csr rs);
    "csrwi"      "{csr}, {n}"       == (CSRRWI [ZERO] csr n);
    "csrsi"      "{csr}, {n}"       == (CSRRSI [ZERO] csr n);
    "csrci"      "{csr}, {n}"       == (CSRRCI [ZERO] csr n);
    "csrw"       "{csr}, {n}"       => (CSRRWI [ZERO] csr n);
    "csrs"       "{csr}, {n}"       => (CSRRSI [ZERO] csr n);
    "csrc"       "{csr}, {n}"       => (CSRRCI [ZERO] csr n);
    "csrrw"      "{rd}, {csr}, {n}" => (CSRRWI rd csr n);
    "csrrs"      "{rd}, {csr}, {n}" => (CSRRSI rd csr n);
    "csrrc"      "{rd}, {csr}, {n}" => (CSRRCI rd csr n);
}
