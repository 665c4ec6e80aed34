// The functions of `math.h` whose result is exact or rounded once, for the format of `format.h`.

static const bits_t ONE = (bits_t)BIAS << FRACTION;

static bits_t domain_error(void) {
    errno = EDOM;
    return INVALID;
}

// Sets errno if a result that should be finite and not zero has overflowed or vanished.
static bits_t check_range(bits_t x) {
    if (magnitude(x) == INFINITE || !magnitude(x)) errno = ERANGE;
    return x;
}

// Whether `x` is zero, infinite or a NaN.
static inline int is_special(bits_t x) { return exponent_field(x) == TOP || !magnitude(x); }
static inline bits_t quieted(bits_t x) { return is_nan(x) ? x | QUIET : x; }

real fabs$SUFFIX(real x) { return from_bits(magnitude(to_bits(x))); }

real copysign$SUFFIX(real x, real y) {
    return from_bits(magnitude(to_bits(x)) | (to_bits(y) & SIGN));
}

real nan$SUFFIX(const char *payload) { return from_bits(INVALID); }

// Of two numbers, whether `x` comes first. A negative zero is before a positive one.
static inline int is_before(bits_t x, bits_t y) { return is_negative(x | y) ? x > y : x < y; }

static bits_t extreme(bits_t x, bits_t y, int least) {
    if (is_nan(x)) return quieted(y);
    return is_nan(y) || is_before(x, y) == least ? x : y;
}

real fmin$SUFFIX(real x, real y) { return from_bits(extreme(to_bits(x), to_bits(y), 1)); }
real fmax$SUFFIX(real x, real y) { return from_bits(extreme(to_bits(x), to_bits(y), 0)); }

real fdim$SUFFIX(real x, real y) {
    if (is_nan(to_bits(x)) || is_nan(to_bits(y)) || is_before(to_bits(y), to_bits(x))) return x - y;
    return from_bits(0);
}

real nextafter$SUFFIX(real from, real toward) {
    bits_t x = to_bits(from);
    bits_t y = to_bits(toward);
    if (is_nan(x) || is_nan(y)) return from_bits((is_nan(x) ? x : y) | QUIET);
    if (x == y || !magnitude(x | y)) return toward;
    if (!magnitude(x)) return from_bits((y & SIGN) | 1);
    return from_bits(check_range(is_before(x, y) == is_negative(x) ? x - 1 : x + 1));
}

enum { TOWARD_ZERO = 0, DOWNWARD = 1, UPWARD = 2, TIES_AWAY = 3, TIES_EVEN = 4 };

static real to_integral(real number, int mode) {
    bits_t x = to_bits(number);
    exponent_t power = exponent_field(x) - BIAS;
    if (power >= FRACTION) return from_bits(quieted(x));
    // What adds one to the magnitude, and what the dropped bits are at a half.
    bits_t step = power < 0 ? ONE : UNIT >> power;
    bits_t half = power < 0 ? ONE - UNIT : step >> 1;
    bits_t dropped = power < 0 ? magnitude(x) : x & (step - 1);
    x -= dropped;
    int grows = dropped && mode == (is_negative(x) ? DOWNWARD : UPWARD);
    if (mode >= TIES_AWAY) {
        grows = dropped > half || (dropped == half && (mode == TIES_AWAY || x & step));
    }
    return from_bits(grows ? x + step : x);
}

real trunc$SUFFIX(real x) { return to_integral(x, TOWARD_ZERO); }
real floor$SUFFIX(real x) { return to_integral(x, DOWNWARD); }
real ceil$SUFFIX(real x) { return to_integral(x, UPWARD); }
real round$SUFFIX(real x) { return to_integral(x, TIES_AWAY); }
real roundeven$SUFFIX(real x) { return to_integral(x, TIES_EVEN); }
real rint$SUFFIX(real x) { return to_integral(x, TIES_EVEN); }
real nearbyint$SUFFIX(real x) { return to_integral(x, TIES_EVEN); }
long lround$SUFFIX(real x) { return to_integral(x, TIES_AWAY); }
long lrint$SUFFIX(real x) { return to_integral(x, TIES_EVEN); }
long long llround$SUFFIX(real x) { return to_integral(x, TIES_AWAY); }
long long llrint$SUFFIX(real x) { return to_integral(x, TIES_EVEN); }

real modf$SUFFIX(real x, real *whole) {
    *whole = to_integral(x, TOWARD_ZERO);
    bits_t rest = magnitude(to_bits(x)) == INFINITE ? 0 : to_bits(x - *whole);
    return from_bits(magnitude(rest) | (to_bits(x) & SIGN));
}

static real scale(real number, long power) {
    bits_t x = to_bits(number);
    if (is_special(x)) return from_bits(quieted(x));
    // Past this, every number overflows or vanishes.
    long limit = (long)TOP + FRACTION + 3;
    if (power > limit) power = limit;
    if (power < -limit) power = -limit;
    exponent_t exponent;
    bits_t digits = unpack(x, &exponent);
    return from_bits(check_range(pack(is_negative(x), exponent + power, digits << 3)));
}

real ldexp$SUFFIX(real x, int power) { return scale(x, power); }
real scalbn$SUFFIX(real x, int power) { return scale(x, power); }
real scalbln$SUFFIX(real x, long power) { return scale(x, power); }

real frexp$SUFFIX(real number, int *power) {
    bits_t x = to_bits(number);
    *power = 0;
    if (is_special(x)) return from_bits(quieted(x));
    exponent_t exponent;
    bits_t fraction = unpack(x, &exponent) - UNIT;
    *power = exponent - BIAS + 1;
    return from_bits((x & SIGN) | (ONE - UNIT) | fraction);
}

static int power_of(bits_t x) {
    exponent_t exponent;
    unpack(x, &exponent);
    return exponent - BIAS;
}

int ilogb$SUFFIX(real number) {
    bits_t x = to_bits(number);
    if (!is_special(x)) return power_of(x);
    errno = EDOM;
    return magnitude(x) ? INT_MAX : -INT_MAX;
}

real logb$SUFFIX(real number) {
    bits_t x = magnitude(to_bits(number));
    if (!is_special(x)) return power_of(x);
    return from_bits(x ? quieted(x) : check_range(SIGN | INFINITE));
}

// One bit of the root at each step, as in long division.
real sqrt$SUFFIX(real number) {
    bits_t x = to_bits(number);
    if (is_nan(x) || !magnitude(x) || x == INFINITE) return from_bits(quieted(x));
    if (is_negative(x)) return from_bits(domain_error());
    exponent_t exponent;
    bits_t rest = unpack(x, &exponent) << 1;
    exponent_t power = exponent - BIAS;
    if (power & 1) rest <<= 1;
    bits_t twice_root = 0;
    for (bits_t bit = UNIT << 1; bit; bit >>= 1) {
        bits_t trial = twice_root + bit;
        if (trial <= rest) {
            rest -= trial;
            twice_root = trial + bit;
        }
        rest <<= 1;
    }
    return from_bits(pack(0, (power >> 1) + BIAS, twice_root << 1 | (rest != 0)));
}

// x - n * y, where n is x / y rounded to nearest or toward zero. `low_bits` gets those of n.
static bits_t reduce(bits_t x, bits_t y, int nearest, int *low_bits) {
    *low_bits = 0;
    if (is_nan(x) || is_nan(y)) return (is_nan(x) ? x : y) | QUIET;
    if (magnitude(x) == INFINITE || !magnitude(y)) return domain_error();
    if (magnitude(y) == INFINITE || !magnitude(x)) return x;
    exponent_t above;
    exponent_t below;
    bits_t rest = unpack(x, &above);
    // One more bit makes room for an `x` between half of `y` and `y`.
    bits_t divisor = unpack(y, &below) << 1;
    below--;
    if (above < below) return x;
    unsigned quotient = 0;
    for (exponent_t steps = above - below; steps; steps--) {
        rest <<= 1;
        quotient <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            quotient |= 1;
        }
    }
    int overshoots = nearest && (rest << 1) + (quotient & 1) > divisor;
    if (overshoots) rest = divisor - rest;
    int low = (quotient + overshoots) & INT_MAX;
    *low_bits = is_negative(x ^ y) ? -low : low;
    return pack(is_negative(x) != overshoots, below + 3, rest);
}

real remquo$SUFFIX(real x, real y, int *quotient) {
    return from_bits(reduce(to_bits(x), to_bits(y), 1, quotient));
}

real remainder$SUFFIX(real x, real y) {
    int quotient;
    return from_bits(reduce(to_bits(x), to_bits(y), 1, &quotient));
}

real fmod$SUFFIX(real x, real y) {
    int quotient;
    return from_bits(reduce(to_bits(x), to_bits(y), 0, &quotient));
}

// As `shift_sticky`, a bit at a time: a shift of so many words by any amount is a lot of code.
static inline product_t shift_product(product_t x, exponent_t amount) {
    for (; amount > 0 && x > 1; amount--) x = x >> 1 | (x & 1);
    return x;
}

// x * y + z, of numbers that are finite and not zero.
static inline bits_t fuse(bits_t x, bits_t y, bits_t z) {
    exponent_t first;
    exponent_t second;
    exponent_t third;
    product_t factor = unpack(x, &first) << 3;
    product_t sum = 0;
    for (bits_t rest = unpack(y, &second); rest; rest >>= 1) {
        if (rest & 1) sum += factor;
        factor <<= 1;
    }
    product_t addend = (product_t)unpack(z, &third) << (FRACTION + 3);
    exponent_t exponent = first + second - BIAS;
    sum = shift_product(sum, third - exponent);
    addend = shift_product(addend, exponent - third);
    if (third > exponent) exponent = third;

    int negative = is_negative(x ^ y);
    if (negative == is_negative(z)) {
        sum += addend;
    } else if (sum > addend) {
        sum -= addend;
    } else {
        sum = addend - sum;
        negative = sum && !negative;
    }
    for (; sum >= UNIT << 4; exponent++) sum = sum >> 1 | (sum & 1);
    return pack(negative, exponent - FRACTION, sum);
}

real fma$SUFFIX(real x, real y, real z) {
    // Such a product is exact.
    if (is_special(to_bits(x)) || is_special(to_bits(y))) return x * y + z;
    if (exponent_field(to_bits(z)) == TOP) return from_bits(quieted(to_bits(z)));
    if (!magnitude(to_bits(z))) return x * y;
    return from_bits(fuse(to_bits(x), to_bits(y), to_bits(z)));
}
