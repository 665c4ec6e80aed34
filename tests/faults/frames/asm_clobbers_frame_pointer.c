// Inline assembly may clobber the frame pointer in a function that needs one.
// RUN: runs aarch64
// RUN: runs riscv64

__attribute__((noinline)) void touch(void *a) { __asm__ volatile("" ::"r"(a) : "memory"); }

__attribute__((noinline)) int f(int n) {
  volatile int keep = 77;
  char moving[n];
  touch(moving);
#ifdef __aarch64__
  __asm__ volatile("mov x29, xzr" ::: "x29");
#else
  __asm__ volatile("li s0, 0" ::: "s0");
#endif
  return keep;
}

int main(int argc, char **argv) { return f(argc + 20) != 77; }
