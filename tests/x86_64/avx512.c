// The AVX-512, VNNI and GFNI intrinsics that are made of other operations, against their definitions
// lane by lane. The code has no AVX-512 instruction, so it runs wherever AVX2 does.
// flags: -march=icelake-server -mavxvnniint8

#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef union {
  __m512i v; __m512 vs; __m512d vd; __m256i half; __m128i quarter;
  uint8_t b[64]; uint16_t w[32]; uint32_t d[16]; uint64_t q[8];
  int8_t sb[64]; int16_t sw[32]; int32_t sd[16]; int64_t sq[8];
  float s[16]; double f[8];
} Vector;

static Vector x, y, z, small, f, g, edge, wide, r;
static uint64_t k, state = 1;
static int wrong;

static uint64_t draw(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

// After `call`, each of `count` lanes of `r` must be `expected`, in which `i` is its number.
#define CHECK(call, lane, count, expected) do { \
  call; \
  __asm__ volatile("" ::: "memory"); \
  _Pragma("clang loop vectorize(disable) unroll(disable)") \
  for (int i = 0; i < count; i++) \
    if (r.lane[i] != (__typeof__(r.lane[0]))(expected) && wrong++ < 20) printf("%s: lane %d\n", #call, i); \
} while (0)

#define ON(i) (k >> (i) & 1)
#define CLAMP(n, low, high) ((n) < (low) ? (low) : (n) > (high) ? (high) : (n))
#define BELOW(i) __builtin_popcountll(k & ((1ull << (i)) - 1))

static int place_of(int nth, int count) {
  for (int at = 0; at < count; at++)
    if (ON(at) && !nth--) return at;
  return -1;
}

static uint8_t times(uint8_t a, uint8_t b) {
  return b ? (b & 1 ? a : 0) ^ times(a << 1 ^ (a >> 7) * 0x1b, b >> 1) : 0;
}

static uint8_t inverse(uint8_t a) {
  for (int b = 1; b < 256; b++)
    if (times(a, b) == 1) return b;
  return 0;
}

static uint8_t affine(uint8_t a, uint64_t matrix) {
  uint8_t out = 0;
  for (int bit = 0; bit < 8; bit++) out |= __builtin_parity(a & matrix >> (56 - 8 * bit)) << bit;
  return out;
}

static unsigned conflicts(int i) { unsigned all = 0; for (int j = 0; j < i; j++) all |= (small.d[j] == small.d[i]) << j; return all; }
static int distances(int i) { int all = 0; for (int j = 8 * i; j < 8 * i + 8; j++) all += __builtin_abs(x.b[j] - y.b[j]); return all; }
static int dot(int i) { int all = 0; for (int j = 4 * i; j < 4 * i + 4; j++) all += x.b[j] * y.sb[j]; return all; }
static int signed_dot(int i) { int all = 0; for (int j = 4 * i; j < 4 * i + 4; j++) all += x.sb[j] * y.sb[j]; return all; }
static int64_t pair(int i) { return (int64_t)x.sw[2 * i] * y.sw[2 * i] + x.sw[2 * i + 1] * y.sw[2 * i + 1]; }
static unsigned __int128 product52(int i) { return (unsigned __int128)(x.q[i] << 12 >> 12) * (y.q[i] << 12 >> 12); }
static uint8_t byte_at(int i) { return __builtin_rotateright64(y.q[i / 8], x.b[i]); }

__attribute__((noinline)) static void arithmetic(void) {
  CHECK(r.v = _mm512_sad_epu8(x.v, y.v), q, 8, distances(i));
  CHECK(r.v = _mm512_madd_epi16(x.v, y.v), d, 16, pair(i));
  CHECK(r.v = _mm512_maddubs_epi16(x.v, y.v), sw, 32, CLAMP(x.b[2 * i] * y.sb[2 * i] + x.b[2 * i + 1] * y.sb[2 * i + 1], -32768, 32767));
  CHECK(r.v = _mm512_avg_epu8(x.v, y.v), b, 64, (x.b[i] + y.b[i] + 1) / 2);
  CHECK(r.v = _mm512_mulhi_epi16(x.v, y.v), w, 32, x.sw[i] * y.sw[i] >> 16);
  CHECK(r.v = _mm512_mul_epu32(x.v, y.v), q, 8, (uint64_t)x.d[2 * i] * y.d[2 * i]);
  CHECK(r.v = _mm512_packus_epi16(x.v, y.v), b, 64, CLAMP((i & 8 ? y : x).sw[i / 16 * 8 + i % 8], 0, 255));
  CHECK(r.v = _mm512_ternarylogic_epi32(x.v, y.v, z.v, 0x96), d, 16, x.d[i] ^ y.d[i] ^ z.d[i]);
  CHECK(r.v = _mm512_ternarylogic_epi64(x.v, y.v, z.v, 0xca), d, 16, (x.d[i] & y.d[i]) | (~x.d[i] & z.d[i]));
  CHECK(r.quarter = _mm_ternarylogic_epi32(x.quarter, y.quarter, z.quarter, 0x17), d, 4, ~((x.d[i] & y.d[i]) | (z.d[i] & (x.d[i] | y.d[i]))));
  CHECK(r.v = _mm512_dpbusd_epi32(z.v, x.v, y.v), d, 16, z.d[i] + dot(i));
  CHECK(r.v = _mm512_dpbusds_epi32(z.v, x.v, y.v), sd, 16, CLAMP((int64_t)z.sd[i] + dot(i), INT32_MIN, INT32_MAX));
  CHECK(r.v = _mm512_dpwssds_epi32(z.v, x.v, y.v), sd, 16, CLAMP(z.sd[i] + pair(i), INT32_MIN, INT32_MAX));
  CHECK(r.half = _mm256_dpbssd_epi32(z.half, x.half, y.half), d, 8, z.d[i] + signed_dot(i));
  CHECK(r.v = _mm512_madd52lo_epu64(z.v, x.v, y.v), q, 8, z.q[i] + ((uint64_t)product52(i) << 12 >> 12));
  CHECK(r.v = _mm512_madd52hi_epu64(z.v, x.v, y.v), q, 8, z.q[i] + (product52(i) >> 52));
  CHECK(r.v = _mm512_gf2p8mul_epi8(x.v, y.v), b, 64, times(x.b[i], y.b[i]));
  CHECK(r.v = _mm512_gf2p8affine_epi64_epi8(x.v, y.v, 0xe3), b, 64, affine(x.b[i], y.q[i / 8]) ^ 0xe3);
  CHECK(r.quarter = _mm_gf2p8affineinv_epi64_epi8(x.quarter, y.quarter, 9), b, 16, affine(inverse(x.b[i]), y.q[i / 8]) ^ 9);
}

__attribute__((noinline)) static void shifts(void) {
  CHECK(r.v = _mm512_sllv_epi16(x.v, small.v), w, 32, small.w[i] < 16 ? x.w[i] << small.w[i] : 0);
  CHECK(r.v = _mm512_srlv_epi32(x.v, small.v), d, 16, small.d[i] < 32 ? x.d[i] >> small.d[i] : 0);
  CHECK(r.v = _mm512_srav_epi64(x.v, small.v), q, 8, x.sq[i] >> CLAMP(small.q[i], 0, 63));
  CHECK(r.v = _mm512_sra_epi64(x.v, small.quarter), q, 8, x.sq[i] >> CLAMP(small.q[0], 0, 63));
  CHECK(r.v = _mm512_srl_epi16(x.v, small.quarter), w, 32, small.q[0] < 16 ? x.w[i] >> small.q[0] : 0);
  CHECK(r.v = _mm512_slli_epi32(x.v, small.d[0]), d, 16, small.d[0] < 32 ? x.d[i] << small.d[0] : 0);
  CHECK(r.v = _mm512_multishift_epi64_epi8(x.v, y.v), b, 64, byte_at(i));
  CHECK(r.q[0] = _mm512_bitshuffle_epi64_mask(y.v, x.v) >> 37 & 1, q, 1, byte_at(37) & 1);
}

__attribute__((noinline)) static void moves(void) {
  CHECK(r.v = _mm512_shuffle_epi8(x.v, y.v), b, 64, y.sb[i] < 0 ? 0 : x.b[i / 16 * 16 + y.b[i] % 16]);
  CHECK(r.v = _mm512_permutexvar_epi8(y.v, x.v), b, 64, x.b[y.b[i] % 64]);
  CHECK(r.v = _mm512_permutexvar_epi64(y.v, x.v), q, 8, x.q[y.q[i] % 8]);
  CHECK(r.v = _mm512_permutex2var_epi16(x.v, z.v, y.v), w, 32, (z.w[i] & 32 ? y : x).w[z.w[i] % 32]);
  CHECK(r.v = _mm512_mask_compress_epi8(y.v, k, x.v), b, 64, place_of(i, 64) < 0 ? y.b[i] : x.b[place_of(i, 64)]);
  CHECK(r.v = _mm512_maskz_expand_epi32(k, x.v), d, 16, ON(i) ? x.d[BELOW(i)] : 0);
  CHECK(r.v = _mm512_conflict_epi32(small.v), d, 16, conflicts(i));
  CHECK(r.quarter = _mm512_mask_cvtepi64_epi8(y.quarter, k, x.v), b, 16, i >= 8 ? 0 : ON(i) ? x.q[i] : y.b[i]);
  CHECK(r.half = _mm512_cvtsepi32_epi16(x.v), sw, 16, CLAMP(x.sd[i], -32768, 32767));
  CHECK((r = y, _mm512_mask_cvtusepi16_storeu_epi8(r.b, k, small.v)), b, 64, i < 32 && ON(i) ? CLAMP(small.w[i], 0, 255) : y.b[i]);
  __m512i places = _mm512_and_si512(z.v, _mm512_set1_epi32(15));
  CHECK(r.v = _mm512_mask_i32gather_epi32(y.v, k, places, x.d, 4), d, 16, ON(i) ? x.d[z.d[i] % 16] : y.d[i]);
  __m256i backwards = _mm256_setr_epi32(0, -1, -2, -3, -4, -5, -6, -7);
  CHECK((r = y, _mm512_mask_i32scatter_epi64(r.q + 7, k, backwards, x.v, 8)), q, 8, ON(7 - i) ? x.q[7 - i] : y.q[i]);
  CHECK(r.v = _mm512_maskz_loadu_epi8(k, x.b), b, 64, ON(i) ? x.b[i] : 0);
  CHECK(r.q[0] = _kadd_mask64(k, x.q[0]), q, 1, k + x.q[0]);
  CHECK(r.q[0] = _ktestz_mask16_u8(k, small.w[0]), q, 1, !(k & small.w[0]));
  CHECK(r.q[0] = _ktestc_mask16_u8(k, small.w[0]), q, 1, !(~k & small.w[0]));
}

__attribute__((noinline)) static void rounds(void) {
  Vector expected;
  if (!__builtin_cpu_supports("vaes") || !__builtin_cpu_supports("vpclmulqdq")) {
    static int is_said;
    if (!is_said++) fputs("this CPU lacks VAES or VPCLMULQDQ, so they are not tested\n", stderr);
    return;
  }
  for (int i = 0; i < 4; i++) ((__m128i *)&expected)[i] = _mm_aesenc_si128(((__m128i *)&x)[i], ((__m128i *)&y)[i]);
  CHECK(r.v = _mm512_aesenc_epi128(x.v, y.v), q, 8, expected.q[i]);
  for (int i = 0; i < 4; i++) ((__m128i *)&expected)[i] = _mm_clmulepi64_si128(((__m128i *)&x)[i], ((__m128i *)&y)[i], 1);
  CHECK(r.v = _mm512_clmulepi64_epi128(x.v, y.v, 1), q, 8, expected.q[i]);
}

__attribute__((noinline)) static void floats(void) {
  CHECK(r.vs = _mm512_max_ps(f.vs, g.vs), s, 16, f.s[i] > g.s[i] ? f.s[i] : g.s[i]);
  CHECK(r.vs = _mm512_fmaddsub_ps(f.vs, g.vs, f.vs), s, 16, fmaf(f.s[i], g.s[i], i % 2 ? f.s[i] : -f.s[i]));
  CHECK(r.vs = _mm512_add_round_ps(f.vs, g.vs, _MM_FROUND_CUR_DIRECTION), s, 16, f.s[i] + g.s[i]);
  CHECK(r.vs = _mm512_floor_ps(f.vs), s, 16, floorf(f.s[i]));
  CHECK(r.v = _mm512_cvtps_epi32(f.vs), sd, 16, lrintf(f.s[i]));
  CHECK(r.v = _mm512_mask_cvttps_epi32(y.v, k, f.vs), sd, 16, ON(i) ? (int)f.s[i] : y.sd[i]);
  CHECK(r.q[0] = _mm512_mask_cmp_round_ps_mask(k, f.vs, g.vs, _CMP_NLT_US, _MM_FROUND_NO_EXC) >> 9 & 1, q, 1, ON(9) && f.s[9] >= g.s[9]);
}

// What a conversion gives for the whole number `n`.
#define TO(type, n, low, high, other) ((n) >= (low) && (n) < (high) ? (type)(n) : (other))
#define TO_I32(n) TO(int32_t, n, -0x1p31, 0x1p31, INT32_MIN)
#define TO_U32(n) TO(uint32_t, n, 0, 0x1p32, UINT32_MAX)
#define TO_I64(n) TO(int64_t, n, -0x1p63, 0x1p63, INT64_MIN)
#define TO_U64(n) TO(uint64_t, n, 0, 0x1p64, UINT64_MAX)
#define DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define CURRENT _MM_FROUND_CUR_DIRECTION
#define PS(vector) _mm_castsi128_ps(vector.quarter)
#define PD(vector) _mm_castsi128_pd(vector.quarter)

__attribute__((noinline)) static void conversions(void) {
  CHECK(r.v = _mm512_cvtps_epi32(edge.vs), d, 16, TO_I32(rintf(edge.s[i])));
  CHECK(r.v = _mm512_cvt_roundps_epi32(edge.vs, DOWN), d, 16, TO_I32(floorf(edge.s[i])));
  CHECK(r.v = _mm512_mask_cvtps_epu32(y.v, k, edge.vs), d, 16, ON(i) ? TO_U32(rintf(edge.s[i])) : y.d[i]);
  CHECK(r.half = _mm512_cvttpd_epu32(wide.vd), d, 8, TO_U32(trunc(wide.f[i])));
  CHECK(r.v = _mm512_cvtpd_epi64(wide.vd), q, 8, TO_I64(rint(wide.f[i])));
  CHECK(r.v = _mm512_cvttpd_epu64(wide.vd), q, 8, TO_U64(trunc(wide.f[i])));
  CHECK(r.quarter = _mm_cvtps_epu64(PS(edge)), q, 2, TO_U64(rintf(edge.s[i])));
  CHECK(r.quarter = _mm_mask_cvtpd_epi32(y.quarter, k, PD(wide)), sd, 4, i >= 2 ? 0 : ON(i) ? TO_I32(rint(wide.f[i])) : y.sd[i]);
  CHECK(r.d[0] = _mm_cvttss_u32(PS(edge)), d, 1, TO_U32(truncf(edge.s[0])));
  CHECK(r.q[0] = _mm_cvt_roundsd_i64(PD(wide), DOWN), q, 1, TO_I64(floor(wide.f[0])));
  CHECK(r.quarter = (__m128i)_mm_cvt_roundu64_sd(PD(y), x.q[0], CURRENT), q, 2, i ? y.q[1] : __builtin_bit_cast(uint64_t, (double)x.q[0]));
  CHECK(r.quarter = (__m128i)_mm_cvtepu64_ps(x.quarter), s, 4, i < 2 ? x.q[i] : 0);
  CHECK(r.half = _mm512_cvtps_ph(f.vs, 0), w, 16, _cvtss_sh(f.s[i], 0));
  CHECK(r.quarter = _mm_mask_cvtps_ph(y.quarter, k, PS(f), 1), w, 8, i >= 4 ? 0 : ON(i) ? _cvtss_sh(f.s[i], 1) : y.w[i]);
  CHECK(r.vs = _mm512_cvt_roundph_ps(small.half, _MM_FROUND_NO_EXC), s, 16, _cvtsh_ss(small.w[i]));
}

// The first lane of `call` is `expected` if the mask says so.
#define CHECK_FIRST(call, expected) CHECK(r.quarter = (__m128i)call, s, 4, i ? f.s[i] : ON(0) ? (expected) : 0)

__attribute__((noinline)) static void scalars(void) {
  CHECK_FIRST(_mm_maskz_sub_round_ss(k, PS(f), PS(g), CURRENT), f.s[0] - g.s[0]);
  CHECK_FIRST(_mm_maskz_max_ss(k, PS(f), PS(g)), f.s[0] > g.s[0] ? f.s[0] : g.s[0]);
  CHECK_FIRST(_mm_maskz_roundscale_ss(k, PS(f), PS(g), 2), ceilf(g.s[0]));
  CHECK_FIRST(_mm_maskz_rcp14_ss(k, PS(f), PS(g)), 1 / g.s[0]);
  CHECK_FIRST(_mm_maskz_cvtsd_ss(k, PS(f), _mm_set_sd(x.sq[0])), (float)(double)x.sq[0]);
  CHECK(r.d[0] = _mm_mask_cmp_ss_mask(k, PS(edge), PS(g), _CMP_NGE_UQ), d, 1, ON(0) && !(edge.s[0] >= g.s[0]));
  CHECK(r.d[0] = _mm_comi_round_ss(PS(edge), PS(g), _CMP_LT_OQ, CURRENT), d, 1, edge.s[0] < g.s[0]);
  CHECK(r.vs = _mm512_rsqrt14_ps(_mm512_abs_ps(f.vs)), s, 16, 1 / sqrtf(fabsf(f.s[i])));
  CHECK(r.quarter = (__m128i)_mm_roundscale_ps(PS(f), 3), s, 4, truncf(f.s[i]));
}

__attribute__((noinline, target("arch=x86-64"))) static void prepare(void) {
  for (int i = 0; i < 8; i++) {
    x.q[i] = draw(), y.q[i] = draw(), z.q[i] = draw() % 3 ? draw() : 0x7fffff0080000100;
    small.q[i] = draw() % 70 | (draw() % 2 ? draw() % 40 << 32 : 0);
  }
  for (int i = 0; i < 16; i++) f.s[i] = (int)(draw() % 4001) / 4.0f - 500, g.s[i] = (int)(draw() % 999) / 8.0f - 60;
  static const double bounds[] = {0, 0x1p31, -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64, NAN, INFINITY};
  for (int i = 0; i < 16; i++) {
    double near = bounds[draw() % 9] * (1 - draw() % 2 * 0x1p-24) + (int)(draw() % 13) / 4.0 - 1.5;
    edge.s[i] = wide.f[i / 2] = near;
  }
  k = draw();
}

__attribute__((target("arch=x86-64"))) int main(void) {
  if (!__builtin_cpu_supports("avx2")) return puts("this test needs a CPU with AVX2"), 1;
  for (int round = 0; round < 100; round++) {
    prepare();
    arithmetic(), shifts(), moves(), rounds(), floats(), conversions(), scalars();
  }
  return wrong != 0;
}
