/* Complex products and quotients, against exact results and the rules of Annex G for infinities. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#define CHECK(test) ((test) || printf("%s: line %d, case %d\n", __func__, __LINE__, n))
#define IS(z, x, y) (__real__(z) == (x) && __imag__(z) == (y))
#define IS_INFINITE(z) (isinf(__real__(z)) || isinf(__imag__(z)))
#define IS_NAN(z) (isnan(__real__(z)) && isnan(__imag__(z)))

enum { ZERO, FINITE, UNBOUNDED, NOT_A_NUMBER };

#define TEST(name, T, MAX, MIN) \
    __attribute__((noinline)) static _Complex T name##_product(T a, T b, T c, T d) { \
        return __builtin_complex(a, b) * __builtin_complex(c, d); \
    } \
    __attribute__((noinline)) static _Complex T name##_quotient(T a, T b, T c, T d) { \
        return __builtin_complex(a, b) / __builtin_complex(c, d); \
    } \
    static int name##_kind(T x, T y) { \
        if (isinf(x) || isinf(y)) return UNBOUNDED; \
        return isnan(x) || isnan(y) ? NOT_A_NUMBER : x != 0 || y != 0 ? FINITE : ZERO; \
    } \
    static void name(void) { \
        static volatile T parts[] = {0, -3, INFINITY, NAN}, big = MAX, small = MIN, one = 1; \
        int n = -1; \
        _Complex T z = name##_quotient(-5 * one, 10 * one, 3 * one, 4 * one); \
        CHECK(IS(z, 1, 2)); \
        z = name##_quotient(big, big, big, -big); \
        CHECK(IS(z, 0, 1)); \
        z = name##_quotient(small, 3 * small, small, small); \
        CHECK(IS(z, 2, 1)); \
        z = name##_quotient(big, small, one, 0 * one); \
        CHECK(IS(z, MAX, MIN)); \
        z = name##_quotient(big, -big, parts[2], -parts[2]); \
        CHECK(IS(z, 0, 0)); \
        z = name##_product(parts[2], parts[3], -2 * one, one); \
        CHECK(IS(z, -INFINITY, INFINITY)); \
        z = name##_product(big, parts[3], big, -big); \
        CHECK(IS(z, INFINITY, -INFINITY)); \
        for (n = 0; n < 256; n++) { \
            T a = parts[n & 3], b = parts[n >> 2 & 3], c = parts[n >> 4 & 3], d = parts[n >> 6]; \
            int x = name##_kind(a, b), y = name##_kind(c, d); \
            z = name##_product(a, b, c, d); \
            if (x == UNBOUNDED && y != ZERO && y != NOT_A_NUMBER) CHECK(IS_INFINITE(z)); \
            if (x == FINITE && y == UNBOUNDED) CHECK(IS_INFINITE(z)); \
            if (x == ZERO && y == UNBOUNDED) CHECK(IS_NAN(z)); \
            z = name##_quotient(a, b, c, d); \
            if ((x == UNBOUNDED && y <= FINITE) || (x == FINITE && y == ZERO)) CHECK(IS_INFINITE(z)); \
            if (x <= FINITE && y == UNBOUNDED) CHECK(IS(z, 0, 0)); \
            if ((x == y && x != FINITE) || y == NOT_A_NUMBER) CHECK(IS_NAN(z)); \
        } \
    }

TEST(floats, float, FLT_MAX, FLT_TRUE_MIN)
TEST(doubles, double, DBL_MAX, DBL_TRUE_MIN)
/* The simulator lacks the x87. */
#ifdef __x86_64__
#define long_doubles doubles
#else
TEST(long_doubles, long double, LDBL_MAX, LDBL_TRUE_MIN)
#endif

int main(void) {
    floats();
    doubles();
    long_doubles();
    puts("done");
}
