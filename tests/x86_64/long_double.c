// Each operation of the x87, and results on its stack: used, unused, in pairs and after an exception's edge.
#include <complex.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>

#define CHECK(holds) if (!(holds)) return __LINE__
#define APART __attribute__((noinline))

volatile long double three = 3, tiny = 0x1p-63L, nan_value = NAN;
volatile uint64_t largest = UINT64_MAX;
volatile int calls;

APART long double counted(void) { return ++calls; }
APART void drops_result(void) { counted(); }
APART long double complex pair(long double x) { return __builtin_complex(x, x + 1); }

APART long double sum(int count, ...) {
  va_list list;
  long double total = 0;
  va_start(list, count);
  while (count--) total += va_arg(list, long double) * va_arg(list, double);
  va_end(list);
  return total;
}

int main(void) {
  CHECK(1 + tiny > 1 && (double)(1 + tiny) == 1);
  CHECK(three - 1 == 2 && 1 - three == -2 && 6 / three == 2 && three / 6 == 0.5f);
  CHECK(fabsl(-three) == 3 && sqrtl(three * three) == 3 && copysignl(three, -tiny) == -3);
  CHECK(!(nan_value == nan_value) && nan_value != nan_value && !(nan_value < 1) && !(nan_value >= 1));
  CHECK((int64_t)(-three - 0.75L) == -3 && (uint64_t)(long double)largest == UINT64_MAX);
  CHECK(rintl(three + 0.75L) == 4 && fmodl(three, 2) == 1);
  // Nine results that stayed would overflow the stack of eight.
  for (int turn = 0; turn < 9; turn++) drops_result(), pair(three);
  CHECK(counted() == 10);
  CHECK(creall(pair(three)) == 3 && cimagl(pair(three)) == 4);
  CHECK(sum(2, three, 2.0, three, 0.5) == 7.5);
  CHECK((long double)((__float128)three / 2) == 1.5);
  return 0;
}
