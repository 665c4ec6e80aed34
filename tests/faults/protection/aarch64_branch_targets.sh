# With BTI enforced by QEMU, every kind of indirect branch lands on a mark that suits it: jump tables,
# computed gotos, tail calls, second returns, asm goto, and entries that are patchable or shrink-wrapped.
cat >a.c <<'E'
#define APART __attribute__((noinline))
typedef int Function(int);
volatile int sink;

APART int leaf(int x) { return x + 1; }
Function *volatile to_leaf = leaf;
APART int jumps(int x) { return to_leaf(x); }
APART int calls_then_jumps(int x) { return to_leaf(to_leaf(x) - 1); }
APART int wrapped(int x) { return __builtin_expect(x < 5, 1) ? x + 1 : to_leaf(x) ^ sink; }
APART __attribute__((patchable_function_entry(3, 1))) int patched(int x) { return to_leaf(x) ^ sink; }
static APART int local(int x) { return x + 1; }

APART int table(int x) {
#define CASE(n) case n: sink = n * n; sink = 0; __asm__ volatile("// " #n); return n + 1;
  switch (x) { CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) }
  return 0;
}

APART int label(int x) {
  __asm__ goto("adr x9, %l0; br x9" : : : "x9" : there);
  return 0;
there:
  return x + 1;
}

// Comes back as longjmp does.
int resume(int) __attribute__((returns_twice));
__asm__("resume: br x30");
APART int twice(int x) { return resume(x) + 1; }

Function *const volatile all[] = {jumps, calls_then_jumps, wrapped, patched, local, table, label, twice};

void _start(void) {
  long status = 0;
  for (int i = 0; i < 8; i++)
    for (int x = 0; x < 10; x++)
      status |= all[i](x) != x + 1;
  __asm__ volatile("mov x0, %0; mov x8, #93; svc #0" : : "r"(status) : "x0", "x8");
}
E
run() {
  ld.lld-22 -z force-bti --fatal-warnings a.o -o a
  qemu-aarch64 -cpu max ./a
}
for protection in bti standard bti+pac-ret+leaf+b-key; do
  for level in -O0 -O2; do
    F=a.c ir aarch64-linux-gnu $level -mbranch-protection=$protection
    $LLC $level -verify-machineinstrs -filetype=obj case.ll -o a.o
    run
  done
done
$LLC case.ll -o a.s
aarch64-linux-gnu-as a.s -o a.o
run

# Before LLVM 19, the module's flags alone asked for it.
clang-14 --target=aarch64-linux-gnu -O2 -mbranch-protection=standard -c -emit-llvm a.c -o old.bc
$LLC -filetype=obj old.bc -o a.o
llvm-objdump-22 -d a.o >code
grep -w paciasp code
run
