/* The printf family, without floats. It prints the same on any machine. */

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void twice(const char *format, ...) {
  char text[40];
  va_list list, copy;
  va_start(list, format);
  va_copy(copy, list);
  int length = vsnprintf(text, sizeof text, format, copy);
  va_end(copy);
  length += vfprintf(stdout, format, list);
  va_end(list);
  printf("|%s|%d\n", text, length);
}

int main(void) {
  static const char *const flags[] = {"", "-", "+", " ", "#", "0", "-0", "+ ", "#0", "+0"};
  static const char *const sizes[] = {"", "8", ".0", ".4", "8.4"};
  static const int values[] = {0, 1, 255, 32767};
  char format[16], text[16];
  for (int flag = 0; flag < 10; flag++)
    for (int size = 0; size < 5; size++) {
      for (const char *kind = "duoxXb"; *kind; kind++) {
        sprintf(format, "[%%%s%s%c]", flags[flag], sizes[size], *kind);
        for (int value = 0; value < 4; value++) printf(format, values[value]);
        if (*kind == 'd') printf(format, -42);
      }
      puts("");
    }
  printf("%hhd %hhu %hd %hu %hhx\n", 384, -1, -32768, -1, 0x1ff);
  printf("%ld %lu %lld %llu %llo\n", -2147483647l - 1, 4294967295ul, LLONG_MIN, ULLONG_MAX, ULLONG_MAX);
  printf("%zu %td %jd %ji %p\n", sizeof text, text - (text + 3), INTMAX_MAX, INTMAX_MIN, (void *)0x1230);
  printf("%" PRId8 " %" PRIu16 " %" PRIx32 " %" PRIX64 " %" PRIdPTR " %" PRIuFAST8 "\n", INT8_MIN,
         UINT16_MAX, UINT32_MAX, UINT64_MAX, (intptr_t)-5, (uint_fast8_t)7);
  printf("[%*d|%*d|%.*d|%.*d|%-*.*s]\n", 5, 1, -5, 2, 3, 3, -1, 4, 6, 2, "abc");
  printf("[%c|%3c|%-3c|%s|%5s|%-5s|%.2s|%.0s|%%]\n", 'a', 'b', 'c', "", "de", "fg", "hij", "k");
  printf("[%lc|%5ls|%.2ls|%d]\n", L'w', L"ide", L"wide", snprintf(text, 9, "%ls", L"\x3b1"));
  signed char few;
  int some;
  long long many;
  printf("ab%hhncd%nef%lln\n", &few, &some, &many);
  printf("%d %d %lld\n", few, some, many);
  for (size_t room = 0; room < 8; room++) {
    strcpy(text, "#########");
    printf("%d %s\n", snprintf(text, room, "%d%s", 123, "ab"), text);
  }
  printf("%d\n", snprintf(NULL, 0, "%1000d", 1));
  twice("%d %lld %s %d %d %d %d %d %c", 1, 2ll, "3", 4, 5, 6, 7, 8, '9');
  char *made;
  printf("%d ", asprintf(&made, "%s-%d", "made", 12));
  fputs(made, stdout);
  fputc('!', stdout);
  return fwrite("done\n", 1, 5, stdout) != 5 || fflush(stdout);
}
