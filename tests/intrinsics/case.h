// What a case gets from the driver, and leaves for it.

struct io {
  unsigned inputs[32][16] __attribute__((aligned(64)));
  unsigned char memory[768];
  unsigned char result[64];
};

struct test_case {
  const char *label;
  void (*run)(struct io *);
  // The width of the floats in the result, or zero.
  int float_bits;
};

#define INPUT(type, index, mask) ({ \
  unsigned words[16]; \
  type value; \
  for (int at = 0; mask != -1 && at < 16; at++) words[at] = io->inputs[index][at] & mask; \
  __builtin_memcpy(&value, mask == -1 ? io->inputs[index] : words, sizeof value); \
  value; \
})

#define OUTPUT(call) ({ \
  __auto_type result = call; \
  __builtin_memcpy(io->result, &result, sizeof result); \
})
