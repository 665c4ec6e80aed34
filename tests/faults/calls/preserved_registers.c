// Values stay in the registers that a convention preserves, whichever compiler made each side. No
// call goes through a PLT stub, whose lazy binding would overwrite some of them.
// RUN: for c in preserve_most preserve_all preserve_none; do runs x86_64 -DCC=$c; runs aarch64 -DCC=$c; done
// RUN: for c in preserve_most preserve_all preserve_none ms_abi; do runs x86_64 -DCC=$c -mavx; done
// RUN: runs x86_64 -DCC=ms_abi; runs riscv64 -DCC=preserve_most
// RUN: BE=-O0; for c in preserve_all preserve_none ms_abi; do runs x86_64 -DCC=$c; done
// RUN: for c in preserve_most preserve_none; do for t in x86_64 aarch64; do ir $t-linux-gnu -DCC=$c -fno-pic; $LLC -relocation-model=static case.ll -o case.s; grep -Ei 'theirs@got|:got:theirs' case.s; done; done

#ifdef __AVX__
typedef int vector __attribute__((vector_size(32)));
#else
typedef int vector __attribute__((vector_size(16)));
#endif
enum { LAST = sizeof(vector) / sizeof(int) - 1 };

#define EACH(f) f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16) f(17)
#define LOAD(i) long w##i = words[i]; double d##i = reals[i]; vector v##i = vectors[i];
#define CHECK(i) wrong |= w##i != words[i] || d##i != reals[i] || v##i[LAST] != i || v##i[0] != -i;
#define FILL(i) words[i] = i * 1000003; reals[i] = i + 0.5; vectors[i][0] = -i; vectors[i][LAST] = i;

#define CALLEE(name) __attribute__((noinline, CC)) void name(long x)
#define CALLER(name, callee) \
  int name(void) {           \
    EACH(LOAD)               \
    callee(7);               \
    int wrong = got != 7;    \
    EACH(CHECK)              \
    return wrong;            \
  }

extern volatile long words[18], got;
extern volatile double reals[18];
extern volatile vector vectors[18];
void wreck(void);
int call_ours(void), call_theirs(void), ours_call_ours(void);
CALLEE(ours);
CALLEE(theirs);

#ifdef PEER
volatile long words[18], got;
volatile double reals[18];
volatile vector vectors[18];

// Changes the registers that an ordinary function may.
__attribute__((noinline)) void wreck(void) {
#if defined __x86_64__
  __asm__ volatile(".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n movq $-1, %\\r\n.endr\n"
                   ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pxor %xmm\\n, %xmm\\n\n.endr");
#ifdef __AVX__
  __asm__ volatile("vzeroall");
#endif
#elif defined __aarch64__
  __asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n mov x\\n, -1\n.endr\n"
                   ".irp n,8,9,10,11,12,13,14,15\n fmov d\\n, d\\n\n.endr\n"
                   ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n fmov d\\n, xzr\n.endr");
#else
  __asm__ volatile(".irp r,a0,a1,a2,a3,a4,a5,a6,a7,t0,t1,t2,t3,t4,t5,t6\n li \\r, -1\n.endr");
#endif
}

CALLEE(theirs) {
  EACH(LOAD)
  wreck();
  int wrong = 0;
  EACH(CHECK)
  got = x + wrong;
}
CALLER(call_ours, ours)

int main(void) {
  EACH(FILL)
  return call_ours() || call_theirs() || ours_call_ours();
}
#else
CALLEE(ours) {
  wreck();
  got = x;
}
CALLER(call_theirs, theirs)
CALLER(ours_call_ours, ours)
#endif
