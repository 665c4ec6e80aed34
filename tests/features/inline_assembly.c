/* Inline assembly for RISC-V: constraints, clobbers, modifiers, labels and directives. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noinline)) static
#if __riscv_xlen == 64
#define WORD ".dword"
#else
#define WORD ".word"
#endif

__asm__(".macro twice to, from\n add \\to, \\from, \\from\n.endm\n"
        ".set ANSWER, 42\n"
        ".pushsection .text.written_by_hand, \"ax\", @progbits\n"
        ".p2align 2\n.globl by_hand\n.type by_hand, @function\n"
        "by_hand: addi a0, a0, ANSWER\n ret\n.size by_hand, . - by_hand\n.popsection");
long by_hand(long);

volatile long three = 3, five = 5;
int table[4] = {10, 11, 12, 13};

APART void registers(void) {
  long a = three, b = five, sum, difference;
  __asm__("add %0, %2, %3\n sub %1, %2, %3" : "=&r"(sum), "=r"(difference) : "r"(a), "r"(b));
  assert(sum == 8 && difference == -2);
  __asm__("add %[x], %[x], %[y]" : [x] "+r"(a) : [y] "r"(b));
  assert(a == 8 && b == 5);
  __asm__("" : "=r"(a), "=r"(b) : "1"(a), "0"(b));
  assert(a == 5 && b == 8);
  __asm__("twice %0, %1" : "=r"(a) : "r"(a));
  assert(a == 10 && by_hand(1) == 43);
}

/* The two operands hold one value, but must not share a register. */
APART long early_and_tied(long x) {
  long y = x;
  __asm__("addi %0, %0, 1\n add %0, %0, %1" : "+&r"(y) : "r"(x));
  return y;
}

APART void named_registers(void) {
  register long first __asm__("a3") = three, second __asm__("t2") = five;
  register long result __asm__("s5");
  __asm__("sub s5, t2, a3" : "=r"(result) : "r"(first), "r"(second));
  assert(result == 2);
  __asm__ volatile("addi a3, a3, 4" : "+r"(first));
  assert(first == 7);
}

APART long clobbers(long a, long b) {
  long kept = a * b;
  __asm__ volatile(".irp reg, ra,t0,t1,t2,t3,t4,t5,t6,a0,a1,a2,a3,a4,a5,a6,a7,s1,s2,s3,s4,s5,s6,s7,s8,s9\n"
                   "li \\reg, -1\n.endr"
                   : : "r"(a)
                   : "ra", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a0", "a1", "a2", "a3", "a4", "a5",
                     "a6", "a7", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "memory");
  return kept + a + b;
}

APART void immediates(void) {
  long x;
  __asm__("li %0, %1\n addi %0, %0, %2\n slli %0, %0, %3" : "=r"(x) : "i"(100000), "I"(-2048), "K"(1));
  assert(x == 2 * (100000 - 2048));
  __asm__("add%i2 %0, %1, %2" : "=r"(x) : "r"(three), "rI"(7));
  assert(x == 10);
  __asm__("add%i2 %0, %1, %2" : "=r"(x) : "r"(three), "rI"(70000));
  assert(x == 70003);
  __asm__("sub %0, %z1, %z2" : "=r"(x) : "rJ"(0), "rJ"(five));
  assert(x == -5);
  __asm__("li %0, %n1 + %c2" : "=r"(x) : "i"(9), "n"(2));
  assert(x == -7);
  __asm__("lla %0, %1\n lw %0, 0(%0)" : "=r"(x) : "S"(&table[2]));
  assert(x == 12);
  __asm__(".word 0x33 | (%N0 << 7) | (%N1 << 15) | (%N1 << 20)" : "=r"(x) : "r"(five));
  assert(x == 10);
}

APART void raw_instructions(void) {
  long x;
  __asm__(".insn r 0x33, 0, 0x20, %0, %1, %2\n .insn i OP_IMM, 0, %0, %0, 7" : "=r"(x) : "r"(five), "r"(three));
  assert(x == 9);
  __asm__("1: .insn u AUIPC, t0, %%pcrel_hi(table + 8)\n .insn i LOAD, 2, %0, %%pcrel_lo(1b)(t0)\n"
          ".insn b BRANCH, 1, %0, zero, 2f\n .insn 0x00100073\n2: .insn j JAL, zero, 3f\n .insn 4, 0x00100073\n3:"
          : "=r"(x) : : "t0", "memory");
  assert(x == 12);
}

APART void memory(void) {
  int local[600] = {[599] = 7}, x;
  __asm__("lw %0, %1" : "=r"(x) : "m"(local[599]));
  assert(x == 7);
  __asm__("sw %1, %0" : "=m"(table[1]) : "r"(x));
  assert(table[1] == 7);
  __asm__("lw t0, %0\n addi t0, t0, 1\n sw t0, %0" : "+m"(local[599]) : : "t0");
  assert(local[599] == 8);
  table[0] = 1;
  __asm__ volatile("lw %0, 0(%1)\n sw zero, 0(%1)" : "=&r"(x) : "r"(table) : "memory");
  assert(x == 1 && table[0] == 0);
  __asm__("addi %0, %0, 5" : "+g"(table[0]));
  assert(table[0] == 5);
#ifdef __riscv_atomic
  __asm__ volatile("amoadd.w %0, %2, %1" : "=r"(x), "+A"(table[3]) : "r"(2));
  assert(x == 13 && table[3] == 15);
#endif
}

APART void types(void) {
  signed char narrow;
  __asm__("li %0, 0x1f0" : "=r"(narrow));
  assert(narrow == -16);
  uint32_t bits;
  __asm__("mv %0, %1" : "=r"(bits) : "r"((float)three));
  assert(bits == 0x40400000);
  long x = three;
  __asm__("addi %0, %0, 1" : "+cr"(x));
  assert(x == 4);
#if __riscv_flen == 64
  double d = three;
  float f;
  __asm__("fadd.d %0, %0, %0\n fcvt.s.d %1, %0, rtz" : "+f"(d), "=f"(f) : : "fs0", "fa0");
  assert(d == 6 && f == 6);
#endif
}

APART int jumps(long x) {
  long out;
  __asm__ goto("addi %0, %1, 10\n bltz %1, %l[negative]\n beqz %1, %l[zero]" : "=&r"(out) : "r"(x) : : negative, zero);
  return out;
negative:
  return -out;
zero:
  return 1000 + out;
}

APART int jumps_in_a_loop(int turns) {
  int total = 0;
again:
  total += turns--;
  __asm__ goto("addi %0, %0, 1\n bnez %1, %l[again]" : "+g"(table[2]) : "r"(turns) : : again);
  return total;
}

/* The branches around it and out of it do not reach. */
APART int far(long x) {
  if (x > 0) __asm__ goto("beq %0, %1, %l2\n .rept 3000\n nop\n .endr" : : "r"(x), "r"(2L) : : two);
  return 1;
two:
  return 2;
}

extern const struct { void *place; long note; } __start_notes[], __stop_notes[];

static inline __attribute__((always_inline)) long counted(long n) {
  long total = 0;
  __asm__ volatile(".Lagain%=: add %0, %0, %1\n addi %1, %1, -1\n beqz %1, 1f\n j .Lagain%=\n1:\n"
                   ".pushsection notes, \"aw\"\n .balign 8\n" WORD " 1b, 77\n .popsection"
                   : "+r"(total), "+r"(n));
  return total;
}

APART void labels(void) {
  assert(counted(three) + counted(five) == 21);
  assert(__stop_notes - __start_notes == 2 && __start_notes[1].note == 77);
  assert(__start_notes[0].place != __start_notes[1].place);
  const char *text;
  __asm__(".section .rodata\n2: .asciz \"a;b#c\"\n .previous\n"
          ".option push\n .option norelax\n .option norvc\n"
          "1: auipc %0, %%pcrel_hi(2b)\n addi %0, %0, %%pcrel_lo(1b) # a comment\n .option pop" : "=r"(text));
  assert(strcmp(text, "a;b#c") == 0);
}

__attribute__((naked, noinline)) static long naked(long a, long b) {
  __asm__("sub a0, a0, a1\n ret");
}

register char *stack_pointer __asm__("sp");

int main(void) {
  registers();
  assert(early_and_tied(five) == 11);
  named_registers();
  assert(clobbers(three, five) == 23);
  immediates();
  raw_instructions();
  memory();
  types();
  assert(jumps(three) == 13 && jumps(-three) == -7 && jumps(three - 3) == 1010);
  assert(jumps_in_a_loop(five) == 15 && table[2] == 17);
  assert(far(three) == 1 && far(three - 1) == 2 && far(-three) == 1);
  labels();
  assert(naked(five, three) == 2);
  volatile char local;
  assert((uintptr_t)&local - (uintptr_t)stack_pointer < 4096);
  return 0;
}
