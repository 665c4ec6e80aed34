//! A part of the 6502. No sum is without the carry, a borrow clears that, a call pushes the address
//! of its own last byte, and page zero has the syntax of all other memory.

#![allow(clippy::identity_op, reason = "a family adds each mode to its opcode, also the first")]

use dagsmith_desc::accumulator::{self, Accumulator};
use dagsmith_desc::conditions::*;
use dagsmith_desc::{Extension, Hooks, ImmKind, Target, family, formats, instructions};

dagsmith_desc::accumulator_registers! {
    A = 0, X = 1, Y = 2, S = 3, P = 4;
    class ACC: i8 = [A];
    class INDEX: i8 = [X, Y];
    class STACK: i8 = [S];
    class STATUS: flags = [P];
}

formats! {
    ONE:   8  {           op[7:0] }
    TWO:   16 { arg[15:8] op[7:0] }
    THREE: 24 { arg[23:8] op[7:0] }
}

static BYTE: ImmKind = ImmKind::unsigned(8);
static ADDRESS: ImmKind = ImmKind::unsigned(16);
static DISTANCE: ImmKind = ImmKind::signed(8).counted_from(2);

family! { instructions! {
    set ALL;
    let $carry = (flags_hold p {CARRY});
    let $borrow = (flags_hold p {ALWAYS ^ CARRY});
    let $kept = {C_FLAG | V_FLAG};
    table MODES {
        name  mode  format  kind     syntax       index             at;
        IZX   0x00  TWO     BYTE     "({arg},x)"  [, i: INDEX @ X]  (load.i16 (zext (add i arg)));
        ZP    0x04  TWO     BYTE     "{arg}"      []                arg;
        ABS   0x0c  THREE   ADDRESS  "{arg}"      []                arg;
        IZY   0x10  TWO     BYTE     "({arg}),y"  [, i: INDEX @ Y]  (add (load.i16 arg) (zext i));
        ZPX   0x14  TWO     BYTE     "{arg},x"    [, i: INDEX @ X]  (zext (add i arg));
        ABY   0x18  THREE   ADDRESS  "{arg},y"    [, i: INDEX @ Y]  (add arg (zext i));
        ABX   0x1c  THREE   ADDRESS  "{arg},x"    [, i: INDEX @ X]  (add arg (zext i));
    }
    table LOGIC {
        NAME  text   op    value;
        ORA   "ora"  0x01  (or a $m);
        AND   "and"  0x21  (and a $m);
        EOR   "eor"  0x41  (xor a $m);
    }
    let $reading =
        form [<Load $name>]: $format (arg: $kind $index) -> (out: ACC @ A, q: STATUS @ P) $syntax [] {
            [<LDA_ $name>] "lda" [op = 0xa1 + $mode] { out = $m; q = (keep_flags (logic_flags (or.i8 $m 0)) [P] $kept) }
        }
        form [<Logic $name>]: $format (a: ACC @ A, arg: $kind $index) -> (out: ACC @ A, q: STATUS @ P) $syntax [] {
            for LOGIC { [<$NAME _ $name>] $text [op = $op + $mode] { out = $value; q = (keep_flags (logic_flags $value) [P] $kept) } }
        }
        form [<Sum $name>]: $format (a: ACC @ A, p: STATUS @ P, arg: $kind $index) -> (out: ACC @ A, q: STATUS @ P) $syntax [] {
            [<ADC_ $name>] "adc" [op = 0x61 + $mode] { out = (add (add a $m) $carry); q = (adc_flags a $m $carry) }
            [<SBC_ $name>] "sbc" [op = 0xe1 + $mode] { out = (sub (sub a $m) $borrow); q = (xor (sbc_flags a $m $borrow) {C_FLAG}) }
        }
        form [<Compare $name>]: $format (a: ACC @ A, arg: $kind $index) -> (q: STATUS @ P) $syntax [] {
            [<CMP_ $name>] "cmp" [op = 0xc1 + $mode] { q = (keep_flags (xor (sub_flags a $m) {C_FLAG}) [P] {V_FLAG}) }
        };
    table IMMEDIATE {
        name  mode  format  kind  syntax    index  m;
        IMM   0x08  TWO     BYTE  "#{arg}"  []     arg;
    }
    for IMMEDIATE { $reading }
    for MODES {
        let $m = (load.i8 $at);
        $reading
        form [<Store $name>]: $format (a: ACC @ A, arg: $kind $index) $syntax [] {
            [<STA_ $name>] "sta" [op = 0x81 + $mode] { (store.i8 a $at) }
        }
    }

    table SHIFTS {
        NAME  text   op    flags               value                           lost;
        ASL   "asl"  0x02  []                  (shl $m 1)                      (srl $m 7);
        ROL   "rol"  0x22  [, p: STATUS @ P]   (or (shl $m 1) $carry)          (srl $m 7);
        LSR   "lsr"  0x42  []                  (srl $m 1)                      [$m];
        ROR   "ror"  0x62  [, p: STATUS @ P]   (or (srl $m 1) (shl $carry 7))  [$m];
    }
    let $shifted = (keep_flags (shift_flags $value $lost) [P] {V_FLAG});
    for SHIFTS {
        let $m = (load.i8 arg);
        form [<ShiftAbsolute $NAME>]: THREE (arg: ADDRESS $flags) -> (q: STATUS @ P) "{arg}" [] {
            [<$NAME _ABS>] $text [op = $op + 12] { (store.i8 $value arg); q = $shifted }
        }
        form [<ShiftCell $NAME>]: TWO (arg: BYTE $flags) -> (q: STATUS @ P) "{arg}" [] {
            [<$NAME _ZP>] $text [op = $op + 4] { (store.i8 $value arg); q = $shifted }
        }
    }
    for SHIFTS {
        let $m = a;
        form [<Shift $NAME>]: ONE (a: ACC @ A $flags) -> (out: ACC @ A, q: STATUS @ P) "a" [] {
            $NAME $text [op = $op + 8] { out = $value; q = $shifted }
        }
    }
    form Count: TWO (arg: BYTE) -> (q: STATUS @ P) "{arg}" [] {
        INC "inc" [op = 0xe6] { (store.i8 (add (load.i8 arg) 1) arg); q = (keep_flags (logic_flags (add (load.i8 arg) 1)) [P] $kept) }
    }

    table INDICES {
        R  r  load  from_a  to_a  up    down;
        X  x  0xa2  0xaa    0x8a  0xe8  0xca;
        Y  y  0xa0  0xa8    0x98  0xc8  0x88;
    }
    for INDICES {
        form [<Set $R>]: TWO (arg: BYTE) -> (out: INDEX @ $R, q: STATUS @ P) "#{arg}" [] {
            [<LD $R>] "ld$r" [op = $load] { out = arg; q = (keep_flags (logic_flags (or.i8 arg 0)) [P] $kept) }
        }
        form [<To $R>]: ONE (a: ACC @ A) -> (out: INDEX @ $R, q: STATUS @ P) "" [] {
            [<TA $R>] "ta$r" [op = $from_a] { out = a; q = (keep_flags (logic_flags a) [P] $kept) }
        }
        form [<Step $R>]: ONE (i: INDEX @ $R) -> (out: INDEX @ $R, q: STATUS @ P) "" [] {
            [<IN $R>] "in$r" [op = $up]   { out = (add i 1); q = (keep_flags (logic_flags (add i 1)) [P] $kept) }
            [<DE $R>] "de$r" [op = $down] { out = (sub i 1); q = (keep_flags (logic_flags (sub i 1)) [P] $kept) }
        }
    }
    form SetStack: ONE (i: INDEX @ X) -> (out: STACK @ S) "" [] {
        TXS "txs" [op = 0x9a] { out = i }
    }
    form SetCarry: ONE (p: STATUS @ P) -> (q: STATUS @ P) "" [] {
        CLC "clc" [op = 0x18] { q = (and p {15 - C_FLAG}) }
        SEC "sec" [op = 0x38] { q = (or p {C_FLAG}) }
    }

    let $free = (or.i16 (zext s) 0x100);
    let $below = (or.i16 (zext (sub s 1)) 0x100);
    let $top = (or.i16 (zext (add s 1)) 0x100);
    let $next = (or.i16 (zext (add s 2)) 0x100);
    form Push: ONE (a: ACC @ A, s: STACK @ S) -> (out: STACK @ S) "" [] {
        PHA "pha" [op = 0x48] { (store.i8 a $free); out = (sub s 1) }
    }
    form Pull: ONE (s: STACK @ S) -> (a: ACC @ A, out: STACK @ S, q: STATUS @ P) "" [] {
        PLA "pla" [op = 0x68] { a = (load.i8 $top); out = (add s 1); q = (keep_flags (logic_flags (load.i8 $top)) [P] $kept) }
    }
    form Call: THREE (arg: ADDRESS, s: STACK @ S) -> (out: STACK @ S) "{arg}" [] {
        JSR "jsr" [op = 0x20] {
            (store.i8 (srl (sub (next_pc) 1) 8) $free); (store.i8 (sub (next_pc) 1) $below); out = (sub s 2); (call arg)
        }
    }
    form Return: ONE (s: STACK @ S) -> (out: STACK @ S) "" [] {
        RTS "rts" [op = 0x60] { (brind (add (or (zextload.i8 $top) (shl (zextload.i8 $next) 8)) 1)); out = (add s 2) }
    }
    form Jump: THREE (arg: ADDRESS) "{arg}" [] {
        JMP "jmp" [op = 0x4c] { (br arg) }
    }
    form JumpPointed: THREE (arg: ADDRESS) "({arg})" [] {
        JMP_IND "jmp" [op = 0x6c] { (brind (load.i16 arg)) }
    }
    form Branch: TWO (p: STATUS @ P, arg: DISTANCE) "{arg}" [] {
        BPL "bpl" [op = 0x10] { (brcond (flags_hold p {NOT_NEGATIVE}) arg) }
        BMI "bmi" [op = 0x30] { (brcond (flags_hold p {NEGATIVE}) arg) }
        BVC "bvc" [op = 0x50] { (brcond (flags_hold p {ALWAYS ^ OVERFLOW}) arg) }
        BVS "bvs" [op = 0x70] { (brcond (flags_hold p {OVERFLOW}) arg) }
        BCC "bcc" [op = 0x90] { (brcond (flags_hold p {ALWAYS ^ CARRY}) arg) }
        BCS "bcs" [op = 0xb0] { (brcond (flags_hold p {CARRY}) arg) }
        BNE "bne" [op = 0xd0] { (brcond (flags_hold p {NE}) arg) }
        BEQ "beq" [op = 0xf0] { (brcond (flags_hold p {EQ}) arg) }
    }
}}

static ACCUMULATOR: Accumulator =
    Accumulator { cells: 0xc0..0x100, reset: "ldx #255\ntxs", ..Accumulator::new(A) };

/// The CPU.
pub static PAGED: Target = Target {
    name: "paged",
    registers: REGISTERS,
    classes: CLASSES,
    extensions: &[&Extension { instructions: &[ALL], ..Extension::EMPTY }, &accumulator::EXTENSION],
    hooks: Hooks { accumulator: Some(&ACCUMULATOR), ..accumulator::HOOKS },
    ..accumulator::TARGET
};
