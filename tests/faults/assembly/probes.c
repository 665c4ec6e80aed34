// The statements of <sys/sdt.h>: operands that may be anywhere, and a label that all functions share.
// RUN: runs x86_64
// RUN: asm x86_64-linux-gnu; lacks '%st' case.s; x86_64-linux-gnu-as case.s -o case.o

#define PROBE(x) \
  __asm__ volatile("nop\n.pushsection .notes\n.asciz \"%0\"\n.popsection\n" \
                   ".ifndef base\n.pushsection .base,\"aG\",\"progbits\",base,comdat\n" \
                   ".weak base\n.hidden base\nbase: .space 1\n.popsection\n.endif" ::"norfxy"(x))

__attribute__((noinline)) void first(char letter) { PROBE(letter); }

int main(int count, char **words) {
  PROBE(words);
  first(count);
}
