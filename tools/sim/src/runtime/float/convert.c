// libgcc's conversion from one other format to that of `format.h`.

enum {
    FROM_FRACTION = $FROM_FRACTION_BITS,
    FROM_TOP = (1 << $FROM_EXPONENT_BITS) - 1,
    // How many more bits the source has after the point.
    SURPLUS = FROM_FRACTION - FRACTION
};

typedef unsigned _BitInt($FROM_STORED_BITS) from_stored_t;
// It holds either format.
typedef unsigned _BitInt($FROM_STORED_BITS <= WIDTH ? WIDTH : $FROM_STORED_BITS <= 64 ? 64 : 128)
    either_t;

static const either_t FROM_UNIT = (either_t)1 << FROM_FRACTION;

// Moves the point from FROM_FRACTION to FRACTION + 3, with a sticky bit.
static inline bits_t align(either_t digits) {
    if (SURPLUS <= 3) return digits << (3 - SURPLUS);
    return digits >> (SURPLUS - 3) | ((digits & (((either_t)1 << (SURPLUS - 3)) - 1)) != 0);
}

real __$VERB$FROM_MODE$MODE2($FROM_FLOAT x) {
    either_t stored = __builtin_bit_cast(from_stored_t, x);
    int negative = stored >> ($FROM_STORED_BITS - 1);
    int32_t exponent = stored >> ($FROM_STORED_BITS - 1 - $FROM_EXPONENT_BITS) & FROM_TOP;
    either_t digits = stored & (FROM_UNIT - 1);
    if (exponent == FROM_TOP) {
        bits_t payload = digits ? QUIET | align(digits) >> 3 : 0;
        return from_bits((negative ? SIGN : 0) | INFINITE | payload);
    }
    if (exponent) {
        digits |= FROM_UNIT;
    } else {
        for (exponent = 1; digits && digits < FROM_UNIT; exponent--) digits <<= 1;
    }
    return from_bits(pack(negative, exponent - (FROM_TOP >> 1) + BIAS, align(digits)));
}
