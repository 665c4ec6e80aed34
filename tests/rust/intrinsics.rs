//! The functions of `core::arch` that reach LLVM otherwise than clang's headers do: as other intrinsics, or as
//! assembly. No AVX-512 instruction is written, so this runs wherever AVX2 does.

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::transmute;

#[target_feature(enable = "avx512f,avx512vl")]
unsafe fn gathers() {
    let table: [i64; 16] = black_box(std::array::from_fn(|at| 100 + at as i64));
    let middle = table[8..].as_ptr();
    unsafe {
        let indices = _mm256_setr_epi32(0, -1, 2, -3, 4, -5, 6, -7);
        let wide = _mm512_mask_i32gather_epi64::<8>(_mm512_set1_epi64(7), 0x7e, indices, middle);
        assert_eq!(transmute::<_, [i64; 8]>(wide), [7, 107, 110, 105, 112, 103, 114, 7]);
        let indices = _mm_set_epi64x(1, -1);
        let narrow =
            _mm_mmask_i64gather_epi32::<8>(_mm_set1_epi32(7), 0xfe, indices, middle.cast());
        assert_eq!(transmute::<_, [i32; 4]>(narrow), [7, 109, 0, 0]);
    }
}

#[target_feature(enable = "avx512f")]
unsafe fn halves() {
    let singles = _mm512_cvtph_ps(black_box(_mm256_set1_epi16(0x3e00)));
    assert_eq!(unsafe { transmute::<_, [f32; 16]>(singles) }, [1.5; 16]);
}

#[target_feature(enable = "avx2")]
unsafe fn streams() {
    let mut place = _mm256_setzero_si256();
    unsafe {
        _mm256_stream_si256(&raw mut place, _mm256_set1_epi32(3));
        _mm_stream_si128((&raw mut place).cast(), _mm_set1_epi32(2));
        _mm_stream_si32((&raw mut place).cast(), 1);
        _mm_sfence();
        let read = _mm256_stream_load_si256(&raw const place);
        assert_eq!(transmute::<_, [i32; 8]>(read), [1, 2, 2, 2, 3, 3, 3, 3]);
    }
}

#[target_feature(enable = "adx")]
unsafe fn bits() {
    let mut word = black_box(4);
    assert_eq!(unsafe { (_bittestandset(&mut word, 0), _bittestandreset(&mut word, 2)) }, (0, 1));
    assert_eq!(word, 1);
    let mut sum = 0;
    assert_eq!((_addcarryx_u64(1, black_box(u64::MAX), 5, &mut sum), sum), (1, 5));
}

fn main() {
    assert!(is_x86_feature_detected!("avx2"), "this test needs a CPU with AVX2");
    for check in [gathers, halves, streams, bits] {
        unsafe { check() }
    }
}
