/* longjmp gives back the stack, and the registers in which callers keep their values. */

#include <assert.h>
#include <setjmp.h>

static jmp_buf outer, inner;
static volatile int seed = 3;
static volatile double real = 0.5;

/* Each level keeps other values across its call. */
__attribute__((noinline)) static int descend(jmp_buf target, int depth, int value) {
  int a = seed + depth, b = seed * depth, c = seed - depth, d = seed ^ depth, e = seed | depth, f = seed & depth;
  double x = real + depth, y = real * depth;
  if (!depth) longjmp(target, value);
  int below = descend(target, depth - 1, value);
  return (((((below ^ a) + b) ^ c) + d) ^ e) + f + (int)(below * x + y);
}

__attribute__((noinline)) static int catcher(int value) {
  volatile int turns = 0;
  volatile char moves[seed];
  moves[0] = 9;
  switch (setjmp(inner)) {
  case 0: turns++, descend(inner, 4, value); return -1;
  case 1: return 10 * turns + moves[0];
  case -7: turns++, descend(inner, 2, 0); return -1;
  default: return descend(outer, 3, 5);
  }
}

__attribute__((noinline)) static void keeper(void) {
  int a = seed, b = seed + 1, c = seed + 2, d = seed + 3, e = seed + 4, f = seed + 5;
  double x = real, y = real + 1;
  assert(catcher(0) == 19 && catcher(-7) == 29);
  assert(a == 3 && b == 4 && c == 5 && d == 6 && e == 7 && f == 8 && x == 0.5 && y == 1.5);
}

int main(void) {
  if (setjmp(outer) == 5) return seed != 3;
  keeper();
  catcher(2);
  return 2;
}
