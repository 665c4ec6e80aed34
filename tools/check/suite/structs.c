// Structs of several sizes and alignments arrive whole, are copies, and come back whole.
#define CHECK(condition) if (!(condition)) return __LINE__

struct byte { signed char a; };
struct pair { short a, b; };
struct wide { char a; long long b; };
struct large { long a[9]; };

static int take(char first, struct byte b, struct wide w, struct pair p, struct large l, long last) {
    CHECK(first == 1 && b.a == -2);
    CHECK(w.a == 3 && w.b == 0x1122334455667788);
    CHECK(p.a == -4 && p.b == 5);
    CHECK(l.a[0] == 6 && l.a[8] == 7);
    CHECK(last == 0x12345678);
    *(volatile long *)&l.a[8] = 0;
    return 0;
}

static struct pair swap(struct pair p) { return (struct pair){p.b, p.a}; }

static struct large grow(struct wide w) { return (struct large){{w.a, [8] = (long)w.b}}; }

// The optimiser cannot see through these, so each call follows the convention.
__typeof__(take) *volatile call_take = take;
__typeof__(swap) *volatile call_swap = swap;
__typeof__(grow) *volatile call_grow = grow;

int main(void) {
    struct large l = call_grow((struct wide){6, 7});
    struct pair p = call_swap((struct pair){5, -4});
    int line = call_take(1, (struct byte){-2}, (struct wide){3, 0x1122334455667788}, p, l, 0x12345678);
    CHECK(l.a[8] == 7);
    return line;
}
