/* Half and bfloat, integers of any width, and vectors, as C programs use them. */
#include <assert.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noinline))
#define BITS(x) ({ __typeof__(x) value = (x); uint16_t bits; memcpy(&bits, &value, 2); bits; })

volatile int one = 1;

APART _Float16 tenth(_Float16 a, _Float16 b, _Float16 c, _Float16 d, _Float16 e, _Float16 f, _Float16 g,
                     _Float16 h, _Float16 i, _Float16 j) {
  return j - i + a;
}
APART __bf16 scaled(__bf16 x, float by) { return x * by; }

static void short_floats(void) {
  _Float16 x = one;
  assert(BITS((_Float16)(x / 3)) == 0x3555 && BITS((_Float16)-x) == 0xbc00);
  assert(BITS((_Float16)(one * 65519.0)) == 0x7bff && BITS((_Float16)(one * 65520.0f)) == 0x7c00);
  assert(BITS((_Float16)(one * 0x1p-24)) == 1 && BITS((_Float16)(one * 0x1p-25f)) == 0);
  /* Rounding to float first would give 1. */
  assert(BITS((_Float16)(one * 0x1.0020000001p0)) == 0x3c01 && BITS((_Float16)(one * 0x1.0020000001p0L)) == 0x3c01);
  assert((int)(_Float16)(one * 2049) == 2048 && (long double)x == 1 && x < (_Float16)1.001);
  assert(tenth(x, 2, 3, 4, 5, 6, 7, 8, 9, 12.5) == 4.5);
  assert(BITS(scaled(one, 1.00390625f)) == 0x3f80 && BITS(scaled(one, 1.01171875f)) == 0x3f82);
  assert((double)scaled(-3, 0.5f) == -1.5 && (long long)scaled(one, 0x1p40f) == 1LL << 40);
}

#define WIDE(N)                                                                               \
  APART _BitInt(N) quotient##N(_BitInt(N) a, _BitInt(N) b) { return a / b; }                  \
  APART _BitInt(N) remainder##N(_BitInt(N) a, _BitInt(N) b) { return a % b; }                 \
  static void wide##N(void) {                                                                 \
    typedef unsigned _BitInt(N) U;                                                            \
    _BitInt(N) big = ((_BitInt(N))one << (N / 2 - 2)) + 3, small = -big + 2;                  \
    assert(quotient##N(big * small - 1, big) == small && remainder##N(big * small - 1, big) == -1); \
    U most = -(U)one;                                                                         \
    assert(most / (most >> (one * 3)) == 8 && most % (most >> one) == 1 && (U)(most + (U)1) == 0); \
    assert(__builtin_popcountg(most) == N && __builtin_clzg((U)big) == N - N / 2 + 1);        \
    assert(__builtin_add_overflow(most, (U)one, &most) && most == 0);                         \
    assert((double)((_BitInt(N))-one << 9) == -512 && (_BitInt(N))(one * -1000.75f) == -1000); \
  }
WIDE(13) WIDE(33) WIDE(65) WIDE(128) WIDE(129) WIDE(300) WIDE(1025)

typedef int32_t Ints __attribute__((vector_size(16)));
typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef double Doubles __attribute__((vector_size(32)));
typedef float Triple __attribute__((ext_vector_type(3)));
typedef _Bool Bits __attribute__((ext_vector_type(4)));

APART Doubles blend(Doubles a, Ints b, Triple c) { return a * __builtin_convertvector(b, Doubles) + c.z; }
APART int second_of(int count, ...) {
  va_list list;
  va_start(list, count);
  Ints lanes = va_arg(list, Ints);
  va_end(list);
  return lanes[count];
}

static void vectors(void) {
  Ints a = {one, -2, 3, -4}, b = __builtin_shufflevector(a, a * 10, 7, 0, 5, 2);
  assert(b[0] == -40 && b[one + 1] == -20 && second_of(one, b) == 1);
  b[one + 2] = 6;
  assert(__builtin_reduce_add(b / a) == -47 && __builtin_reduce_max(__builtin_elementwise_abs(b)) == 40);
  assert(__builtin_reduce_add(a < 0) == -2 && ((Bytes)a)[4] == 0xfe);
  assert(__builtin_elementwise_add_sat((Bytes)a, (Bytes)a)[4] == 0xff);
  assert(blend((Doubles){1, 2, 3, 4}, a, (Triple){0, 0, 0.5f})[3] == -15.5);
  Bits negative = __builtin_convertvector(a < 0, Bits);
  assert(negative[one] && !negative[one + 1]);
}

int main(void) {
  short_floats();
  wide13(), wide33(), wide65(), wide128(), wide129(), wide300(), wide1025();
  vectors();
  return 0;
}
