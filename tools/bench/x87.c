/* Kernels on long double. Prints the CPU time of each in milliseconds: the best of five runs. */
#include <stdio.h>
#include <time.h>

#define KERNEL __attribute__((noinline)) static long double
enum { N = 512, ROUNDS = 2000, RUNS = 5 };
long double a[N], b[N];
double d[N];
volatile long double sink;

KERNEL dot(void) {
  long double sum = 0;
  for (int i = 0; i < N; i++) sum += a[i] * b[i];
  return sum;
}

KERNEL horner(void) {
  long double x = a[3], y = 0;
  for (int i = 0; i < N; i++) y = y * x + b[i];
  return y;
}

KERNEL axpy(void) {
  long double k = a[3];
  for (int i = 0; i < N; i++) b[i] = b[i] * k + a[i];
  return b[7];
}

KERNEL kahan(void) {
  long double sum = 0, lost = 0;
  for (int i = 0; i < N; i++) {
    long double y = d[i] - lost, t = sum + y;
    lost = (t - sum) - y;
    sum = t;
  }
  return sum;
}

KERNEL mandelbrot(void) {
  long double cx = -a[5], cy = a[9], x = 0, y = 0;
  for (int i = 0; i < N && x * x + y * y < 4; i++) {
    long double t = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = t;
  }
  return x + y;
}

KERNEL series(void) {
  long double sum = a[0];
  for (int i = 1; i <= N; i++) sum += 1 / ((long double)i * i);
  return sum;
}

KERNEL step(long double x, long double y) { return x * 0.5L + y; }

KERNEL calls(void) {
  long double x = 0;
  for (int i = 0; i < N; i++) x = step(x, a[i]);
  return x;
}

static void measure(const char *name, long double (*volatile kernel)(void)) {
  clock_t best = 0;
  for (int run = 0; run < RUNS; run++) {
    clock_t start = clock();
    for (int round = 0; round < ROUNDS; round++) sink = kernel();
    clock_t taken = clock() - start;
    if (run == 0 || taken < best) best = taken;
  }
  printf("%-10s %7.2f  %La\n", name, best * 1e3 / CLOCKS_PER_SEC, sink);
}

int main(void) {
  for (int i = 0; i < N; i++) d[i] = b[i] = a[i] = 1.0L / (i + 2);
#define MEASURE(kernel) measure(#kernel, kernel);
  MEASURE(dot) MEASURE(horner) MEASURE(axpy) MEASURE(kahan) MEASURE(mandelbrot) MEASURE(series) MEASURE(calls)
}
