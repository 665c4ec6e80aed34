#ifndef __STDLIB_H
#define __STDLIB_H

#include <__runtime.h>
#include <stddef.h>
#ifndef __STRICT_ANSI__
#include <alloca.h>
#endif

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 32767
#define MB_CUR_MAX ((size_t)1)

__BEGIN_C
void *malloc(size_t);
void *calloc(size_t, size_t);
void *realloc(void *, size_t);
void *aligned_alloc(size_t, size_t);
void free(void *);

void abort(void) __NORETURN;
void exit(int) __NORETURN;
void _Exit(int) __NORETURN;
int atexit(void (*)(void));
char *getenv(const char *);

int atoi(const char *);
long atol(const char *);
long long atoll(const char *);
double atof(const char *);
long strtol(const char *__restrict, char **__restrict, int);
long long strtoll(const char *__restrict, char **__restrict, int);
unsigned long strtoul(const char *__restrict, char **__restrict, int);
unsigned long long strtoull(const char *__restrict, char **__restrict, int);
float strtof(const char *__restrict, char **__restrict);
double strtod(const char *__restrict, char **__restrict);
long double strtold(const char *__restrict, char **__restrict);

void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));

int abs(int);
long labs(long);
long long llabs(long long);
int rand(void);
void srand(unsigned);
__END_C

/* These are here because clang, not the back end, decides how a struct is returned. */
#define __DIVISION(name, type)                          \
    typedef struct { type quot, rem; } name##_t;        \
    static __inline name##_t name(type __x, type __y) { \
        name##_t __result;                              \
        __result.quot = __x / __y;                      \
        __result.rem = __x % __y;                       \
        return __result;                                \
    }
__DIVISION(div, int)
__DIVISION(ldiv, long)
__DIVISION(lldiv, long long)
#undef __DIVISION

#endif
