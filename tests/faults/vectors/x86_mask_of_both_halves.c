// The mask of a 256-bit comparison has bits for both halves, also where what is known about its bits
// decides a comparison, a shift or a conjunction.
// RUN: for cpu in x86-64-v2 sandybridge x86-64-v3; do runs x86_64 -march=$cpu; done

#define NOINLINE __attribute__((noinline))
#define CHECK(Lane, N, Bits)                                                                 \
  typedef Lane V##N __attribute__((ext_vector_type(N)));                                     \
  typedef _Bool M##N __attribute__((ext_vector_type(N)));                                    \
  static unsigned mask##N(V##N *x, V##N *y) {                                                \
    return __builtin_bit_cast(Bits, __builtin_convertvector(*x == *y, M##N)) & -1u >> 32 - N; \
  }                                                                                          \
  NOINLINE int first##N(V##N *x, V##N *y) {                                                  \
    unsigned mask = mask##N(x, y);                                                           \
    return mask == -1u >> 32 - N ? -1 : __builtin_ctz(~mask);                                \
  }                                                                                          \
  NOINLINE unsigned upper##N(V##N *x, V##N *y) { return mask##N(x, y) >> N / 2; }            \
  NOINLINE unsigned lower##N(V##N *x, V##N *y) { return mask##N(x, y) & (1 << N / 2) - 1; }  \
  static int fails##N(void) {                                                                \
    for (int at = -1; at < N; at++) {                                                        \
      V##N x = 0, y = 0;                                                                     \
      if (at >= 0) y[at] = 1;                                                                \
      unsigned mask = -1u >> 32 - N ^ (at < 0 ? 0 : 1u << at);                               \
      if (first##N(&x, &y) != at || (upper##N(&x, &y) << N / 2) + lower##N(&x, &y) != mask)  \
        return 1;                                                                            \
    }                                                                                        \
    return 0;                                                                                \
  }

CHECK(char, 32, unsigned)
CHECK(short, 16, unsigned short)
CHECK(int, 8, unsigned char)
CHECK(long, 4, unsigned char)

int main(void) { return fails32() | fails16() << 1 | fails8() << 2 | fails4() << 3; }
