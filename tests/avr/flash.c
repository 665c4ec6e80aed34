/* Constants in flash, and pointers to code. It needs only printf. */
#include <stdio.h>

struct record {
    char name[12];
    long long big;
    float ratio;
    int (*action)(int);
};

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }

const __flash struct record records[] = {{"twice", 1LL << 40, 1.5f, twice}, {"negated", -7, 4.0f, negated}};
const __flash char greeting[] = "from flash";
const __flash char *const __flash lines[] = {greeting, greeting + 5};
int (*actions[])(int) = {negated, twice};
volatile int one = 1;

__attribute__((noinline)) static void copy(char *to, const __flash char *from, unsigned count) {
    __builtin_memset(to, 0, 12);
    for (unsigned index = 0; index < count; index++) to[index] = from[index];
}

__attribute__((noinline)) static int choose(int key) {
    switch (key) {
    case 0: return printf("zero ");
    case 1: return printf("one %d ", one);
    case 2: one += 2; return 7;
    case 3: one *= 3; return 8;
    case 4: return actions[one](key);
    case 5: return one << 2;
    default: return -1;
    }
}

__attribute__((noinline)) static int hop(int which) {
    static void *const labels[] = {&&first, &&second};
    static const int distances[] = {&&third - &&first, &&second - &&first};
    int path = 0;
    goto *labels[which];
first:
    path = 10 * path + 1;
    goto *(&&first + distances[which - 1]);
second:
    path = 10 * path + 2;
    goto *labels[which - 1];
third:
    return 10 * path + 3;
}

int main(void) {
    char text[12];
    copy(text, lines[one], 4 + one);
    struct record own = records[one];
    printf("%s %s %d %d\n", text, own.name, own.action(3), (int)own.ratio);
    const __flash struct record *first = &records[one - 1];
    printf("%d %d %d\n", (int)(first->big >> 38), first->action(4), first->action == actions[one]);
    choose(one);
    printf("%d %d %d\n", choose(one + 3), choose(one + 4), hop(one));
    return 0;
}
