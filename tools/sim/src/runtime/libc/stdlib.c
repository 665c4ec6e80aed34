// stdlib.h and inttypes.h: integers from text, sorting and random numbers.

int errno;

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }
long long imaxabs(long long x) { return x < 0 ? -x : x; }

char *getenv(const char *name) { return NULL; }

typedef unsigned long long uintmax_t;

// Skips a prefix that names `*base`, or any if that is zero, and settles the base.
static inline const char *skip_prefix(const char *text, int *base) {
    int letter = *text == '0' ? fold_case(text[1]) : 0;
    int named = letter == 'x' ? 16 : letter == 'b' ? 2 : 0;
    if (named && (!*base || *base == named) && __digit_value(text[2]) < named) {
        *base = named;
        return text + 2;
    }
    if (!*base) *base = *text == '0' ? 8 : 10;
    return text;
}

// Reads an integer of a type whose highest value is `largest`.
static uintmax_t read_integer(const char *text, char **end, int base, int is_signed,
                              uintmax_t largest) {
    if (end) *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (isspace(*text)) text++;
    int negative = *text == '-';
    if (negative || *text == '+') text++;
    text = skip_prefix(text, &base);
    if (is_signed) largest += negative;
    uintmax_t value = 0;
    int overflows = 0;
    for (int digit; (digit = __digit_value(*text)) < base;) {
        // Below 2^58 nothing wraps around, which saves a division.
        if (value >> 58 && value > (largest - digit) / base) overflows = 1;
        value = value * base + digit;
        if (value > largest) overflows = 1;
        text++;
        if (end) *end = (char *)text;
    }
    if (overflows) {
        errno = ERANGE;
        if (!is_signed) return largest;
        value = largest;
    }
    return negative ? -value : value;
}

long strtol(const char *text, char **end, int base) {
    return read_integer(text, end, base, 1, (unsigned long)-1 >> 1);
}

unsigned long strtoul(const char *text, char **end, int base) {
    return read_integer(text, end, base, 0, (unsigned long)-1);
}

long long strtoll(const char *text, char **end, int base) {
    return read_integer(text, end, base, 1, (uintmax_t)-1 >> 1);
}

uintmax_t strtoull(const char *text, char **end, int base) {
    return read_integer(text, end, base, 0, -1);
}

long long strtoimax(const char *text, char **end, int base) { return strtoll(text, end, base); }
uintmax_t strtoumax(const char *text, char **end, int base) { return strtoull(text, end, base); }
int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }
$DOUBLE atof(const char *text) { return strtod(text, NULL); }

typedef int (*comparison_t)(const void *, const void *);

static void swap(char *x, char *y, size_t size) {
    while (size--) {
        char kept = x[size];
        x[size] = y[size];
        y[size] = kept;
    }
}

// Moves the item at the offset `parent` down a heap of `bytes` bytes, to its place.
static void sift(char *items, size_t parent, size_t bytes, size_t size, comparison_t compare) {
    while (parent < bytes - parent - size) {
        size_t child = parent + parent + size;
        if (child + size < bytes && compare(items + child, items + child + size) < 0) child += size;
        if (compare(items + parent, items + child) >= 0) return;
        swap(items + parent, items + child, size);
        parent = child;
    }
}

// Heapsort, which needs no memory and takes n log n steps on any input.
void qsort(void *items, size_t count, size_t size, comparison_t compare) {
    size_t bytes = count * size;
    for (size_t parent = (count >> 1) * size; parent;) {
        parent -= size;
        sift(items, parent, bytes, size, compare);
    }
    while (bytes > size) {
        bytes -= size;
        swap(items, (char *)items + bytes, size);
        sift(items, 0, bytes, size, compare);
    }
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison_t compare) {
    while (count) {
        char *middle = (char *)items + (count >> 1) * size;
        int order = compare(key, middle);
        if (!order) return middle;
        if (order > 0) items = middle + size;
        count = (count - (order > 0)) >> 1;
    }
    return NULL;
}

static uint32_t random_state = 1;

void srand(unsigned seed) { random_state = seed; }

// A linear congruential generator, of which the high bits are used. RAND_MAX is 32767.
int rand(void) {
    random_state = random_state * 1103515245 + 12345;
    return random_state >> 16 & 32767;
}
