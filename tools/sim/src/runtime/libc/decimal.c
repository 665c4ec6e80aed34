// Long decimal numbers, through which floats are printed and read exactly.
//
// Every binary fraction has a finite decimal form, which doubling and halving reach with no
// multiplication or division. A *position* counts digits from the start of the limbs.

enum { LIMB = 10000 };

// Makes `number` zero.
void __decimal_start(struct decimal *number, uint16_t *limbs, int size, int point) {
    number->limbs = limbs;
    number->size = size;
    number->point = number->first = number->end = point;
}

// Doubles `number`, and adds `carry` to its last limb.
void __decimal_double(struct decimal *number, int carry) {
    uint16_t *first = number->limbs + number->first;
    for (uint16_t *limb = number->limbs + number->end; limb != first;) {
        int doubled = (*--limb << 1) + carry;
        carry = doubled >= LIMB;
        *limb = carry ? doubled - LIMB : doubled;
    }
    if (carry) number->limbs[--number->first] = 1;
}

// Halves a `number` other than zero. Gives whether a digit fell off the end.
int __decimal_halve(struct decimal *number) {
    uint16_t *end = number->limbs + number->end;
    int carry = 0;
    for (uint16_t *limb = number->limbs + number->first; limb != end; limb++) {
        int whole = *limb;
        *limb = (whole >> 1) + carry;
        carry = whole & 1 ? LIMB / 2 : 0;
    }
    if (!number->limbs[number->first]) number->first++;
    if (!carry) return 0;
    if (number->end == number->size) return 1;
    number->limbs[number->end++] = carry;
    return 0;
}

// Doubles a `number` below one, and takes away its whole part.
int __decimal_next_bit(struct decimal *number) {
    __decimal_double(number, 0);
    if (number->first >= number->point) return 0;
    number->first = number->point;
    return 1;
}

static int is_zero_from(struct decimal *number, int limb) {
    while (limb < number->end && !number->limbs[limb]) limb++;
    return limb >= number->end;
}

int __decimal_is_zero(struct decimal *number) { return is_zero_from(number, number->first); }

// What a one at `position` adds to its limb.
static unsigned weight(int position) {
    return position & 2 ? (position & 1 ? 1 : 10) : (position & 1 ? 100 : 1000);
}

int __decimal_digit(struct decimal *number, int position) {
    int limb = position >> 2;
    if (limb < number->first || limb >= number->end) return 0;
    return number->limbs[limb] / weight(position) % 10;
}

// Sets a digit that is after all others but zeros.
void __decimal_append(struct decimal *number, int position, int digit) {
    int limb = position >> 2;
    if (number->first == number->end) number->first = number->end = limb;
    while (number->end <= limb) number->limbs[number->end++] = 0;
    number->limbs[limb] += digit * weight(position);
}

// The position of the first digit other than zero; for zero, that of the units.
int __decimal_leading(struct decimal *number) {
    for (int position = 4 * number->first; position < 4 * number->end; position++) {
        if (__decimal_digit(number, position)) return position;
    }
    return 4 * number->point - 1;
}

// Rounds, with ties to even, to the `count` digits from `position` and those before them.
void __decimal_round(struct decimal *number, int position, int count) {
    if (count >= 4 * number->end - position) return;
    position += count;
    int limb = position >> 2;
    if (limb < number->first) {
        number->first = number->end;
        return;
    }
    unsigned unit = 10 * weight(position);
    unsigned dropped = number->limbs[limb] % unit;
    int breaks_tie = !is_zero_from(number, limb + 1) || __decimal_digit(number, position - 1) & 1;
    number->limbs[limb] -= dropped;
    number->end = limb + 1;
    if (2 * dropped + breaks_tie <= unit) return;
    number->limbs[limb] += unit;
    while (number->limbs[limb] == LIMB) {
        number->limbs[limb--] = 0;
        if (limb < number->first) number->limbs[--number->first] = 0;
        number->limbs[limb]++;
    }
}
