//! The operators on vectors that SSE2 does in several instructions, or in none.

use dagsmith_desc::patterns;

use super::MEM;
use crate::instructions::*;
use crate::registers::*;
use crate::tables::family;

// A float is the first lane of its register.
family! { patterns! {
    set LANES;
    any_vector(c: CONSTANT)           c -> v128                 => (PSHUFD (FROM_BITS_SD c) 0x44);
    first_byte(x: GR32)               (first_lane.v16i8 x)      => (FROM_BITS_SS x);
    first_word(x: GR32)               (first_lane.v8i16 x)      => (FROM_BITS_SS x);
    first_long(x: GR32)               (first_lane.v4i32 x)      => (FROM_BITS_SS x);
    first_quad(x: GR64)               (first_lane.v2i64 x)      => (FROM_BITS_SD x);
    first_single(x: FR32)             (first_lane.v4f32 x)      => x;
    first_double(x: FR64)             (first_lane.v2f64 x)      => x;
    even_byte(x: VR, n: CONSTANT)     (extract_lane.v16i8 x n) if holds(n % 2 == 0) => (MOVZBL_RR (PEXTRW x {n / 2}));
    odd_byte(x: VR, n: CONSTANT)      (extract_lane.v16i8 x n) if holds(n % 2 == 1) => (srl (PEXTRW x {n / 2}) 8);
    low_long(x: VR)                   (extract_lane.v4i32 x 0)  => (TO_BITS_SS x);
    low_quad(x: VR)                   (extract_lane.v2i64 x 0)  => (TO_BITS_SD x);
    low_single(x: VR)                 (extract_lane.v4f32 x 0)  => x;
    low_double(x: VR)                 (extract_lane.v2f64 x 0)  => x;
    long(x: VR, n: CONSTANT)          (extract_lane.v4i32 x n)  => (TO_BITS_SS (PSHUFD x n));
    high_quad(x: VR)                  (extract_lane.v2i64 x 1)  => (TO_BITS_SD (PSHUFD x 0xee));
    single(x: VR, n: CONSTANT)        (extract_lane.v4f32 x n)  => (PSHUFD x n);
    high_double(x: VR)                (extract_lane.v2f64 x 1)  => (PSHUFD x 0xee);
    load_long($address)               (first_lane.v4i32 (load.i32 $at)) => (MOVSS_RM b i s d);
    load_quad($address)               (first_lane.v2i64 (load.i64 $at)) => (MOVSD_RM b i s d);
}}

patterns! {
    set MOVES;
    halves(x: VR, n: CONSTANT) (permute.v2i64 x n)
        => (PSHUFD x {0x44 + (n & 1) * 0x0a + (n >> 1 & 1) * 0xa0});
    splat_low_word(x: VR, n: CONSTANT) (splat_lane.v8i16 x n)
        => (PSHUFD (PSHUFLW x {n.wrapping_mul(0x55)}) 0);
    splat_high_word(x: VR, n: CONSTANT) (splat_lane.v8i16 x n)
        => (PSHUFD (PSHUFHW x {n.wrapping_sub(4).wrapping_mul(0x55)}) 0xff);
    splat_low_byte(x: VR, n: UIMM8) (splat_lane.v16i8 x n) if holds(n < 8)
        => (splat_lane.v8i16 (PUNPCKLBW x x) n);
    splat_high_byte(x: VR, n: UIMM8) (splat_lane.v16i8 x n) if holds(n >> 3 == 1)
        => (splat_lane.v8i16 (PUNPCKHBW x x) {n - 8});
    slide_bytes(x: VR, y: VR, n: UIMM8) (slide.v16i8 x y n) => (ORPS (PSRLDQ x n) (PSLLDQ y {16 - n}));

    even_bytes(x: VR, y: VR)       (unzip_even.v16i8 x y) => (PACKUSWB (ANDPS x {LOW_BYTES}) (ANDPS y {LOW_BYTES}));
    odd_bytes(x: VR, y: VR)        (unzip_odd.v16i8 x y)  => (PACKUSWB (PSRLW x 8) (PSRLW y 8));
    even_words(x: VR, y: VR)       (unzip_even.v8i16 x y) => (PACKSSDW (PSRAD (PSLLD x 16) 16) (PSRAD (PSLLD y 16) 16));
    odd_words(x: VR, y: VR)        (unzip_odd.v8i16 x y)  => (PACKSSDW (PSRAD x 16) (PSRAD y 16));
    even_longs(x: VR, y: VR)       (unzip_even.v4i32 x y) => (SHUFPS x y 0x88);
    choose(mask: VR, x: VR, y: VR) (blend mask x y)       => (ORPS (ANDPS x mask) (ANDNPS mask y));
}

const LOW_BYTES: i64 = 0x00ff_00ff_00ff_00ff;
const LOW_WORDS: i64 = 0x0000_ffff_0000_ffff;
/// 65,536 as two singles.
const WORD_SCALE: i64 = 0x4780_0000_4780_0000;

patterns! {
    set ARITHMETIC;
    multiply_longs(x: VR, y: VR) (mul.v4i32 x y)
        => (PUNPCKLDQ (PSHUFD (PMULUDQ x y) 0xe8) (PSHUFD (PMULUDQ (PSHUFD x 0xf5) (PSHUFD y 0xf5)) 0xe8));
    multiply_quads(x: VR, y: VR) (mul.v2i64 x y)
        => (PADDQ (PMULUDQ x y) (PSLLQ (PADDQ (PMULUDQ (PSHUFD x 0xf5) y) (PMULUDQ (PSHUFD y 0xf5) x)) 32));
    multiply_low(x: VR, y: VR) (mul.v2i64 (zip_low.v4i32 x 0) (zip_low.v4i32 y 0))
        => (PMULUDQ (PSHUFD x 0x50) (PSHUFD y 0x50));
    multiply_high(x: VR, y: VR) (mul.v2i64 (zip_high.v4i32 x 0) (zip_high.v4i32 y 0))
        => (PMULUDQ (PSHUFD x 0xfa) (PSHUFD y 0xfa));
    equal_quads(x: VR, y: VR) (seteq.v2i64 x y)
        => (ANDPS (PSHUFD (PCMPEQD x y) 0xb1) (PCMPEQD x y));
    // Where the upper halves are equal, the borrow from the lower ones decides.
    greater_quads(x: VR, y: VR) (setgt.v2i64 x y)
        => (PSHUFD (ORPS (ANDPS (PSUBQ y x) (PCMPEQD x y)) (PCMPGTD x y)) 0xf5);
    quad_signs(x: VR) (sra_by.v2i64 x 63)
        => (PSRAD (PSHUFD x 0xf5) 31);
    // Both parts are exact, so only their sum is rounded.
    from_unsigned(x: VR) (uitofp.v4f32 x)
        => (ADDPS (MULPS (CVTDQ2PS (PSRLD x 16)) {WORD_SCALE}) (CVTDQ2PS (ANDPS x {LOW_WORDS})));
}

family! { patterns! {
    set SHIFTS;
    for VECTOR_SHIFT_OPERATORS {
        [<$op _by_scalar>](x: VR, n: GR64) ($operator.$shape x n) => ([<$OP _RR>] x (FROM_BITS_SD n));
    }
}}

family! { patterns! {
    set COMPARISONS;
    table PREDICATES {
        operator  predicate;
        fsetoeq   0;
        fsetolt   1;
        fsetole   2;
        fsetuno   3;
        fsetune   4;
        fsetuge   5;
        fsetugt   6;
        fsetord   7;
    }
    for PREDICATES {
        [<$operator _singles>](x: VR, y: VR) ($operator.v4f32 x y) => (CMPPS x y $predicate);
        [<$operator _doubles>](x: VR, y: VR) ($operator.v2f64 x y) => (CMPPD x y $predicate);
    }
}}
