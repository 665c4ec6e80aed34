// flags: -fno-omit-frame-pointer
// The chain of frame pointers, large structs by value, realigned frames, and halves of registers.
#include <stdint.h>

#define CHECK(holds) if (!(holds)) return __LINE__
#define APART __attribute__((noinline))

struct large { char bytes[100000]; };
static struct large large;
static volatile int length = 24;
static volatile uint64_t ones = UINT64_MAX;

APART int is_chained(void *caller) {
  void **frame = __builtin_frame_address(0);
  return frame[0] == caller && frame[1] == __builtin_return_address(0);
}

APART int by_value(int before, struct large copy, int after) {
  return before + ++*(volatile char *)&copy.bytes[99999] + after;
}

APART int is_aligned(volatile void *address) { return (uintptr_t)address % 256 == 0; }

APART int realigned(void) {
  _Alignas(256) char fixed[3];
  volatile char dynamic[length];
  dynamic[0] = 1;
  return is_aligned(fixed) && by_value(dynamic[0], large, 2) == 11;
}

// The low half comes from an instruction of 32 bits on one path, and from a wider value on the other.
APART uint64_t extended(uint64_t x, int turns) {
  uint32_t low = x;
  while (turns--) low = low * 3 + length;
  return low;
}

int main(void) {
  CHECK(is_chained(__builtin_frame_address(0)));
  large.bytes[99999] = 7;
  CHECK(by_value(1, large, 2) == 11 && large.bytes[99999] == 7);
  CHECK(realigned());
  CHECK(extended(ones, length - 24) == UINT32_MAX && extended(ones, length - 23) == 21);
  return 0;
}
