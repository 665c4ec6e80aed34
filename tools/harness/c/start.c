/* Lets a picolibc program run as a Linux process under qemu-riscv32 or qemu-riscv64: the entry
   point, one thread's storage, a heap, and standard output. There are no files. */
#include <elf.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#if __riscv_xlen == 64
typedef Elf64_Ehdr FileHeader;
typedef Elf64_Phdr Segment;
#else
typedef Elf32_Ehdr FileHeader;
typedef Elf32_Phdr Segment;
#endif

enum { LINUX_WRITE = 64, LINUX_EXIT = 93 };

static long linux_call(long number, long first, long second, long third) {
  register long a0 __asm__("a0") = first;
  register long a1 __asm__("a1") = second;
  register long a2 __asm__("a2") = third;
#ifdef __riscv_32e
  register long call __asm__("t0") = number;
#else
  register long call __asm__("a7") = number;
#endif
  __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(call) : "memory");
  return a0;
}

void _exit(int status) {
  while (1) linux_call(LINUX_EXIT, status, 0, 0);
}

/* abort() raises a signal through these two. */
pid_t getpid(void) { return 1; }
int kill(pid_t process, int signal) { _exit(128 + signal); }

ssize_t write(int file, const void *bytes, size_t size) {
  return linux_call(LINUX_WRITE, file, (long)bytes, size);
}

static int unsupported(void) {
  errno = ENOSYS;
  return -1;
}
int open(const char *path, int flags, ...) { return unsupported(); }
int close(int file) { return unsupported(); }
ssize_t read(int file, void *bytes, size_t size) { return unsupported(); }
off_t lseek(int file, off_t offset, int whence) { return unsupported(); }

/* Time stands still, so that runs repeat. */
int gettimeofday(struct timeval *now, void *zone) {
  *now = (struct timeval){0};
  return 0;
}

static int put(char c, FILE *stream) { return write(stream == stderr ? 2 : 1, &c, 1) == 1 ? 0 : EOF; }
static int get(FILE *stream) { return _FDEV_EOF; }
static FILE console = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
static FILE errors = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE *const stdin = &console;
FILE *const stdout = &console;
FILE *const stderr = &errors;

void *sbrk(ptrdiff_t change) {
  static _Alignas(16) char heap[200 << 20];
  static ptrdiff_t top;
  if (change < -top || change > (ptrdiff_t)sizeof heap - top) {
    errno = ENOMEM;
    return (void *)-1;
  }
  top += change;
  return heap + (top - change);
}

/* What atomic accesses become without the A extension. With one thread, plain ones will do. */
#define PLAIN_ACCESS(size, type)                                    \
  type read##size(type *at) __asm__("__atomic_load_" #size);        \
  void write##size(type *at, type) __asm__("__atomic_store_" #size); \
  type read##size(type *at) { return *at; }                         \
  void write##size(type *at, type value) { *at = value; }
PLAIN_ACCESS(1, uint8_t)
PLAIN_ACCESS(2, uint16_t)
PLAIN_ACCESS(4, uint32_t)

static _Alignas(4096) char thread_storage[1 << 16] __attribute__((used));

int main(int, char **);
void __libc_init_array(void);

__attribute__((used)) static void enter(long *stack) {
  extern const FileHeader __ehdr_start;
  const Segment *segments = (const Segment *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
  for (int i = 0; i < __ehdr_start.e_phnum; i++) {
    if (segments[i].p_type != PT_TLS) continue;
    if (segments[i].p_memsz > sizeof thread_storage) abort();
    memcpy(thread_storage, (void *)segments[i].p_vaddr, segments[i].p_filesz);
  }
  __libc_init_array();
  exit(main(stack[0], (char **)&stack[1]));
}

/* The linker must not relax the load of gp into a use of gp. */
__asm__(".text\n"
        ".globl _start\n"
        "_start:\n"
        "  .option push\n"
        "  .option norelax\n"
        "  lla gp, __global_pointer$\n"
        "  .option pop\n"
        "  lla tp, thread_storage\n"
        "  mv a0, sp\n"
        "  call enter\n");
