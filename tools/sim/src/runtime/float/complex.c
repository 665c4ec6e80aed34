// Complex products and quotients by C's Annex G, for the format of `format.h`. Each function takes
// a + bi and c + di, and stores the two parts of the result.

// No finite product has an exponent as low as that of one with a zero.
enum { EXPONENT_OF_ZERO = -2 * (TOP + FRACTION) };

static const bits_t ONE = (bits_t)BIAS << FRACTION;

static inline int is_finite(real x) { return exponent_field(to_bits(x)) != TOP; }
static inline int is_infinite(real x) { return magnitude(to_bits(x)) == INFINITE; }
static inline int is_zero(real x) { return !magnitude(to_bits(x)); }
static inline real with_sign_of(real x, bits_t size) { return from_bits((to_bits(x) & SIGN) | size); }

// A part of an infinite number as one or zero, which keeps that number's direction.
static real direction(real x) { return with_sign_of(x, is_infinite(x) ? ONE : 0); }
static real zero_if_nan(real x) { return is_nan(to_bits(x)) ? with_sign_of(x, 0) : x; }

void __complex_mul$MODE(real *result, real a, real b, real c, real d) {
    real ac = a * c;
    real bd = b * d;
    real ad = a * d;
    real bc = b * c;
    result[0] = ac - bd;
    result[1] = ad + bc;
    if (!is_nan(to_bits(result[0])) || !is_nan(to_bits(result[1]))) return;

    // An infinite factor, or an overflow, makes the product infinite even beside a NaN.
    int is_first_infinite = is_infinite(a) || is_infinite(b);
    int is_second_infinite = is_infinite(c) || is_infinite(d);
    int overflows = is_infinite(ac) || is_infinite(bd) || is_infinite(ad) || is_infinite(bc);
    if (!is_first_infinite && !is_second_infinite && !overflows) return;
    a = is_first_infinite ? direction(a) : zero_if_nan(a);
    b = is_first_infinite ? direction(b) : zero_if_nan(b);
    c = is_second_infinite ? direction(c) : zero_if_nan(c);
    d = is_second_infinite ? direction(d) : zero_if_nan(d);
    result[0] = from_bits(INFINITE) * (a * c - b * d);
    result[1] = from_bits(INFINITE) * (a * d + b * c);
}

// A finite `x` as a zero or a number from one to two, times 2^power.
static real split(real x, exponent_t *power) {
    *power = EXPONENT_OF_ZERO;
    if (is_zero(x)) return x;
    bits_t digits = unpack(to_bits(x), power);
    *power -= BIAS;
    return with_sign_of(x, ONE | (digits - UNIT));
}

// A finite `x` times 2^power.
static real scaled(real x, exponent_t power) {
    if (is_zero(x)) return x;
    exponent_t exponent;
    bits_t digits = unpack(to_bits(x), &exponent);
    return from_bits(pack(is_negative(to_bits(x)), exponent + power, digits << 3));
}

// p * q + r * s, as a number below eight times 2^power. So nothing on the way overflows, and what
// vanishes is too small to count.
static real sum_of_products(real p, real q, real r, real s, exponent_t *power) {
    exponent_t powers[4];
    real left = split(p, powers) * split(q, powers + 1);
    real right = split(r, powers + 2) * split(s, powers + 3);
    exponent_t left_power = powers[0] + powers[1];
    exponent_t right_power = powers[2] + powers[3];
    *power = left_power > right_power ? left_power : right_power;
    return scaled(left, left_power - *power) + scaled(right, right_power - *power);
}

void __complex_div$MODE(real *result, real a, real b, real c, real d) {
    int is_dividend_finite = is_finite(a) && is_finite(b);
    int is_divisor_finite = is_finite(c) && is_finite(d);
    real minus_a = from_bits(to_bits(a) ^ SIGN);
    if (is_zero(c) && is_zero(d)) {
        result[0] = with_sign_of(c, INFINITE) * a;
        result[1] = with_sign_of(c, INFINITE) * b;
    } else if (is_dividend_finite && is_divisor_finite) {
        exponent_t above;
        exponent_t below;
        real norm = sum_of_products(c, c, d, d, &below);
        real part = sum_of_products(a, c, b, d, &above) / norm;
        result[0] = scaled(part, above - below);
        part = sum_of_products(b, c, minus_a, d, &above) / norm;
        result[1] = scaled(part, above - below);
    } else if (is_divisor_finite && (is_infinite(a) || is_infinite(b))) {
        result[0] = from_bits(INFINITE) * (direction(a) * c + direction(b) * d);
        result[1] = from_bits(INFINITE) * (direction(b) * c + direction(minus_a) * d);
    } else if (is_dividend_finite && (is_infinite(c) || is_infinite(d))) {
        result[0] = with_sign_of(a * direction(c) + b * direction(d), 0);
        result[1] = with_sign_of(b * direction(c) + minus_a * direction(d), 0);
    } else {
        result[0] = from_bits(INVALID);
        result[1] = from_bits(INVALID);
    }
}
