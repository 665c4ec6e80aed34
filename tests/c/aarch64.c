/* What only AArch64 has, or does in a way of its own. */
#include <assert.h>
#include <stdint.h>

#define APART __attribute__((noinline))

static volatile int one = 1;

static void assembly(void) {
  int narrow = one;
  long wide, cell = 7;
  double real = 2.25 * one;
  __asm__("add %w0, %w0, %1" : "+r"(narrow) : "I"(8192));
  __asm__("add %0, %1, %w2, sxtw #2\n\teor %0, %0, %3" : "=&r"(wide) : "r"(1L), "r"(narrow), "L"(0xff00));
  assert(narrow == 8193 && wide == ((1 + 4 * 8193) ^ 0xff00));
  __asm__("fsqrt %d0, %d0" : "+w"(real));
  assert(real == 1.5);
  __asm__("ldr %0, %1\n\tstr %x2, %1" : "=&r"(wide), "+Q"(cell) : "rZ"(0L));
  assert(wide == 7 && cell == 0);
  __asm__("cmp %1, #-1\n\tcinc %0, %1, gt\n\tubfx %0, %0, #1, #4" : "=r"(wide) : "r"(wide) : "cc");
  assert(wide == 4);
  __asm__("mov %0, #0x123400000000" : "=r"(wide));
  assert(wide == 0x123400000000);

  register long number __asm__("x8") = 172, result __asm__("x0"); /* getpid */
  __asm__ volatile("svc #0" : "=r"(result) : "r"(number) : "memory");
  assert(result > 0);
  __asm__ goto("cbnz %w0, %l[taken]" : : "r"(narrow) : : taken);
  assert(0);
taken:;
}

typedef struct { _Float16 x, y, z; } Halves;

APART Halves scale(Halves a, Halves b, Halves on_stack, _Float16 by) {
  return (Halves){a.x * by, b.y > by ? b.y : by, -on_stack.z};
}

APART __bf16 second(__bf16 a, __bf16 b, __bf16 *out) { return *out = a, b; }

APART long double choose(int which, long double a, long double b) { return which ? a : -b; }

static void floats(void) {
  Halves h = {one, 2 * one, 3.5f16 * one};
  h = scale(h, h, h, 1.5f16 * one);
  assert(h.x == 1.5f16 && h.y == 2 && (int)(2 * h.z) == -7);
  __bf16 first;
  assert(second(one, 2 * one, &first) == 2 && first == 1);
  assert(choose(one - 1, 1, 0x1.0000000000000000001p0L * one) < -1);

  for (int mode = 3; mode > 0; mode--) {
    __builtin_set_flt_rounds(mode);
    assert(__builtin_flt_rounds() == mode);
  }
}

APART int ends(volatile char *bytes, long size) {
  bytes[0] = 1, bytes[size - 1] = 2;
  return bytes[0] + bytes[size - 1];
}

APART int probed(int a, int b) {
  _Alignas(64) char fixed[70001];
  char varying[5000 * a];
  assert((uintptr_t)fixed % 64 == 0);
  return ends(fixed, sizeof fixed) + ends(varying, sizeof varying) + b;
}

APART void *caller(void) { return __builtin_return_address(0); }

/* The frame pointer leads to the caller's, and the return address lies above that. */
APART void record(void *outer) {
  void **frame = __builtin_frame_address(0);
  assert(frame[0] == outer && frame[1] == __builtin_return_address(0) && caller());
}

int main(void) {
  assembly();
  floats();
  assert(probed(one, 4 * one) == 10);
  record(__builtin_frame_address(0));
  return 0;
}
