// Inline assembly may have a condition on the flags as an output.
// RUN: runs x86_64
// RUN: runs x86_64 -O0
// RUN: runs aarch64

#ifdef __x86_64__
#define COMPARE "cmpq %3, %2"
#define BELOW "=@ccb"
#define UNEQUAL "=@ccnz"
#else
#define COMPARE "cmp %2, %3"
#define BELOW "=@cclo"
#define UNEQUAL "=@ccne"
#endif

__attribute__((noinline)) long compare(long a, long b) {
  _Bool below;
  long unequal;
  __asm__(COMPARE : BELOW(below), UNEQUAL(unequal) : "r"(a), "r"(b));
  return below + 2 * unequal;
}

int main(void) { return compare(1, 2) != 3 || compare(-1, 2) != 2 || compare(-1, -1) != 0; }
