#ifndef __ALLOCA_H
#define __ALLOCA_H

#include <__runtime.h>

#define alloca(size) __builtin_alloca(size)

#endif
