/* string.h, ctype.h and the rest of stdlib.h. It prints the same on any machine. */

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int sign(int x) { return (x > 0) - (x < 0); }
static int place(const void *found, const char *text) { return found ? (const char *)found - text : -1; }
static int ascending(const void *x, const void *y) { return *(const short *)x - *(const short *)y; }
static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"); }

static void pair(const char *x, const char *y) {
  char text[32];
  printf("%d %d %d %d ", sign(strcmp(x, y)), sign(strncmp(x, y, 2)), sign(strcasecmp(x, y)), sign(strcoll(x, y)));
  printf("%d %d %d %d ", place(strstr(x, y), x), place(strpbrk(x, y), x), place(strchr(x, *y), x), place(strrchr(x, *y), x));
  printf("%zu %zu %zu %d ", strspn(x, y), strcspn(x, y), strnlen(x, 3), place(memchr(x, *y, strlen(x)), x));
  printf("%s ", strncat(strcat(strcpy(text, x), y), x, 2));
  printf("%d ", place(memccpy(text, x, *y, strlen(x)), text));
  memset(text, '#', 8);
  for (char *at = strncpy(text, x, 4); at < text + 5; at++) putchar(*at ? *at : '0');
  char *copy = strdup(x);
  for (char *token = strtok(copy, y); token; token = strtok(NULL, y)) printf("<%s>", token);
  free(copy);
  putchar('\n');
}

static void integer(const char *text, int base) {
  char *end;
  errno = 0;
  long long value = strtoll(text, &end, base);
  printf("%lld %d %d ", value, place(end, text), errno == ERANGE);
  errno = 0;
  unsigned long long other = strtoull(text, NULL, base);
  printf("%llu %d\n", other, errno == ERANGE);
}

int main(void) {
  static const char *const words[] = {"", "a", "ab", "AB", "abcab", "ba", "aab,,c,", ",", "\xc3\xa9"};
  for (int i = 0; i < 9; i++)
    for (int j = 0; j < 8; j++) pair(words[i < 8 ? i : 4], words[j]);
  printf("%d %d\n", sign(strcmp(words[8], "z")), sign(memcmp(words[8], "zz", 2)));

  int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit};
  for (int c = EOF; c < 256; c++) {
    unsigned bits = 0;
    for (int i = 0; i < 12; i++) bits = 2 * bits + (classes[i](c) != 0);
    printf("%x,%d,%d ", bits, tolower(c) - c, toupper(c) - c);
  }

  static const char *const numbers[] = {
      "", " \t-12x", "+", "0x", "0x1F", "017", "09", "zZ", "9223372036854775807", "9223372036854775808",
      "-9223372036854775808", "-9223372036854775809", "18446744073709551615", "18446744073709551616", "-1",
  };
  for (int i = 0; i < 15; i++) integer(numbers[i], 0), integer(numbers[i], 16), integer(numbers[i], 36);
  printf("%d %d ", strtol(numbers[9], NULL, 10) == LONG_MAX, strtol(numbers[11], NULL, 10) == LONG_MIN);
  printf("%d %d %ld %d\n", strtoul("-1", NULL, 10) == ULONG_MAX, atoi("-7"), atol("70000"), abs(-3));
  printf("%d %ld %jd %s\n", div(-7, 2).quot, ldiv(-7, 2).rem, imaxabs(-4), strerror(ERANGE));

  short items[40];
  for (int count = 0; count <= 40; count += 1 + count / 4) {
    for (int i = 0; i < count; i++) items[i] = (i * 37 + count) % 23;
    qsort(items, count, sizeof *items, ascending);
    for (int i = 0; i < count; i++) printf("%d ", items[i]);
    for (short key = -1; key < 24; key++) putchar('0' + !!bsearch(&key, items, count, sizeof key, ascending));
    putchar('\n');
  }
  srand(5);
  int drawn = rand();
  srand(5);
  return atexit(first) || atexit(second) || rand() != drawn || rand() == drawn;
}
