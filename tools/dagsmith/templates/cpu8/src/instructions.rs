//! The instructions. One row gives an instruction's bits, its assembly and what it does; from that
//! follow the assembler, the disassembler, the simulator and all of the compiler's use of it.
//!
//! An opcode has the operation in its upper five bits, and the sort of operand in its lower three.

use dagsmith::desc::conditions::*;
use dagsmith::desc::{ImmKind, family, formats, instructions};

use crate::registers::*;

formats! {
    /// An opcode alone.
    ONE:   8  {              op[7:3] mode[2:0] }
    /// An opcode and a byte.
    TWO:   16 { arg[15:8]    op[7:3] mode[2:0] }
    /// An opcode and an address.
    THREE: 24 { arg[23:8]    op[7:3] mode[2:0] }
}

static BYTE: ImmKind = ImmKind::unsigned(8);
static ADDRESS: ImmKind = ImmKind::unsigned(16);
static DISTANCE: ImmKind = ImmKind::signed(8).counted_from(2);

family! { instructions! {
    set ALL;
    let $carry = (flags_hold f {CARRY});
    let $pointer = (add (load.i16 arg) (zext x));

    // Where the operand `$m` of a load or of arithmetic is.
    table OPERANDS {
        name   mode  format  kind     syntax        index               m;
        IMM    1     TWO     BYTE     "#{arg}"      []                  arg;
        CELL   2     TWO     BYTE     "{arg}"       []                  (load.i8 arg);
        ABS    3     THREE   ADDRESS  "@{arg}"      []                  (load.i8 arg);
        PTR    4     TWO     BYTE     "[{arg}], x"  [, x: INDEX @ X]    (load.i8 $pointer);
    }
    // Loads and logic set negative and zero, and keep the carry.
    table LOGIC {
        NAME  text   op  value;
        AND   "and"  1   (and a $m);
        OR    "or"   2   (or a $m);
        XOR   "xor"  3   (xor a $m);
    }
    for OPERANDS {
        form [<Load $name>]: $format (arg: $kind $index) -> (out: ACC @ A, g: FLAGS @ F) $syntax [mode = $mode] {
            [<LD_ $name>] "ld" [op = 0] { out = $m; g = (keep_flags (logic_flags (or.i8 $m 0)) [F] {C_FLAG}) }
        }
        form [<Plain $name>]: $format (a: ACC @ A, arg: $kind $index) -> (out: ACC @ A, g: FLAGS @ F) $syntax [mode = $mode] {
            for LOGIC {
                [<$NAME _ $name>] $text [op = $op] { out = $value; g = (keep_flags (logic_flags $value) [F] {C_FLAG}) }
            }
            [<ADD_ $name>] "add" [op = 4] { out = (add a $m); g = (add_flags a $m) }
            [<SUB_ $name>] "sub" [op = 5] { out = (sub a $m); g = (sub_flags a $m) }
        }
        form [<Carrying $name>]: $format (a: ACC @ A, f: FLAGS @ F, arg: $kind $index) -> (out: ACC @ A, g: FLAGS @ F) $syntax [mode = $mode] {
            [<ADC_ $name>] "adc" [op = 6] { out = (add (add a $m) $carry); g = (adc_flags a $m $carry) }
            [<SBC_ $name>] "sbc" [op = 7] { out = (sub (sub a $m) $carry); g = (sbc_flags a $m $carry) }
        }
    }
    form StoreCell: TWO (a: ACC @ A, arg: BYTE) "{arg}" [mode = 2] {
        ST_CELL "st" [op = 8] { (store.i8 a arg) }
    }
    form StoreAbsolute: THREE (a: ACC @ A, arg: ADDRESS) "@{arg}" [mode = 3] {
        ST_ABS  "st" [op = 8] { (store.i8 a arg) }
    }
    form StorePointed: TWO (a: ACC @ A, arg: BYTE, x: INDEX @ X) "[{arg}], x" [mode = 4] {
        ST_PTR  "st" [op = 8] { (store.i8 a $pointer) }
    }

    // Each shifts `$m` by one, and leaves the bit that falls out in the carry.
    table SHIFTS {
        NAME  text   op  flags              value                           lost;
        SHL   "shl"  9   []                 (shl $m 1)                      (srl $m 7);
        SHR   "shr"  10  []                 (srl $m 1)                      [$m];
        ROL   "rol"  11  [, f: FLAGS @ F]   (or (shl $m 1) $carry)          (srl $m 7);
        ROR   "ror"  12  [, f: FLAGS @ F]   (or (srl $m 1) (shl $carry 7))  [$m];
    }
    for SHIFTS {
        let $m = a;
        form [<Shift $NAME>]: ONE (a: ACC @ A $flags) -> (out: ACC @ A, g: FLAGS @ F) "" [mode = 0] {
            $NAME $text [op = $op] { out = $value; g = (shift_flags $value $lost) }
        }
    }
    for SHIFTS {
        let $m = (load.i8 arg);
        form [<ShiftCell $NAME>]: TWO (arg: BYTE $flags) -> (g: FLAGS @ F) "{arg}" [mode = 2] {
            [<$NAME _CELL>] $text [op = $op] { (store.i8 $value arg); g = (shift_flags $value $lost) }
        }
    }
    form Count: TWO (arg: BYTE) -> (g: FLAGS @ F) "{arg}" [mode = 2] {
        INC "inc" [op = 13] {
            (store.i8 (add (load.i8 arg) 1) arg);
            g = (keep_flags (logic_flags (add (load.i8 arg) 1)) [F] {C_FLAG})
        }
    }

    form SetIndex: TWO (arg: BYTE) -> (out: INDEX @ X) "#{arg}" [mode = 1] {
        LDX "ldx" [op = 14] { out = arg }
    }
    form StepIndex: ONE (x: INDEX @ X) -> (out: INDEX @ X) "" [mode = 0] {
        INX "inx" [op = 14] { out = (add x 1) }
        DEX "dex" [op = 15] { out = (sub x 1) }
    }

    // The stack. A call pushes the high byte of the return address, and then the low one.
    let $top = (or.i16 (zext s) 0x100);
    let $next = (or.i16 (zext (add s 1)) 0x100);
    let $free = (or.i16 (zext (sub s 1)) 0x100);
    let $below = (or.i16 (zext (sub s 2)) 0x100);
    form Push: ONE (a: ACC @ A, s: STACK @ S) -> (out: STACK @ S) "" [mode = 0] {
        PUSH "push" [op = 16] { (store.i8 a $free); out = (sub s 1) }
    }
    form Pop: ONE (s: STACK @ S) -> (a: ACC @ A, out: STACK @ S) "" [mode = 0] {
        POP  "pop"  [op = 17] { a = (load.i8 $top); out = (add s 1) }
    }
    form Call: THREE (arg: ADDRESS, s: STACK @ S) -> (out: STACK @ S) "{arg}" [mode = 3] {
        CALL "call" [op = 18] {
            (store.i8 (srl (next_pc) 8) $free); (store.i8 (next_pc) $below); out = (sub s 2); (call arg)
        }
    }
    form Return: ONE (s: STACK @ S) -> (out: STACK @ S) "" [mode = 0] {
        RET  "ret"  [op = 18] { (brind (or (zextload.i8 $top) (shl (zextload.i8 $next) 8))); out = (add s 2) }
    }

    form Jump: THREE (arg: ADDRESS) "{arg}" [mode = 3] {
        JMP     "jmp" [op = 19] { (br arg) }
    }
    form JumpPointed: TWO (arg: BYTE) "[{arg}]" [mode = 4] {
        JMP_PTR "jmp" [op = 19] { (brind (load.i16 arg)) }
    }
    form Branch: TWO (f: FLAGS @ F, arg: DISTANCE) "{arg}" [mode = 5] {
        BZ  "bz"  [op = 20] { (brcond (flags_hold f {EQ}) arg) }
        BNZ "bnz" [op = 21] { (brcond (flags_hold f {NE}) arg) }
        BC  "bc"  [op = 22] { (brcond (flags_hold f {CARRY}) arg) }
        BNC "bnc" [op = 23] { (brcond (flags_hold f {ALWAYS ^ CARRY}) arg) }
        BN  "bn"  [op = 24] { (brcond (flags_hold f {NEGATIVE}) arg) }
        BNN "bnn" [op = 25] { (brcond (flags_hold f {NOT_NEGATIVE}) arg) }
    }
    form Bare: ONE () "" [mode = 0] {
        HALT "halt" [op = 31] { (trap) }
    }
}}
