/* Base 64, both ways. */
#include <stddef.h>
#include <stdint.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void encode(char *out, const uint8_t *in, size_t length) {
    for (size_t at = 0; at < length; at += 3) {
        size_t left = length - at;
        uint8_t a = in[at], b = left > 1 ? in[at + 1] : 0, c = left > 2 ? in[at + 2] : 0;
        *out++ = digits[a >> 2];
        *out++ = digits[(a & 3) << 4 | b >> 4];
        *out++ = left > 1 ? digits[(b & 15) << 2 | c >> 6] : '=';
        *out++ = left > 2 ? digits[c & 63] : '=';
    }
    *out = 0;
}

static int8_t value_of(char digit) {
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

size_t decode(uint8_t *out, const char *in) {
    size_t length = 0;
    uint16_t bits = 0;
    uint8_t count = 0;
    for (int8_t value; (value = value_of(*in++)) >= 0;) {
        bits = bits << 6 | value;
        if ((count += 6) >= 8)
            out[length++] = bits >> (count -= 8);
    }
    return length;
}

uint8_t plain[] = "foobar?>", back[12];
char coded[16];

int main(void) {
    encode(coded, plain, 8);
    if (coded[0] != 'Z' || coded[7] != 'y' || coded[11] != '=' || decode(back, coded) != 8)
        return 1;
    for (uint8_t i = 0; i < 8; i++)
        if (back[i] != plain[i])
            return 2;
    return 0;
}
