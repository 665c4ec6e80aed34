/* Threads contend for atomics of every width, and count in their own thread-local storage. */
#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 20001, TOTAL = THREADS * ROUNDS };

extern _Thread_local long general;    /* initial exec */
static _Thread_local int own[1000];   /* local exec, beyond a short offset */
long count_in_library(void);

/* These share a word, so an update of one must leave the others alone. */
static struct {
  _Alignas(4) _Atomic uint8_t up, down;
  _Atomic uint16_t half;
} narrow;
static _Atomic uint32_t word, toggled;
static _Atomic uint64_t wide, swapped;
static _Atomic double real;
static int16_t highest = -5;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static long under_lock;

static void *work(void *argument) {
  int id = (intptr_t)argument;
  for (int round = 1; round <= ROUNDS; round++) {
    atomic_fetch_add_explicit(&narrow.up, 1, memory_order_relaxed);
    atomic_fetch_sub_explicit(&narrow.down, 1, memory_order_acq_rel);
    narrow.half += 3;
    word++;
    toggled ^= 1u << (31 - id);
    wide += 1ull << 32;
    real += 0.5;
    __atomic_fetch_max(&highest, round - 10000, __ATOMIC_RELAXED);
    uint64_t seen = atomic_load_explicit(&swapped, memory_order_acquire);
    while (!atomic_compare_exchange_weak(&swapped, &seen, seen + 2)) {}

    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) sched_yield();
    under_lock++;
    atomic_flag_clear_explicit(&lock, memory_order_release);

    assert(count_in_library() == 300 + 2 * round && general == 100 + round);
    assert(++own[999 - id] == round);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (intptr_t id = 0; id < THREADS; id++) pthread_create(&threads[id], NULL, work, (void *)id);
  for (int id = 0; id < THREADS; id++) pthread_join(threads[id], NULL);
  assert(narrow.up == (uint8_t)TOTAL && narrow.down == (uint8_t)-TOTAL);
  assert(narrow.half == (uint16_t)(3 * TOTAL) && highest == ROUNDS - 10000);
  assert(word == TOTAL && toggled == 0xf0000000 && wide == (uint64_t)TOTAL << 32);
  assert(swapped == 2 * TOTAL && real == TOTAL / 2.0 && under_lock == TOTAL);
  assert(general == 100 && own[999] == 0);
  printf("%d threads agree\n", THREADS);
  return 0;
}
