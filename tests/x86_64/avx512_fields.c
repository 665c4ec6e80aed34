// AVX-512's operations on the fields of floats, BF16 and `dbsad`, against their definitions by libm on
// edge and random values. The code has no AVX-512 instruction, so it runs wherever AVX2 does.
// flags: -march=sapphirerapids

#include <float.h>
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

typedef union {
  __m512i v; __m512 vs; __m512d vd; __m512bh vb; __m256i half; __m128i quarter; __m128 qs; __m128d qd;
  uint8_t b[64]; uint16_t w[32]; uint32_t d[16]; uint64_t q[8]; float s[16]; double f[8];
} Vector;

static Vector xs, ys, xf, yf, table, any, r;
static uint64_t k, state = 1;
static int wrong;

static uint64_t draw(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

// Any two NaNs count as equal, and the two zeros do not.
static int same(double a, double b) { return a == b ? !signbit(a) == !signbit(b) : a != a && b != b; }

// After `call`, each of `count` lanes of `r` must be `expected`, in which `i` is its number.
#define CHECK(call, lane, count, expected) do { \
  call; \
  __asm__ volatile("" ::: "memory"); \
  _Pragma("clang loop vectorize(disable) unroll(disable)") \
  for (int i = 0; i < count; i++) \
    if (!same(r.lane[i], expected) && wrong++ < 20) printf("%s: lane %d\n", #call, i); \
} while (0)

#define ON(i) (k >> (i) & 1)
#define PLAIN __attribute__((noinline, target("arch=x86-64"))) static

#define DEFINITIONS(T, Bits, MAX) \
  PLAIN int signals_##T(T x) { \
    return x != x && !(__builtin_bit_cast(Bits, x) & (Bits)1 << (sizeof x == 4 ? 22 : 51)); \
  } \
  PLAIN int classes_##T(T x) { \
    if (x != x) return signals_##T(x) ? 128 : 1; \
    if (x == 0 || isinf(x)) return (x == 0 ? 2 : 8) << !!signbit(x); \
    return (fpclassify(x) == FP_SUBNORMAL ? 32 : 0) | (x < 0 ? 64 : 0); \
  } \
  PLAIN T mantissa_##T(T x, int interval, int sign) { \
    if (x != x || (sign & 2 && x < 0)) return NAN; \
    T m = 1; \
    if (x != 0 && isfinite(x)) { \
      m = scalbn(fabs(x), -ilogb(x)); \
      if (interval == 1 ? ilogb(x) & 1 : interval == 2 || (interval == 3 && m >= 1.5)) m /= 2; \
    } \
    return sign & 1 ? m : copysign(m, x); \
  } \
  PLAIN T scaled_##T(T x, T y) { \
    if (isinf(y)) return classes_##T(x) == 1 ? (y > 0 ? y : 0) : x * (y > 0 ? y : 0); \
    return y != y ? y : scalbn(x, (int)(y > 9999 ? 9999 : y < -9999 ? -9999 : floor(y))); \
  } \
  PLAIN T range_##T(T x, T y, int how) { \
    if (signals_##T(x) || signals_##T(y)) return NAN; \
    T a = how & 2 ? fabs(x) : x, b = how & 2 ? fabs(y) : y; \
    int is_less = a == b ? !!signbit(x) : a < b; \
    T chosen = y != y ? x : x != x ? y : is_less != (how & 1) ? x : y; \
    return copysign(chosen, ((T[]){x, chosen, 1, -1})[how >> 2]); \
  } \
  PLAIN T fixed_##T(T old, T x, uint32_t entries) { \
    int kind = x != x ? signals_##T(x) : x == 0 ? 2 : x == 1 ? 3 : isinf(x) ? 4 + (x > 0) : 6 + (x > 0); \
    T results[] = {old, x, NAN, NAN, -INFINITY, INFINITY, signbit(x) ? -INFINITY : INFINITY, -0.0, 0, -1, 1, 0.5, 90, \
                   1.57079632679489661923, MAX, -MAX}; \
    return results[entries >> 4 * kind & 15]; \
  }
DEFINITIONS(float, uint32_t, FLT_MAX)
DEFINITIONS(double, uint64_t, DBL_MAX)

// `p` and `one` end the intrinsics' names, `v` and `q` are vectors of the type, and `l` its lanes.
#define CHECKS(T, p, one, v, q, l, n, x, y, entries) \
  __attribute__((noinline)) static void T##s(void) { \
    CHECK(r.v = _mm512_mask_getexp_##p(y.v, k, x.v), l, n, ON(i) ? logb(x.l[i]) : y.l[i]); \
    CHECK(r.q = _mm_getexp_##one(y.q, x.q), l, n / 4, i ? y.l[i] : logb(x.l[0])); \
    CHECK(r.v = _mm512_getmant_##p(x.v, 0, 0), l, n, mantissa_##T(x.l[i], 0, 0)); \
    CHECK(r.v = _mm512_getmant_##p(x.v, 1, 1), l, n, mantissa_##T(x.l[i], 1, 1)); \
    CHECK(r.q = _mm_getmant_##p(x.q, 3, 2), l, n / 4, mantissa_##T(x.l[i], 3, 2)); \
    CHECK(r.q = _mm_maskz_getmant_##one(k, y.q, x.q, 2, 0), l, n / 4, i ? y.l[i] : ON(0) ? mantissa_##T(x.l[0], 2, 0) : 0); \
    CHECK(r.v = _mm512_scalef_##p(x.v, y.v), l, n, scaled_##T(x.l[i], y.l[i])); \
    CHECK(r.q = _mm_maskz_scalef_##p(k, x.q, y.q), l, n / 4, ON(i) ? scaled_##T(x.l[i], y.l[i]) : 0); \
    CHECK(r.q = _mm_scalef_##one(x.q, y.q), l, n / 4, i ? x.l[i] : scaled_##T(x.l[0], y.l[0])); \
    CHECK(r.v = _mm512_range_##p(x.v, y.v, 4), l, n, range_##T(x.l[i], y.l[i], 4)); \
    CHECK(r.v = _mm512_range_##p(x.v, y.v, 7), l, n, range_##T(x.l[i], y.l[i], 7)); \
    CHECK(r.q = _mm_range_##p(x.q, y.q, 1), l, n / 4, range_##T(x.l[i], y.l[i], 1)); \
    CHECK(r.q = _mm_range_##p(x.q, y.q, 14), l, n / 4, range_##T(x.l[i], y.l[i], 14)); \
    CHECK(r.q = _mm_range_##one(x.q, y.q, 9), l, n / 4, i ? x.l[i] : range_##T(x.l[0], y.l[0], 9)); \
    CHECK(r.v = _mm512_mask_fixupimm_##p(y.v, k, x.v, WHOLE, 0), l, n, ON(i) ? fixed_##T(y.l[i], x.l[i], entries) : y.l[i]); \
    CHECK(r.q = _mm_maskz_fixupimm_##one(k, y.q, x.q, table.quarter, 0), l, n / 4, i ? x.l[i] : ON(0) ? fixed_##T(y.l[0], x.l[0], entries) : 0); \
    CHECK(r.v = _mm512_roundscale_##p(x.v, 0x41), l, n, floorl(x.l[i] * 16.0L) / 16); \
    unsigned found = _mm512_fpclass_##p##_mask(x.v, 0x4b); \
    for (int i = 0; i < n; i++) wrong += (found >> i & 1) != !!(classes_##T(x.l[i]) & 0x4b); \
    found = _mm512_fpclass_##p##_mask(x.v, 0xb4); \
    for (int i = 0; i < n; i++) wrong += (found >> i & 1) != !!(classes_##T(x.l[i]) & 0xb4); \
    wrong += _mm_mask_fpclass_##one##_mask(k, x.q, 0x66) != (ON(0) && classes_##T(x.l[0]) & 0x66); \
  }
#define WHOLE table.v
CHECKS(float, ps, ss, vs, qs, s, 16, xs, ys, table.d[i])
CHECKS(double, pd, sd, vd, qd, f, 8, xf, yf, table.d[2 * i])

PLAIN float flushed(float x) { return fabs(x) < FLT_MIN ? x * 0 : x; }
PLAIN float widened(uint16_t x) { return __builtin_bit_cast(float, (uint32_t)x << 16); }

PLAIN unsigned narrowed(float x) {
  if (x != x) return __builtin_bit_cast(uint32_t, x) >> 16 | 0x40;
  x = flushed(x);
  if (x != 0 && isfinite(x)) x = scalbn(rint(scalbn(x, 7 - ilogb(x))), ilogb(x) - 7);
  return __builtin_bit_cast(uint32_t, x) >> 16;
}

PLAIN float dot(int i) {
  float sum = flushed(xs.s[i]);
  for (int at = 2 * i + 1; at >= 2 * i; at--)
    sum = flushed(fmaf(flushed(widened(ys.w[at])), flushed(widened(any.w[at])), sum));
  return sum;
}

PLAIN int differences(int i, int order) {
  uint8_t moved[16];
  for (int at = 0; at < 16; at++) moved[at] = table.b[i / 8 * 16 + (order >> at / 4 * 2 & 3) * 4 + at % 4];
  int sum = 0;
  for (int at = 0; at < 4; at++) sum += __builtin_abs(any.b[(i & ~1) * 2 + at] - moved[(i & 4) * 2 + (i & 3) + at]);
  return sum;
}

__attribute__((noinline)) static void others(void) {
  CHECK(r.half = (__m256i)_mm512_cvtneps_pbh(xs.vs), w, 16, narrowed(xs.s[i]));
  CHECK(r.vb = _mm512_cvtne2ps_pbh(xs.vs, ys.vs), w, 32, narrowed(i < 16 ? ys.s[i] : xs.s[i - 16]));
  CHECK(r.quarter = (__m128i)_mm_mask_cvtneps_pbh((__m128bh)any.quarter, k, xs.qs), w, 8, i >= 4 ? 0 : ON(i) ? narrowed(xs.s[i]) : any.w[i]);
  CHECK(r.vs = _mm512_dpbf16_ps(xs.vs, ys.vb, any.vb), s, 16, dot(i));
  CHECK(r.v = _mm512_dbsad_epu8(any.v, table.v, 0x9c), w, 32, differences(i, 0x9c));
  CHECK(r.quarter = _mm_dbsad_epu8(any.quarter, table.quarter, 0x27), w, 8, differences(i, 0x27));
}

#define SOME(T, Bits, MIN, MAX, SIGNALLING) \
  PLAIN T some_##T(void) { \
    T edges[] = {0, 1, 1.5, MIN, MAX, INFINITY, NAN, SIGNALLING, MIN * (draw() % 999) / 1024, draw() % 4500 / 2.0, \
                 draw() % 600 / 4.0, __builtin_bit_cast(T, (Bits)draw()), __builtin_bit_cast(T, (Bits)(draw() % 9))}; \
    T x = edges[draw() % 13]; \
    return draw() % 2 ? -x : x; \
  }
SOME(float, uint32_t, FLT_MIN, FLT_MAX, __builtin_nansf(""))
SOME(double, uint64_t, DBL_MIN, DBL_MAX, __builtin_nans(""))

__attribute__((target("arch=x86-64"))) int main(void) {
  if (!__builtin_cpu_supports("avx2")) return puts("this test needs a CPU with AVX2"), 1;
  for (int round = 0; round < 3000; round++) {
    for (int i = 0; i < 16; i++) xs.s[i] = some_float(), ys.s[i] = some_float();
    for (int i = 0; i < 8; i++) xf.f[i] = some_double(), yf.f[i] = some_double(), table.q[i] = draw(), any.q[i] = draw();
    k = draw();
    floats(), doubles(), others();
  }
  return wrong != 0;
}
