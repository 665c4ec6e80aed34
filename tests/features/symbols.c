/* Aliases, ifuncs, constructors, kept variables, named sections and relative tables. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int original(int x) { return x + 1; }
int alias(int) __attribute__((alias("original")));
int weak_alias(int) __attribute__((weak, alias("original")));
int counter = 5;
extern int same_counter __attribute__((alias("counter")));
_Thread_local int own = 6;
extern _Thread_local int same_own __attribute__((alias("own")));
int absent(void) __attribute__((weak));
extern int no_variable __attribute__((weak));
static int reference(void) __attribute__((weakref("also_absent")));
int renamed(void) __asm__("an.odd$name");
int renamed(void) { return 9; }
int tentative __attribute__((common));
_Alignas(4096) char page[3] = "ab";
__attribute__((aligned(64))) int aligned_function(void) { return 1; }

static int doubled(int x) { return 2 * x; }
static void *resolve(void) { return doubled; }
int chosen(int) __attribute__((ifunc("resolve")));
static int chosen_here(int) __attribute__((ifunc("resolve")));
int (*volatile chosen_pointer)(int) = chosen;

static char order[8];
static void note(char step) { ((volatile char *)order)[strlen(order)] = step; }
__attribute__((constructor)) static void third(void) { note('c'); }
__attribute__((constructor(2000))) static void second(void) { note('b'); }
__attribute__((constructor(101))) static void first(void) { note('a'); }
__attribute__((destructor)) static void before_last(void) { note('d'); }
__attribute__((destructor(101))) static void last(void) { _exit(strcmp(order, "abcd") != 0); }

__attribute__((used, retain, section("set"))) static const int one = 1, two = 2;
extern const int __start_set[], __stop_set[];
__attribute__((section("own_code"), noinline)) int placed(void) { return 4; }
extern const char __start_own_code[];

#pragma clang section bss = "own_zeros" data = "own_data" rodata = "own_constants"
int zeros[3], more_zeros[3], data = 8;
const int constant = 9;
#pragma clang section bss = "" data = "" rodata = ""
extern int __start_own_zeros[], __stop_own_zeros[], __start_own_data[], __start_own_constants[];

/* With optimisation, this becomes a table of distances. */
__attribute__((noinline)) const char *name_of(int n) {
  switch (n) {
  case 0: return "zero";
  case 1: return "one";
  case 2: return "two";
  case 3: return "three";
  default: return "many";
  }
}

__attribute__((noinline)) int by_distance(int n) {
  static const int distances[] = {&&a - &&a, &&b - &&a, &&c - &&a};
  goto *(&&a + distances[n]);
a: n += original(n);
b: n *= 3;
c: return n;
}

int main(void) {
  assert(alias(1) == 2 && weak_alias(2) == 3 && renamed() == 9 && tentative == 0);
  *(volatile int *)&same_counter += 1;
  *(volatile int *)&same_own += 1;
  assert(*(volatile int *)&counter == 6 && *(volatile int *)&own == 7);
  assert(!absent && !&no_variable && !reference);
  volatile size_t addresses[] = {(size_t)page, (size_t)aligned_function, (size_t)placed};
  assert(addresses[0] % 4096 == 0 && addresses[1] % 64 == 0 && addresses[2] == (size_t)__start_own_code);
  assert(chosen(4) == 8 && chosen_here(5) == 10 && chosen_pointer(6) == 12);
  assert(__stop_set - __start_set == 2 && __start_set[0] + __start_set[1] == 3);
  assert(__stop_own_zeros - __start_own_zeros == 6 && *__start_own_data == 8 && *__start_own_constants == 9);
  assert(strcmp(name_of(counter - 3), "three") == 0);
  assert(by_distance(counter - 6) == 3 && by_distance(counter - 5) == 3 && by_distance(counter - 4) == 2);
  return 1; /* The last destructor gives the status. */
}
