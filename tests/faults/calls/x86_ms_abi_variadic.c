// A variadic ms_abi call has each float in both kinds of register, so any callee finds it.
// RUN: runs x86_64
// RUN: BE=-O0; runs x86_64

#define MS __attribute__((ms_abi, noinline))
#define SUM(name)                                                     \
  MS double name(double first, int count, ...) {                      \
    __builtin_ms_va_list list, copy;                                  \
    __builtin_ms_va_start(list, count);                               \
    __builtin_ms_va_copy(copy, list);                                 \
    while (count--) first = first * 10 + __builtin_va_arg(copy, double); \
    return first + __builtin_va_arg(list, double) / 4;                \
  }
MS double ours(double, int, ...), theirs(double, int, ...), fixed(double, double, long, double);

#ifdef PEER
SUM(theirs)
MS double fixed(double a, double b, long c, double d) { return ours(a, 3, b, (double)c, d); }
#else
SUM(ours)
int main(void) {
  __attribute__((ms_abi)) double (*volatile unprototyped)(double, ...) = (void *)fixed;
  return theirs(1, 4, 2., 3., 4., 5.) != 12345.5 || unprototyped(1, 2., 3L, 4.) != 1234.5;
}
#endif
