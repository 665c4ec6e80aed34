// Between text and the format of `format.h`. The work is in `print_float.c` and `parse_float.c`.

enum {
    NIBBLES = (FRACTION + 3) / 4,
    // A limb holds 13 bits of an integer, or four bits of a fraction.
    WHOLE_LIMBS = BIAS / 13 + 12,
    FRACTION_LIMBS = (BIAS + FRACTION) / 4 + 3
};

// Prints the next argument.
void __print_float$SUFFIX(struct sink *sink, struct field *field, va_list *arguments) {
    bits_t x = to_bits(va_arg(*arguments, real));
    int exponent = exponent_field(x);
    bits_t digits = x & (UNIT - 1);
    struct binary number;
    number.negative = is_negative(x);
    number.kind = exponent < TOP ? FINITE : digits ? NOT_A_NUMBER : UNBOUNDED;
    number.power = exponent ? exponent - BIAS : digits ? 1 - BIAS : 0;
    number.count = NIBBLES;
    number.nibbles[0] = exponent != 0;
    digits <<= 4 * NIBBLES - FRACTION;
    for (int index = NIBBLES; index; index--) {
        number.nibbles[index] = digits & 15;
        digits >>= 4;
    }
    uint16_t limbs[SIGNIFICAND_LIMBS + FRACTION_LIMBS];
    __print_binary(sink, field, &number, limbs, SIGNIFICAND_LIMBS + FRACTION_LIMBS);
}

real strto$LETTERS(const char *text, char **end) {
    uint16_t limbs[WHOLE_LIMBS + FRACTION_LIMBS];
    struct decimal fraction;
    __decimal_start(&fraction, limbs, WHOLE_LIMBS + FRACTION_LIMBS, WHOLE_LIMBS);
    struct parsed number;
    const char *after = __parse_float(text, &number, &fraction);
    if (end) *end = (char *)after;
    if (number.kind != FINITE) {
        bits_t sign = number.negative ? SIGN : 0;
        return from_bits(sign | (number.kind == UNBOUNDED ? INFINITE : INVALID));
    }
    bits_t digits = 0;
    long exponent = number.power + BIAS + FRACTION + 3;
    if (!__decimal_is_zero(&fraction)) {
        for (; digits < UNIT << 3; exponent--) digits = digits << 1 | __decimal_next_bit(&fraction);
        digits |= number.inexact || !__decimal_is_zero(&fraction);
    }
    if (exponent > TOP) exponent = TOP;
    if (exponent < -WIDTH) exponent = -WIDTH;
    bits_t x = pack(number.negative, exponent, digits);
    if ((digits || number.inexact) && (magnitude(x) < UNIT || magnitude(x) == INFINITE)) {
        errno = ERANGE;
    }
    return from_bits(x);
}
