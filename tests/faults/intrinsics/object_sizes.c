// __builtin_object_size and its dynamic form give bounds, and the code that they rule out is dropped.
// RUN: BE=-O0 runs x86_64 -O0
// RUN: runs aarch64 -O0

void defined_nowhere(void);

char global[20];
__attribute__((weak)) char replaceable[20];

int main(int argc, char **argv) {
  char a[10], b[30], variable[argc + 6];
  if (__builtin_object_size(argc ? a + 1 : b + 5, 0) != 25 ||
      __builtin_object_size(argc ? a + 1 : b + 5, 2) != 9 ||
      __builtin_object_size(argc ? global + 4 : a, 0) != 16 ||
      __builtin_object_size(argc ? *argv : a, 0) != -1ul ||
      __builtin_object_size(argc ? *argv : a, 2) != 0 ||
      __builtin_object_size(argc ? replaceable : a, 0) != -1ul)
    defined_nowhere();
  if (__builtin_object_size(*argv, 0) < (unsigned long)argc)
    defined_nowhere();
  switch (__builtin_constant_p(argc) ? 3 : 4) {
  case 3:
    defined_nowhere();
  }
  return __builtin_dynamic_object_size(variable, 0) != 7 ||
         __builtin_dynamic_object_size(variable + argc, 0) != 6 ||
         __builtin_dynamic_object_size(b + 40 * argc, 0) != 0;
}
