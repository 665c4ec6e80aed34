# Under -mno-red-zone no instruction names an address below the stack pointer, in any shape of frame.
cat >a.c <<'E'
void use(void *);
long double sum(long double x, float y, double z, long n) { return x * y + z - n; }
long whole(long double x) { return x; }
int less(long double x, long double y) { return x < y; }
float rare(int c, long double *p) { return c ? *p / 3 : 0; }
long double moving(int n, long double x) { char b[n]; use(b); return x * x; }
void large(void) { char b[100000]; use(b); }
int rounding(void) { return __builtin_flt_rounds(); }
E
for level in -O0 -O2; do
  F=a.c BE="$level -verify-machineinstrs" asm x86_64-linux-gnu $level -mno-red-zone -fstack-clash-protection
  grep -v lea case.s >accesses
  lacks '-[0-9]+\(%rsp' accesses
done
