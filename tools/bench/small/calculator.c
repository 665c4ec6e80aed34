/* Integer expressions, by recursive descent. */
#include <stdint.h>

const char *cursor;
uint8_t errors;

int sum(void);

static char peek(void) {
    while (*cursor == ' ')
        cursor++;
    return *cursor;
}

int atom(void) {
    char first = peek();
    if (first == '-') {
        cursor++;
        return -atom();
    }
    if (first == '(') {
        cursor++;
        int value = sum();
        errors += peek() != ')';
        cursor++;
        return value;
    }
    int value = 0;
    errors += first < '0' || first > '9';
    while (*cursor >= '0' && *cursor <= '9')
        value = value * 10 + (*cursor++ - '0');
    return value;
}

int product(void) {
    for (int value = atom();;) {
        switch (peek()) {
        case '*': cursor++; value *= atom(); break;
        case '/': cursor++; value /= atom(); break;
        case '%': cursor++; value %= atom(); break;
        case '<': cursor++; value <<= atom(); break;
        default: return value;
        }
    }
}

int sum(void) {
    int value = product();
    for (char sign; (sign = peek()) == '+' || sign == '-';) {
        cursor++;
        value += sign == '+' ? product() : -product();
    }
    return value;
}

int main(void) {
    cursor = "(12 + 30) * -5 / 4 + 1000 % 37 - (3 < 4)";
    return sum() != -99 || errors;
}
