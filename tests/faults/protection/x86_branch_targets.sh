# Under -fcf-protection, endbr64 follows setjmp, starts each landing pad, and stands before the room for
# patches. Jump tables and nocf_check calls are notrack, and other indirect branches are not.
# A local function has the mark only if its address is taken.
cat >a.cpp <<'E'
extern "C" {
void use(int);
int again(void) noexcept __attribute__((returns_twice));
int again_or_throw(void) __attribute__((returns_twice));

int twice(void) { return again() + 1; }
int invoked(void) { try { return again_or_throw() + 1; } catch (...) { return 0; } }
__attribute__((nocf_check)) void unmarked(void) {}
__attribute__((patchable_function_entry(2))) void patched(void) {}
static __attribute__((noinline)) void called(int x) { use(x); }
static void stored(int x) { called(x); }
static void passed(int x) { use(-x); }
void (*kept)(int) = stored;
void (*given(void))(int) { return passed; }
void checked(void (*f)(void)) { f(); f(); }
void table(int x) {
#define CASE(n) case n: use(n); __asm__ volatile("# " #n); break;
  switch (x) { CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) }
}
}
E
code() { x86_64-linux-gnu-objdump --no-show-raw-insn --disassemble="$1" a.o >code && cat code; }
for level in -O0 -O2; do
  F=a.cpp ir x86_64-linux-gnu $level -fcf-protection
  $LLC $level -verify-machineinstrs -filetype=obj case.ll -o a.o
  code twice | grep -A1 call | grep endbr64
  code invoked | grep -m1 -A1 call | grep endbr64
  (($(grep -c endbr64 code) == 3))
  code unmarked
  lacks endbr64 code
  code patched | grep -A1 '>:' | grep endbr64
  code _ZL6calledi | grep -E 'call|jmp'
  lacks endbr64 code
  code _ZL6storedi | grep endbr64
  code _ZL6passedi | grep endbr64
  code checked
  lacks notrack code
done
code table | grep 'notrack.*jmp'
F=a.cpp asm x86_64-linux-gnu -fcf-protection=return -D'nocf_check='
lacks 'endbr64|notrack' case.s

echo 'void unchecked(void (__attribute__((nocf_check)) *f)(void)) { f(); f(); }' >a.c
F=a.c asm x86_64-linux-gnu -fcf-protection
(($(grep -c notrack case.s) == 2))
x86_64-linux-gnu-as case.s
