int printf(const char *format, ...);

/* Two characters share a word. */
static void reverse(char *first, char *last) {
    for (; first < last; first++, last--) {
        char held = *first;
        *first = *last;
        *last = held;
    }
}

int main(void) {
    char text[] = "sdrow";
    reverse(text, text + sizeof text - 2);
    printf("hello from %ld %s\n", 1L << 16, text);
    return 0;
}
