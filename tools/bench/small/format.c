/* A small sprintf. */
#include <stdarg.h>
#include <stdint.h>

static char *put_number(char *out, uint32_t number, uint8_t base, int8_t width) {
    char digits[11];
    int8_t count = 0;
    do {
        uint8_t digit = number % base;
        digits[count++] = digit < 10 ? '0' + digit : 'a' + digit - 10;
        number /= base;
    } while (number);
    while (width-- > count)
        *out++ = '0';
    while (count)
        *out++ = digits[--count];
    return out;
}

void format(char *out, const char *pattern, ...) {
    va_list list;
    va_start(list, pattern);
    for (; *pattern; pattern++) {
        if (*pattern != '%') {
            *out++ = *pattern;
            continue;
        }
        int8_t width = 0;
        while (*++pattern >= '0' && *pattern <= '9')
            width = width * 10 + *pattern - '0';
        switch (*pattern) {
        case 'c':
            *out++ = (char)va_arg(list, int);
            break;
        case 's':
            for (const char *text = va_arg(list, const char *); *text;)
                *out++ = *text++;
            break;
        case 'd': {
            int32_t number = va_arg(list, int);
            if (number < 0)
                *out++ = '-', number = -number;
            out = put_number(out, number, 10, width);
            break;
        }
        case 'x':
            out = put_number(out, va_arg(list, unsigned), 16, width);
            break;
        case 'L':
            out = put_number(out, va_arg(list, uint32_t), 10, width);
            break;
        default:
            *out++ = *pattern;
        }
    }
    *out = 0;
    va_end(list);
}

int main(void) {
    char text[48];
    format(text, "%s=%d, %4x%c %L%%", "t", -273, 0xbe, '!', (uint32_t)4000000000);
    const char *wanted = "t=-273, 00be! 4000000000%";
    for (const char *got = text; *got == *wanted; got++)
        if (!*wanted++)
            return 0;
    return 1;
}
