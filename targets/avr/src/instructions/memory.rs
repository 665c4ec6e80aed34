//! Accesses to the data's memory, to the ports at its start, and to flash.

use dagsmith_desc::{ImmKind, family, instructions};

use super::*;
use crate::ELPM;
use crate::memories::{FLASH, HIGH_FLASH, PORTS, RAMPZ_PORT};
use crate::patterns::MEMORY;
use crate::registers::*;

/// Any address of data.
pub static ADDRESS: ImmKind = ImmKind::unsigned(16);
/// The number of a port whose bits have instructions of their own.
pub static LOW_PORT: ImmKind = ImmKind::unsigned(5);

family! { instructions! {
    set ACCESSES;
    form Load: INDIRECT (p: POINTER) -> (rd: GPR) "{rd}, {p}" [] {
        LD  "ld"  [op = 0b1000_0000] { rd = (load.i8 p) }
    }
    form Store: INDIRECT (rd: GPR, p: POINTER) "{p}, {rd}" [] {
        ST  "st"  [op = 0b1000_0100] { (store.i8 rd p) }
    }
    form LoadDisplaced: DISPLACED (p: BASE, q: UIMM6) -> (rd: GPR) "{rd}, {p}+{q}" [] {
        LDD "ldd" [op = 0b1000] { rd = (load.i8 (@MEMORY p q)) }
    }
    form StoreDisplaced: DISPLACED (rd: GPR, p: BASE, q: UIMM6) "{p}+{q}, {rd}" [] {
        STD "std" [op = 0b1001] { (store.i8 rd (@MEMORY p q)) }
    }
    form LoadDirect: DIRECT (address: ADDRESS) -> (rd: GPR) "{rd}, {address}" [] {
        LDS "lds" [op = 0b100_1000_0000] { rd = (load.i8 address) }
    }
    form StoreDirect: DIRECT (rd: GPR, address: ADDRESS) "{address}, {rd}" [] {
        STS "sts" [op = 0b100_1001_0000] { (store.i8 rd address) }
    }
    table STEPS {
        name  step  pointer  at            by;
        INC   1     "{p}+"   p             1;
        DEC   2     "-{p}"   (add p {-1})  {-1};
    }
    for STEPS {
        form [<Load $name>]: STEPPING (p: POINTER) -> (#[early] rd: GPR, next: POINTER = p) "{rd}, $pointer" [step = $step] {
            [<LD_ $name>] "ld" [op = 0b1001000] effects [FUSED] { rd = (load.i8 $at); next = (add p $by) }
        }
        form [<Store $name>]: STEPPING (rd: GPR, p: POINTER) -> (next: POINTER = p) "$pointer, {rd}" [step = $step] {
            [<ST_ $name>] "st" [op = 0b1001001] effects [FUSED] { (store.i8 rd $at); next = (add p $by) }
        }
    }
    form Push: ONE (rd: GPR, top: STACK @ SP) -> (next: STACK @ SP) "{rd}" [kind = 15] {
        PUSH "push" [op = 0b1001001] { (store.i8 rd top); next = (add top {-1}) }
    }
    form Pop: ONE (top: STACK @ SP) -> (rd: GPR, next: STACK @ SP) "{rd}" [kind = 15] {
        POP  "pop"  [op = 0b1001000] { rd = (load.i8 (add top 1)); next = (add top 1) }
    }

    let $at = (add port {PORTS});
    form In: PORT (port: UIMM6) -> (rd: GPR) "{rd}, {port}" [] {
        IN  "in"  [op = 0b10110] { rd = (load.i8 $at) }
    }
    form Out: PORT (rd: GPR, port: UIMM6) "{port}, {rd}" [] {
        OUT "out" [op = 0b10111] { (store.i8 rd $at) }
    }
    form PortBit: PORT_BIT (port: LOW_PORT, bit: BIT_NUMBER) "{port}, {bit}" [] {
        CBI  "cbi"  [op = 0x98] { (store.i8 (and (load.i8 $at) (xor (shl 1 bit) {-1})) $at) }
        SBI  "sbi"  [op = 0x9a] { (store.i8 (or (load.i8 $at) (shl 1 bit)) $at) }
        SBIC "sbic" [op = 0x99] { (skip (seteq (and (load.i8 $at) (shl 1 bit)) 0)) }
        SBIS "sbis" [op = 0x9b] { (skip (setne (and (load.i8 $at) (shl 1 bit)) 0)) }
    }

    let $far = (or (shl (zext.i32 [RAMPZ]) 16) (zext.i32 p));
    form Flash: ONE (p: Z_ONLY @ Z) -> (rd: GPR) "{rd}, Z" [op = 0b1001000] {
        LPM      "lpm"  [kind = 4]              { rd = (load_in.i8 p {FLASH}) }
        ELPM_Z   "elpm" [kind = 6] where [ELPM] { rd = (load_in.i8 $far {FLASH}) }
    }
    form FlashStepping: ONE (p: Z_ONLY @ Z) -> (#[early] rd: GPR, next: Z_ONLY @ Z) "{rd}, Z+" [op = 0b1001000] {
        LPM_INC  "lpm"  [kind = 5] effects [FUSED] { rd = (load_in.i8 p {FLASH}); next = (add p 1) }
    }
    form FarStepping: ONE (p: Z_ONLY @ Z) -> (rd: GPR, next: Z_ONLY @ Z, page: PAGE @ RAMPZ) "{rd}, Z+" [op = 0b1001000] {
        ELPM_INC "elpm" [kind = 7] where [ELPM] effects [FUSED] {
            rd = (load_in.i8 $far {FLASH}); next = (add p 1); page = (add [RAMPZ] (seteq p {-1}))
        }
    }
    form FlashToR0: BARE (p: Z_ONLY @ Z) -> (rd: GPR @ R0) "" [] {
        LPM_R0   "lpm"  [op = 0x95c8]              effects [FUSED] { rd = (load_in.i8 p {FLASH}) }
        ELPM_R0  "elpm" [op = 0x95d8] where [ELPM] effects [FUSED] { rd = (load_in.i8 $far {FLASH}) }
    }
    form HighFlash: pseudo (p: Z_ONLY) -> (#[early] rd: UPPER) "{rd}, {p}" [] where [ELPM] {
        LPM_HIGH "" [] { rd = (load_in.i8 p {HIGH_FLASH}) } => (LDI rd 1), (OUT rd {RAMPZ_PORT}), (ELPM_Z rd p);
    }
}}
