// A sanitizer finds what it is for, and passes a program that is right.
// RUN: $CC -g -fsanitize=address "$F" -o a; ./a; ! ./a overflow 2>report; grep heap-buffer-overflow report
// RUN: $CC -O1 -fsanitize=undefined -c "$F" -o a.o; $CC -fsanitize=undefined a.o -o a; ./a x y 2>report; grep 'signed integer overflow' report
// RUN: $CC -O2 -fprofile-generate=. "$F" -o a; ./a; llvm-profdata-22 merge ./*.profraw -o p; $CC -O2 -Werror -fprofile-use=p "$F" -o a; ./a
// RUN: $CC -fprofile-instr-generate -fcoverage-mapping "$F" -o a; ./a; llvm-profdata-22 merge default.profraw -o p; llvm-cov-22 report a -instr-profile=p | grep TOTAL
// RUN: DAGSMITH_LINKER=gcc fails $CC -fsanitize=address "$F"; grep libclang_rt.asan errors

#include <stdlib.h>

int main(int count, char **words) {
  volatile char *bytes = malloc(4);
  volatile int large = 0x7ffffffd;
  bytes[count == 2 ? 4 : 0] = 1;
  large += count;
  free((void *)bytes);
  return 0;
}
