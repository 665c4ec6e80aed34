/* What the headers of dagsmith's C library share. */
#ifndef __DAGSMITH_LIBC__
#define __DAGSMITH_LIBC__ 1

#ifdef __cplusplus
#define __BEGIN_C extern "C" {
#define __END_C }
#else
#define __BEGIN_C
#define __END_C
#endif

#define __NORETURN __attribute__((__noreturn__))

/* Follows a function that the code generator calls too. Where its convention is not the program's,
   the program calls a copy with another name. */
#define __LIBCALL(name) $LIBCALL_LABEL

#endif
