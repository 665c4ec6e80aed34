/* Each atomic operation, on integers of each size and on a struct. */
#include <assert.h>
#include <stdatomic.h>
#include <stdio.h>

#define TEST(T) do { \
    static _Atomic T x; \
    const T top = (T)1 << (8 * sizeof(T) - 1); \
    x = top + 12; \
    assert(atomic_fetch_add(&x, 3) == top + 12 && atomic_fetch_sub(&x, 5) == top + 15); \
    assert(atomic_fetch_or(&x, 6) == top + 10 && atomic_fetch_xor(&x, 5) == top + 14); \
    assert(atomic_fetch_and(&x, 6) == top + 11 && __c11_atomic_fetch_nand(&x, 3, 5) == 2); \
    assert(atomic_exchange(&x, top) == (T)~(T)2); \
    T expected = 0; \
    assert(!atomic_compare_exchange_strong(&x, &expected, 7) && expected == top && x == top); \
    assert(atomic_compare_exchange_strong(&x, &expected, 7) && x == 7); \
} while (0)

struct big { char bytes[20]; };
static _Atomic struct big big;

int main(void) {
    TEST(unsigned char);
    TEST(unsigned short);
    TEST(unsigned long);
    TEST(unsigned long long);
    struct big first = {"the first of these."}, second = {"the first of those."};
    big = first;
    assert(!atomic_is_lock_free(&big));
    struct big seen = second;
    assert(!atomic_compare_exchange_strong(&big, &seen, second));
    assert(atomic_compare_exchange_strong(&big, &seen, second));
    puts(seen.bytes);
    seen = atomic_exchange(&big, first);
    puts(seen.bytes);
    seen = big;
    puts(seen.bytes);
}
