// Under -fcf-protection, __builtin_longjmp pops the shadow stack and lands on endbr64. It comes back to a
// frame that has a base pointer, too.
// RUN: runs x86_64
// RUN: runs x86_64 -fcf-protection
// RUN: asm x86_64-linux-gnu -fcf-protection=return; grep rdsspq case.s; grep incsspq case.s
// RUN: asm x86_64-linux-gnu -fcf-protection=branch; grep '^1:.*endbr64' case.s
// RUN: asm x86_64-linux-gnu; lacks 'ssp|endbr64' case.s

void *buffer[5];

__attribute__((noinline)) void leave(volatile void *a, volatile void *b) {
  volatile long wipe[8] = {0};
  __asm__ volatile("xorl %%ebx, %%ebx" : : "r"(a), "r"(b), "r"(wipe) : "rbx");
  __builtin_longjmp(buffer, 1);
}

int main(int argc, char **argv) {
  _Alignas(64) volatile int fixed = 4;
  volatile char moving[argc];
  moving[0] = 5;
  if (!__builtin_setjmp(buffer))
    leave(&fixed, moving);
  return fixed + moving[0] != 9;
}
