// Inline assembly may clobber callee-saved registers in a frame that is realigned and of variable size.
// RUN: runs aarch64
// RUN: runs riscv64

__attribute__((noinline)) void touch(volatile void *a) { __asm__ volatile("" ::"r"(a) : "memory"); }

__attribute__((noinline)) int f(int n) {
  _Alignas(64) volatile int fixed[16];
  volatile char moving[n];
  touch(fixed);
  touch(moving);
  fixed[3] = 4;
  moving[1] = 5;
#ifdef __aarch64__
  __asm__ volatile("mov x19, #1; mov x20, #1; mov x28, #1" ::: "x19", "x20", "x28", "memory");
#else
  __asm__ volatile("li s1, 1; li s2, 1; li s11, 1" ::: "s1", "s2", "s11", "memory");
#endif
  return fixed[3] + moving[1];
}

int main(void) {
  volatile int n = 40;
  return f(n) != 9;
}
