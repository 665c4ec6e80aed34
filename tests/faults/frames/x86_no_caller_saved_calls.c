// A no_caller_saved_registers function keeps the registers that its callees change, floats among them,
// and still gives its result.
// RUN: runs x86_64 -mno-red-zone
// RUN: BE=-O0 runs x86_64 -mno-red-zone -O0
// RUN: runs x86_64 -mno-red-zone -fstack-clash-protection -mstack-probe-size=16

#ifdef PEER
long wreck(void *unused) {
  __asm__ volatile("xorl %%ecx, %%ecx; xorl %%r11d, %%r11d; xorps %%xmm5, %%xmm5" ::: "rcx", "r11", "xmm5");
  return 5;
}

int main(void) {
  register long x __asm__("r11") = 11;
  register double d __asm__("xmm5") = 2.5;
  long y = 22, result;
  __asm__ volatile("call hook" : "=a"(result), "+r"(x), "+c"(y), "+x"(d) : : "memory", "cc");
  return result != 5 || x != 11 || y != 22 || d != 2.5;
}
#else
long wreck(void *);

__attribute__((no_caller_saved_registers)) long hook(void) {
  volatile char local[1000];
  local[0] = 1;
  return wreck(0);
}
#endif
