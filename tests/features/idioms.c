/* Idioms for which the back end has special code. Each is built twice, once without optimisation,
   and both must give the same on awkward and on random numbers. */
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint64_t u64;
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 wide;
typedef __int128 signed_wide;
typedef uint64_t half;
typedef int64_t signed_half;
#else
typedef uint64_t wide;
typedef int64_t signed_wide;
typedef uint32_t half;
typedef int32_t signed_half;
#endif
#define HIGH(w) ((half)((w) >> 8 * sizeof(half)))
#define JOIN(high, low) ((wide)(half)(high) << 8 * sizeof(half) | (half)(low))
#define FOLD(w) (HIGH(w) * 3 ^ (half)(w))

static volatile u64 seen;
__attribute__((noinline)) static u64 touch(volatile u64 *words, unsigned count) {
  for (unsigned at = 0; at < count; at++) words[at] = seen + at;
  return count;
}

#define IDIOMS(X)                                                                                  \
  X(sum, wide w = JOIN(a, b) + JOIN(c, d); return FOLD(w);)                                        \
  X(difference, wide w = JOIN(a, b) - JOIN(c, d); return FOLD(w);)                                 \
  X(sum_of_one_word, wide w = JOIN(a, b) + (half)c, v = w - (half)d; return FOLD(w) + FOLD(v);)    \
  X(crossed, wide w = JOIN(a, b) + JOIN(b, a), v = JOIN(c, c) - JOIN(d, c);                        \
    return FOLD(w) ^ FOLD(v);)                                                                     \
  X(low_word_used_early, half low = a + b; seen = low; half carry = low < (half)a;                 \
    return ((half)c + (half)d + carry) * low;)                                                     \
  X(low_word_in_high, half low = a + b; return (half)(low + c + (low < (half)a)) ^ low * 5;)       \
  X(borrow_alone, return (half)c - ((half)a < (half)b);)                                           \
  X(products, wide w = (wide)(half)a * (half)b + (wide)(half)c * (half)d; return FOLD(w);)         \
  X(signed_product, wide w = (signed_wide)(signed_half)a * (signed_half)b; return FOLD(w);)        \
  X(quotient_and_rest, b |= 1; return a / b * 7 + a % b;)                                          \
  X(quotient_used_early, int y = b >> 40 | 1; int q = (int)a / y; seen = q;                        \
    return (int)a % y ^ q;)                                                                        \
  X(low_half, return ((a & 0xffffffff) == 6) + 2 * ((b & 0xffffffff) != 0xffffffff) +              \
                     4 * ((c & 0xffffffff) == 0x80000000);)                                        \
  X(misaligned_copy, static unsigned char bytes[32]; memset(bytes, 0, 32);                         \
    memcpy(bytes + (d & 3), &a, 8); u64 x; memcpy(&x, bytes + (c & 7), 8);                         \
    memcpy(bytes + 16 + (b & 7), &x, 8); uint32_t y; memcpy(&y, bytes + (b & 3), 4);               \
    memcpy(bytes + 12 + (c & 3), &y, 4); return digest(bytes, 32) + x;)                            \
  X(likely_case, switch (__builtin_expect((int)(a % 9) - 4, -1)) {                                 \
    case -4: return b; case -1: return c; case 0: return d; case 1: return b ^ c;                  \
    case 3: return b + d; default: return 5; })                                                    \
  X(scattered_bits, switch ((unsigned char)(a % 70)) {                                             \
    case 1: case 3: case 9: case 20: return b; case 33: case 35: case 41: case 60: return c;       \
    default: return d; })                                                                          \
  X(negative_cases, switch ((int)a) {                                                              \
    case INT32_MIN: return 1; case -2: return b; case -1: return c; case 0: return d;              \
    case 1: return b - c; case 2: return c - d; case INT32_MAX: return 2; default: return 3; })    \
  X(interpreter, static void *const labels[] = {&&add, &&twice, &&stop, &&leave};                  \
    u64 result = 7; unsigned steps = 0; next: result = 7; goto *labels[a >> 2 * steps++ & 3];      \
    add: b += c; if (steps < 30) goto next; result = b; goto stop;                                 \
    twice: b *= 2; if (steps < 30) goto next; leave: result = b ^ d; stop: return result;)         \
  X(large_frame, volatile u64 words[75]; words[74] = a; words[0] = b; u64 n = touch(words + 1, 73); \
    return words[74] + words[0] * c + n * d + a * b;)                                              \
  X(moving_frame, volatile u64 fixed[70]; unsigned n = a % 9 + 1; u64 *more = alloca(8 * n);       \
    fixed[0] = b; fixed[69] = c; touch(more, n); touch(fixed + 1, 68);                             \
    return fixed[0] * d + fixed[69] + more[n - 1] - seen;)

__attribute__((noinline)) static u64 digest(const unsigned char *bytes, unsigned count) {
  u64 hash = 0;
  while (count--) hash = hash * 131 + *bytes++;
  return hash;
}

#define DEFINE(name, ...)                                                                          \
  __attribute__((noinline)) u64 name(u64 a, u64 b, u64 c, u64 d) { __VA_ARGS__ }                   \
  __attribute__((noinline, optnone)) u64 plain_##name(u64 a, u64 b, u64 c, u64 d) { __VA_ARGS__ }
IDIOMS(DEFINE)

static u64 number(void) {
  static const u64 edges[] = {0, 1, 2, 6, -1, -2, 0x7fffffff, 0x80000000, 0xffffffff, 1ull << 63,
                              0x100000006};
  static u64 state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 63 ? edges[(state >> 32) % 11] : state * 2 + (state >> 40 & 1);
}

int main(void) {
  for (int round = 0; round < 3000; round++) {
    u64 a = number(), b = number(), c = number(), d = number();
#define CHECK(name, ...)                                                                           \
  if (name(a, b, c, d) != plain_##name(a, b, c, d)) return puts(#name), 1;
    IDIOMS(CHECK)
  }
  return 0;
}
