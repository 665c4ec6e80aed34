// Android asks for the workaround of erratum 835769 by default, so it must compile, and be right.
// RUN: asm aarch64-linux-android30; lacks '\b(madd|msub)\s+x|[su]m(add|sub)l' case.s
// RUN: BE=-O0 asm aarch64-linux-android30 -O0; lacks '\b(madd|msub)\s+x|[su]m(add|sub)l' case.s
// RUN: asm aarch64-linux-gnu; grep -E 'madd\s+x' case.s
// RUN: runs aarch64 -mfix-cortex-a53-835769

struct Odd {
  long words[3];
} table[4] = {[2] = {{7, 8, 9}}};

#define KEEP __attribute__((noinline))
KEEP long add(volatile long *p, long a, long b) { return *p + a * b; }
KEEP long subtract(volatile long *p, long a, long b) { return *p - a * b; }
KEEP long widen(volatile long *p, int a, int b) { return *p + (long)a * b; }
KEEP long remainder_of(volatile long *p, long a) { return *p % a; }
KEEP long element(struct Odd *base, int i) { return base[i].words[1]; }
KEEP __int128 product(__int128 a, __int128 b) { return a * b; }

int main(void) {
  volatile long x = 100;
  volatile int two = 2;
  return add(&x, x, 3) != 400 || subtract(&x, x, two) != -100 || widen(&x, -3, two) != 94 ||
         remainder_of(&x, 7 * two) != 2 || element(table, two) != 8 ||
         product((__int128)x << 64, two) >> 64 != 200;
}
