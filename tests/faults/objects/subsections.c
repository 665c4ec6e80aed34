// A subsection gathers what all functions write to it, in objects as in assembly.
// RUN: runs x86_64
// RUN: runs aarch64
// RUN: runs riscv64

#define ENTRY(subsection, text) ".pushsection .data, " #subsection "\n" text "\n.popsection"

__asm__(ENTRY(3, "end: .long 0"));
__asm__(ENTRY(1, ".balign 4\nstart:"));
extern int start[] __attribute__((visibility("hidden"))), end[] __attribute__((visibility("hidden")));

__attribute__((noinline)) void first(void) { __asm__ volatile(ENTRY(2, ".long 5")); }
int between = 9;

int main(void) {
  __asm__ volatile("nop\n.subsection 1\n.long 0\n.previous\n" ENTRY(2, ".long 6"));
  int *volatile table = start;
  return table[0] != 5 || table[1] != 6 || end - table != 2;
}
