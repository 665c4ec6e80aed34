/* Vectors as arguments, results and operands of inline assembly. One compiler builds this file with
   -DCALLEE and another without; the program exits with the line of the first check that fails. */
#include <stdarg.h>

typedef int ints __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(16)));
typedef float pair __attribute__((vector_size(8)));
typedef unsigned char bytes __attribute__((vector_size(8)));
typedef int wide __attribute__((vector_size(32)));
typedef struct { ints v[3]; } three;
typedef struct { pair low, high; } pairs;
typedef struct { float x, y, z; } point;

ints many(double d, ints a, ints b, ints c, ints e, ints f, ints g, ints h, float s, ints i, ints j);
pair many_short(ints a, pair b, pair c, pair d, pair e, pair f, pair g, pair h, pair i, bytes j, pair k);
three rotate(pair before, three t, three u, three on_stack);
pairs swap(pairs p);
point scale(point p, float by);
int last_of(wide w, doubles d);
ints variadic(int count, ...);
ints doubled(ints v);

#ifdef CALLEE
ints many(double d, ints a, ints b, ints c, ints e, ints f, ints g, ints h, float s, ints i, ints j) {
  return a + b + c + e + f + g + h - i + j * (int)(d + s);
}
pair many_short(ints a, pair b, pair c, pair d, pair e, pair f, pair g, pair h, pair i, bytes j, pair k) {
  return b + c + d + e + f + g + h - i + k * (float)(j[7] + a[3]);
}
three rotate(pair before, three t, three u, three on_stack) {
  return (three){{t.v[1] + (int)before[1], u.v[2], on_stack.v[0]}};
}
pairs swap(pairs p) { return (pairs){p.high, p.low}; }
point scale(point p, float by) { return (point){p.x * by, p.y * by, p.z * by}; }
int last_of(wide w, doubles d) { return w[7] + (int)d[1]; }
ints variadic(int count, ...) {
  va_list list;
  ints sum = {0};
  va_start(list, count);
  while (count--) {
    sum += va_arg(list, ints);
    sum += (int)va_arg(list, pair)[1];
  }
  va_end(list);
  return sum;
}
ints doubled(ints v) {
#ifdef __x86_64__
  __asm__("paddd %0, %0" : "+x"(v));
#else
  __asm__("add %0.4s, %0.4s, %0.4s" : "+w"(v));
#endif
  return v;
}
#else
#define CHECK(holds) if (!(holds)) return __LINE__

static int is(ints v, int a, int b, int c, int d) { return v[0] == a && v[1] == b && v[2] == c && v[3] == d; }

int main(void) {
  ints v = {1, 2, 3, 4}, w = {10, 20, 30, 40};
  pair p = {1, 2}, q = {5, 7};
  CHECK(is(many(1, v, v, v, v, v, v, v, 2, v + v, w), 35, 70, 105, 140));
  pair sum = many_short(v, p, p, p, p, p, p, p, p + p, (bytes){0, 0, 0, 0, 0, 0, 0, 6}, q);
  CHECK(sum[0] == 55 && sum[1] == 80);
  three t = rotate(p, (three){{v, w, v}}, (three){{w, w, v}}, (three){{v + w, v, v}});
  CHECK(is(t.v[0], 12, 22, 32, 42) && is(t.v[1], 1, 2, 3, 4) && is(t.v[2], 11, 22, 33, 44));
  pairs swapped = swap((pairs){p, q});
  CHECK(swapped.low[1] == 7 && swapped.high[0] == 1);
  point scaled = scale((point){1, 2, 3}, 2);
  CHECK(scaled.x == 2 && scaled.y == 4 && scaled.z == 6);
  CHECK(last_of((wide){0, 0, 0, 0, 0, 0, 0, 8}, (doubles){1, 9}) == 17);
  CHECK(is(variadic(5, v, p, v, p, v, p, v, p, w, q), 29, 43, 57, 71));
  CHECK(is(doubled(w), 20, 40, 60, 80));
  return 0;
}
#endif
