/* Links with library.c, and loads the plugin that its argument names. */
#include <assert.h>
#include <dlfcn.h>
#include <stdio.h>

extern int owned, (*table[])(void);
int calls_hook(int), ends_in_hook(int), calls_its_own(int);
int exported(void), was_constructed(void), reads_owned(void), has_absent(void);
void *address_of_exported(void);

int setting = 2;
int hook(int x) { return 10 * x; }
int hidden(int x) { return 0; }
int guarded(int x) { return 0; }

int main(int count, char **arguments) {
  assert(calls_hook(3) == 60);
  assert(ends_in_hook(3) == 50);
  assert(calls_its_own(1) == 1102);
  assert(was_constructed() == 30);
  assert(has_absent() == -1);
  assert(address_of_exported() == (void *)exported && table[0] == exported);
  owned = 40;
  assert(reads_owned() == 40);

  void *loaded = dlopen(arguments[1], RTLD_LAZY);
  assert(loaded);
  int (*plugin)(int) = (int (*)(int))dlsym(loaded, "plugin");
  assert(plugin(1) == 55 && plugin(1) == 56);
  puts("interposed");
  return 0;
}
