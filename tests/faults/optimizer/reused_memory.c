// Allocated memory takes the type of each store, so a load between two stores needs the first.
// RUN: $CC -O2 $F -o case; ./case

#include <stdlib.h>

__attribute__((noinline)) float between(void *p, float *q) {
  *(float *)p = 1;
  float seen = *q;
  *(int *)p = 2;
  return seen;
}

__attribute__((noinline)) void in_turn(int *whole, float *real, int turns) {
  for (int turn = 0; turn < turns; turn++) {
    *whole = turn;
    real[turn / turns] = 1;
  }
}

int main(int count, char **words) {
  void *memory = calloc(1, 4);
  if (between(memory, memory) != 1) return 1;
  in_turn(memory, memory, 2 + count);
  return *(float *)memory != 1;
}
