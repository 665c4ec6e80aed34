/* The functions of math.h on edge values. It prints the same on any machine. */

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static volatile double edges[] = {
    0, -0.0, 0.25, -0.5, 0.75, 1, -1.5, 2.5, 3, -7.25, 1e9, 0x1.fffffffffffffp51, 0x1.8p-1070, -DBL_MIN, DBL_MAX,
    INFINITY, -INFINITY, NAN,
};
enum { EDGES = sizeof edges / sizeof *edges };

static uint64_t hash;

static void mix(double x) {
  uint64_t bits = 1;
  if (!isnan(x)) memcpy(&bits, &x, 8);
  hash = (hash << 7 | hash >> 57) + bits;
}

#define EACH(...)                                        \
  for (int i = 0; i < EDGES; i++) {                      \
    double x = edges[i];                                 \
    __VA_ARGS__;                                         \
  }                                                      \
  printf("line %d: %llx\n", __LINE__, (unsigned long long)hash), hash = 0
#define PAIRS(...) EACH(for (int j = 0; j < EDGES; j++) { double y = edges[j]; __VA_ARGS__; })

int main(void) {
  int n;
  double whole;
  EACH(mix(floor(x)), mix(ceil(x)), mix(trunc(x)), mix(round(x)), mix(rint(x)), mix(nearbyint(x)));
  EACH(mix(fabs(x)), mix(sqrt(x)), mix(logb(x)), mix(floorf(x)), mix(sqrtf(x)), mix(ceill(x)));
  EACH(if (fabs(x) < 2e9) mix(lround(x)), mix(lrint(x)), mix(llround(x)), mix(llrint(x)));
  EACH(mix(frexp(x, &n)); if (isfinite(x)) mix(n); if (isfinite(x) && x) mix(ilogb(x)));
  EACH(mix(modf(x, &whole)), mix(whole));
  EACH(mix(ldexp(x, 5)), mix(ldexp(x, -1073)), mix(scalbn(x, 32767)), mix(scalbln(x, -2000000000)));
  EACH(mix(fpclassify(x) == FP_SUBNORMAL), mix(isnormal(x) != 0), mix(!isnan(x) && signbit(x)));
  PAIRS(mix(fdim(x, y)), mix(nextafter(x, y)); if (x || y) mix(fmin(x, y)), mix(fmax(x, y)));
  PAIRS(mix(fmod(x, y)), mix(copysign(x, y)));
  PAIRS(mix(remainder(x, y)); if (!isnan(remquo(x, y, &n))) mix(n % 8));
  errno = 0;
  mix(sqrt(edges[3]));
  return math_errhandling & MATH_ERRNO && errno != EDOM;
}
