// Inline assembly: fixed registers, each size, memory, prefixes, mnemonics without a size, labels.
#include <stdint.h>

#define CHECK(holds) if (!(holds)) return __LINE__

int main(void) {
  uint8_t byte = 0xf0;
  uint16_t word = 0x1234;
  uint64_t low = UINT64_MAX, high = 5, cell = 40, old = 2;
  asm("add %1, %0" : "+q"(byte) : "i"(0x11) : "cc");
  asm("rol $8, %0" : "+r"(word) : : "cc");
  asm("addq $1, %0; adcq $0, %1" : "+r"(low), "+r"(high) : : "cc");
  CHECK(byte == 1 && word == 0x3412 && low == 0 && high == 6);

  asm volatile("lock xadd %0, %1" : "+r"(old), "+m"(cell) : : "memory", "cc");
  CHECK(old == 40 && cell == 42);
  asm("movzbl %b1, %k0" : "=r"(old) : "r"(0x1122334455667788));
  CHECK(old == 0x88);
  asm("mulq %3" : "=a"(low), "=d"(high) : "0"(UINT64_C(1) << 63), "r"(UINT64_C(6)) : "cc");
  CHECK(low == 0 && high == 3);

  char from[5] = "copy", to[5] = "", *source = from, *destination = to;
  uint64_t count = sizeof from;
  asm volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(count) : : "memory");
  CHECK(to[3] == 'y' && count == 0);

  double root = 9;
  asm("sqrtsd %0, %0" : "+x"(root));
  CHECK(root == 3);
  asm goto("test %0, %0; jz %l1" : : "r"(count) : "cc" : taken);
  return __LINE__;
taken:
  return 0;
}
