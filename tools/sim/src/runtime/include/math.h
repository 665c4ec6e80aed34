#ifndef __MATH_H
#define __MATH_H

#include <__runtime.h>

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VALL __builtin_huge_vall()
#ifndef INFINITY
#define INFINITY __builtin_inff()
#endif
#ifndef NAN
#define NAN __builtin_nanf("")
#endif

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-__INT_MAX__)
#define FP_ILOGBNAN __INT_MAX__

#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#ifdef __NO_MATH_ERRNO__
#define math_errhandling 0
#else
#define math_errhandling MATH_ERRNO
#endif

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#ifndef __STRICT_ANSI__
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

/* The functions whose result is exact, or is rounded once, for the type T with the suffix S. */
#define __EXACT_FUNCTIONS(T, S) \
    T fabs##S(T) __LIBCALL(fabs##S); \
    T copysign##S(T, T) __LIBCALL(copysign##S); \
    T nan##S(const char *) __LIBCALL(nan##S); \
    T fmin##S(T, T) __LIBCALL(fmin##S); \
    T fmax##S(T, T) __LIBCALL(fmax##S); \
    T fdim##S(T, T) __LIBCALL(fdim##S); \
    T nextafter##S(T, T) __LIBCALL(nextafter##S); \
    T trunc##S(T) __LIBCALL(trunc##S); \
    T floor##S(T) __LIBCALL(floor##S); \
    T ceil##S(T) __LIBCALL(ceil##S); \
    T round##S(T) __LIBCALL(round##S); \
    T roundeven##S(T) __LIBCALL(roundeven##S); \
    T rint##S(T) __LIBCALL(rint##S); \
    T nearbyint##S(T) __LIBCALL(nearbyint##S); \
    long lround##S(T) __LIBCALL(lround##S); \
    long lrint##S(T) __LIBCALL(lrint##S); \
    long long llround##S(T) __LIBCALL(llround##S); \
    long long llrint##S(T) __LIBCALL(llrint##S); \
    T modf##S(T, T *) __LIBCALL(modf##S); \
    T ldexp##S(T, int) __LIBCALL(ldexp##S); \
    T scalbn##S(T, int) __LIBCALL(scalbn##S); \
    T scalbln##S(T, long) __LIBCALL(scalbln##S); \
    T frexp##S(T, int *) __LIBCALL(frexp##S); \
    int ilogb##S(T) __LIBCALL(ilogb##S); \
    T logb##S(T) __LIBCALL(logb##S); \
    T sqrt##S(T) __LIBCALL(sqrt##S); \
    T fmod##S(T, T) __LIBCALL(fmod##S); \
    T remainder##S(T, T) __LIBCALL(remainder##S); \
    T remquo##S(T, T, int *) __LIBCALL(remquo##S); \
    T fma##S(T, T, T) __LIBCALL(fma##S);

/* The runtime lacks these. They are declared so that a link can say where to get them. */
#define __OUTSIDE_FUNCTIONS(T, S) \
    T acos##S(T), asin##S(T), atan##S(T), atan2##S(T, T), cos##S(T), sin##S(T), tan##S(T); \
    T acosh##S(T), asinh##S(T), atanh##S(T), cosh##S(T), sinh##S(T), tanh##S(T); \
    T exp##S(T), exp2##S(T), expm1##S(T), log##S(T), log10##S(T), log1p##S(T), log2##S(T); \
    T cbrt##S(T), hypot##S(T, T), pow##S(T, T), erf##S(T), erfc##S(T), lgamma##S(T), tgamma##S(T);

__BEGIN_C
__EXACT_FUNCTIONS(float, f)
__EXACT_FUNCTIONS(double, )
__EXACT_FUNCTIONS(long double, l)
__OUTSIDE_FUNCTIONS(float, f)
__OUTSIDE_FUNCTIONS(double, )
__OUTSIDE_FUNCTIONS(long double, l)
__END_C
#undef __EXACT_FUNCTIONS
#undef __OUTSIDE_FUNCTIONS

#endif
