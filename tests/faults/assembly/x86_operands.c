// Operands that are easily taken wrongly.
// RUN: runs x86_64
// RUN: $CC -O2 $F -o case -lm; ./case

#include <fenv.h>

static inline __attribute__((always_inline)) unsigned turned(unsigned x, int by) {
  __asm__("roll %1, %0" : "+r"(x) : "i"(by));
  return x;
}

int main(int count, char **words) {
  volatile double four = 4;
  double root;
  feclearexcept(FE_ALL_EXCEPT);
  __asm__ volatile("fsqrt" : "=t"(root) : "t"(four));

  unsigned bits = -count;
  __asm__("andl %1, %0" : "+r"(bits) : "Z"(0xfffffff0u));
  __asm__(".intel_syntax noprefix\nand eax, 0FFh\n.att_syntax" : "+a"(bits));
  for (int by = 1; by < 4; by++) bits = turned(bits, by);

  register void *stack __asm__("rsp");
  __asm__ volatile("" : "+r"(stack));
  return root != 2 || fetestexcept(FE_INVALID) || bits != 0xf0 << 6;
}
