/* It has no guard: each inclusion looks at NDEBUG anew. */
#include <__runtime.h>

__BEGIN_C
void __assertion_failed(const char *, const char *, const char *) __NORETURN;
__END_C

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define __ASSERT_TEXT(line) #line
#define __ASSERT_PLACE(line) __FILE__ ":" __ASSERT_TEXT(line) ": "
#define assert(...)                                                            \
    ((__VA_ARGS__) ? (void)0                                                   \
                   : __assertion_failed(__ASSERT_PLACE(__LINE__), __func__,    \
                                        ": assertion failed: " #__VA_ARGS__))
#endif

#if !defined __cplusplus && __STDC_VERSION__ >= 201112L && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
