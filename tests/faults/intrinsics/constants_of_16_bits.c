// With a 16-bit `int`, clang gives these intrinsics i16 constants for their i32 parameters.
// RUN: $LLC run -march=tiny16 "$F"

__attribute__((noinline)) void *caller(int *p) {
  __builtin_prefetch(p, 1, 2);
  return __builtin_frame_address(0) ? __builtin_return_address(0) : 0;
}

int main(void) {
  int x;
  unsigned distance = (char *)caller(&x) - (char *)main;
  return distance > 64;
}
