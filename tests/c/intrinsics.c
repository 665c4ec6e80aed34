/* Runs each function of a generated module on awkward operands, and prints a digest of its results. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 150, OPERANDS = 3, SIZE = 64 };

extern const struct { const char *name; void (*run)(void *bytes, double *reals, void *out); } cases[];

static uint32_t state = 1;
static uint32_t below(uint32_t limit) {
  state = state * 1664525 + 1013904223;
  return (state >> 12) % limit;
}

static _Alignas(SIZE) unsigned char bytes[ROUNDS][OPERANDS * SIZE], out[2 * SIZE];
static _Alignas(SIZE) double reals[ROUNDS][OPERANDS * SIZE / 8];

static void choose_operands(int round) {
  static const unsigned char edges[] = {0, 0, 0xff, 0xff, 0x80, 0x7f, 1};
  static const double special[] = {
      0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 127.5, -128.5, 255, 8388607.5, 0x1p31, -0x1p31,
      0x1p32, 0x1p52 - 0.5, 0x1p63, -0x1p63, 0x1p64, 1e30, 1e-40, -1e-310, INFINITY, -INFINITY, NAN};
  unsigned char byte = 0;
  for (int at = 0; at < OPERANDS * SIZE; at++) {
    if (at % SIZE == 0 || below(1 + round % 6) == 0) byte = below(3) ? edges[below(sizeof edges)] : below(256);
    bytes[round][at] = byte;
  }
  for (int at = 0; at < OPERANDS * SIZE / 8; at++)
    reals[round][at] = below(3) ? special[below(sizeof special / 8)] : ((int)below(200001) - 100000) / 1024.0;
}

int main(void) {
  for (int round = 0; round < ROUNDS; round++) choose_operands(round);
  for (int index = 0; cases[index].name; index++) {
    uint32_t digest = 0;
    for (int round = 0; round < ROUNDS; round++) {
      memset(out, 0x5a, sizeof out);
      cases[index].run(bytes[round], reals[round], out);
      for (int at = 0; at < 2 * SIZE; at++) digest = (digest ^ out[at]) * 16777619 + (digest >> 27);
    }
    printf("%08lx %s\n", (unsigned long)digest, cases[index].name);
  }
  return 0;
}
