/* libgcc's float routines under the soft-float ABI of MIPS, for which Debian builds no libgcc.
   This file is compiled for the FPU. It takes and gives each float as the integer of its size, which
   travels in the registers that a soft float does. */
#include <stdint.h>

typedef union { uint32_t bits; float value; } sf;
typedef union { uint64_t bits; double value; } df;
typedef uint32_t sf_bits;
typedef uint64_t df_bits;

#define VALUE(mode, x) ((mode){.bits = x}.value)
#define BITS(mode, x) ((mode){.value = x}.bits)

#define BINARY(name, mode, op) \
  mode##_bits __##name##mode##3(mode##_bits x, mode##_bits y) { return BITS(mode, VALUE(mode, x) op VALUE(mode, y)); }
#define COMPARE(name, mode, unordered)                                                  \
  int __##name##mode##2(mode##_bits x, mode##_bits y) {                                 \
    if (__builtin_isunordered(VALUE(mode, x), VALUE(mode, y))) return unordered;        \
    return (VALUE(mode, x) > VALUE(mode, y)) - (VALUE(mode, x) < VALUE(mode, y));       \
  }
#define ROUTINES(mode)                                                                              \
  BINARY(add, mode, +) BINARY(sub, mode, -) BINARY(mul, mode, *) BINARY(div, mode, /)               \
  COMPARE(eq, mode, 1) COMPARE(ne, mode, 1) COMPARE(lt, mode, 1) COMPARE(le, mode, 1)               \
  COMPARE(gt, mode, -1) COMPARE(ge, mode, -1)                                                       \
  int __unord##mode##2(mode##_bits x, mode##_bits y) { return __builtin_isunordered(VALUE(mode, x), VALUE(mode, y)); } \
  int32_t __fix##mode##si(mode##_bits x) { return VALUE(mode, x); }                                 \
  uint32_t __fixuns##mode##si(mode##_bits x) { return VALUE(mode, x); }                             \
  mode##_bits __floatsi##mode(int32_t x) { return BITS(mode, x); }                                  \
  mode##_bits __floatunsi##mode(uint32_t x) { return BITS(mode, x); }

ROUTINES(sf)
ROUTINES(df)
df_bits __extendsfdf2(sf_bits x) { return BITS(df, VALUE(sf, x)); }
sf_bits __truncdfsf2(df_bits x) { return BITS(sf, VALUE(df, x)); }
