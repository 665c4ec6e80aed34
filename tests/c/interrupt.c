/* Interrupt handlers leave every register as it was. The test turns their `mret` into `ret`. */
#include <assert.h>

#define INTEGERS "3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
#define FLOATS "0,1,2," INTEGERS

volatile double total;

__attribute__((noinline)) void careless(volatile char *bytes) {
  total += bytes[0];
  __asm__ volatile(".irp n, 5,6,7,10,11,12,13,14,15,16,17,28,29,30,31\n li x\\n, 0\n fmv.d.x f\\n, zero\n.endr"
                   : : : "t0", "t1", "t2", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "t3", "t4", "t5", "t6",
                     "f5", "f6", "f7", "f10", "f11", "f12", "f13", "f14", "f15", "f16", "f17", "f28", "f29", "f30", "f31");
}

__attribute__((interrupt("machine"))) void leaf(void) { total = total * 2 + 1; }
__attribute__((interrupt("machine"))) void calling(void) { careless("\2"); }

__attribute__((interrupt("machine"))) void large(void) {
  _Alignas(8192) volatile char bytes[100000];
  bytes[99999] = 4;
  total += bytes[99999];
}

/* Calls `handler` with a number of its own in each register, and traps unless they all stay. */
__attribute__((naked, noinline)) void interrupt(void (*handler)(void)) {
  __asm__("addi sp, sp, -528\n sd ra, 512(sp)\n mv ra, a0\n"
          ".irp n, " FLOATS "\n fsd f\\n, 256 + 8 * \\n(sp)\n li a0, \\n\n fmv.d.x f\\n, a0\n.endr\n"
          ".irp n, " INTEGERS "\n .if \\n > 4\n sd x\\n, 8 * \\n(sp)\n li x\\n, \\n\n .endif\n.endr\n"
          "jalr ra\n"
          ".irp n, " INTEGERS "\n .if \\n > 4\n li ra, \\n\n bne ra, x\\n, 1f\n ld x\\n, 8 * \\n(sp)\n .endif\n.endr\n"
          ".irp n, " FLOATS "\n fmv.x.d ra, f\\n\n addi ra, ra, -\\n\n bnez ra, 1f\n fld f\\n, 256 + 8 * \\n(sp)\n.endr\n"
          "ld ra, 512(sp)\n addi sp, sp, 528\n ret\n"
          "1: unimp");
}

int main(void) {
  interrupt(leaf);
  interrupt(calling);
  interrupt(large);
  assert(total == 7);
  return 0;
}
