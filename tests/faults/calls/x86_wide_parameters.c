// Under AVX-512 a visible function takes and returns a vector of 512 bits in one %zmm register (x86-64
// psABI, 3.2.3). Few machines that run this have those, so the moves of the upper halves are checked in
// the object, and the rest runs without them: the caller puts each half where its move would.
// RUN: ir x86_64-linux-gnu -mavx512f && $LLC -filetype=obj case.ll -o case.o && objdump -d --no-show-raw-insn --disassemble=mix case.o | cut -sf2 | tr -s ' ' >code && head -2 code | sort | paste -sd' ' | grep -x 'vextracti64x4 $0x1,%zmm0,%ymm8 vextracti64x4 $0x1,%zmm2,%ymm10' && grep -B1 ret code | grep -x 'vinserti64x4 $0x1,%ymm8,%zmm0,%zmm0'
// RUN: for BE in -O0 -O2 '-O3 -verify-machineinstrs'; do asm x86_64-linux-gnu -mavx512f -g; grep -v '64x4.*zmm' case.s >halves.s; x86_64-linux-gnu-gcc -O1 -mavx2 -DCALLER "$F" halves.s -o case; qemu-x86_64 -cpu max ./case; done

typedef long V __attribute__((vector_size(64)));

#ifdef CALLER
static const long x[8] = {1, 2, 3, 4, 5, 6, 7, 8}, y[8] = {10, 20, 30, 40, 50, 60, 70, 80};
static const double two = 2;
static long result[8];

// Calls f(x, 2.0, n, y).
void call(void *f, long n);
__asm__("call: push %rax; mov %rdi, %rax; mov %rsi, %rdi\n"
        "vmovups x(%rip), %ymm0; vmovups x+32(%rip), %ymm8; vmovsd two(%rip), %xmm1\n"
        "vmovups y(%rip), %ymm2; vmovups y+32(%rip), %ymm10; call *%rax\n"
        "vmovups %ymm0, result(%rip); vmovups %ymm8, result+32(%rip); pop %rax; ret");
void mix(void), forward(void);
void clobber(void) { __asm__ volatile("vzeroall"); }
const void *volatile used[] = {x, y, &two, result};

int main(void) {
  for (long n = 0; n < 2; n++)
    for (int f = 0; f < 2; f++) {
      call(f ? forward : mix, n);
      for (int i = 0; i < 8; i++)
        if (result[i] != (f ? y[i] - x[i] + n : n ? x[i] * 2 - y[i] : y[i])) return 1;
    }
}
#else
void clobber(void);

V mix(V x, double scale, long n, V y) {
  if (!n) return y;
  clobber();
  return x * (long)scale - y;
}

__attribute__((noinline)) static V difference(V x, V y, long n) { return x - y + n; }

// A local function returns in two registers, so this call cannot become a jump.
V forward(V x, double unused, long n, V y) { return difference(y, x, n); }
#endif
