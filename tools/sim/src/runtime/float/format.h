// One binary floating-point format: its fields, and rounding to it.
//
// All of the soft float works on `bits_t`, which has IEEE 754's layout. It rounds to nearest with
// ties to even, keeps subnormals and raises no flags. A finite number is taken apart into integer
// `digits` and a biased `exponent`, and is then digits * 2^(exponent - BIAS - FRACTION).

enum {
    FRACTION = $FRACTION_BITS,
    BIAS = (1 << ($EXPONENT_BITS - 1)) - 1,
    // The exponent of infinities and NaNs.
    TOP = 2 * BIAS + 1,
    // The x87's format stores the bit before the point.
    STORES_UNIT = $STORED_BITS == 80,
    WIDTH = $STORED_BITS <= 32 ? 32 : $STORED_BITS <= 64 ? 64 : 128
};

typedef $FLOAT real;
typedef unsigned _BitInt($STORED_BITS) stored_t;
typedef unsigned _BitInt(WIDTH) bits_t;
typedef unsigned _BitInt(2 * WIDTH) product_t;
// It holds the sum of a few exponents.
typedef _BitInt($EXPONENT_BITS > 11 ? 32 : 8 * sizeof(int)) exponent_t;

// The bit before the point.
static const bits_t UNIT = (bits_t)1 << FRACTION;
static const bits_t SIGN = UNIT << $EXPONENT_BITS;
static const bits_t INFINITE = SIGN - UNIT;
static const bits_t QUIET = UNIT >> 1;
static const bits_t INVALID = INFINITE | QUIET;

static inline bits_t to_bits(real x) {
    bits_t stored = __builtin_bit_cast(stored_t, x);
    if (STORES_UNIT) return (stored >> 1 & -UNIT) | (stored & (UNIT - 1));
    return stored;
}

static inline real from_bits(bits_t x) {
    if (STORES_UNIT) x = (x & -UNIT) << 1 | (x & INFINITE ? UNIT : 0) | (x & (UNIT - 1));
    return __builtin_bit_cast(real, (stored_t)x);
}

static inline bits_t magnitude(bits_t x) { return x & (SIGN - 1); }
static inline int is_negative(bits_t x) { return (x & SIGN) != 0; }
static inline int is_nan(bits_t x) { return magnitude(x) > INFINITE; }
static inline exponent_t exponent_field(bits_t x) { return (exponent_t)(x >> FRACTION) & TOP; }

// The digits of a finite `x` other than zero, with UNIT as their highest bit. The exponent of a
// subnormal is then below one.
static bits_t unpack(bits_t x, exponent_t *exponent) {
    exponent_t field = exponent_field(x);
    bits_t digits = x & (UNIT - 1);
    if (!field) {
        for (field = 1; digits < UNIT; field--) digits <<= 1;
    }
    *exponent = field;
    return digits | UNIT;
}

// `x` shifted right, with its lowest bit set if any one was lost.
static bits_t shift_sticky(bits_t x, exponent_t amount) {
    if (amount >= WIDTH) return x != 0;
    bits_t kept = x >> amount;
    return kept | (kept << amount != x);
}

// Rounds digits * 2^(exponent - BIAS - FRACTION - 3). The three further bits decide the rounding.
// If the lowest stands for bits that were lost, `digits` must be at least UNIT << 2.
static bits_t pack(int negative, exponent_t exponent, bits_t digits) {
    bits_t sign = negative ? SIGN : 0;
    if (!digits) return sign;
    for (; digits >= UNIT << 4; exponent++) digits = digits >> 1 | (digits & 1);
    for (; digits < UNIT >> 4; exponent -= 8) digits <<= 8;
    for (; digits < UNIT << 3; exponent--) digits <<= 1;
    if (exponent >= TOP) return sign | INFINITE;
    if (exponent < 1) {
        digits = shift_sticky(digits, 1 - exponent);
        exponent = 1;
    }
    digits = (digits + 3 + (digits >> 3 & 1)) >> 3;
    // UNIT adds one to the exponent, and a carry out of the rounding one more.
    return sign | (((bits_t)(exponent - 1) << FRACTION) + digits);
}
