//! Loads and stores.

use dagsmith_desc::{family, instructions};

use super::*;
use crate::patterns::MEMORY;
use crate::registers::*;

family! { instructions! {
    set ACCESSES;
    let $address = (@MEMORY rs imm);
    form Load: I (rs: GPR, imm: SIMM16) -> (rt: GPR) "{rt}, {imm}({rs})" [] {
        LB  "lb"  [op = 0x20]                  { rt = (sextload.i8  $address) }
        LH  "lh"  [op = 0x21]                  { rt = (sextload.i16 $address) }
        LW  "lw"  [op = 0x23]                  { rt = (load.i32     $address) }
        LBU "lbu" [op = 0x24]                  { rt = (zextload.i8  $address) }
        LHU "lhu" [op = 0x25]                  { rt = (zextload.i16 $address) }
        LL  "ll"  [op = 0x30] effects [OPAQUE] { rt = (load.i32 (add rs imm)) }
    }
    form Store: I (rt: GPR, rs: GPR, imm: SIMM16) "{rt}, {imm}({rs})" [] {
        SB  "sb"  [op = 0x28] { (store.i8  rt $address) }
        SH  "sh"  [op = 0x29] { (store.i16 rt $address) }
        SW  "sw"  [op = 0x2b] { (store.i32 rt $address) }
    }
    // The semantics are those of one thread, whose link nothing breaks.
    form Conditional: I (rt: GPR, rs: GPR, imm: SIMM16) -> (out: GPR = rt) "{rt}, {imm}({rs})" [] {
        SC  "sc"  [op = 0x38] effects [OPAQUE] { out = 1; (store.i32 rt (add rs imm)) }
    }
    form Barrier: R (sa: UIMM5) "{sa}" [op = 0, rs = 0, rt = 0, rd = 0] {
        SYNC "sync" [funct = 0x0f] { nothing }
    }

    // These move the part of a misaligned word that lies in one aligned word. `flip` turns a byte's
    // address into its distance from the word's top, for `lwl`, or from its bottom.
    table PARTS {
        name  letter  order   when    load  store  flip  towards  back;
        L     "l"     BIG     [BIG]   0x22  0x2a   0     shl      srl;
        R     "r"     BIG     [BIG]   0x26  0x2e   3     srl      shl;
        L     "l"     LITTLE  [!BIG]  0x22  0x2a   3     shl      srl;
        R     "r"     LITTLE  [!BIG]  0x26  0x2e   0     srl      shl;
    }
    let $word = (and (add rs imm) {-4});
    let $shift = (shl (and (xor (add rs imm) $flip) 3) 3);
    for PARTS {
        form [<LoadPart $order $name>]: I (rt: GPR, rs: GPR, imm: SIMM16) -> (out: GPR = rt) "{rt}, {imm}({rs})" [] {
            [<LW $name _ $order>] "lw$letter" [op = $load] where [$when] {
                out = (or ($towards (load.i32 $word) $shift) (and rt (xor ($towards {-1} $shift) {-1})))
            }
        }
        form [<StorePart $order $name>]: I (rt: GPR, rs: GPR, imm: SIMM16) "{rt}, {imm}({rs})" [] {
            [<SW $name _ $order>] "sw$letter" [op = $store] where [$when] {
                (store.i32 (or ($back rt $shift) (and (load.i32 $word) (xor ($back {-1} $shift) {-1}))) $word)
            }
        }
    }
}}
