// Under -fstack-clash-protection no frame steps over the guard page, wherever the stack pointer starts:
// fixed, realigned and dynamic ones, and those with large outgoing arguments. A backtrace from the
// faulting probe reaches the caller, and with enough stack each function gives its result.
// RUN: runs x86_64 -fstack-clash-protection
// RUN: BE=-verify-machineinstrs runs aarch64 -fstack-clash-protection -fomit-frame-pointer
// RUN: BE=-verify-machineinstrs runs riscv64 -fstack-clash-protection -funwind-tables
// RUN: BE='-O0 -verify-machineinstrs' runs x86_64 -O0 -fstack-clash-protection -mstack-probe-size=1024
// RUN: BE=-O0 runs aarch64 -O0 -fstack-clash-protection -mbranch-protection=standard
// RUN: BE=-O0 runs riscv64 -O0 -fstack-clash-protection -mstack-probe-size=2048

typedef int Function(int);
extern Function *const functions[];

#ifdef PEER
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

enum { PAGE = 4096, BELOW = 64 * PAGE, ABOVE = 128 * PAGE };

static char *guard;
static Function *current;
static int result;
static sigjmp_buf overflowed;

static void body(void) { result = current(1); }

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *found) {
  if (_Unwind_GetRegionStart(frame) != (_Unwind_Ptr)body)
    return _URC_NO_REASON;
  *(int *)found = 1;
  return _URC_END_OF_STACK;
}

static void at_fault(int signal, siginfo_t *info, void *context) {
  int found = 0;
  _Unwind_Backtrace(visit, &found);
  if ((size_t)((char *)info->si_addr - guard) >= PAGE)
    _exit(2);
  if (!found)
    _exit(3);
  siglongjmp(overflowed, 1);
}

// Whether the current function finishes with this much stack.
static int finishes(size_t room) {
  static ucontext_t here, there;
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = room};
  there.uc_link = &here;
  makecontext(&there, body, 0);
  if (sigsetjmp(overflowed, 1))
    return 0;
  swapcontext(&here, &there);
  return 1;
}

int main(void) {
  static char other_stack[1 << 18], zeros[BELOW];
  char *below = mmap(0, BELOW + PAGE + ABOVE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = below + BELOW;
  mprotect(guard, PAGE, PROT_NONE);
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = at_fault, .sa_flags = SA_ONSTACK | SA_SIGINFO}, 0);
  for (int i = 0; (current = functions[i]); i++) {
    fprintf(stderr, "function %d\n", i);
    int overflows = 0;
    for (size_t room = 256; room < 10 * PAGE; room += 432)
      overflows += !finishes(room);
    if (!overflows || memcmp(below, zeros, BELOW))
      return 4;
    if (functions[i + 1] ? !finishes(ABOVE) || result != 7 : finishes(ABOVE))
      return 5;
  }
}
#else
#define APART __attribute__((noinline, disable_tail_calls))

// Each writes only the lowest bytes of its frame.
#define LEAF(name, align, size) \
  APART int name(int i) { _Alignas(align) volatile char b[size]; b[i] = 7; return b[i]; }
#define CALLER(name, align, size, callee) \
  APART int name(int i) { _Alignas(align) volatile char b[size]; int r = callee(i); b[i] = r; return b[i]; }

LEAF(under_a_page, 1, 4000)
LEAF(over_a_page, 1, 4200)
LEAF(unrolled, 1, 15000)
LEAF(looped, 1, 100000)
LEAF(realigned, 64, 9000)
LEAF(aligned_past_a_page, 16384, 16)
LEAF(aligned_far, 65536, 16)
CALLER(two, 1, 4000, under_a_page)
CALLER(small_then_page, 1, 900, under_a_page)
CALLER(middling_then_page, 1, 1900, under_a_page)
CALLER(looped_then_page, 1, 44900, under_a_page)
CALLER(aligned_then_page, 2048, 16, under_a_page)

APART int rarely(int i) {
  if (i > 5)
    return i;
  volatile char b[50000];
  b[i] = 7;
  return b[i];
}

APART int dynamic(int i) {
  volatile char fixed[3000], b[i * 30000];
  b[i] = 7;
  fixed[2999 * i] = b[i];
  return fixed[2999 * i];
}

APART int dynamic_aligned(int i) {
  _Alignas(64) volatile char fixed[3000];
  volatile char *b = __builtin_alloca_with_align(i * 3000, 8 * 8192);
  fixed[2999 * i] = b[i] = under_a_page(i);
  return fixed[2999 * i];
}

// Beyond the registers, these go on the stack on every target.
#define X10(x) x, x, x, x, x, x, x, x, x, x
#define X1000(x) X10(X10(X10(x)))
APART int take(int first, ...) { return under_a_page(first); }
APART int outgoing(int i) { return take(i, X1000(0L)); }

APART int dynamic_outgoing(int i) {
  volatile char b[i];
  b[0] = take(i, X1000(0L));
  return b[0];
}

// Its size wraps around the address space, so it never fits.
APART int endless(int i) {
  volatile char *b = __builtin_alloca(-64L * i);
  return b[0];
}

Function *const functions[] = {
    under_a_page, over_a_page, unrolled, looped, realigned, aligned_past_a_page, aligned_far, two,
    small_then_page, middling_then_page, looped_then_page, aligned_then_page, rarely, dynamic,
    dynamic_aligned, outgoing, dynamic_outgoing, endless, 0};
#endif
