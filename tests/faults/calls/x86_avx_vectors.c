// Under AVX a 256-bit vector is passed as the psABI says: in a register, on the stack, and as a variadic argument.
// The other side is gcc's, since clang puts even the named vectors of a variadic function on the stack.
// RUN: x86_64-linux-gnu-gcc -O2 -mavx -DBY_GCC -c $F -o gcc.o; LD=gcc.o runs x86_64 -mavx
// RUN: x86_64-linux-gnu-gcc -O2 -mavx -DBY_GCC -c $F -o gcc.o; LD=gcc.o BE=-O0 runs x86_64 -mavx2 -O0
// RUN: x86_64-linux-gnu-gcc -O2 -mavx -DBY_GCC -c $F -o gcc.o; LD=gcc.o BE=-O3 runs x86_64 -mavx2
// RUN: asm x86_64-linux-gnu -mavx2; grep vzeroupper case.s

#include <stdarg.h>

typedef double V __attribute__((vector_size(32)));

#define DEFINE(name) \
  V name(V a, int n, V b, V c, V d, V e, V f, V g, V h, double x, V i, ...) { \
    va_list rest; \
    va_start(rest, i); \
    V sum = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + x * i; \
    while (n--) sum += va_arg(rest, V); \
    return sum; \
  }
#define HOLDS(name, v) (name(v, 2, v, v, v, v, v, v, v, 10, v, v, 3 * v)[3] == 50 * v[3])

V ours(V, int, V, V, V, V, V, V, V, double, V, ...), theirs(V, int, V, V, V, V, V, V, V, double, V, ...);
int they_call(void);
extern volatile V input;

#ifdef BY_GCC
volatile V input = {1, 2, 3, 4};
DEFINE(theirs)
int they_call(void) { V v = input; return HOLDS(ours, v); }
#else
DEFINE(ours)

// It ends with `vzeroupper`, which reaches registers that it does not name.
__attribute__((noinline)) static void leaf(void) { input = input * 2; }

__attribute__((noinline)) static int survives_a_call(void) {
  V kept = input + input;
  leaf();
  return kept[3] == input[3] && (kept - input)[2] == 0;
}

int main(void) { V v = input; return !HOLDS(theirs, v) || !they_call() || !survives_a_call(); }
#endif
