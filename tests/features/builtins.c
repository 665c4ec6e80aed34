/* The builtins that ask about the program, its stack and its floating-point environment. */
#include <assert.h>
#include <fenv.h>
#include <float.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noinline))

volatile int one = 1;

APART void *caller(void) { return __builtin_extract_return_addr(__builtin_return_address(0)); }
APART void *callers_frame(void) { return __builtin_frame_address(1); }
APART int unknown(char *p, int n) { return __builtin_constant_p(n) + (__builtin_object_size(p, 0) != (size_t)-1); }

APART void frames(void) {
  __builtin_unwind_init();
  assert((uintptr_t)caller() - (uintptr_t)frames < 1000);
  assert(callers_frame() == __builtin_frame_address(0));
  volatile uintptr_t places[3];
  for (int turn = 0; turn < 3; turn++) {
    char grown[100 * one];
    __builtin_prefetch(grown);
    places[turn] = (uintptr_t)grown;
  }
  assert(places[0] == places[2]);
  char *volatile aligned = __builtin_alloca_with_align(one, 2048);
  assert((uintptr_t)aligned % 256 == 0 && __builtin_align_down(aligned + one, 16) == aligned);
  assert(unknown(aligned, one) == 0);
}

APART void rounding(void) {
#pragma STDC FENV_ACCESS ON
  float x = one, y = 3;
  assert(FLT_ROUNDS == 1);
  fesetround(FE_UPWARD);
  float up = x / y;
  assert(FLT_ROUNDS == 2 && __builtin_rintf(up) == 1);
  fesetround(FE_DOWNWARD);
  float down = x / y;
  assert(FLT_ROUNDS == 3 && __builtin_lrintf(-down) == -1);
  fesetround(FE_TONEAREST);
  assert(up > down);
  feclearexcept(FE_ALL_EXCEPT);
  float quiet = __builtin_nanf("") * x;
  assert(!__builtin_isless(quiet, x) && quiet != x && !fetestexcept(FE_INVALID));
  assert(!(quiet < x) && fetestexcept(FE_INVALID));
  feclearexcept(FE_ALL_EXCEPT);
  assert(__builtin_nearbyintf(up) == 0 && !fetestexcept(FE_INEXACT));
  (void)(x / (y - 3));
  assert(fetestexcept(FE_DIVBYZERO));
}

static jmp_buf place;
APART void leave(int n) { longjmp(place, n); }

APART int countdown(long n, long total);
APART int count(long n, long total) { __attribute__((musttail)) return countdown(n - 1, total + 1); }
APART int countdown(long n, long total) {
  if (n == 0) return total;
  __attribute__((musttail)) return count(n, total);
}

int main(void) {
  frames();
  rounding();
  volatile int turns = 0;
  if (setjmp(place) < 3) leave(++turns);
  assert(turns == 3 && count(1000000 * one, 0) == 1000000);
  char text[40] = "abcdefghijklmnopqrstuvwxyz", copy[40];
  __builtin_memset_inline(copy, one, 40);
  __builtin_memcpy_inline(copy, text + one, 23);
  __builtin_nontemporal_store((char)0, copy + 24);
  assert(strcmp(copy, "bcdefghijklmnopqrstuvwx\1") == 0);
  __builtin___clear_cache(copy, copy + 40);
  __builtin_assume(one);
  return __builtin_expect_with_probability(__builtin_annotation(one, "noted"), 1, 0.9) - 1;
}
