/* Floats to text and back, on edge values and RANDOM random ones. It prints the same on any machine. */

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void show(double x) {
  printf("%f %.0f %#.0f %e %.0E %g %.0g %#.3g %.17G %a %.0a %.3A", x, x, x, x, x, x, x, x, x, x, x, x);
  printf(" [%+12.2f|%-12.1e|% 012g|%020a|%.30e]\n", x, x, x, x, x);
}

static void parse(const char *text) {
  char *end;
  errno = 0;
  double wide = strtod(text, &end);
  int overflows = errno == ERANGE && isinf(wide);
  float narrow = strtof(text, NULL);
  uint32_t bits;
  memcpy(&bits, &narrow, 4);
  printf("%a %lx %d %d\n", wide, (unsigned long)bits, (int)(end - text), overflows);
}

int main(void) {
  static const double edges[] = {
      0, -0.0, 0.5, 1.5, 2.5, 0.125, 0.1, 9.995, 99.9999999, 9999.5, 999999.5, 1e5, 1e6, 1e-4, 9.9999995e-5,
      1e15, 1e22, 1e23, 0x1.8p0, 0x1.fff8p3, 0x1.0008p0, 0x1.0018p0, DBL_MAX, -INFINITY, NAN,
  };
  for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) show(edges[i]);
  printf("%.1080f %a %g\n", DBL_TRUE_MIN, DBL_TRUE_MIN, DBL_MIN);
  printf("%.2Lf %Lg %d %Le\n", 1.375L, 1e10L, 7, strtold("-0x3p-3", NULL));

  static const char *const texts[] = {
      "", "-", ".", "e5", " +1", "-0", "1e", "1e+", ".5e1x", "5.", "0x", "0x.8", "0X1.8P+3", "0x1p", "inf", "-INFINITY",
      "infin", "nan", "nan(", "0.1", "1e23", "9007199254740993", "9007199254740993.0000000000000000000001",
      "16777217", "1.00000017881393432617187499", "0x1.00000000000008", "0x1.000000000000080000000000000000000001",
      "1.7976931348623158e308", "1.7976931348623159e308", "1e99999999999", "0e99999999999", "1e-99999999999",
      "2.4703282292062327e-324", "2.4703282292062328e-324", "0x1p-1075", "0x1.1p-1075", "0x1p99999999999",
      "0.000000000000000000000000000000000000000000000000001e51",
  };
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) parse(texts[i]);

  uint64_t bits = 88172645463325252;
  for (int turn = 0; turn < RANDOM; turn++) {
    bits ^= bits << 13, bits ^= bits >> 7, bits ^= bits << 17;
    double x;
    memcpy(&x, &bits, 8);
    if (!isfinite(x)) continue;
    int power;
    show(ldexp(frexp(x, &power), power / 16));
    char text[32];
    snprintf(text, sizeof text, "%.*e", turn % 20, x);
    puts(text);
    parse(text);
  }
}
