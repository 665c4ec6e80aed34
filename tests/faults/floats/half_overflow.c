// A half that overflows raises the exception even where the mode keeps it finite, and only then.
// RUN: runs x86_64
// RUN: runs aarch64
// RUN: runs riscv64

#include <fenv.h>
#pragma STDC FENV_ACCESS ON

#define FLAGS(work) (feclearexcept(FE_ALL_EXCEPT), (work), fetestexcept(FE_ALL_EXCEPT))

volatile double below = 65535, above = 65536;
volatile _Float16 h;

int main(void) {
  fesetround(FE_TOWARDZERO);
  if (FLAGS(h = below) != FE_INEXACT || h != 65504)
    return 1;
  return FLAGS(h = above) != (FE_INEXACT | FE_OVERFLOW) || h != 65504;
}
