/* What C does with bytes, for CPUs that only have words. The status is the line of a failed check. */

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) ((holds) ? (void)0 : exit(__LINE__))
#define APART __attribute__((noinline))

struct __attribute__((packed)) packed { uint8_t tag; uint32_t wide; int16_t half; int8_t last; };
struct odd { char text[5]; };
struct fields { unsigned low : 3, middle : 9; signed char small; short half; long whole; };

char first = 1, second = 2, letters[] = "abcdefg";
char *odd_letter = &letters[3];
const char *const words[] = {"zero", "one", "two" + 1};
struct packed records[3];
short halves[40];
volatile int one = 1;
static jmp_buf back;

APART void fill(char *to, int count, char from) { while (count--) *to++ = from++; }
APART int signed_at(const signed char *p, int index) { return p[index]; }
APART void put(struct packed *p, uint32_t wide) { p->wide = wide; p->half = -(int16_t)wide; }
APART int ends(int before, int also, int more, int yet, struct odd s, char after) {
    return before + also + more + yet + s.text[0] + s.text[4] + after;
}
APART int forward(const struct odd *s) { return ends(1, 2, 3, 4, *s, 5); }
APART long total(const struct fields *f) { return f->low + f->middle + f->small + f->half + f->whole; }
APART int behind(const short *p) { return p[-3] + p[2] + p[36]; }
APART void leave(int value) { longjmp(back, value); }
APART int twice(int x) { return 2 * x; }
APART int negated(int x) { return -x; }
int (*const table[])(int) = {twice, negated};

APART long sum(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    long all = 0;
    for (; *kinds; kinds++)
        all += *kinds == 'l' ? va_arg(list, long) : *kinds == 's' ? *va_arg(list, char *) : va_arg(list, int);
    va_end(list);
    return all;
}

APART int chosen(int x) {
    switch (x) {
    case 0: return twice(7);
    case 1: return negated(9);
    case 2: return letters[x];
    case 3: return second;
    case 4: return first + 40;
    case 5: return halves[x];
    default: return 0;
    }
}

APART int in_frames(int count) {
    char large[301], sized[count];
    _Alignas(16) char aligned[3];
    fill(large, sizeof large, 0);
    fill(sized, count, 'a');
    fill(aligned, 3, 1);
    volatile uintptr_t address = (uintptr_t)aligned;
    CHECK(address % 16 == 0);
    CHECK((uintptr_t)__builtin_frame_address(0) - (uintptr_t)large < 400);
    return (unsigned char)large[299] + sized[count - 1] + aligned[2];
}

int main(void) {
    *(volatile char *)&first = 9;
    CHECK(*(volatile char *)&second == 2);
    CHECK(*odd_letter == 'd' && odd_letter - letters == 3 && (uintptr_t)odd_letter - (uintptr_t)letters == 3);
    CHECK(!strcmp(words[one], "one") && !strcmp(words[2 * one], "wo"));

    char buffer[16], copy[16];
    for (int start = 0; start < 4; start++)
        for (int count = 0; count < 7; count += 3) {
            memset(buffer, '.', sizeof buffer);
            fill(buffer + start + 1, count, -2);
            CHECK(buffer[start] == '.' && buffer[start + 1 + count] == '.');
            CHECK(!count || signed_at((signed char *)buffer, start + 1) == -2);
            memcpy(copy + 3 - start, buffer, 11);
            CHECK(!memcmp(copy + 3 - start, buffer, 11));
        }
    memcpy(buffer + one, "xyz", 3);
    memmove(buffer + 2, buffer + one, 3);
    CHECK(!strncmp(buffer + 1, "xxyz", 4));

    for (int index = 0; index < 3; index++) {
        struct packed *p = (struct packed *)((char *)records + index * one * 7);
        p->tag = 0xa5;
        put(p, 0x12345678);
        CHECK(p->tag == 0xa5 && p->wide == 0x12345678 && p->half == -0x5678 && p->last == 0);
    }
    CHECK(forward((struct odd *)(letters + one)) == 15 + 'b' + 'f');
    struct fields f = {5, 300, -7, -1000, 100000};
    CHECK(total(&f) == 99298);

    for (int index = 0; index < 40; index++) halves[index * one] = index - 9;
    CHECK(behind(halves + 3 * one) == -9 - 4 + 30);
    CHECK(sum("ilsil", 1, 70000L, odd_letter, -3, 5L) == 70003 + 'd');
    CHECK(table[one](4) == -4 && table[!one](4) == 8 && table[one] == negated);
    CHECK(chosen(one) + chosen(2 * one) + chosen(4 * one) + chosen(5 * one) == -9 + 'c' + 49 - 4);
    CHECK(in_frames(5 * one) == 43 + 'e' + 3);

    switch (setjmp(back)) {
    case 0: leave(7);
    case 7: return 0;
    }
    CHECK(0);
}
