//! H, Svinval, Smrnmi and Zawrs: what only the assembly of kernels and hypervisors uses.

use dagsmith_desc::{Extension, aliases, features, instructions};

use crate::WORD64;
use crate::instructions::{I, R};
use crate::registers::{GPR, ZERO};

/// The four extensions.
pub static EXTENSION: Extension = Extension {
    features: FEATURES,
    instructions: &[INSTRUCTIONS],
    aliases: &[ALIASES],
    ..Extension::EMPTY
};

features! {
    set FEATURES from 24;
    H       "h"       "a hypervisor's accesses to its guests";
    SMRNMI  "smrnmi"  "the return from a non-maskable interrupt";
    SVINVAL "svinval" "invalidating address translations without a fence";
    ZAWRS   "zawrs"   "waiting for a store to a reserved address";
}

instructions! {
    set INSTRUCTIONS;
    form Bare: I () "" [opcode = 0x73, funct3 = 0, rd = 0, rs1 = 0] {
        WRS_NTO         "wrs.nto"         [imm = 0x00d] where [ZAWRS]   {}
        WRS_STO         "wrs.sto"         [imm = 0x01d] where [ZAWRS]   {}
        SFENCE_W_INVAL  "sfence.w.inval"  [imm = 0x180] where [SVINVAL] {}
        SFENCE_INVAL_IR "sfence.inval.ir" [imm = 0x181] where [SVINVAL] {}
        MNRET           "mnret"           [imm = 0x702] where [SMRNMI] effects [OPAQUE, RETURN] {}
    }
    form Translation: R (rs1: GPR, rs2: GPR) "{rs1}, {rs2}" [opcode = 0x73, funct3 = 0, rd = 0] {
        SINVAL_VMA  "sinval.vma"  [funct7 = 0x0b] where [SVINVAL] {}
        HFENCE_VVMA "hfence.vvma" [funct7 = 0x11] where [H]       {}
        HINVAL_VVMA "hinval.vvma" [funct7 = 0x13] where [SVINVAL] {}
        HFENCE_GVMA "hfence.gvma" [funct7 = 0x31] where [H]       {}
        HINVAL_GVMA "hinval.gvma" [funct7 = 0x33] where [SVINVAL] {}
    }
    form GuestLoad: I (rs1: GPR) -> (rd: GPR) "{rd}, ({rs1})" [opcode = 0x73, funct3 = 4] {
        HLV_B   "hlv.b"   [imm = 0x600] where [H]         {}
        HLV_BU  "hlv.bu"  [imm = 0x601] where [H]         {}
        HLV_H   "hlv.h"   [imm = 0x640] where [H]         {}
        HLV_HU  "hlv.hu"  [imm = 0x641] where [H]         {}
        HLVX_HU "hlvx.hu" [imm = 0x643] where [H]         {}
        HLV_W   "hlv.w"   [imm = 0x680] where [H]         {}
        HLV_WU  "hlv.wu"  [imm = 0x681] where [H, WORD64] {}
        HLVX_WU "hlvx.wu" [imm = 0x683] where [H]         {}
        HLV_D   "hlv.d"   [imm = 0x6c0] where [H, WORD64] {}
    }
    form GuestStore: R (rs2: GPR, rs1: GPR) "{rs2}, ({rs1})" [opcode = 0x73, funct3 = 4, rd = 0] {
        HSV_B "hsv.b" [funct7 = 0x31] where [H]         {}
        HSV_H "hsv.h" [funct7 = 0x33] where [H]         {}
        HSV_W "hsv.w" [funct7 = 0x35] where [H]         {}
        HSV_D "hsv.d" [funct7 = 0x37] where [H, WORD64] {}
    }
}

aliases! {
    set ALIASES;
    "hfence.vvma" ""     == (HFENCE_VVMA [ZERO] [ZERO]);
    "hfence.vvma" "{rs}" == (HFENCE_VVMA rs [ZERO]);
    "hfence.gvma" ""     == (HFENCE_GVMA [ZERO] [ZERO]);
    "hfence.gvma" "{rs}" == (HFENCE_GVMA rs [ZERO]);
}
