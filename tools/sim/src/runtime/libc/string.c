// string.h, in the C locale. `memcpy`, `memmove` and `memset` are in `memory.ll`.

// `mempcpy`. The library does not call `memcpy`, which may have another convention.
char *__copy(void *to, const void *from, size_t count) {
    char *next = to;
    for (const char *source = from; count; count--) *next++ = *source++;
    return next;
}

void *mempcpy(void *to, const void *from, size_t count) { return __copy(to, from, count); }

int memcmp(const void *left, const void *right, size_t count) {
    const char *x = left;
    const char *y = right;
    for (; count; count--) {
        int difference = *x++ - *y++;
        if (difference) return difference;
    }
    return 0;
}

int bcmp(const void *x, const void *y, size_t count) { return memcmp(x, y, count); }

void *memchr(const void *memory, int byte, size_t count) {
    for (char *next = (char *)memory; count; next++) {
        if (*next == (char)byte) return next;
        count--;
    }
    return NULL;
}

void *memrchr(const void *memory, int byte, size_t count) {
    while (count--) {
        if (((const char *)memory)[count] == (char)byte) return (char *)memory + count;
    }
    return NULL;
}

void *memccpy(void *to, const void *from, int last, size_t count) {
    const char *found = memchr(from, last, count);
    char *end = __copy(to, from, found ? found + 1 - (const char *)from : count);
    return found ? end : NULL;
}

size_t strlen(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length]) length++;
    return length;
}

char *stpcpy(char *to, const char *from) {
    while ((*to = *from++)) to++;
    return to;
}

char *stpncpy(char *to, const char *from, size_t size) {
    char *end = __copy(to, from, strnlen(from, size));
    for (char *next = end; next != to + size; next++) *next = 0;
    return end;
}

char *strcpy(char *to, const char *from) {
    for (char *next = to; (*next = *from++); next++) {}
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    stpncpy(to, from, size);
    return to;
}

char *strcat(char *to, const char *from) {
    stpcpy(to + strlen(to), from);
    return to;
}

char *strncat(char *to, const char *from, size_t limit) {
    *__copy(to + strlen(to), from, strnlen(from, limit)) = 0;
    return to;
}

char *strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = malloc(length + 1);
    if (copy) *__copy(copy, text, length) = 0;
    return copy;
}

char *strdup(const char *text) { return strndup(text, -1); }

int strcmp(const char *x, const char *y) {
    for (; *x && *x == *y; x++) y++;
    return *x - *y;
}

int strncmp(const char *x, const char *y, size_t limit) {
    for (; limit; limit--) {
        int difference = *x - *y++;
        if (difference || !*x++) return difference;
    }
    return 0;
}

int strncasecmp(const char *x, const char *y, size_t limit) {
    for (; limit; limit--) {
        int difference = tolower(*x) - tolower(*y++);
        if (difference || !*x++) return difference;
    }
    return 0;
}

int strcasecmp(const char *x, const char *y) { return strncasecmp(x, y, -1); }
int strcoll(const char *x, const char *y) { return strcmp(x, y); }

size_t strxfrm(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (length < size) __copy(to, from, length + 1);
    return length;
}

char *strchr(const char *text, int character) {
    for (; *text != (char)character; text++) {
        if (!*text) return NULL;
    }
    return (char *)text;
}

char *strrchr(const char *text, int character) {
    return memrchr(text, character, strlen(text) + 1);
}

char *strstr(const char *text, const char *part) {
    size_t length = strlen(part);
    for (; strncmp(text, part, length); text++) {
        if (!*text) return NULL;
    }
    return (char *)text;
}

size_t strspn(const char *text, const char *set) {
    size_t length = 0;
    while (text[length] && strchr(set, text[length])) length++;
    return length;
}

size_t strcspn(const char *text, const char *set) {
    size_t length = 0;
    while (!strchr(set, text[length])) length++;
    return length;
}

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text) text = *rest;
    if (!text) return NULL;
    text += strspn(text, separators);
    char *end = text + strcspn(text, separators);
    *rest = *end ? end + 1 : end;
    if (end == text) return NULL;
    *end = 0;
    return text;
}

static char *after_token;

char *strtok(char *text, const char *separators) {
    return strtok_r(text, separators, &after_token);
}

char *strerror(int number) {
    if (!number) return "Success";
    if (number == ENOMEM) return "Cannot allocate memory";
    if (number == EINVAL) return "Invalid argument";
    if (number == EDOM) return "Numerical argument out of domain";
    if (number == ERANGE) return "Numerical result out of range";
    if (number == EOVERFLOW) return "Value too large for defined data type";
    if (number == EILSEQ) return "Invalid or incomplete multibyte or wide character";
    return "Unknown error";
}
