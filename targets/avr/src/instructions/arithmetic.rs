//! Arithmetic, logic, shifts and moves.

use dagsmith_desc::conditions::*;
use dagsmith_desc::{ImmKind, aliases, family, instructions};

use super::*;
use crate::registers::*;

family! { instructions! {
    set ARITHMETIC;
    // The flags `$new` of a sum or a difference `$result`, with the half carry.
    let $sum_flags = (keep_flags (keep_flags $new (xor (xor rd $y) $result) {H_FLAG}) [CC] {T_FLAG});
    let $logic_flags = (keep_flags (logic_flags $result) [CC] {C_FLAG | H_FLAG | T_FLAG});
    let $carry = (flags_hold f {CARRY});
    // The zero flag of a difference with a borrow stays clear once it is.
    table SUMS {
        key  result                       new;
        add  (add rd $y)                  (add_flags rd $y);
        adc  (add (add rd $y) $carry)     (adc_flags rd $y $carry);
        sub  (sub rd $y)                  (sub_flags rd $y);
        sbc  (sub (sub rd $y) $carry)     (and (sbc_flags rd $y $carry) (or f {!Z_FLAG}));
    }
    table LOGIC { key result; and (and rd $y); or (or rd $y); xor (xor rd $y); }

    let $y = rr;
    form Binary: TWO (rd: GPR, rr: GPR) -> (out: GPR = rd, g: FLAGS @ CC) "{rd}, {rr}" [] {
        for SUMS[add]  { ADD "add" [op = 0b000011] { out = $result; g = $sum_flags } }
        for SUMS[sub]  { SUB "sub" [op = 0b000110] { out = $result; g = $sum_flags } }
        for LOGIC[and] { AND "and" [op = 0b001000] { out = $result; g = $logic_flags } }
        for LOGIC[xor] { EOR "eor" [op = 0b001001] { out = $result; g = $logic_flags } }
        for LOGIC[or]  { OR  "or"  [op = 0b001010] { out = $result; g = $logic_flags } }
    }
    form WithCarry: TWO (rd: GPR, rr: GPR, f: FLAGS @ CC) -> (out: GPR = rd, g: FLAGS @ CC) "{rd}, {rr}" [] {
        for SUMS[adc] { ADC "adc" [op = 0b000111] { out = $result; g = $sum_flags } }
        for SUMS[sbc] { SBC "sbc" [op = 0b000010] { out = $result; g = $sum_flags } }
    }
    form Compare: TWO (rd: GPR, rr: GPR) -> (g: FLAGS @ CC) "{rd}, {rr}" [] {
        for SUMS[sub] { CP  "cp"  [op = 0b000101] { g = $sum_flags } }
    }
    form CompareWithCarry: TWO (rd: GPR, rr: GPR, f: FLAGS @ CC) -> (g: FLAGS @ CC) "{rd}, {rr}" [] {
        for SUMS[sbc] { CPC "cpc" [op = 0b000001] { g = $sum_flags } }
    }

    let $y = k;
    form Immediate: BYTE (rd: UPPER, k: IMM8) -> (out: UPPER = rd, g: FLAGS @ CC) "{rd}, {k}" [] {
        for SUMS[sub]  { SUBI "subi" [op = 0b0101] { out = $result; g = $sum_flags } }
        for LOGIC[or]  { ORI  "ori"  [op = 0b0110] { out = $result; g = $logic_flags } }
        for LOGIC[and] { ANDI "andi" [op = 0b0111] { out = $result; g = $logic_flags } }
    }
    form ImmediateWithCarry: BYTE (rd: UPPER, k: IMM8, f: FLAGS @ CC) -> (out: UPPER = rd, g: FLAGS @ CC) "{rd}, {k}" [] {
        for SUMS[sbc] { SBCI "sbci" [op = 0b0100] { out = $result; g = $sum_flags } }
    }
    form CompareImmediate: BYTE (rd: UPPER, k: IMM8) -> (g: FLAGS @ CC) "{rd}, {k}" [] {
        for SUMS[sub] { CPI "cpi" [op = 0b0011] { g = $sum_flags } }
    }
    form Wide: SMALL (rd: WIDE, k: UIMM6) -> (out: WIDE = rd, g: FLAGS @ CC) "{rd}, {k}" [] {
        ADIW "adiw" [op = 0x96] { out = (add rd k); g = (keep_flags (add_flags rd k) [CC] {H_FLAG | T_FLAG}) }
        SBIW "sbiw" [op = 0x97] { out = (sub rd k); g = (keep_flags (sub_flags rd k) [CC] {H_FLAG | T_FLAG}) }
    }

    let $shift_flags = (keep_flags (shift_flags $result rd) [CC] {H_FLAG | T_FLAG});
    form Unary: ONE (rd: GPR) -> (out: GPR = rd, g: FLAGS @ CC) "{rd}" [op = 0b1001010] {
        let $result = (xor rd {-1});
        COM "com" [kind = 0]  { out = $result; g = (keep_flags (or (logic_flags $result) {C_FLAG}) [CC] {H_FLAG | T_FLAG}) }
        let $result = (sub 0 rd); let $new = (sub_flags 0 rd); let $y = 0;
        NEG "neg" [kind = 1]  { out = $result; g = $sum_flags }
        INC "inc" [kind = 3]  { out = (add rd 1);    g = (keep_flags (add_flags rd 1) [CC] {C_FLAG | H_FLAG | T_FLAG}) }
        DEC "dec" [kind = 10] { out = (add rd {-1}); g = (keep_flags (sub_flags rd 1) [CC] {C_FLAG | H_FLAG | T_FLAG}) }
        let $result = (sra rd 1);
        ASR "asr" [kind = 5]  { out = $result; g = $shift_flags }
        let $result = (srl rd 1);
        LSR "lsr" [kind = 6]  { out = $result; g = $shift_flags }
    }
    form Rotate: ONE (rd: GPR, f: FLAGS @ CC) -> (out: GPR = rd, g: FLAGS @ CC) "{rd}" [op = 0b1001010] {
        let $result = (or (srl rd 1) (shl $carry 7));
        ROR "ror" [kind = 7] { out = $result; g = $shift_flags }
    }
    form Swap: ONE (rd: GPR) -> (out: GPR = rd) "{rd}" [op = 0b1001010] {
        SWAP "swap" [kind = 2] { out = (rotl rd 4) }
    }

    // A product goes to r1:r0, and its top bit to the carry. A fractional one is then doubled.
    let $product = (mul ($left.i16 rd) ($right.i16 rr));
    let $result = (shl $product $by);
    let $product_flags = (keep_flags (shift_flags $result (srl $product 15)) [CC] {!(Z_FLAG | C_FLAG)});
    table PRODUCTS {
        name    text      op            left  right  by;
        MUL     "mul"     0b100111      zext  zext   0;
        MULS    "muls"    0x02          sext  sext   0;
        MULSU   "mulsu"   0b0000001100  sext  zext   0;
        FMUL    "fmul"    0b0000001101  zext  zext   1;
        FMULS   "fmuls"   0b0000001110  sext  sext   1;
        FMULSU  "fmulsu"  0b0000001111  sext  zext   1;
    }
    form Product: TWO (rd: GPR, rr: GPR) -> (low: GPR @ R0, high: GPR @ R1, g: FLAGS @ CC) "{rd}, {rr}" [] {
        for PRODUCTS[MUL] { $name $text [op = $op] { low = (low_word $result); high = (high_word $result); g = $product_flags } }
    }
    form UpperProduct: NIBBLES (rd: UPPER, rr: UPPER) -> (low: GPR @ R0, high: GPR @ R1, g: FLAGS @ CC) "{rd}, {rr}" [] {
        for PRODUCTS[MULS] { $name $text [op = $op] { low = (low_word $result); high = (high_word $result); g = $product_flags } }
    }
    form MiddleProduct: TRIPLES (rd: MIDDLE, rr: MIDDLE) -> (low: GPR @ R0, high: GPR @ R1, g: FLAGS @ CC) "{rd}, {rr}" [] {
        for PRODUCTS[MULSU FMUL FMULS FMULSU] { $name $text [op = $op] { low = (low_word $result); high = (high_word $result); g = $product_flags } }
    }

    form Move: TWO (rr: GPR) -> (rd: GPR) "{rd}, {rr}" [] {
        MOV  "mov"  [op = 0b001011] { rd = rr }
    }
    form MovePair: NIBBLES (rr: PAIR) -> (rd: PAIR) "{rd}, {rr}" [] {
        MOVW "movw" [op = 0x01] { rd = rr }
    }
    form Constant: BYTE (k: IMM8) -> (rd: UPPER) "{rd}, {k}" [] {
        LDI  "ldi"  [op = 0b1110] { rd = k }
    }
    form StoreBit: BIT (rd: GPR, bit: BIT_NUMBER) -> (g: FLAGS @ CC) "{rd}, {bit}" [] {
        BST  "bst"  [op = 0b11111010] { g = (keep_flags (shl (srl rd bit) 5) [CC] {!T_FLAG}) }
    }
    form LoadBit: BIT (rd: GPR, bit: BIT_NUMBER, f: FLAGS @ CC) -> (out: GPR = rd) "{rd}, {bit}" [] {
        BLD  "bld"  [op = 0b11111000] { out = (xor rd (shl (and (xor (srl rd bit) (flags_hold (srl f 5) {OVERFLOW})) 1) bit)) }
    }
}}

/// The bits that `cbr` clears, which are stored as the mask of an `andi`.
static CLEARED: ImmKind = ImmKind::unsigned(8).coded(
    |bits| u8::try_from(bits).ok().map(|bits| (!bits).into()),
    |mask| Some(!mask as i64 & 0xff),
);

instructions! {
    set ONLY_READ;
    form ClearBits: MASK (rd: UPPER, k: CLEARED) "{rd}, {k}" [] {
        CBR "cbr" [op = 0b0111] {}
    }
}

aliases! {
    set ARITHMETIC_ALIASES;
    "lsl" "{rd}"      == (ADD rd [CC] rd rd);
    "rol" "{rd}"      == (ADC rd [CC] rd rd [CC]);
    "tst" "{rd}"      == (AND rd [CC] rd rd);
    "clr" "{rd}"      == (EOR rd [CC] rd rd);
    "ser" "{rd}"      => (LDI rd 255);
    "sbr" "{rd}, {k}" => (ORI rd [CC] rd k);
}
