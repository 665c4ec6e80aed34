// `va_arg` finds each argument where the caller put it, in registers and on the stack.
#include <stdarg.h>

#define CHECK(condition) if (!(condition)) return __LINE__
#define SAME(type, value) CHECK(same(&(type[]){va_arg(list, type)}, &(type[]){value}, sizeof(type)))

struct bytes { char a[3]; };
struct wide { char a; long long b; };
struct large { long a[9]; };

// Floats are compared as bytes, since the CPU may have no arithmetic for them.
static int same(const volatile void *a, const volatile void *b, unsigned size) {
    while (size--)
        if (((const volatile char *)a)[size] != ((const volatile char *)b)[size])
            return 0;
    return 1;
}

static int read_all(va_list list) {
    CHECK(va_arg(list, long long) == 0x1122334455667788);
    struct bytes b = va_arg(list, struct bytes);
    CHECK(b.a[0] == 1 && b.a[2] == 3);
    CHECK(va_arg(list, int) == -4);
    struct wide w = va_arg(list, struct wide);
    CHECK(w.a == 5 && w.b == -6);
    CHECK(*va_arg(list, const char *) == 'x');
    SAME(double, 1.5);
    CHECK(va_arg(list, struct large).a[8] == 7);
    CHECK(va_arg(list, long) == 0x12345678);
    CHECK(va_arg(list, long long) == -8);
    return 0;
}

static int read_twice(int skipped, ...) {
    va_list list, copy;
    va_start(list, skipped);
    while (skipped--)
        CHECK(va_arg(list, int) == skipped);
    va_copy(copy, list);
    int line = read_all(list);
    if (!line)
        line = read_all(copy);
    va_end(copy);
    va_end(list);
    return line;
}

// The optimiser cannot see through this, so each call follows the convention.
int (*volatile call)(int, ...) = read_twice;

#define ALL 0x1122334455667788, (struct bytes){{1, 2, 3}}, -4, (struct wide){5, -6}, "x", 1.5, \
    (struct large){{[8] = 7}}, 0x12345678L, -8LL

int main(void) {
    int line = call(0, ALL);
    if (!line)
        line = call(1, 0, ALL);
    return line ? line : call(8, 7, 6, 5, 4, 3, 2, 1, 0, ALL);
}
