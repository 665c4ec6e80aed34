/* What tracers rely on: calls on entry and exit, and room to patch. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#define UNTRACED __attribute__((no_instrument_function))

static volatile char trail[16];
static volatile int length;

__attribute__((noinline)) double inner(double x, int n) { return x * n; }
__attribute__((noinline)) double outer(double x) { return inner(x, length); }

UNTRACED void __cyg_profile_func_enter(void *function, void *from) {
  assert(function == outer || (uintptr_t)from - (uintptr_t)outer < 200);
  trail[length++] = function == outer ? 'O' : 'I';
}
UNTRACED void __cyg_profile_func_exit(void *function, void *from) { trail[length++] = function == outer ? 'o' : 'i'; }

UNTRACED __attribute__((patchable_function_entry(5, 2), noinline)) int patchable(void) { return length; }
extern const uint16_t *const __start___patchable_function_entries[];

UNTRACED int main(void) {
  assert(outer(2.5) == 2.5 && strcmp((char *)trail, "OIio") == 0);
  const uint16_t *room = __start___patchable_function_entries[0], nop = 1;
  assert((uintptr_t)room + 4 == (uintptr_t)patchable && room[0] == nop && room[4] == nop && room[5] != nop);
  return patchable() - 4;
}
