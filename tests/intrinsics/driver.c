// Runs each case of two builds on the same bytes, as often as its argument says, and prints where they differ.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

extern const struct test_case CASES[], EXPECTED[];

static uint64_t state = 1;

static uint64_t draw(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

static const double FLOATS[] = {0.0, -0.0, 1, -1, 0.5, -1.5, 2.5, 255, 65504, 2147483648.0, -2147483649.0,
                                4294967296.0, 1e19, 1e-40, 1e-310, 1e38, __builtin_inf(), -__builtin_inf(), __builtin_nan("")};

// Fills `size` bytes with lanes of one kind: random, small, at the edges of a width, or floats.
static void fill(void *bytes, int size, int kind) {
  int width = kind < 8 ? 1 << kind % 4 : kind % 2 ? 8 : 4;
  for (int at = 0; at < size; at += width) {
    uint64_t top = (uint64_t)1 << (8 * width - 1), edges[] = {0, 1, -1, top, top - 1, top + 1, draw()};
    uint64_t lane = kind < 4 ? edges[draw() % 7] : kind < 8 ? draw() % 70 - (draw() % 4 ? 0 : 70) : draw();
    double number = kind < 10 ? FLOATS[draw() % (sizeof FLOATS / sizeof *FLOATS)] : (int)(draw() % 4000 - 2000) / 8.0;
    float single = number;
    const void *source = kind < 8 || kind >= 12 ? (void *)&lane : width == 8 ? (void *)&number : &single;
    memcpy((char *)bytes + at, source, width);
  }
}

// Gives every NaN of `bits` bits in the result the same payload.
static void merge_nans(struct io *io, int bits) {
  int fraction = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  for (int at = 0; bits && at < 64; at += bits / 8) {
    uint64_t lane = 0, magnitude = ((uint64_t)1 << (bits - 1)) - 1;
    memcpy(&lane, io->result + at, bits / 8);
    if ((lane & magnitude) > magnitude >> fraction << fraction) memset(io->result + at, 0xff, bits / 8);
  }
}

static void show(const char *name, const void *bytes) {
  fprintf(stderr, "  %-8s", name);
  for (int at = 0; at < 8; at++) fprintf(stderr, " %08x", ((const unsigned *)bytes)[at]);
  fprintf(stderr, "\n");
}

int main(int count, char **arguments) {
  enum { SAMPLES = 5000 };
  static struct io samples[SAMPLES], found, expected;
  int rounds = atoi(arguments[1]) < SAMPLES ? atoi(arguments[1]) : SAMPLES, cases = 0, wrong = 0;
  for (int round = 0; round < rounds; round++) {
    for (int input = 0; input < 32; input++) fill(samples[round].inputs[input], 64, round % 2 ? draw() % 14 : round / 2 % 14);
    if (round % 7 == 3) memcpy(samples[round].inputs[1], samples[round].inputs[0], 1 + draw() % 64);
    fill(samples[round].memory, sizeof found.memory, draw() % 14);
  }
  for (; CASES[cases].label; cases++) {
    for (int round = 0; round < rounds; round++) {
      found = expected = samples[round];
      EXPECTED[cases].run(&expected);
      CASES[cases].run(&found);
      merge_nans(&expected, CASES[cases].float_bits);
      merge_nans(&found, CASES[cases].float_bits);
      if (!memcmp(&found, &expected, sizeof found)) continue;
      fprintf(stderr, "%s differs\n", CASES[cases].label);
      if (wrong++ > 3) break;
      for (int input = 0; input < 3; input++) show("input", found.inputs[input]);
      show("found", found.result);
      show("expected", expected.result);
      break;
    }
  }
  printf("%d cases agree", cases - wrong);
  return wrong || !cases;
}
