// The intrinsics that reach the CPU's own state. Those that need privileges are only compiled.
// flags: -mrdrnd -mrdseed -mrdpid -mfsgsbase -mclflushopt -mclwb -mxsave -mxsavec -mxsaveopt -mxsaves

#include <assert.h>
#include <x86intrin.h>

enum { SSE_STATE = 2, MXCSR_WORD = 6 };

static _Alignas(64) unsigned area[1024];

// `restore` brings back the rounding mode that `save` has seen.
#define ROUND_TRIP(save, restore) do { \
  unsigned old = _mm_getcsr(); \
  area[MXCSR_WORD] = 0; \
  save; \
  assert(area[MXCSR_WORD] == old); \
  _mm_setcsr(old ^ _MM_ROUND_UP); \
  restore; \
  assert(_mm_getcsr() == old); \
} while (0)

// Each bit of `type` is set in some number, and none in all.
#define RANDOM(type, step) do { \
  type any = 0, all = -1, next; \
  for (int count = 0; count < 100;) \
    if (step(&next)) any |= next, all &= next, count++; \
  assert(any == (type)-1 && all == 0); \
} while (0)

unsigned long long compiled(void *at, unsigned long long n) {
  _xsaves(at, n), _xsaves64(at, n), _xrstors(at, n), _xrstors64(at, n), _xsetbv(0, n);
  _xsavec(at, n), _xsavec64(at, n), _xsaveopt(at, n), _xsaveopt64(at, n);
  _writefsbase_u32(n), _writefsbase_u64(n), _writegsbase_u32(n), _writegsbase_u64(n);
  _mm_clflushopt(at), _mm_clwb(at);
  unsigned seed;
  return __rdpmc(n) + _rdpid_u32() + _rdseed32_step(&seed) + _readfsbase_u32() + _readfsbase_u64() +
         _readgsbase_u32() + _readgsbase_u64();
}

int main(void) {
  ROUND_TRIP(_fxsave(area), _fxrstor(area));
  ROUND_TRIP(_fxsave64(area), _fxrstor64(area));
  ROUND_TRIP(_xsave(area, SSE_STATE), _xrstor(area, SSE_STATE));
  ROUND_TRIP(_xsave64(area, SSE_STATE), _xrstor64(area, SSE_STATE));
  RANDOM(unsigned short, _rdrand16_step);
  RANDOM(unsigned, _rdrand32_step);
  RANDOM(unsigned long long, _rdrand64_step);
  unsigned cpu;
  unsigned long long before = __rdtsc();
  assert(__rdtscp(&cpu) - before < 1ull << 40);
}
