# -ffixed-REG keeps a register from the compiler, whether it is a temporary or callee-saved. A function
# that needs the register for an argument or for its frame is refused.
cat >pressure.c <<'E'
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define LOAD(i) long a##i = p[i];
#define STORE(i) p[i] = a##i;
void f(volatile long *p) {
  volatile char far[9000];
  TEN(LOAD, 1) TEN(LOAD, 2) TEN(LOAD, 3) TEN(LOAD, 4);
  far[8000] = 1;
  TEN(STORE, 1) TEN(STORE, 2) TEN(STORE, 3) TEN(STORE, 4);
}
E
F=pressure.c asm aarch64-linux-gnu -ffixed-x3 -ffixed-x9 -ffixed-x18 -ffixed-x28
lacks '\b[xw](3|9|18|28)\b' case.s
F=pressure.c asm riscv64-linux-gnu -ffixed-x9 -ffixed-x15 -ffixed-x31
lacks '\b(s1|a5|t6)\b' case.s

echo 'void g(long, long); void f(void) { g(1, 2); }' >caller.c
F=caller.c refused aarch64-linux-gnu -ffixed-x1
grep 'needs `x1`' errors
echo 'long f(long a, long b) { return b; }' >callee.c
F=callee.c refused riscv64-linux-gnu -ffixed-x11
grep 'needs `a1`' errors
echo 'void g(void *); void f(int n) { char b[n]; g(b); }' >dynamic.c
F=dynamic.c refused riscv64-linux-gnu -ffixed-x8
grep 'frame needs `s0`' errors
