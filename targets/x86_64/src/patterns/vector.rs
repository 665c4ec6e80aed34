//! The operators on vectors that take several instructions, or none. An instruction of a later
//! extension is cheaper than its pattern here, and so replaces it.

use dagsmith_desc::patterns;

use super::MEM;
use crate::instructions::*;
use crate::registers::*;
use crate::tables::family;
use crate::{AVX, AVX2};

/// `family!` in which `$PSHUFD` and the like are the instruction in the encoding at hand.
macro_rules! by_encoding {
    ($($name:ident)+; $($items:tt)*) => { by_encoding! { @with ($) $($name)+; $($items)* } };
    (@with ($d:tt) $($name:ident)+; $($items:tt)*) => { family! {
        $(let $d $name = [<$d V $name $d Y>];)+
        $($items)*
    }};
}

// A float is the first lane of its register.
by_encoding! { PSHUFD PEXTRW FROM_BITS_SS FROM_BITS_SD TO_BITS_SS TO_BITS_SD MOVSS_RM MOVSD_RM; patterns! {
    set LANES;
    first_single(x: FR32)  (first_lane.v4f32 x)     => x;
    first_double(x: FR64)  (first_lane.v2f64 x)     => x;
    low_single(x: VR)      (extract_lane.v4f32 x 0) => x;
    low_double(x: VR)      (extract_lane.v2f64 x 0) => x;
    any_wide(c: CONSTANT)  c -> v256                => (VPBROADCASTQ_Y (VFROM_BITS_SD c)) where [AVX2];
    for ENCODINGS[VEX SSE] {
        let $when = where [$only];
        [<$v any_vector>](c: CONSTANT)       c -> v128                => ($PSHUFD ($FROM_BITS_SD c) 0x44) $when;
        [<$v first_byte>](x: GR32)           (first_lane.v16i8 x)     => ($FROM_BITS_SS x) $when;
        [<$v first_word>](x: GR32)           (first_lane.v8i16 x)     => ($FROM_BITS_SS x) $when;
        [<$v first_long>](x: GR32)           (first_lane.v4i32 x)     => ($FROM_BITS_SS x) $when;
        [<$v first_quad>](x: GR64)           (first_lane.v2i64 x)     => ($FROM_BITS_SD x) $when;
        [<$v even_byte>](x: VR, n: CONSTANT) (extract_lane.v16i8 x n) if holds(n % 2 == 0)
            => (MOVZBL_RR ($PEXTRW x {n / 2})) $when;
        [<$v odd_byte>](x: VR, n: CONSTANT)  (extract_lane.v16i8 x n) if holds(n % 2 == 1)
            => (srl ($PEXTRW x {n / 2}) 8) $when;
        [<$v low_long>](x: VR)               (extract_lane.v4i32 x 0) => ($TO_BITS_SS x) $when;
        [<$v low_quad>](x: VR)               (extract_lane.v2i64 x 0) => ($TO_BITS_SD x) $when;
        [<$v long>](x: VR, n: CONSTANT)      (extract_lane.v4i32 x n) => ($TO_BITS_SS ($PSHUFD x n)) $when;
        [<$v high_quad>](x: VR)              (extract_lane.v2i64 x 1) => ($TO_BITS_SD ($PSHUFD x 0xee)) $when;
        [<$v single>](x: VR, n: CONSTANT)    (extract_lane.v4f32 x n) => ($PSHUFD x n) $when;
        [<$v high_double>](x: VR)            (extract_lane.v2f64 x 1) => ($PSHUFD x 0xee) $when;
        [<$v load_long>]($address) (first_lane.v4i32 (load.i32 $at)) => ($MOVSS_RM b i s d) $when;
        [<$v load_quad>]($address) (first_lane.v2i64 (load.i64 $at)) => ($MOVSD_RM b i s d) $when;
    }
}}

by_encoding! {
    PSHUFD PSHUFLW PSHUFHW PUNPCKLBW PUNPCKHBW PSRLDQ PSLLDQ PACKUSWB PACKSSDW PSRLW PSRAD PSLLD SHUFPS ANDPS ANDNPS ORPS;
    patterns! {
        set MOVES;
        for ENCODINGS {
            let $when = where [$only];
            let $one = x: $VEC;
            let $two = x: $VEC, y: $VEC;
            [<$v halves $Y:lower>]($one, n: CONSTANT) (permute.v2i64 x n)
                => ($PSHUFD x {0x44 + (n & 1) * 0x0a + (n >> 1 & 1) * 0xa0}) $when;
            [<$v splat_low_word $Y:lower>]($one, n: CONSTANT) (splat_lane.v8i16 x n)
                => ($PSHUFD ($PSHUFLW x {n.wrapping_mul(0x55)}) 0) $when;
            [<$v splat_high_word $Y:lower>]($one, n: CONSTANT) (splat_lane.v8i16 x n)
                => ($PSHUFD ($PSHUFHW x {n.wrapping_sub(4).wrapping_mul(0x55)}) 0xff) $when;
            [<$v splat_low_byte $Y:lower>]($one, n: UIMM8) (splat_lane.v16i8 x n) if holds(n < 8)
                => (splat_lane.v8i16 ($PUNPCKLBW x x) n) $when;
            [<$v splat_high_byte $Y:lower>]($one, n: UIMM8) (splat_lane.v16i8 x n) if holds(n >> 3 == 1)
                => (splat_lane.v8i16 ($PUNPCKHBW x x) {n - 8}) $when;
            [<$v slide_bytes $Y:lower>]($two, n: UIMM8) (slide.v16i8 x y n)
                => ($ORPS ($PSRLDQ x n) ($PSLLDQ y {16 - n})) $when;

            [<$v even_bytes $Y:lower>]($two) (unzip_even.v16i8 x y)
                => ($PACKUSWB ($ANDPS x {LOW_BYTES}) ($ANDPS y {LOW_BYTES})) $when;
            [<$v odd_bytes $Y:lower>]($two)  (unzip_odd.v16i8 x y)  => ($PACKUSWB ($PSRLW x 8) ($PSRLW y 8)) $when;
            [<$v even_words $Y:lower>]($two) (unzip_even.v8i16 x y)
                => ($PACKSSDW ($PSRAD ($PSLLD x 16) 16) ($PSRAD ($PSLLD y 16) 16)) $when;
            [<$v odd_words $Y:lower>]($two)  (unzip_odd.v8i16 x y)  => ($PACKSSDW ($PSRAD x 16) ($PSRAD y 16)) $when;
            [<$v even_longs $Y:lower>]($two) (unzip_even.v4i32 x y) => ($SHUFPS x y 0x88) $when;
            [<$v choose $Y:lower>](mask: $VEC, $two) (blend mask x y) => ($ORPS ($ANDPS x mask) ($ANDNPS mask y)) $when;
        }
    }
}

const LOW_BYTES: i64 = 0x00ff_00ff_00ff_00ff;
const LOW_WORDS: i64 = 0x0000_ffff_0000_ffff;
/// 65,536 as two singles.
const WORD_SCALE: i64 = 0x4780_0000_4780_0000;

by_encoding! {
    PSHUFD PMULUDQ PADDQ PSLLQ PSRAD PSRLD ANDPS ADDPS MULPS CVTDQ2PS;
    patterns! {
        set ARITHMETIC;
        for ENCODINGS {
            let $when = where [$only];
            let $two = x: $VEC, y: $VEC;
            [<$v multiply_quads $Y:lower>]($two) (mul.v2i64 x y) => ($PADDQ ($PMULUDQ x y)
                ($PSLLQ ($PADDQ ($PMULUDQ ($PSHUFD x 0xf5) y) ($PMULUDQ ($PSHUFD y 0xf5) x)) 32)) $when;
            [<$v quad_signs $Y:lower>](x: $VEC) (sra_by.v2i64 x 63) => ($PSRAD ($PSHUFD x 0xf5) 31) $when;
            // Both parts are exact, so only their sum is rounded.
            [<$v from_unsigned $Y:lower>](x: $VEC) (uitofp.v4f32 x)
                => ($ADDPS ($MULPS ($CVTDQ2PS ($PSRLD x 16)) {WORD_SCALE}) ($CVTDQ2PS ($ANDPS x {LOW_WORDS}))) $when;
        }
        multiply_longs(x: VR, y: VR) (mul.v4i32 x y)
            => (PUNPCKLDQ (PSHUFD (PMULUDQ x y) 0xe8) (PSHUFD (PMULUDQ (PSHUFD x 0xf5) (PSHUFD y 0xf5)) 0xe8));
        multiply_low(x: VR, y: VR) (umul_halves.v2i64 (zip_low.v4i32 x 0) (zip_low.v4i32 y 0))
            => (PMULUDQ (PSHUFD x 0x50) (PSHUFD y 0x50)) where [!AVX];
        multiply_high(x: VR, y: VR) (umul_halves.v2i64 (zip_high.v4i32 x 0) (zip_high.v4i32 y 0))
            => (PMULUDQ (PSHUFD x 0xfa) (PSHUFD y 0xfa)) where [!AVX];
        equal_quads(x: VR, y: VR) (seteq.v2i64 x y) => (ANDPS (PSHUFD (PCMPEQD x y) 0xb1) (PCMPEQD x y));
        // Where the upper halves are equal, the borrow from the lower ones decides.
        greater_quads(x: VR, y: VR) (setgt.v2i64 x y)
            => (PSHUFD (ORPS (ANDPS (PSUBQ y x) (PCMPEQD x y)) (PCMPGTD x y)) 0xf5);
    }
}
