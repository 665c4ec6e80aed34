// Operands of 512 bits and masks go to the registers that only AVX-512 has.
// RUN: asm x86_64 -march=x86-64-v4; grep -F 'vpaddd %zmm17, %zmm16, %zmm16{%k1}' case.s; grep 'kmovw .*, %k1' case.s

typedef int Ints __attribute__((vector_size(64)));

void add(Ints *sum, const Ints *more, unsigned short mask) {
  __asm__("vpaddd %1, %0, %0%{%2%}" : "+v"(*sum) : "v"(*more), "Yk"(mask));
}
