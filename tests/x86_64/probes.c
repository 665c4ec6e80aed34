// flags: -fstack-clash-protection -fstack-protector-strong
// A frame that is larger than a thread's stack faults in the guard page, and never beyond it.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

enum { PAGE = 4096, STACK = 16 * PAGE, BELOW = 64 * PAGE };

static char *guard, *fault, other_stack[1 << 16];
static sigjmp_buf back;
static volatile int size = 30 * PAGE + 8;

static void note_fault(int signal, siginfo_t *info, void *context) {
  fault = info->si_addr;
  siglongjmp(back, 1);
}

__attribute__((noinline)) static void touch(volatile char *bytes) { *bytes = 1; }
__attribute__((noinline)) static void fixed(void) { char bytes[30 * PAGE + 8]; touch(bytes); }
__attribute__((noinline)) static void dynamic(void) { char bytes[size]; touch(bytes); }
__attribute__((noinline)) static void unrolled(void) { char bytes[3 * PAGE]; touch(bytes); unrolled(); touch(bytes); }

static void *overflow(void *function) {
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, 0);
  fault = 0;
  if (!sigsetjmp(back, 1)) ((void (*)(void))function)();
  return 0;
}

int main(void) {
  guard = (char *)mmap(0, BELOW + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + BELOW;
  mprotect(guard, PAGE, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  void (*functions[])(void) = {fixed, dynamic, unrolled};
  for (int index = 0; index < 3; index++) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, guard + PAGE, STACK);
    pthread_create(&thread, &attributes, overflow, functions[index]);
    pthread_join(thread, 0);
    if (fault < guard || fault >= guard + PAGE) return 1 + index;
  }
  fixed();
  dynamic();
  return 0;
}
