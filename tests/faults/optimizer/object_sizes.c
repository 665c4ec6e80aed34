// _FORTIFY_SOURCE knows the sizes of allocated memory, and of an array that a loop steps through.
// RUN: $CC -O2 $F -o case; ./case
// RUN: $CC -O2 -D_FORTIFY_SOURCE=2 $F -o case; if ./case longer-than-eight 2>errors; then exit 1; fi; grep overflow errors

#include <stdlib.h>
#include <string.h>

static char *wrapped(int size) { return malloc(size); }

char *volatile kept;

int main(int count, char **words) {
  char *small = malloc(8), *inner = wrapped(9), *cleared = calloc(count, 12);
  strcpy(small, count > 1 ? words[1] : "short");
  kept = small;
  if (__builtin_object_size(small + 1, 0) != 7 || __builtin_object_size(inner, 0) != 9) return 1;
  if (__builtin_dynamic_object_size(cleared, 0) != 12 * count) return 2;
  char local[16], *cursor = local;
  for (int turn = 0; turn < 5 * count; turn++, cursor++) {
    kept = cursor;
    if (__builtin_dynamic_object_size(cursor, 0) != 16 - turn) return 3;
  }
}
