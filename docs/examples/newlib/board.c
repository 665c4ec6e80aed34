/* What newlib asks of a system, for the simulator's two ports. Each function is weak, so a program
   for a board defines its own `_write` and `_read`. */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>

#define WEAK __attribute__((weak))
#define CONSOLE_PORT (*(volatile char *)-16)
#define EXIT_PORT (*(volatile char *)-8)

extern char _end[], __heap_end[];
void __libc_fini_array(void);

__attribute__((constructor(101))) static void run_destructors_at_exit(void) { atexit(__libc_fini_array); }

WEAK void _exit(int status) {
  for (;;) EXIT_PORT = status;
}

WEAK int _write(int file, const void *bytes, size_t count) {
  for (size_t at = 0; at < count; at++) CONSOLE_PORT = ((const char *)bytes)[at];
  return count;
}

WEAK void *_sbrk(ptrdiff_t more) {
  static char *next = _end;
  if (more > 0 && (size_t)more > (size_t)(__heap_end - next)) {
    errno = ENOMEM;
    return (void *)-1;
  }
  next += more;
  return next - more;
}

WEAK int _fstat(int file, struct stat *status) {
  *status = (struct stat){.st_mode = S_IFCHR};
  return 0;
}

WEAK int _read(int file, void *bytes, size_t count) { return 0; }
WEAK int _isatty(int file) { return 1; }
WEAK int _getpid(void) { return 1; }
WEAK int _kill(int process, int signal) { _exit(128 + signal); }

static int unsupported(void) {
  errno = ENOSYS;
  return -1;
}

WEAK int _open(const char *path, int flags, int mode) { return unsupported(); }
WEAK int _close(int file) { return unsupported(); }
WEAK off_t _lseek(int file, off_t offset, int whence) { return unsupported(); }
WEAK int _stat(const char *path, struct stat *status) { return unsupported(); }
WEAK int _link(const char *old, const char *new) { return unsupported(); }
WEAK int _unlink(const char *path) { return unsupported(); }
WEAK int _gettimeofday(struct timeval *time, void *zone) { return unsupported(); }
WEAK clock_t _times(struct tms *times) { return unsupported(); }
