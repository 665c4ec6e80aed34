// With few registers left, an operand goes to memory if it may, and members share their base.
// RUN: runs x86_64
// RUN: BE=-O0 runs x86_64

#define MOST "rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"

__attribute__((noinline)) long anywhere(long a, long b, long c) {
  long sum;
  __asm__("mov %1, %0\nadd %2, %0\nadd %3, %0" : "=&a"(sum) : "g"(a), "g"(b), "rm"(c) : MOST, "rdi");
  return sum;
}

__attribute__((noinline)) long members(long *p) {
  long sum;
  __asm__("mov %1, %0\nadd %2, %0\nadd %3, %0\nadd %4, %0"
          : "=&a"(sum) : "m"(p[-1]), "m"(p[0]), "m"(p[1]), "m"(p[2]) : MOST);
  return sum;
}

int main(void) {
  long terms[] = {1, 20, 300, 4000};
  volatile long one = 1;
  return anywhere(one, one + 1, one + 2) != 6 || members(terms + one) != 4321;
}
