// Reads the text of a float, for `strtod` and its kin.

// An exponent beyond this counts as this. No text is long enough to make up for it.
enum { MAX_EXPONENT = 100000000 };

// Enough hexadecimal digits for the widest format and its rounding.
enum { MAX_NIBBLES = 31 };

// Gives what follows the digits and the point, and counts the digits before the point.
static const char *skip_digits(const char *text, int base, long *whole_digits) {
    const char *start = text;
    while (__digit_value(*text) < base) text++;
    *whole_digits = text - start;
    if (*text == '.') text++;
    while (__digit_value(*text) < base) text++;
    return text;
}

static int starts_number(const char *text, int base) {
    return __digit_value(text[*text == '.']) < base;
}

// Reads an exponent that starts with `letter`, if there is one.
static const char *read_exponent(const char *text, int letter, long *exponent) {
    *exponent = 0;
    if (fold_case(*text) != letter) return text;
    const char *next = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*next)) return text;
    long value = 0;
    for (; is_digit(*next); next++) {
        value = value < MAX_EXPONENT / 10 ? value * 10 + (*next - '0') : MAX_EXPONENT;
    }
    *exponent = text[1] == '-' ? -value : value;
    return next;
}

static inline const char *read_hexadecimal(const char *text, struct parsed *number,
                                           struct decimal *digits) {
    long whole_digits;
    const char *end = skip_digits(text, 16, &whole_digits);
    const char *after = read_exponent(end, 'p', &number->power);
    number->power += 4 * whole_digits;
    for (int taken = 0; text != end; text++) {
        int nibble = __digit_value(*text);
        if (*text == '.') continue;
        if (taken == MAX_NIBBLES) {
            number->inexact |= nibble != 0;
            continue;
        }
        for (int bit = 8; bit; bit >>= 1) __decimal_double(digits, (nibble & bit) != 0);
        number->power -= 4;
        if (taken || nibble) taken++;
    }
    return after;
}

static inline const char *read_decimal(const char *text, struct parsed *number,
                                       struct decimal *digits) {
    long whole_digits;
    long exponent;
    const char *end = skip_digits(text, 10, &whole_digits);
    const char *after = read_exponent(end, 'e', &exponent);
    long position = 4 * digits->point - whole_digits - exponent;
    for (; text != end; text++) {
        if (*text == '.') continue;
        if (*text != '0') {
            if (position < 0) {
                errno = ERANGE;
                number->kind = UNBOUNDED;
            } else if (position < 4 * (long)digits->size) {
                __decimal_append(digits, position, *text - '0');
            } else {
                number->inexact = 1;
            }
        }
        position++;
    }
    return after;
}

// What follows `nan`, and the parentheses that may come with it.
static inline const char *skip_payload(const char *text) {
    if (*text != '(') return text;
    const char *next = text + 1;
    while (isalnum(*next) || *next == '_') next++;
    return *next == ')' ? next + 1 : text;
}

// Reads a float into `number` and `digits`, which is zero. Gives the end of its text.
const char *__parse_float(const char *text, struct parsed *number, struct decimal *digits) {
    const char *next = text;
    while (isspace(*next)) next++;
    number->kind = FINITE;
    number->negative = *next == '-';
    number->power = 0;
    number->inexact = 0;
    if (*next == '-' || *next == '+') next++;
    if (!strncasecmp(next, "inf", 3)) {
        number->kind = UNBOUNDED;
        return next + (strncasecmp(next, "infinity", 8) ? 3 : 8);
    } else if (!strncasecmp(next, "nan", 3)) {
        number->kind = NOT_A_NUMBER;
        return skip_payload(next + 3);
    } else if (!strncasecmp(next, "0x", 2) && starts_number(next + 2, 16)) {
        next = read_hexadecimal(next + 2, number, digits);
    } else if (starts_number(next, 10)) {
        next = read_decimal(next, number, digits);
    } else {
        number->negative = 0;
        return text;
    }
    for (; digits->first < digits->point && digits->first < digits->end; number->power++) {
        number->inexact |= __decimal_halve(digits);
    }
    return next;
}
