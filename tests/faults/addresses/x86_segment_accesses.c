// Every kind of access through a __seg_gs pointer counts from the segment's base.
// RUN: runs x86_64
// RUN: BE=-O0 runs x86_64 -O0
// RUN: asm x86_64-linux-gnu -fPIC; x86_64-linux-gnu-gcc case.s -o case; ./case

#include <asm/prctl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int Lanes __attribute__((vector_size(16)));
struct Odd { char bytes[23]; };
struct All {
  _Bool truth; signed char byte; short half; int word; long quad;
  float single; double twice; long double extended; __int128 wide; Lanes lanes; struct Odd odd;
};

// With the size of one element as the base, a pointer to the first element reaches the second.
struct All all[2], untouched;
struct All __seg_gs *volatile shifted;
long __seg_gs counters[sizeof(struct All) / sizeof(long) + 1];

#define CHECK(condition) if (!(condition)) return __LINE__
#define PLAIN(field, value) p->field = value; CHECK(real->field == value); CHECK(shifted->field == value)
#define ATOMIC(field) \
  __atomic_store_n(&p->field, 5, __ATOMIC_SEQ_CST); \
  CHECK(__atomic_exchange_n(&p->field, 12, __ATOMIC_SEQ_CST) == 5); \
  CHECK(__atomic_fetch_add(&p->field, 3, __ATOMIC_SEQ_CST) == 12); \
  CHECK(__atomic_fetch_sub(&p->field, 1, __ATOMIC_SEQ_CST) == 15); \
  CHECK(__atomic_fetch_and(&p->field, 7, __ATOMIC_SEQ_CST) == 14); \
  CHECK(__atomic_fetch_or(&p->field, 9, __ATOMIC_SEQ_CST) == 6); \
  CHECK(__atomic_fetch_xor(&p->field, -1, __ATOMIC_SEQ_CST) == 15); \
  CHECK(!__sync_bool_compare_and_swap(&p->field, 0, 1)); \
  CHECK(__sync_bool_compare_and_swap(&p->field, -16, 42)); \
  CHECK(__atomic_load_n(&p->field, __ATOMIC_SEQ_CST) == 42 && real->field == 42)

int main(void) {
  syscall(SYS_arch_prctl, ARCH_SET_GS, sizeof(struct All));
  shifted = (struct All __seg_gs *)(unsigned long)all;
  struct All __seg_gs *p = shifted;
  volatile struct All *real = &all[1];

  PLAIN(truth, 1); PLAIN(byte, -3); PLAIN(half, -300); PLAIN(word, -70000); PLAIN(quad, -1L << 40);
  PLAIN(single, 1.5f); PLAIN(twice, -2.25); PLAIN(extended, 0.1L); PLAIN(wide, (__int128)-5 << 70);
  ATOMIC(byte); ATOMIC(half); ATOMIC(word); ATOMIC(quad);

  p->lanes = (Lanes){1, 2, 3, 4};
  p->lanes = shifted->lanes * 2;
  CHECK(real->lanes[0] == 2 && real->lanes[3] == 8);

  struct Odd odd = {"twenty-two characters."};
  p->odd = odd;
  struct Odd back = shifted->odd;
  CHECK(real->odd.bytes[21] == '.' && !memcmp(&back, &odd, sizeof odd));
  p->odd = (struct Odd){0};
  CHECK(real->odd.bytes[21] == 0);

  counters[0] = 7;
  volatile unsigned long address = (unsigned long)counters;
  CHECK(*(volatile long *)(address + sizeof(struct All)) == 7);
  CHECK(!memcmp(&all[0], &untouched, sizeof untouched));
  return 0;
}
