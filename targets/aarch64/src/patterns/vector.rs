//! The operators on vectors that are not one NEON instruction's semantics.

use dagsmith_desc::patterns;

use crate::NEON;
use crate::instructions::*;
use crate::registers::*;
use crate::tables::family;

patterns! {
    set CONSTANTS;
    byte_mask(c: BYTE_MASK)           c -> v128                   => (MOVI_2D c);
    bytes(c: CONSTANT)                c -> v128 if repeats(c, 8)  => (MOVI_16B {c & 0xff});
    half_byte(c: CONSTANT)            c -> v128 if repeats(c, 16) => (MOVI_8H [byte c 16] [place c 16]);
    inverted_half_byte(c: CONSTANT)   c -> v128 if repeats(c, 16) => (MVNI_8H {byte(!c, 16)} {place(!c, 16)});
    single_byte(c: CONSTANT)          c -> v128 if repeats(c, 32) => (MOVI_4S [byte c 32] [place c 32]);
    inverted_single_byte(c: CONSTANT) c -> v128 if repeats(c, 32) => (MVNI_4S {byte(!c, 32)} {place(!c, 32)});
    any_half(c: CONSTANT)             c -> v128 if repeats(c, 16) => (DUP_8H {c & 0xffff});
    any_single(c: CONSTANT)           c -> v128 if repeats(c, 32) => (DUP_4S {c >> 32});
    any_double(c: CONSTANT)           c -> v128                   => (DUP_2D c);
}

fn repeats(c: i64, width: u32) -> bool {
    c.rotate_left(width) == c
}

/// Where the lowest byte of a lane that is not zero starts.
fn place(c: i64, width: u32) -> i64 {
    (c.trailing_zeros() % width / 8 * 8).into()
}

/// The lane from that place on.
fn byte(c: i64, width: u32) -> i64 {
    (c & ((1 << width) - 1)) >> place(c, width)
}

// A float is the first lane of its register.
patterns! {
    set LANES where [NEON];
    first_byte(x: GPR_W)                           (first_lane.v16i8 x)      => (FMOV_S_W x);
    first_half(x: GPR_W)                           (first_lane.v8i16 x)      => (FMOV_S_W x);
    first_word(x: GPR_W)                           (first_lane.v4i32 x)      => (FMOV_S_W x);
    first_long(x: GPR_X)                           (first_lane.v2i64 x)      => (FMOV_D_X x);
    first_single(x: FPR_S)                         (first_lane.v4f32 x)      => x;
    first_double(x: FPR_D)                         (first_lane.v2f64 x)      => x;
    low_single(x: VECTOR)                          (extract_lane.v4f32 x 0)  => x;
    low_double(x: VECTOR)                          (extract_lane.v2f64 x 0)  => x;
    single(x: VECTOR, n: LANE_4S)                  (extract_lane.v4f32 x n)  => (DUP_LANE_4S x n);
    double(x: VECTOR, n: LANE_2D)                  (extract_lane.v2f64 x n)  => (DUP_LANE_2D x n);
    insert_single(x: VECTOR, y: FPR_S, n: LANE_4S) (insert_lane.v4f32 x y n) => (INS_LANE_4S x y 0 n);
    insert_double(x: VECTOR, y: FPR_D, n: LANE_2D) (insert_lane.v2f64 x y n) => (INS_LANE_2D x y 0 n);
    singles_to_signed(x: VECTOR)                   (fptosi.v4i32 x)          => (FCVTZS_4S x);
    singles_to_unsigned(x: VECTOR)                 (fptoui.v4i32 x)          => (FCVTZU_4S x);
    doubles_to_signed(x: VECTOR)                   (fptosi.v2i64 x)          => (FCVTZS_2D x);
    doubles_to_unsigned(x: VECTOR)                 (fptoui.v2i64 x)          => (FCVTZU_2D x);
    spend_mask(m: VECTOR, x: VECTOR, y: VECTOR)    (blend m x y) if one_use(m) => (BSL_V m x y);
    merge(m: VECTOR, x: VECTOR, y: VECTOR)         (or (and m x) (and y (xor m {-1}))) => (BIF_V x y m);
    merge_by_xor(m: VECTOR, x: VECTOR, y: VECTOR)  (xor (and (xor x y) m) y) if one_use() => (BIF_V x y m);
    ones_in_halves(x: VECTOR)                      (ctpop.v8i16 x)           => (UADDLP_8H (CNT_16B x));
    ones_in_words(x: VECTOR)                       (ctpop.v4i32 x)           => (UADDLP_4S (UADDLP_8H (CNT_16B x)));
    ones_in_longs(x: VECTOR)                       (ctpop.v2i64 x)
        => (UADDLP_2D (UADDLP_4S (UADDLP_8H (CNT_16B x))));
}

// A negative amount shifts to the right.
family! { patterns! {
    set SHIFTS;
    for ARRANGEMENTS {
        [<left_ $shape>](x: VECTOR, n: VECTOR)       (shl.$shape x n) => ([<USHL $T>] x n);
        [<right_ $shape>](x: VECTOR, n: VECTOR)      (srl.$shape x n) => ([<USHL $T>] x ([<NEG $T>] n));
        [<arithmetic_ $shape>](x: VECTOR, n: VECTOR) (sra.$shape x n) => ([<SSHL $T>] x ([<NEG $T>] n));
    }
}}

// Where the factors are not made by an extension, their lower halves are gathered first.
patterns! {
    set PRODUCTS;
    signed_halves(x: VECTOR, y: VECTOR)   (smul_halves.v2i64 x y) => (SMULL_2D (XTN_2S x) (XTN_2S y));
    unsigned_halves(x: VECTOR, y: VECTOR) (umul_halves.v2i64 x y) => (UMULL_2D (XTN_2S x) (XTN_2S y));
    signed_by_extended(x: VECTOR, y: VECTOR)   (smul_halves.v2i64 x (sext.v2i64 y)) => (SMULL_2D (XTN_2S x) y);
    unsigned_by_extended(x: VECTOR, y: VECTOR) (umul_halves.v2i64 x (zext.v2i64 y)) => (UMULL_2D (XTN_2S x) y);
}
