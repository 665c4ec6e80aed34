#include <stdint.h>
#include <stdio.h>

#define COMPARE (*(volatile uint64_t *)0x02004000)

static uint64_t period = 1000;
static volatile int ticks;

__attribute__((interrupt("machine"), aligned(4))) static void on_timer(void) {
    COMPARE += period;
    ticks++;
}

int main(void) {
    COMPARE = period;
    __asm__ volatile("csrw mtvec, %0" : : "r"(on_timer));
    __asm__ volatile("csrs mie, %0" : : "r"(1 << 7));
    __asm__ volatile("csrsi mstatus, 8");
    while (ticks < 3) {
        __asm__ volatile("wfi");
        printf("tick %d\n", ticks);
    }
    return 0;
}
