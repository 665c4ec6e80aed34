// Inline assembly as libraries write it: the x87 stack, MMX, high bytes, pairs, and operands in memory.
#include <stdint.h>

#define CHECK(holds) if (!(holds)) return __LINE__
#define APART __attribute__((noinline)) static

typedef short Shorts __attribute__((vector_size(8)));
typedef int Ints __attribute__((vector_size(16)));

APART int x87(volatile long double x) {
  long double root = x, rest = 17, sine, cosine;
  double angle;
  float sum = 1.5f;
  int rounded;
  unsigned short status;
  asm("fsqrt" : "+t"(root));
  asm("fpatan" : "=t"(angle) : "0"(1.0), "u"(1.0) : "st(1)");
  asm("fprem; fnstsw %%ax" : "+t"(rest), "=a"(status) : "u"(root));
  asm("fistpl %0" : "=m"(rounded) : "t"(x + 0.25) : "st");
  asm("fsincos" : "=t"(cosine), "=u"(sine) : "0"(0.0L));
  asm("fadd %2, %0; fmul %1, %0" : "+t"(sum) : "f"(2.0), "f"(x));
  CHECK(root == 7 && angle > 0.78 && angle < 0.79 && rest == 3 && !(status & 0x400));
  CHECK(rounded == 49 && cosine == 1 && sine == 0 && sum == 101);
  // Each of the eight registers is empty again.
  struct { uint32_t control, status, tags, rest[4]; } state;
  asm volatile("fnstenv %0; fldenv %0" : "=m"(state));
  CHECK((state.tags & 0xffff) == 0xffff);
  return 0;
}

APART int mmx(Shorts a, uint64_t b) {
  uint64_t copy;
  asm("paddw %2, %0; movq %0, %%mm0; movq %%mm0, %1" : "+y"(a), "=y"(copy) : "y"(b) : "mm0");
  asm volatile("emms");
  CHECK(a[0] == 2 && a[3] == 8 && copy == 0x0008000600040002);
  return 0;
}

APART int registers(uint16_t word, Ints lanes) {
  uint32_t second, low;
  unsigned __int128 product;
  asm("xchg %b0, %h0" : "+Q"(word));
  asm("movzbl %h1, %0" : "=R"(second) : "Q"(word));
  asm("mulq %2" : "=A"(product) : "a"(UINT64_C(1) << 63), "r"(UINT64_C(7)) : "cc");
  asm("movd %x1, %k0" : "=r"(low) : "x"(lanes));
  CHECK(word == 0x3412 && second == 0x34 && product == (unsigned __int128)7 << 63 && low == 9);
  return 0;
}

static uint64_t pair[2] = {3, 4};

// No register is left for the addresses.
APART int crowded(uint64_t x) {
  uint64_t first, second[2];
  asm("mov %%rsi, %0; mov %H2, %%rax; mov %%rax, %H1; mov %2, %%rax; mov %%rax, %1"
      : "=m"(first), "=m"(second)
      : "m"(pair), "S"(x), "D"(0), "b"(0)
      : "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15");
  CHECK(first == x && second[0] == 3 && second[1] == 4);
  return 0;
}

// The statement overwrites the registers from which such a frame is reached.
APART int moving_frame(int size) {
  volatile char bytes[size];
  _Alignas(64) int aligned = 6;
  int out;
  bytes[0] = 1;
  asm("xor %%ebx, %%ebx; mov %1, %0" : "=&a"(out) : "m"(aligned) : "rbx");
  CHECK(out == 6 && bytes[0] == 1);
  return 0;
}

APART int alternatives(void) {
  struct { long words[5]; } large = {{1, 2, 3, 4, 5}};
  long double wide = 2;
  int small = 3;
  asm volatile("incq %0" : "+r,m"(large) : : "memory");
  asm volatile("" : "+r,m"(wide), "+m,r"(small) : : "memory");
  CHECK(large.words[0] == 2 && large.words[4] == 5 && wide == 2 && small == 3);
  return 0;
}

int main(void) {
  volatile int size = 8;
  return x87(49) ?: mmx((Shorts){1, 2, 3, 4}, 0x0004000300020001) ?: registers(0x1234, (Ints){9})
      ?: crowded(size) ?: moving_frame(size) ?: alternatives();
}
