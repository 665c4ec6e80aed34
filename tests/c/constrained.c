// Runs each row of a module in each rounding mode, and prints its result and its exceptions.

#include <fenv.h>
#include <stdio.h>

struct row {
  unsigned __int128 operands[3];
  void (*operation)(const void *in, void *out);
};

extern const struct row rows[];
extern const int count;

int main(void) {
  static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
  static const int exceptions[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
  for (const struct row *row = rows; row < rows + count; row++) {
    for (int mode = 0; mode < 4; mode++) {
      _Alignas(16) unsigned long long result[2] = {0, 0};
      fesetround(modes[mode]);
      feclearexcept(FE_ALL_EXCEPT);
      row->operation(row->operands, result);
      int flags = 0;
      for (int bit = 0; bit < 5; bit++)
        flags |= (fetestexcept(exceptions[bit]) != 0) << bit;
      printf("%llx%016llx %d\n", result[1], result[0], flags);
    }
  }
}
