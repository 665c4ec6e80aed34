// These have no definition to call, so they must be inlined: in a cycle, through pointers, into a
// function with other rules for floats, and with an annotated local.
// RUN: $CC -O2 $F -o case; ./case

#define FORCED inline __attribute__((always_inline))

int plain(int);
FORCED int cyclic(int n) { return n > 0 ? plain(n - 1) * 3 + 1 : 0; }

typedef int First(int), Second(First *, int), Third(Second *, First *, int);
FORCED int first(int x) { return x + 1; }
FORCED int second(First *a, int x) { return a(x); }
FORCED int third(Second *b, First *a, int x) { return b(a, x); }

FORCED int annotated(int x) {
  __attribute__((annotate("note"))) int local = x;
  return local;
}

int strict(int x) {
#pragma STDC FENV_ACCESS ON
  volatile double part = x / 3.0;
  return first(x);
}

int main(int count, char **words) {
  return cyclic(count) != 4 || third(second, first, count) != 2 || !annotated(count) || strict(1) != 2;
}

int plain(int n) { return cyclic(n) + 1; }
