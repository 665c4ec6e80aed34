//! An accumulator machine of the other school. Its one pointer is a pair of registers that are set
//! through the accumulator, and takes no offset. Arithmetic works on a second register, logic clears
//! the carry, the carry is a register of its own, and the hardware stack has a pointer of 16 bits.

use dagsmith_desc::accumulator::{self, Accumulator};
use dagsmith_desc::{Extension, Hooks, ImmKind, Target, formats, instructions};

dagsmith_desc::accumulator_registers! {
    A = 0, B = 1, H = 2, L = 3, C = 0, HL = 0 parts [L, H], SP = 0;
    class ACC: i8 = [A];
    class OTHERS: i8 = [B, H, L];
    class BIT: i8 = [C];
    class WIDE: i16 = [HL, SP];
}

formats! {
    ONE:   8  {           op[7:2] r[1:0] }
    TWO:   16 { arg[15:8] op[7:2] r[1:0] }
    THREE: 24 { arg[23:8] op[7:2] r[1:0] }
}

static BYTE: ImmKind = ImmKind::unsigned(8);
static ADDRESS: ImmKind = ImmKind::unsigned(16);

instructions! {
    set ALL;
    form Load: TWO (arg: BYTE) -> (out: ACC @ A) "{arg}" [r = 0] {
        LDI "ldi" [op = 1] { out = arg }
        LDZ "ldz" [op = 2] { out = (load.i8 arg) }
    }
    form Store: TWO (a: ACC @ A, arg: BYTE) "{arg}" [r = 0] {
        STZ "stz" [op = 3] { (store.i8 a arg) }
    }
    form Transfer: ONE (a: ACC @ A) -> (r: OTHERS) "{r}" [] {
        PUT "put" [op = 4] { r = a }
    }
    form LoadPointed: ONE (p: WIDE @ HL) -> (out: ACC @ A) "" [r = 0] {
        LDM "ldm" [op = 5] { out = (load.i8 p) }
    }
    form StorePointed: ONE (a: ACC @ A, p: WIDE @ HL) "" [r = 0] {
        STM "stm" [op = 6] { (store.i8 a p) }
    }
    form Plain: ONE (a: ACC @ A, b: OTHERS @ B) -> (out: ACC @ A, carry: BIT @ C) "" [r = 0] {
        ADD "add" [op = 8]  { out = (add a b); carry = (setult (add a b) a) }
        SUB "sub" [op = 9]  { out = (sub a b); carry = (setult a b) }
        AND "and" [op = 10] { out = (and a b); carry = 0 }
        OR  "or"  [op = 11] { out = (or a b);  carry = 0 }
    }
    form Carrying: ONE (a: ACC @ A, b: OTHERS @ B, c: BIT @ C) -> (out: ACC @ A, carry: BIT @ C) "" [r = 0] {
        ADC "adc" [op = 12] { out = (add (add a b) (and c 1)); carry = (select (and c 1) (setule (add (add a b) 1) a) (setult (add a b) a)) }
        SBC "sbc" [op = 13] { out = (sub (sub a b) (and c 1)); carry = (select (and c 1) (setule a b) (setult a b)) }
    }
    form Rotate: ONE (a: ACC @ A, c: BIT @ C) -> (out: ACC @ A, carry: BIT @ C) "" [r = 0] {
        RAL "ral" [op = 14] { out = (or (shl a 1) (and c 1)); carry = (srl a 7) }
        RAR "rar" [op = 15] { out = (or (srl a 1) (shl c 7)); carry = (and a 1) }
    }
    form SetStack: THREE (arg: ADDRESS) -> (out: WIDE @ SP) "{arg}" [r = 0] {
        LSP "lsp" [op = 16] { out = arg }
    }
    form Push: ONE (a: ACC @ A, s: WIDE @ SP) -> (out: WIDE @ SP) "" [r = 0] {
        PUSH "push" [op = 17] { (store.i8 a s); out = (add s 1) }
    }
    form Pop: ONE (s: WIDE @ SP) -> (a: ACC @ A, out: WIDE @ SP) "" [r = 0] {
        POP "pop" [op = 18] { a = (load.i8 (sub s 1)); out = (sub s 1) }
    }
    form Call: THREE (arg: ADDRESS, s: WIDE @ SP) -> (out: WIDE @ SP) "{arg}" [r = 0] {
        CALL "call" [op = 19] { (store.i16 (next_pc) s); out = (add s 2); (call arg) }
    }
    form Return: ONE (s: WIDE @ SP) -> (out: WIDE @ SP) "" [r = 0] {
        RET "ret" [op = 20] { (brind (load.i16 (sub s 2))); out = (sub s 2) }
    }
    form Jump: THREE (arg: ADDRESS) "{arg}" [r = 0] {
        JMP "jmp" [op = 21] { (br arg) }
    }
    form JumpIfZero: THREE (a: ACC @ A, arg: ADDRESS) "{arg}" [r = 0] {
        JZ "jz" [op = 22] { (brcond (seteq a 0) arg) }
    }
}

static ACCUMULATOR: Accumulator = Accumulator {
    cells: 16..48,
    stack: 0xfe00..0xfe10,
    reset: "lsp 0xfe00",
    ..Accumulator::new(A)
};

/// The CPU.
pub static PAIRED: Target = Target {
    name: "paired",
    registers: REGISTERS,
    classes: CLASSES,
    extensions: &[&Extension { instructions: &[ALL], ..Extension::EMPTY }, &accumulator::EXTENSION],
    hooks: Hooks { accumulator: Some(&ACCUMULATOR), ..accumulator::HOOKS },
    ..accumulator::TARGET
};
