// An operand without a modifier is the whole register, also where the program has chosen it.
// RUN: runs aarch64

typedef float Floats __attribute__((vector_size(16)));

int main(void) {
  volatile long whole = -1;
  register int narrow __asm__("x2");
  __asm__ volatile("mov %0, #5\nstr %0, [%1]" : "=&r"(narrow) : "r"(&whole) : "memory");
  register Floats lanes __asm__("v4") = {1, 2, 3, 4};
  __asm__("fadd %0.4s, %0.4s, %0.4s" : "+w"(lanes));
  return whole != 5 || lanes[3] != 8;
}
