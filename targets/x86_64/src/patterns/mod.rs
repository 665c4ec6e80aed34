//! Selection patterns: what does not follow from one instruction's semantics.

mod conditions;
mod float;
mod vector;

use dagsmith_desc::{Pattern, patterns};

use crate::instructions::address::{MEM, STEP};
use crate::instructions::*;
use crate::registers::*;
use crate::relocations::{GOTPCREL, GOTTPOFF};
use crate::tables::family;
use crate::{BMI, BMI2, LZCNT};

#[rustfmt::skip]
pub(crate) static ALL: &[&[Pattern]] = &[
    ADDRESSES, WIDTHS, ACCESSES, SUMS, COUNTS, float::SCALARS, float::INTRINSICS,
    conditions::INTEGERS, conditions::BOOLEANS, conditions::NARROW_COMPARISONS, conditions::FLOAT_COMPARISONS,
    vector::LANES, vector::MOVES, vector::ARITHMETIC, HALVES, FLOAT_LANES,
    NAMED_OPERATORS, NAMED_SHIFTS, NAMED_SHUFFLES, NAMED_SIGNS, NAMED_CONVERSIONS, NAMED_ACCESSES, NAMED_TESTS,
];

// The word at the thread pointer is the thread pointer.
patterns! {
    set ADDRESSES;
    thread_register()       (thread_pointer)     => (MOV64_FS 0);
    from_table(s: SYMBOL)   (got_address s)      => (MOV64_RM [RIP] 0 1 (%GOTPCREL s));
    initial_exec(s: SYMBOL) (tls_initial_exec s) => (LEA64 (MOV64_FS 0) (MOV64_RM [RIP] 0 1 (%GOTTPOFF s)) 1 0);
}

// An instruction on 32 bits is shorter, and clears the other half.
patterns! {
    set WIDTHS;
    truncate(x: GR64)              (trunc x) -> i32                      => x;
    widen(x: GR32)                 (anyext x) -> i64                     => x;
    unsigned(c: CONSTANT)          c -> i64 if is_unsigned(c)            => (MOV32_RI c);
    extend_half(x: GR64)           (sext_inreg.i32 x)                    => (MOVSLQ_RR x);
    extend_byte(x: GR64)           (sext_inreg.i8 x)                     => (MOVSBQ_RR x);
    extend_word(x: GR64)           (sext_inreg.i16 x)                    => (MOVSWQ_RR x);
    low_byte(x: GR64)              (and x 0xff) -> i64                   => (MOVZBL_RR x);
    low_word(x: GR64)              (and x 0xffff) -> i64                 => (MOVZWL_RR x);
    low_half(x: GR64)              (and x 0xffff_ffff)                   => (MOVZLQ_RR x);
    low_mask(x: GR64, c: CONSTANT) (and x c) -> i64 if holds(c >> 31 == 1 && c != 0xffff_ffff) => (AND32_RI x c);
}

family! { patterns! {
    set ACCESSES;
    load_half($address)                  (zextload.i32 $at) -> i64       => (MOV32_RM b i s d);
    fill_byte(c: CONSTANT, $address)     (store.i8 (sext.i32 c) $at)     => (MOV8_MI b i s d {c as i8 as i64});
    fill_word(c: CONSTANT, $address)     (store.i16 (sext.i32 c) $at)    => (MOV16_MI b i s d {c as i16 as i64});
    fill_low_byte(c: CONSTANT, $address) (store.i8 (sext.i64 c) $at)     => (MOV8_MI b i s d {c as i8 as i64});
    fill_low_word(c: CONSTANT, $address) (store.i16 (sext.i64 c) $at)    => (MOV16_MI b i s d {c as i16 as i64});
    fill_low_half(c: CONSTANT, $address) (store.i32 (sext.i64 c) $at)    => (MOV32_MI b i s d {c as i32 as i64});
    store_single(x: GR32, $address)      (store.f32 (bitcast.f32 x) $at) => (MOV32_MR b i s d x);
    store_double(x: GR64, $address)      (store.f64 (bitcast.f64 x) $at) => (MOV64_MR b i s d x);
}}

// A sum is a `lea`, which needs no copy and leaves the flags alone. After allocation it becomes
// an `add` or a shift where it can.
family! { patterns! {
    set SUMS;
    let $LEA = [<LEA $bits>];
    for SIZES[32 64] {
        [<sum $bits>](x: $class, y: $class)        (add x y)                                  => ($LEA x y 1 0);
        [<step $bits>](x: $class, c: $imm)         (add x c)                                  => ($LEA x 0 1 c);
        [<double $bits>](x: $class)                (shl x 1)                                  => ($LEA x x 1 0);
        [<scale $bits>](x: $class, n: STEP)        (shl x n) if holds(n > 1)                  => ($LEA 0 x {1 << n} 0);
        [<multiple $bits>](x: $class, c: CONSTANT) (mul x c) if holds(matches!(c, 3 | 5 | 9)) => ($LEA x x {c - 1} 0);
        [<sum_step $bits>](x: $class, y: $class, c: $imm)   (add (add x y) c) if one_use()    => ($LEA x y 1 c);
        [<scaled_sum $bits>](x: $class, y: $class, n: STEP) (add x (shl y n))                 => ($LEA x y {1 << n} 0);
        [<scaled_step $bits>](y: $class, n: STEP, c: $imm)  (add (shl y n) c)                 => ($LEA 0 y {1 << n} c);
        [<scaled_sum_step $bits>](x: $class, y: $class, n: STEP, c: $imm) (add (add x (shl y n)) c) if one_use()
            => ($LEA x y {1 << n} c);
    }
}}

// A scan of zero leaves its destination as it is.
patterns! {
    set COUNTS;
    trailing_zeros(x: GR64) (cttz x) => (BSF64 64 x)                 where [!BMI];
    leading_zeros(x: GR64)  (ctlz x) => (XOR64_RI (BSR64 127 x) 63)  where [!LZCNT];
    rotate_long(x: GR32, n: UIMM8) (rotl x n) => (RORX32_RR x {(32 - n) & 31}) where [BMI2];
    rotate_quad(x: GR64, n: UIMM8) (rotl x n) => (RORX64_RR x {(64 - n) & 63}) where [BMI2];
}

fn is_unsigned(c: i64) -> bool {
    u32::try_from(c).is_ok()
}
