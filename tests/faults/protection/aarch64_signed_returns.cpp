// Exceptions and backtraces pass through frames whose return addresses are signed, whatever the order of
// their blocks, and __builtin_return_address gives a plain address.
// RUN: BE=-verify-machineinstrs runs aarch64 -mbranch-protection=pac-ret
// RUN: BE=-O0 runs aarch64 -O0 -mbranch-protection=standard
// RUN: runs aarch64 -mbranch-protection=pac-ret+leaf+b-key
// RUN: asm aarch64-linux-gnu -mbranch-protection=pac-ret+b-key; aarch64-linux-gnu-g++ case.s -o case; qemu-aarch64 -L /usr/aarch64-linux-gnu ./case
// RUN: asm aarch64-linux-gnu -mbranch-protection=pac-ret; sed -n '/^leaf:/,/ret/p' case.s >leaf; lacks paci leaf
// RUN: asm aarch64-linux-gnu -mbranch-protection=pac-ret+leaf+b-key; sed -n '/^leaf:/,/ret/p' case.s >leaf; grep pacibsp leaf; grep autibsp leaf

#define APART extern "C" __attribute__((noinline))
extern "C" int backtrace(void **, int);

volatile int sink, cleaned;
void *volatile expected;

struct Cleanup {
  ~Cleanup() { cleaned = cleaned + 1; }
};

APART int leaf(int x) { return x + sink; }
APART void *where() { return __builtin_return_address(0); }
APART void *above() { return __builtin_return_address(1); }

APART int thrower(int x) {
  if (__builtin_expect(x < 2, 1))
    return x;
  void *frames[16];
  for (int i = backtrace(frames, 16); i--;)
    if (frames[i] == expected)
      throw x;
  return -1;
}

// The call that throws stands after an epilogue, and after a block without a frame.
APART int exits(int x) {
  if (x == 0)
    return 0;
  if (__builtin_expect(leaf(x) == 1, 1))
    return thrower(x);
  Cleanup cleanup;
  return thrower(x) + 1;
}

APART int outer(int x) {
  expected = __builtin_return_address(0);
  if (above() != expected || (unsigned long)where() - (unsigned long)outer > 1024)
    return -1;
  return exits(x) + sink;
}

int main() {
  if (outer(0) != 0 || outer(1) != 1)
    return 1;
  try {
    outer(2);
  } catch (int x) {
    return x != 2 || cleaned != 1;
  }
  return 2;
}
