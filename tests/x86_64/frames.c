// flags: -fno-omit-frame-pointer
// The chain of frame pointers, large structs by value, realigned frames, and halves of registers.
#include <stdarg.h>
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

struct wide { _Alignas(64) long first; long rest[9]; };

// `va_arg` rounds the address up, so the caller's stack pointer must be as aligned as the struct.
APART long last_of(int count, ...) {
  va_list list;
  va_start(list, count);
  while (count--) va_arg(list, long);
  struct wide wide = va_arg(list, struct wide);
  return wide.first + wide.rest[8] + va_arg(list, long);
}

APART int passes_wide(int room) {
  static struct wide wide = {1, {[8] = 2}};
  volatile char dynamic[room];
  dynamic[0] = 4;
  return last_of(6, 0L, 0L, 0L, 0L, 0L, 0L, wide, (long)dynamic[0]) == 7;
}

APART void leap(void **buffer) { __builtin_longjmp(buffer, 1); }

APART long resumed(long kept, double also) {
  _Alignas(64) void *buffer[5];
  volatile char dynamic[length];
  dynamic[0] = 1;
  if (!__builtin_setjmp(buffer)) leap(buffer);
  return kept + (long)also + dynamic[0];
}

int main(void) {
  for (int room = 1; room < 80; room += 16) CHECK(passes_wide(room));
  CHECK(resumed(length, length) == 49);
  CHECK(is_chained(__builtin_frame_address(0)));
  large.bytes[99999] = 7;
  CHECK(by_value(1, large, 2) == 11 && large.bytes[99999] == 7);
  CHECK(realigned());
  CHECK(extended(ones, length - 24) == UINT32_MAX && extended(ones, length - 23) == 21);
  return 0;
}
