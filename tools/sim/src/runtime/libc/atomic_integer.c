// libatomic's functions and libgcc's `__sync` ones for an integer of one size. See `atomic.c`.

typedef unsigned _BitInt(8 * $BYTES) value_t;

// Each update keeps some bits, toggles some, and then adds a number. It gives the old value.
static value_t update(value_t *object, value_t kept, value_t toggled, value_t addend) {
    int state = __atomic_enter();
    value_t old = *object;
    *object = ((old & kept) ^ toggled) + addend;
    __atomic_leave(state);
    return old;
}

value_t __sync_lock_test_and_set_$BYTES(value_t *object, value_t x) { return update(object, 0, x, 0); }
value_t __sync_fetch_and_add_$BYTES(value_t *object, value_t x) { return update(object, -1, 0, x); }
value_t __sync_fetch_and_sub_$BYTES(value_t *object, value_t x) { return update(object, -1, 0, -x); }
value_t __sync_fetch_and_and_$BYTES(value_t *object, value_t x) { return update(object, x, 0, 0); }
value_t __sync_fetch_and_nand_$BYTES(value_t *object, value_t x) { return update(object, x, -1, 0); }
value_t __sync_fetch_and_or_$BYTES(value_t *object, value_t x) { return update(object, ~x, x, 0); }
value_t __sync_fetch_and_xor_$BYTES(value_t *object, value_t x) { return update(object, -1, x, 0); }

value_t __sync_val_compare_and_swap_$BYTES(value_t *object, value_t expected, value_t x) {
    int state = __atomic_enter();
    value_t old = *object;
    if (old == expected) *object = x;
    __atomic_leave(state);
    return old;
}

// It writes nothing, since the object may be in ROM.
value_t __atomic_load_$BYTES(value_t *object, int order) {
    int state = __atomic_enter();
    value_t value = *object;
    __atomic_leave(state);
    return value;
}

void __atomic_store_$BYTES(value_t *object, value_t x, int order) { update(object, 0, x, 0); }
value_t __atomic_exchange_$BYTES(value_t *object, value_t x, int order) { return update(object, 0, x, 0); }
value_t __atomic_fetch_add_$BYTES(value_t *object, value_t x, int order) { return update(object, -1, 0, x); }
value_t __atomic_fetch_sub_$BYTES(value_t *object, value_t x, int order) { return update(object, -1, 0, -x); }
value_t __atomic_fetch_and_$BYTES(value_t *object, value_t x, int order) { return update(object, x, 0, 0); }
value_t __atomic_fetch_nand_$BYTES(value_t *object, value_t x, int order) { return update(object, x, -1, 0); }
value_t __atomic_fetch_or_$BYTES(value_t *object, value_t x, int order) { return update(object, ~x, x, 0); }
value_t __atomic_fetch_xor_$BYTES(value_t *object, value_t x, int order) { return update(object, -1, x, 0); }

bool_t __atomic_compare_exchange_$BYTES(value_t *object, value_t *expected, value_t x, int success,
                                        int failure) {
    value_t old = __sync_val_compare_and_swap_$BYTES(object, *expected, x);
    if (old == *expected) return 1;
    *expected = old;
    return 0;
}
