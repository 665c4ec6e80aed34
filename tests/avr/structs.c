/* Structs by value. It is compiled as SIDE 0 and as SIDE 1, and each side calls the other. */
#include <stdio.h>

#if SIDE == 0
#define OWN(name) name##0
#define OTHER(name) name##1
#else
#define OWN(name) name##1
#define OTHER(name) name##0
#endif

typedef struct { char a; } One;
typedef struct { char a, b; } Two;
typedef struct { char a, b, c; } Three;
typedef struct { int x, y; } Point;
typedef struct { char a; const void *p; char b[2]; } Five;
typedef struct { Two t; float f; } Nested;
typedef struct { char a; int b; long c; } Seven;
typedef struct { long long a; } Eight;
typedef struct { char a; long b, c; } Nine;
typedef struct { long a, b, c, d; int e; } Full;
typedef struct { char a; int b[10]; } Large;
typedef struct { unsigned a : 5, b : 11; char c; } Bits;
typedef struct { int none[0]; char a, b; } Late;
typedef union { Three t; char c; } Union;
typedef _Complex float Complex;

static void fill(void *object, int size, char seed) {
    for (char *byte = object; size--; seed += 3) *byte++ = seed;
}

static int holds(const void *object, int size, char seed) {
    for (const char *byte = object; size--; seed += 3)
        if (*byte++ != seed) return 0;
    return 1;
}

#define ALL(DO) \
    DO(One) DO(Two) DO(Three) DO(Point) DO(Five) DO(Nested) DO(Seven) DO(Eight) DO(Nine) DO(Full) \
    DO(Large) DO(Bits) DO(Late) DO(Union) DO(Complex)

/* Each gives back its second struct, or spoils it. */
#define DEFINE(T) \
    T OTHER(second##T)(char, T, T, char); \
    T OWN(second##T)(char before, T first, T second, char after) { \
        if (before != 7 || after != 9 || !holds(&first, sizeof first, 1)) fill(&second, sizeof second, 0); \
        return second; \
    } \
    static struct { T first, second; } global##T; \
    static void try##T(void) { \
        T (*volatile pointer)(char, T, T, char) = OTHER(second##T); \
        T local[2], results[2]; \
        fill(&local[0], sizeof(T), 1), fill(&global##T.first, sizeof(T), 1); \
        fill(&local[1], sizeof(T), 50), fill(&global##T.second, sizeof(T), 50); \
        results[0] = pointer(7, local[0], local[1], 9); \
        results[1] = OTHER(second##T)(7, global##T.first, global##T.second, 9); \
        putchar('0' + holds(&results[0], sizeof(T), 50) + holds(&results[1], sizeof(T), 50)); \
    }
ALL(DEFINE)

/* Members that are arguments by themselves stay so. */
int OTHER(bytes)(char, char);
int OWN(bytes)(char a, char b) { return 10 * a + b; }
int OTHER(floats)(float, float);
int OWN(floats)(float a, float b) { return a < b; }
Two OWN(two) = {1, 2};

void OWN(report)(void) {
#define TRY(T) try##T();
    ALL(TRY)
    Two two = {3, 4};
    Complex z = 1;
    __imag__ z = 2;
    printf(" %d %d %d\n", OTHER(bytes)(OWN(two).a, OWN(two).b), OTHER(bytes)(two.a, two.b),
           OTHER(floats)(__real__ z, __imag__ z));
}

#if SIDE == 0
void report1(void);
int main(void) {
    report0();
    report1();
    return 0;
}
#endif
