// libatomic's functions for an object of any size, on one core. Each keeps interrupts out while it
// runs, which also makes it sequentially consistent.

// These two are the target's, or the program's. The second is given what the first returned.
int __atomic_enter(void);
void __atomic_leave(int state);

// C's `_Bool` is returned where a byte is, which is not always where an `int` is.
typedef unsigned char bool_t;

bool_t __atomic_is_lock_free(size_t size, void *object) {
    return size <= $ATOMIC_BYTES && !(size & (size - 1)) && !((size_t)object & (size - 1));
}

static void copy(char *to, char *from, size_t size) {
    while (size--) *to++ = *from++;
}

void __atomic_load(size_t size, char *object, char *result, int order) {
    int state = __atomic_enter();
    copy(result, object, size);
    __atomic_leave(state);
}

void __atomic_store(size_t size, char *object, char *value, int order) {
    __atomic_load(size, value, object, order);
}

// `result` may be `value`.
void __atomic_exchange(size_t size, char *object, char *value, char *result, int order) {
    int state = __atomic_enter();
    while (size--) {
        char old = *object;
        *object++ = *value++;
        *result++ = old;
    }
    __atomic_leave(state);
}

bool_t __atomic_compare_exchange(size_t size, char *object, char *expected, char *value,
                                 int success, int failure) {
    int state = __atomic_enter();
    size_t equal = 0;
    while (equal < size && object[equal] == expected[equal]) equal++;
    if (equal == size) {
        copy(object, value, size);
    } else {
        copy(expected, object, size);
    }
    __atomic_leave(state);
    return equal == size;
}
