// Where the arguments fill every register that a tail call can jump through, it is a plain call.
// RUN: $LLC run -march=tiny16 "$F"
// RUN: $CC --target=tiny16 -O2 -S "$F" -o a.s && test "$(grep -c jmpr a.s)" = 1

static long long next(long long x) { return x + 1; }
static int half(int x) { return x / 2; }

__attribute__((noinline)) long long wide(long long x, long long (*f)(long long)) { return f(x); }
__attribute__((noinline)) int narrow(int x, int (*f)(int)) { return f(x); }

int main(void) { return wide(0xffffffff, next) != 0x100000000 || narrow(8, half) != 4; }
