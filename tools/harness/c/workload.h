/* Input for the compressors, and a checksum of their output. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INPUT_SIZE = 300000, PACKED_CAPACITY = 2 * INPUT_SIZE };

static unsigned char input[INPUT_SIZE], packed[PACKED_CAPACITY], unpacked[INPUT_SIZE];

static uint32_t next_random(void) {
  static uint32_t x = 2463534242u;
  x ^= x << 13;
  x ^= x >> 17;
  x ^= x << 5;
  return x;
}

/* Runs of fresh letters alternate with repeats of earlier text, as in prose or source code. */
static void make_input(void) {
  for (uint32_t at = 0; at < INPUT_SIZE;) {
    uint32_t length = 3 + next_random() % 12;
    uint32_t back = next_random() % 3 ? 1 + next_random() % 20000 : UINT32_MAX;
    for (; length && at < INPUT_SIZE; length--, at++)
      input[at] = back <= at ? input[at - back] : "  eeettaaoinshrdlucmfwyp,.\n"[next_random() % 27];
  }
}

static void report(int level, uint32_t size) {
  uint32_t sum = 5381;
  for (uint32_t i = 0; i < size; i++) sum = sum * 33 ^ packed[i];
  printf("level %d: %lu bytes, checksum %08lx\n", level, (unsigned long)size, (unsigned long)sum);
}
