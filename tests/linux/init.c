// The first program of a kernel under test. It uses what the kernel's assembly and its tables of faults
// stand behind, says so, and turns the machine off. A failure ends it, which is a panic.

#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CHILDREN = 4, ROUNDS = 200, SIZE = 1 << 20 };

static void *mapped(int protection, int sharing) {
  void *memory = mmap(0, SIZE, protection, sharing | MAP_ANONYMOUS, -1, 0);
  assert(memory != MAP_FAILED);
  return memory;
}

// Each child has its own floats and its own copy of the pages, on whichever CPU it runs.
static void processes(void) {
  cpu_set_t cpus;
  assert(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 2);
  atomic_int *total = mapped(PROT_READ | PROT_WRITE, MAP_SHARED);
  char *own = memset(mapped(PROT_READ | PROT_WRITE, MAP_PRIVATE), 1, SIZE);
  for (int child = 0; child < CHILDREN; child++) {
    if (fork() != 0) continue;
    memset(own, 2, SIZE);
    double sum = child;
    for (int round = 0; round < ROUNDS; round++) sum += 0.5, ++*total, sched_yield();
    _exit(sum != child + ROUNDS / 2);
  }
  for (int child = 0, status; child < CHILDREN; child++) assert(wait(&status) > 0 && status == 0);
  assert(*total == CHILDREN * ROUNDS && !memchr(own, 2, SIZE));
}

// Copies to and from a process work at each alignment, and survive a bad address.
static void copies(void) {
  static char sent[300], received[300];
  for (int at = 0; at < 300; at++) sent[at] = at * 7;
  int ends[2];
  assert(pipe(ends) == 0);
  for (int at = 0; at < 64; at++) {
    assert(write(ends[1], sent + at % 8, 200 + at) == 200 + at);
    assert(read(ends[0], received + at / 8, 200 + at) == 200 + at);
    assert(memcmp(sent + at % 8, received + at / 8, 200 + at) == 0);
  }
  void *closed = mapped(PROT_NONE, MAP_PRIVATE);
  assert(write(ends[1], closed, 100) == -1 && errno == EFAULT);
  assert(open(closed, O_RDONLY) == -1 && errno == EFAULT);
  assert(pipe(closed) == -1 && errno == EFAULT);
}

static sigjmp_buf after_fault;
static volatile sig_atomic_t caught;

static void handle(int number) {
  caught = number;
  if (number == SIGSEGV) siglongjmp(after_fault, 1);
}

// A handler returns through the vDSO.
static void signals(void) {
  signal(SIGUSR1, handle);
  signal(SIGSEGV, handle);
  assert(raise(SIGUSR1) == 0 && caught == SIGUSR1);
  if (!sigsetjmp(after_fault, 1)) *(volatile char *)mapped(PROT_READ, MAP_PRIVATE) = 1;
  assert(caught == SIGSEGV);
}

static long microseconds(void) {
  struct timespec now;
  assert(getauxval(AT_SYSINFO_EHDR) && clock_gettime(CLOCK_MONOTONIC, &now) == 0);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int main(void) {
  assert(getpid() == 1);
  processes();
  copies();
  signals();
  long before = microseconds();
  assert(usleep(20000) == 0 && microseconds() - before >= 20000);
  puts("init: all is well");
  fflush(stdout);
  usleep(100000);
  return reboot(RB_POWER_OFF);
}
