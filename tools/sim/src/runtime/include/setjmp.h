#ifndef __SETJMP_H
#define __SETJMP_H

#include <__runtime.h>

typedef struct {
    char __slots[$SLOT_COUNT][$SLOT_BYTES];
} __attribute__((__aligned__($SLOT_BYTES))) jmp_buf[1];

__BEGIN_C
int setjmp(jmp_buf) __attribute__((__returns_twice__));
void longjmp(jmp_buf, int) __NORETURN;
#if $ADDRESS_SHIFT
int __setjmp_at(__SIZE_TYPE__) __attribute__((__returns_twice__));
#define setjmp(buffer) __setjmp_at((__SIZE_TYPE__)(buffer) >> $ADDRESS_SHIFT)
#else
#define setjmp setjmp
#endif
__END_C

#endif
