// printf's %f, %e, %g and %a. Every digit is exact, and the last is rounded with ties to even.

// The end of a number, such as `e+05`, backwards.
struct suffix {
    char text[8];
    int length;
};

static void make_suffix(struct suffix *suffix, int letter, int power, int least_digits) {
    int length = 0;
    for (unsigned rest = power < 0 ? -power : power; rest || length < least_digits; rest /= 10) {
        suffix->text[length++] = '0' + rest % 10;
    }
    suffix->text[length++] = power < 0 ? '-' : '+';
    suffix->text[length++] = letter;
    suffix->length = length;
}

static void close_field(struct sink *sink, struct suffix *suffix, unsigned spaces) {
    while (suffix->length) __put(sink, suffix->text[--suffix->length]);
    __put_repeated(sink, ' ', spaces);
}

// A lower-case `letter` in the case of the conversion.
static int in_case(struct field *field, int letter) { return letter & (field->conversion | ~32); }

static inline void round_nibbles(struct binary *number, int count) {
    char *nibbles = number->nibbles;
    int breaks_tie = number->count > count + 1 || nibbles[count] & 1;
    number->count = count;
    if (nibbles[count + 1] + breaks_tie <= 8) return;
    for (; nibbles[count] == 15; count--) nibbles[count] = 0;
    nibbles[count]++;
}

static inline void print_hex(struct sink *sink, struct field *field, struct binary *number) {
    int precision = field->precision < 0 ? number->count : field->precision;
    if (precision < number->count) round_nibbles(number, precision);
    int has_point = precision || field->flags & ALTERNATE;
    struct suffix suffix;
    make_suffix(&suffix, in_case(field, 'p'), number->power, 1);
    __add_prefix(field, '0');
    __add_prefix(field, in_case(field, 'x'));
    unsigned after = __open_field(sink, field, (unsigned)precision + 1 + has_point + suffix.length);
    for (int index = 0; index <= number->count; index++) {
        __put(sink, __digit_character(field, number->nibbles[index]));
        if (!index && has_point) __put(sink, '.');
    }
    __put_repeated(sink, '0', precision - number->count);
    close_field(sink, &suffix, after);
}

static inline void to_decimal(struct binary *from, struct decimal *to, uint16_t *limbs, int size) {
    int power = from->power - 4 * from->count;
    __decimal_start(to, limbs, size, power < 0 ? SIGNIFICAND_LIMBS : size);
    for (int index = 0; index <= from->count; index++) {
        for (int bit = 8; bit; bit >>= 1) __decimal_double(to, (from->nibbles[index] & bit) != 0);
    }
    for (; power > 0; power--) __decimal_double(to, 0);
    for (; power < 0; power++) __decimal_halve(to);
}

// How many of the `count` digits from `position` are left without the zeros at their end.
static inline int significant(struct decimal *number, int position, int count) {
    int stored = 4 * number->end - position;
    if (count > stored) count = stored < 0 ? 0 : stored;
    while (count && !__decimal_digit(number, position + count - 1)) count--;
    return count;
}

static inline void print_decimal(struct sink *sink, struct field *field, struct decimal *number) {
    int style = fold_case(field->conversion);
    int precision = field->precision < 0 ? 6 : field->precision;
    // From here on it counts the digits after the point, as for %e.
    if (style == 'g' && precision) precision--;
    int units = 4 * number->point - 1;
    __decimal_round(number, (style == 'f' ? units : __decimal_leading(number)) + 1, precision);
    int first = __decimal_leading(number);
    int power = units - first;
    int is_fixed = style == 'f' || (style == 'g' && power >= -4 && power <= precision);
    // The position of the last digit before the point.
    int last = is_fixed ? units : first;
    if (first > last) first = last;
    if (style == 'g') {
        if (is_fixed && precision < INT_MAX - 4) precision -= power;
        if (!(field->flags & ALTERNATE)) precision = significant(number, last + 1, precision);
    }

    struct suffix suffix;
    suffix.length = 0;
    if (!is_fixed) make_suffix(&suffix, in_case(field, 'e'), power, 2);
    int has_point = precision || field->flags & ALTERNATE;
    unsigned length = (unsigned)precision + (last - first + 1) + has_point + suffix.length;
    unsigned after = __open_field(sink, field, length);
    int stored = significant(number, last + 1, precision);
    for (int position = first; position <= last + stored; position++) {
        __put(sink, '0' + __decimal_digit(number, position));
        if (position == last && has_point) __put(sink, '.');
    }
    __put_repeated(sink, '0', precision - stored);
    close_field(sink, &suffix, after);
}

// Prints `number`. The `size` limbs must hold the largest and the smallest of its format.
void __print_binary(struct sink *sink, struct field *field, struct binary *number, uint16_t *limbs,
                    int size) {
    __add_sign(field, number->negative);
    while (number->count && !number->nibbles[number->count]) number->count--;
    if (number->kind != FINITE) {
        field->flags &= ~ZEROS;
        unsigned after = __open_field(sink, field, 3);
        for (const char *name = number->kind == UNBOUNDED ? "inf" : "nan"; *name; name++) {
            __put(sink, in_case(field, *name));
        }
        __put_repeated(sink, ' ', after);
    } else if (fold_case(field->conversion) == 'a') {
        print_hex(sink, field, number);
    } else {
        struct decimal decimal;
        to_decimal(number, &decimal, limbs, size);
        print_decimal(sink, field, &decimal);
    }
}
