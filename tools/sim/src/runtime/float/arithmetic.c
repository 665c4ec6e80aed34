// libgcc's arithmetic and comparisons, for the format of `format.h`.

static bits_t add(bits_t x, bits_t y) {
    if (magnitude(x) < magnitude(y)) {
        bits_t larger = y;
        y = x;
        x = larger;
    }
    if (exponent_field(x) == TOP) {
        if (is_nan(x)) return x | QUIET;
        return (x ^ y) == SIGN ? INVALID : x;
    }
    if ((x ^ y) == SIGN) return 0;
    if (!magnitude(y)) return x;
    exponent_t high;
    exponent_t low;
    bits_t sum = unpack(x, &high) << 3;
    bits_t addend = unpack(y, &low) << 3;
    addend = shift_sticky(addend, high - low);
    return pack(is_negative(x), high, is_negative(x ^ y) ? sum - addend : sum + addend);
}

real __add$MODE3(real x, real y) { return from_bits(add(to_bits(x), to_bits(y))); }
real __sub$MODE3(real x, real y) { return from_bits(add(to_bits(x), to_bits(y) ^ SIGN)); }
real __neg$MODE2(real x) { return from_bits(to_bits(x) ^ SIGN); }

// x * y / 2^(FRACTION - 2), with a sticky bit.
static inline bits_t multiply_digits(bits_t x, bits_t y) {
    if (WIDTH <= $FAST_PRODUCT_BITS) {
        product_t whole = (product_t)x * y;
        return (bits_t)(whole >> (FRACTION - 2)) | (((bits_t)whole & ((UNIT >> 2) - 1)) != 0);
    }
    bits_t sum = 0;
    x <<= 3;
    do {
        if (y & 1) sum += x;
        sum = sum >> 1 | (sum & 1);
        y >>= 1;
    } while (y);
    return sum;
}

static inline bits_t multiply(bits_t x, bits_t y) {
    bits_t sign = (x ^ y) & SIGN;
    if (exponent_field(x) == TOP || exponent_field(y) == TOP) {
        if (is_nan(x)) return x | QUIET;
        if (is_nan(y)) return y | QUIET;
        return magnitude(x) && magnitude(y) ? sign | INFINITE : INVALID;
    }
    if (!magnitude(x) || !magnitude(y)) return sign;
    exponent_t first;
    exponent_t second;
    bits_t digits = multiply_digits(unpack(x, &first), unpack(y, &second));
    return pack(sign != 0, first + second - BIAS + 1, digits);
}

real __mul$MODE3(real x, real y) { return from_bits(multiply(to_bits(x), to_bits(y))); }

static inline bits_t divide(bits_t x, bits_t y) {
    bits_t sign = (x ^ y) & SIGN;
    if (is_nan(x)) return x | QUIET;
    if (is_nan(y)) return y | QUIET;
    if (exponent_field(x) == TOP || !magnitude(y)) {
        return magnitude(x) == magnitude(y) ? INVALID : sign | INFINITE;
    }
    if (exponent_field(y) == TOP || !magnitude(x)) return sign;
    exponent_t above;
    exponent_t below;
    bits_t rest = unpack(x, &above);
    bits_t divisor = unpack(y, &below);
    bits_t quotient = 0;
    for (int step = FRACTION + 3; step; step--) {
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= 1;
        }
        quotient <<= 1;
        rest <<= 1;
    }
    return pack(sign != 0, above - below + BIAS, quotient | (rest != 0));
}

real __div$MODE3(real x, real y) { return from_bits(divide(to_bits(x), to_bits(y))); }

// -1, 0 or 1 as `x` is below, equal to or above `y`.
static int compare(bits_t x, bits_t y, int unordered) {
    if (is_nan(x) || is_nan(y)) return unordered;
    if (x == y || !magnitude(x | y)) return 0;
    return (is_negative(x | y) ? x > y : x < y) ? -1 : 1;
}

int __cmp$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), 1); }
int __eq$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), 1); }
int __ne$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), 1); }
int __lt$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), 1); }
int __le$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), 1); }
int __gt$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), -1); }
int __ge$MODE2(real x, real y) { return compare(to_bits(x), to_bits(y), -1); }
int __unord$MODE2(real x, real y) { return is_nan(to_bits(x)) || is_nan(to_bits(y)); }

// By repeated squaring, with a rounding at each step.
real __powi$MODE2(real x, int power) {
    real one = from_bits((bits_t)BIAS << FRACTION);
    real result = one;
    for (unsigned rest = power < 0 ? -(unsigned)power : power; rest; rest >>= 1) {
        if (rest & 1) result *= x;
        x *= x;
    }
    return power < 0 ? one / result : result;
}
