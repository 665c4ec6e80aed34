// Where a double word can be swapped, all atomics of that width are lock-free and need no libatomic.
// RUN: runs aarch64
// RUN: BE=-O0 runs aarch64 -O0
// RUN: runs x86_64 -mcx16
// RUN: BE=-O0 runs x86_64 -mcx16 -O0

#include <pthread.h>

enum { TURNS = 100000 };
static const unsigned __int128 BOTH = (unsigned __int128)1 << 64 | 1;
static _Atomic unsigned __int128 counter;

static void *count(void *torn) {
  for (int i = 0; i < TURNS; i++) {
    counter += BOTH;
    unsigned __int128 seen = counter;
    *(int *)torn |= (unsigned long)seen != seen >> 64;
  }
  return 0;
}

int main(int argc, char **argv) {
  // These two make the function keep a base pointer.
  _Alignas(64) int torn[2] = {0, 0};
  pthread_t threads[argc];
  pthread_create(threads, 0, count, &torn[0]);
  count(&torn[1]);
  pthread_join(threads[0], 0);
  unsigned __int128 expected = 2 * TURNS;
  if (torn[0] || torn[1] || __c11_atomic_compare_exchange_strong(&counter, &expected, 0, 5, 5))
    return 1;
  counter = 7;
  return expected != 2 * TURNS * BOTH || counter != 7;
}
