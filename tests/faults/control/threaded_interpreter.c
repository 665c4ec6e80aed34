// Each of an interpreter's 200 handlers keeps its own indirect jump, though the optimiser merges
// their ends, though they reach those by conditional branches, and though their labels have phis.
// RUN: asm x86_64-linux-gnu; test "$(grep -c 'jmpq.*\*' case.s)" -ge 200; test "$(grep -c '(%rsp)' case.s)" -lt 100
// RUN: asm aarch64-linux-gnu; test "$(grep -cP '\tbr\t' case.s)" -ge 200; test "$(grep -c '\[sp' case.s)" -lt 100
// RUN: asm riscv64-linux-gnu; test "$(grep -cP '\tjr\t' case.s)" -ge 200; test "$(grep -c '(sp)' case.s)" -lt 100
// RUN: runs x86_64; runs x86_64 -fcf-protection; runs aarch64; runs riscv64

#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define FIFTY(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4)
#define ALL(f) FIFTY(f, 1) FIFTY(f, 2) FIFTY(f, 3) FIFTY(f, 4)
#define LABEL(n) &&op##n,
#define NEXT goto *labels[*pc++]
#define HANDLER(n)                \
  op##n: a = a / 3 + n + b;          \
  if (__builtin_expect(a % 4 == 0, 0)) { \
    b += 1 + n % 2 * 2;            \
    goto op##n;                   \
  }                               \
  b += *pc++ + n;                 \
  NEXT;

#ifdef PEER
#define NAME theirs
#else
#define NAME ours
#endif

unsigned long NAME(const unsigned char *pc) {
  static void *const labels[] = {ALL(LABEL) &&end};
  unsigned long a = 1, b = 3;
  NEXT;
  ALL(HANDLER)
end:
  return a ^ b;
}

#ifdef PEER
unsigned long ours(const unsigned char *);
int main(void) {
  unsigned char code[401] = {[400] = 200};
  for (int i = 0; i < 400; i++) code[i] = i % 2 ? i : i / 2 * 7 % 200;
  return ours(code) != theirs(code);
}
#endif
