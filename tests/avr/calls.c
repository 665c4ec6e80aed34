/* It is compiled twice, as SIDE 0 and SIDE 1, and each side calls the other's functions. */
#include <stdarg.h>
#include <stdint.h>

#define JOIN(name, side) name##side
#define NAMED(name, side) JOIN(name, side)
#if SIDE == 0
#define OTHER 1
#include "uart.h"
#else
#define OTHER 0
#include <stdio.h>
#endif

struct three { char v[3]; };
struct ten { int16_t v[5]; };

#define BOTH(type, name, parameters) type NAMED(name, OTHER) parameters; type NAMED(name, SIDE) parameters

BOTH(int32_t, mixed, (int8_t a, int16_t b, int32_t c, uint8_t d, float e)) { return a + b + c + d + (int)e; }
BOTH(int64_t, many, (int64_t a, int64_t b, int32_t c, int8_t d, int16_t e)) { return a - b + c * d + e; }
BOTH(struct three, small, (char x, struct three s)) { return (struct three){{s.v[2], x, s.v[0]}}; }
BOTH(struct ten, large, (struct ten t, int16_t x)) { t.v[4] += x; return t; }
BOTH(int16_t, through, (int16_t (*f)(int16_t), int16_t x)) { return f(f(x)); }
BOTH(int32_t, sum, (int count, ...)) {
    va_list list;
    va_start(list, count);
    int32_t total = va_arg(list, int);
    total += va_arg(list, struct three).v[2];
    while (--count) total += va_arg(list, int32_t);
    va_end(list);
    return total;
}

static int16_t triple(int16_t x) { return 3 * x; }

BOTH(void, report, (void)) {
    struct three s = NAMED(small, OTHER)(9, (struct three){{1, 2, 3}});
    struct ten t = NAMED(large, OTHER)((struct ten){{1, 2, 3, 4, 5}}, 10);
    printf("%ld %ld ", NAMED(mixed, OTHER)(-1, 1000, 100000, 200, 2.5f),
           (int32_t)NAMED(many, OTHER)(1LL << 40, (1LL << 40) - 5, 70000, -2, 7));
    printf("%d%d%d %d %d ", s.v[0], s.v[1], s.v[2], t.v[0] + t.v[4], NAMED(through, OTHER)(triple, 5));
    printf("%ld\n", NAMED(sum, OTHER)(3, -4, s, 100000L, 4L));
}

#if SIDE == 0
int main(void) {
    report0();
    report1();
    return 0;
}
#endif
