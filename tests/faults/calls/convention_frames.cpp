// Under conventions that preserve more or less than C's, frames, exceptions and tail calls hold.
// RUN: for c in preserve_most preserve_all preserve_none; do runs x86_64 -DCC=$c; runs aarch64 -DCC=$c; done
// RUN: runs x86_64 -DCC=ms_abi; runs riscv64 -DCC=preserve_most
// RUN: BE=-O0; runs x86_64 -DCC=preserve_none; runs aarch64 -DCC=preserve_none
// RUN: runs x86_64 -DCC=preserve_none -fstack-clash-protection

#define FUNCTION extern "C" __attribute__((noinline))
#define SPECIAL FUNCTION __attribute__((CC))
#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17)
#define LOAD(i) long w##i = words[i]; double d##i = words[i];
#define SUM(i) +(w##i + (long)d##i) * words[i]

volatile long words[18] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18}, sink;
const long TOTAL = 2 * 2109;

FUNCTION void escape(void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }

SPECIAL long busy(bool throws) {
  EACH(LOAD)
  sink = 0 EACH(SUM);
  if (throws) throw 1;
  return 5;
}

// An unwinder restores only what C's convention preserves.
FUNCTION bool catches() {
  EACH(LOAD)
  try {
    busy(words[0]);
  } catch (int) {
    return 0 EACH(SUM) == TOTAL;
  }
  return false;
}

// The frame is realigned and dynamic, so it has a base pointer.
FUNCTION bool keeps_base(int size) {
  alignas(64) volatile long aligned[2] = {11, 12};
  escape((void *)aligned);
  escape(__builtin_alloca(size));
  long sum = busy(false) + aligned[0];
  try {
    sum += busy(false);
    sum += aligned[0];
    busy(true);
  } catch (int) {
    sum += aligned[1];
  }
  return sum == 44;
}

// The epilogue must not restore the register that holds the callee.
typedef __attribute__((CC)) long (*Next)();
Next volatile next;
SPECIAL long last() { return words[8]; }
SPECIAL long jumps() {
  EACH(LOAD)
  sink = 0 EACH(SUM);
  [[clang::musttail]] return next();
}

// A jump would leave a result in a register that this function owes its caller.
SPECIAL void drops_result() { busy(false); }

// A probe loop needs a register that no argument is in.
SPECIAL long probes(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l) {
  char large[100000];
  escape(large);
  return a + b + c + d + e + f + g + h + i + j + k * 100 + l * 10000;
}

int main() {
  next = last;
  EACH(LOAD)
  drops_result();
  bool holds = jumps() == 9 && probes(w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11) == 121155;
  return !(holds && 0 EACH(SUM) == TOTAL && catches() && keeps_base(w17));
}
