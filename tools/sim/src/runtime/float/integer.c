// libgcc's conversions between the format of `format.h` and the integers of one width.

typedef _BitInt($INT_BITS) signed_t;
typedef unsigned _BitInt($INT_BITS) unsigned_t;
// It holds an integer, and the digits of a float.
typedef unsigned _BitInt($INT_BITS > WIDTH ? $INT_BITS : WIDTH) either_t;

static const unsigned_t LARGEST = -1;

// The magnitude of `x` without its fraction, or LARGEST where that does not fit.
static inline unsigned_t whole_part(bits_t x) {
    exponent_t power = exponent_field(x) - BIAS;
    if (power < 0) return 0;
    if (power >= $INT_BITS || power > BIAS) return LARGEST;
    either_t digits = (x & (UNIT - 1)) | UNIT;
    return power < FRACTION ? digits >> (FRACTION - power) : digits << (power - FRACTION);
}

unsigned_t __fixuns$MODE$INT_MODE(real x) {
    return is_negative(to_bits(x)) ? 0 : whole_part(to_bits(x));
}

signed_t __fix$MODE$INT_MODE(real x) {
    unsigned_t whole = whole_part(to_bits(x));
    if (is_negative(to_bits(x))) return whole > LARGEST >> 1 ? ~(LARGEST >> 1) : -whole;
    return whole > LARGEST >> 1 ? LARGEST >> 1 : whole;
}

static inline real from_integer(int negative, either_t digits) {
    exponent_t exponent = BIAS + FRACTION + 3;
    if ($INT_BITS > WIDTH) {
        for (; digits >> (WIDTH - 1); exponent++) digits = digits >> 1 | (digits & 1);
    }
    return from_bits(pack(negative, exponent, digits));
}

real __floatun$INT_MODE$MODE(unsigned_t x) { return from_integer(0, x); }

real __float$INT_MODE$MODE(signed_t x) {
    return from_integer(x < 0, x < 0 ? -(unsigned_t)x : (unsigned_t)x);
}
