// The printf family: formats, padding, and every conversion but those of floats.

void __put(struct sink *sink, int character) {
    if (sink->is_console) {
        putchar(character);
    } else if (sink->count < sink->room) {
        sink->buffer[sink->count] = character;
    }
    if (sink->count <= INT_MAX) sink->count++;
}

void __put_repeated(struct sink *sink, int character, unsigned count) {
    for (; count; count--) __put(sink, character);
}

// Writes what precedes a body of `length` characters. Gives the number of spaces that follow it.
unsigned __open_field(struct sink *sink, struct field *field, unsigned length) {
    length += field->prefix_length;
    unsigned padding = field->width > length ? field->width - length : 0;
    int style = field->flags & (LEFT | ZEROS);
    if (!style) __put_repeated(sink, ' ', padding);
    for (int index = 0; index < field->prefix_length; index++) __put(sink, field->prefix[index]);
    if (style == ZEROS) __put_repeated(sink, '0', padding);
    return style & LEFT ? padding : 0;
}

void __add_prefix(struct field *field, int character) {
    field->prefix[field->prefix_length++] = character;
}

void __add_sign(struct field *field, int negative) {
    if (negative || field->flags & (PLUS | SPACE)) {
        __add_prefix(field, negative ? '-' : field->flags & PLUS ? '+' : ' ');
    }
}

// A letter is in upper case if the conversion's is.
int __digit_character(struct field *field, int digit) {
    return digit < 10 ? '0' + digit : 'A' + digit - 10 + (field->conversion & 32);
}

// An integer of any size, as bytes from the lowest on. It spares a small CPU 64-bit arithmetic.
struct integer {
    unsigned char bytes[8];
    int size;
};

static inline void read_integer(struct integer *integer, va_list *arguments) {
    unsigned long long value;
    if (integer->size <= sizeof(int)) {
        value = va_arg(*arguments, unsigned);
    } else if (integer->size == 4) {
        value = va_arg(*arguments, uint32_t);
    } else {
        value = va_arg(*arguments, unsigned long long);
    }
    for (int index = 0; index < 8; index++) {
        integer->bytes[index] = value;
        value >>= 8;
    }
}

// Replaces a signed integer by its magnitude, and gives whether it was negative.
static inline int take_sign(struct integer *integer) {
    if (integer->bytes[integer->size - 1] < 128) return 0;
    int borrow = 0;
    for (int index = 0; index < integer->size; index++) {
        int byte = integer->bytes[index] + borrow;
        integer->bytes[index] = -byte;
        borrow = byte != 0;
    }
    return 1;
}

// Writes the digits from the lowest on, and gives their number, which is none for zero. It doubles
// them for each bit, since a CPU may have no division.
static int to_digits(struct integer *integer, int base, char *digits) {
    char *end = digits;
    for (int index = integer->size; index--;) {
        int byte = integer->bytes[index];
        if (!byte && end == digits) continue;
        for (int bit = 128; bit; bit >>= 1) {
            int carry = (byte & bit) != 0;
            for (char *digit = digits; digit != end; digit++) {
                int doubled = *digit + *digit + carry;
                carry = 0;
                if (doubled >= base) {
                    doubled -= base;
                    carry = 1;
                }
                *digit = doubled;
            }
            if (carry) *end++ = 1;
        }
    }
    return end - digits;
}

static void print_integer(struct sink *sink, struct field *field, int size, va_list *arguments) {
    struct integer integer;
    integer.size = size;
    read_integer(&integer, arguments);
    int kind = fold_case(field->conversion);
    if (kind == 'd' || kind == 'i') __add_sign(field, take_sign(&integer));
    int base = kind == 'x' || kind == 'p' ? 16 : kind == 'o' ? 8 : kind == 'b' ? 2 : 10;
    char digits[64];
    int count = to_digits(&integer, base, digits);

    int length = 1;
    if (field->precision >= 0) {
        length = field->precision;
        field->flags &= ~ZEROS;
    }
    if (length < count) length = count;
    if (kind == 'p' || (field->flags & ALTERNATE && base != 10)) {
        if (base == 8) {
            if (length == count) length++;
        } else if (count || kind == 'p') {
            __add_prefix(field, '0');
            __add_prefix(field, kind == 'p' ? 'x' : field->conversion);
        }
    }
    unsigned after = __open_field(sink, field, length);
    __put_repeated(sink, '0', length - count);
    while (count) __put(sink, __digit_character(field, digits[--count]));
    __put_repeated(sink, ' ', after);
}

static inline int character_at(const char *text, int is_wide, unsigned index) {
    return is_wide ? ((const int *)text)[index] : text[index];
}

// Prints %s or %c. Gives zero for a wide character that the C locale lacks.
static int print_text(struct sink *sink, struct field *field, int is_wide, va_list *arguments) {
    int single;
    const char *text = (const char *)&single;
    unsigned length = 1;
    if (field->conversion == 'c') {
        single = va_arg(*arguments, int);
        if (!is_wide) *(char *)&single = single;
    } else {
        text = va_arg(*arguments, const char *);
        if (!text) {
            text = "(null)";
            is_wide = 0;
        }
        // No precision is the largest one, as an unsigned number.
        unsigned limit = field->precision;
        for (length = 0; length < limit && character_at(text, is_wide, length); length++) {}
    }
    field->flags &= ~ZEROS;
    unsigned after = __open_field(sink, field, length);
    for (unsigned index = 0; index < length; index++) {
        unsigned character = character_at(text, is_wide, index);
        if (is_wide && character > 127) return 0;
        __put(sink, character);
    }
    __put_repeated(sink, ' ', after);
    return 1;
}

static inline void store_count(void *place, int size, unsigned count) {
    if (size == 1) *(char *)place = count;
    if (size == 2) *(uint16_t *)place = count;
    if (size == 4) *(uint32_t *)place = count;
    if (size == 8) *(long long *)place = count;
}

// One more than the position of `character` in `set`, or zero.
static int find(const char *set, int character) {
    for (int index = 0; set[index]; index++) {
        if (set[index] == character) return index + 1;
    }
    return 0;
}

// A width or a precision. Digits past INT_MAX count as INT_MAX.
static int read_number(const char **format, va_list *arguments) {
    const char *next = *format;
    unsigned number = 0;
    if (*next == '*') {
        number = va_arg(*arguments, int);
        next++;
    } else {
        for (; is_digit(*next); next++) {
            if (number <= INT_MAX / 10) number = (number << 3) + (number << 1) + (*next - '0');
            else number = INT_MAX;
            if (number > INT_MAX) number = INT_MAX;
        }
    }
    *format = next;
    return number;
}

// Reads the flags, the width and the precision, and gives what follows them.
static inline const char *read_field(const char *format, struct field *field, va_list *arguments) {
    field->flags = 0;
    field->prefix_length = 0;
    for (int flag; (flag = find("-+ #0'", *format)); format++) field->flags |= 1 << (flag - 1);
    int width = read_number(&format, arguments);
    if (width < 0) field->flags |= LEFT;
    field->width = width < 0 ? -(unsigned)width : width;
    field->precision = -1;
    if (*format == '.') {
        format++;
        field->precision = read_number(&format, arguments);
    }
    return format;
}

// The bytes of an integer with this length modifier. That of `hh` is 'H', and that of `ll` is 'j'.
static inline int integer_size(int modifier) {
    if (modifier == 'H') return 1;
    if (modifier == 'h') return sizeof(short);
    if (modifier == 'l') return sizeof(long);
    if (modifier == 'z' || modifier == 't') return sizeof(size_t);
    return modifier ? sizeof(long long) : sizeof(int);
}

// Prints the conversion that starts at `start`. Gives what follows it, or null after an error.
static const char *convert(struct sink *sink, const char *start, va_list *arguments) {
    struct field field;
    const char *next = read_field(start + 1, &field, arguments);
    int modifier = find("hljztL", *next) ? *next++ : 0;
    if (*next == modifier && find("hl", modifier)) modifier = *next++ == 'h' ? 'H' : 'j';
    int size = integer_size(modifier);
    int conversion = field.conversion = *next++;
    if (find("diuoxXbBp", conversion)) {
        print_integer(sink, &field, conversion == 'p' ? sizeof(void *) : size, arguments);
    } else if (conversion == 's' || conversion == 'c') {
        if (!print_text(sink, &field, modifier == 'l', arguments)) return NULL;
    } else if (conversion == '%') {
        __put(sink, '%');
    } else if (conversion == 'n') {
        store_count(va_arg(*arguments, void *), size, sink->count);
    } else if (!find("aefg", fold_case(conversion))) {
        __fail("\nprintf: invalid conversion: ", start);
    } else if (!$PRINTS_FLOATS) {
        __fail("\nprintf: define __prints_floats to link ", start);
    } else if (modifier == 'L') {
        __print_floatl(sink, &field, arguments);
    } else {
        __print_float(sink, &field, arguments);
    }
    return next;
}

// Writes to the console, or else at most `size` characters with the terminator to `buffer`.
static int print(int is_console, char *buffer, size_t size, const char *format, va_list list) {
    struct sink sink;
    sink.is_console = is_console;
    sink.buffer = buffer;
    sink.room = size;
    sink.count = 0;
    va_list arguments;
    va_copy(arguments, list);
    while (format && *format) {
        if (*format == '%') format = convert(&sink, format, &arguments);
        else __put(&sink, *format++);
    }
    va_end(arguments);
    if (size) buffer[sink.count < size ? sink.count : size - 1] = 0;
    if (format && sink.count <= INT_MAX) return sink.count;
    errno = format ? EOVERFLOW : EILSEQ;
    return -1;
}

int vprintf(const char *format, va_list list) { return print(1, NULL, 0, format, list); }

int vfprintf(FILE *stream, const char *format, va_list list) {
    return print(1, NULL, 0, format, list);
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list list) {
    return print(0, buffer, size, format, list);
}

int vsprintf(char *buffer, const char *format, va_list list) {
    return print(0, buffer, -1, format, list);
}

int vasprintf(char **result, const char *format, va_list list) {
    int length = print(0, NULL, 0, format, list);
    *result = length < 0 ? NULL : malloc((size_t)length + 1);
    return *result ? print(0, *result, (size_t)length + 1, format, list) : -1;
}

int printf(const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = print(1, NULL, 0, format, list);
    va_end(list);
    return length;
}

int fprintf(FILE *stream, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = print(1, NULL, 0, format, list);
    va_end(list);
    return length;
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = print(0, buffer, size, format, list);
    va_end(list);
    return length;
}

int sprintf(char *buffer, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = print(0, buffer, -1, format, list);
    va_end(list);
    return length;
}

int asprintf(char **result, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = vasprintf(result, format, list);
    va_end(list);
    return length;
}
