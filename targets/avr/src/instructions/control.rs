//! Jumps, calls, skips, and the bits of the status register.

// The opcode of each flag is a formula of its bit, which may be zero.
#![allow(clippy::identity_op)]

use dagsmith_desc::conditions::*;
use dagsmith_desc::{ImmKind, aliases, family, instructions};

use super::*;
use crate::memories::{PORTS, SREG_PORT};
use crate::registers::*;

static BRANCH_OFFSET: ImmKind = ImmKind::signed(7).scaled(1).pc_relative().counted_from(2);
static JUMP_OFFSET: ImmKind = ImmKind::signed(12).scaled(1).pc_relative().counted_from(2);
/// Any address of code, in bytes.
pub static CODE_ADDRESS: ImmKind = ImmKind::unsigned(22).scaled(1);

family! {
    // The bits of the status register: the branches on each, and its place among the flags.
    table STATUS {
        bit  set   clear  set_text  clear_text  letter  flags      holds     mask;
        0    BRLO  BRSH   "brlo"    "brsh"      "c"     f          CARRY     C_FLAG;
        1    BREQ  BRNE   "breq"    "brne"      "z"     f          ZERO      Z_FLAG;
        2    BRMI  BRPL   "brmi"    "brpl"      "n"     f          NEGATIVE  N_FLAG;
        3    BRVS  BRVC   "brvs"    "brvc"      "v"     f          OVERFLOW  V_FLAG;
        4    BRLT  BRGE   "brlt"    "brge"      "s"     f          LT        [];
        5    BRHS  BRHC   "brhs"    "brhc"      "h"     (srl f 4)  OVERFLOW  H_FLAG;
        6    BRTS  BRTC   "brts"    "brtc"      "t"     (srl f 5)  OVERFLOW  T_FLAG;
        7    BRIE  BRID   "brie"    "brid"      "i"     []         []        [];
    }
    table LETTERS { bit name; 0 C; 1 Z; 2 N; 3 V; 4 S; 5 H; 6 T; 7 I; }

    instructions! {
        set CONTROL;
        form Relative: RELATIVE (target: JUMP_OFFSET) "{target}" [] {
            RJMP  "rjmp"  [op = 0xc] { (br target) }
            RCALL "rcall" [op = 0xd] effects [FUSED] { (call target) }
        }
        form Absolute: ABSOLUTE (target: CODE_ADDRESS) "{target}" [] {
            JMP  "jmp"  [op = 0b10_0101_0110] effects [FUSED] { (br target) }
            CALL "call" [op = 0b10_0101_0111] { (call target) }
        }
        form Through: BARE (p: Z_ONLY @ Z) "" [] {
            IJMP  "ijmp"  [op = 0x9409] { (brind p) }
            ICALL "icall" [op = 0x9509] { (call p) }
        }
        form Branch: BRANCH (f: FLAGS @ CC, target: BRANCH_OFFSET) "{target}" [op = 0b11110] {
            for STATUS[0 1 2 3 4 5 6] {
                $set   $set_text   [bit = $bit, if_clear = 0] { (brcond (flags_hold $flags {$holds}) target) }
                $clear $clear_text [bit = $bit, if_clear = 1] { (brcond (flags_hold $flags {ALWAYS ^ $holds}) target) }
            }
            BRIE "brie" [bit = 7, if_clear = 0] { (brcond (setlt (load.i8 {PORTS + SREG_PORT}) 0) target) }
            BRID "brid" [bit = 7, if_clear = 1] { (brcond (setge (load.i8 {PORTS + SREG_PORT}) 0) target) }
        }
        form SkipIfEqual: TWO (rd: GPR, rr: GPR) "{rd}, {rr}" [] {
            CPSE "cpse" [op = 0b000100] { (skip (seteq rd rr)) }
        }
        form SkipOnBit: BIT (rd: GPR, bit: BIT_NUMBER) "{rd}, {bit}" [] {
            SBRC "sbrc" [op = 0b11111100] { (skip (seteq (and rd (shl 1 bit)) 0)) }
            SBRS "sbrs" [op = 0b11111110] { (skip (setne (and rd (shl 1 bit)) 0)) }
        }
        form Flag: BARE () -> (g: FLAGS @ CC) "" [] {
            for STATUS[0 1 2 3 5 6] { for LETTERS[$bit] {
                [<SE $name>] "se$letter" [op = 0x9408 | $bit << 4] { g = (keep_flags {$mask} [CC] {!$mask}) }
                [<CL $name>] "cl$letter" [op = 0x9488 | $bit << 4] { g = (keep_flags 0 [CC] {!$mask}) }
            }}
        }
        form Bare: BARE () "" [] {
            NOP   "nop"   [op = 0x0000] { nothing }
            // The simulator keeps no sign flag apart from the negative and overflow flags.
            SES   "ses"   [op = 0x9448] {}
            CLS   "cls"   [op = 0x94c8] {}
            SEI   "sei"   [op = 0x9478] {}
            CLI   "cli"   [op = 0x94f8] {}
            RET   "ret"   [op = 0x9508] { (ret) }
            RETI  "reti"  [op = 0x9518] effects [RETURN] {}
            SLEEP "sleep" [op = 0x9588] {}
            BREAK "break" [op = 0x9598] { (debug_trap) }
            WDR   "wdr"   [op = 0x95a8] { nothing }
            SPM   "spm"   [op = 0x95e8] {}
        }
    }

    aliases! {
        set CONTROL_ALIASES;
        "brcs" "{target}" => (BRLO [CC] target);
        "brcc" "{target}" => (BRSH [CC] target);
        for STATUS {
            "brbs" "$bit, {target}" => ($set [CC] target);
            "brbc" "$bit, {target}" => ($clear [CC] target);
        }
        for LETTERS[0 1 2 3 5 6] {
            "bset" "$bit" => ([<SE $name>] [CC]);
            "bclr" "$bit" => ([<CL $name>] [CC]);
        }
        for LETTERS[4 7] {
            "bset" "$bit" => ([<SE $name>]);
            "bclr" "$bit" => ([<CL $name>]);
        }
    }
}
