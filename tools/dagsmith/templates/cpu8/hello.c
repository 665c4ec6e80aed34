int printf(const char *format, ...);

struct point { int x, y; };

static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

static struct point scaled(struct point p, int by) { return (struct point){p.x * by, p.y * by}; }

int main(void) {
    volatile int five = 5;
    struct point p = scaled((struct point){3, -4}, factorial(five));
    printf("hello from (%d, %d)\n", p.x, p.y);
    return 0;
}
