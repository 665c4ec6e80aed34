// Prints what machine mode does, on the memory map of QEMU's `virt`. It leaves out what the
// privileged specification lets a hart choose.
#include <stdint.h>
#include <stdio.h>

#define READ(csr) ({ unsigned long value; __asm__ volatile("csrr %0, " #csr : "=r"(value)); value; })
#define CHANGE(how, csr, bits) \
    ({ unsigned long old; __asm__ volatile(#how " %0, " #csr ", %1" : "=r"(old) : "rK"((long)(bits))); old; })

#define UART ((volatile uint8_t *)0x10000000)
#define COMPARE (*(volatile uint64_t *)0x02004000)
#define TIME (*(volatile uint32_t *)0x0200bff8)
#define POWER (*(volatile uint32_t *)0x100000)

enum { MIE = 8, MPIE = 0x80, TIMER = 0x80, NOWHERE = 0x09000000 };

static volatile unsigned long cause, place, address, status, resume, vectored;

__attribute__((interrupt, aligned(4))) void on_trap(void) {
    cause = READ(mcause);
    place = READ(mepc);
    address = READ(mtval);
    status = READ(mstatus) & 0x1888;
    if ((long)cause < 0) COMPARE = -1;
    else CHANGE(csrrw, mepc, resume);
}

__attribute__((interrupt)) void on_timer(void) {
    vectored = READ(mcause);
    COMPARE = -1;
}

__asm__(".pushsection .text.vectors, \"ax\"; .option push; .option norvc; .balign 64\n"
        "vectors: .rept 7; j on_trap; .endr; j on_timer\n"
        "spin: j spin\n"
        ".option pop; .popsection");
extern char vectors[], spin[];

#define RAISE(text, shows_address)                                                          \
    do {                                                                                    \
        unsigned long start, kept = 77;                                                     \
        cause = 99;                                                                         \
        __asm__ volatile("lla %0, 2f; sw %0, (%2); lla %0, 1f; 1: " text "; 2:"             \
                         : "=&r"(start), "+&r"(kept) : "r"(&resume), "r"((long)NOWHERE) : "memory"); \
        printf("%s: cause %lx at %s, address %lx, status %lx then %lx, kept %lu\n", text, cause,     \
               place == start ? "it" : place == NOWHERE ? "nowhere" : "?",                  \
               shows_address ? address : 0, status, READ(mstatus) & (MIE | MPIE), kept);    \
    } while (0)

static void exceptions(void) {
    RAISE("ecall", 1);
    RAISE("ebreak", 0);
    RAISE("unimp", 0);
    RAISE(".word 0xffffffff", 0);
    RAISE("csrr %1, 0x7ff", 0);
    RAISE("csrrw %1, mhartid, zero", 0);
    RAISE("csrrsi %1, mhartid, 1", 0);
    RAISE("csrrs %1, mhartid, zero", 0);
    RAISE("lw %1, 4(%3)", 1);
    RAISE("sb %1, 3(%3)", 1);
    RAISE("jr %3", 1);
}

static void registers(void) {
    CHANGE(csrrw, mscratch, -0x100);
    printf("%lx", CHANGE(csrrs, mscratch, 0x15));
    printf(" %lx", CHANGE(csrrc, mscratch, 0x1104));
    printf(" %lx", CHANGE(csrrw, mscratch, 31));
    printf(" %lx, hart %lu\n", READ(mscratch), READ(mhartid));
    // The width, and A, C, E, I and M
    printf("misa %lx\n", READ(misa) & (~(-1ul >> 2) | 0x1115));
    UART[3] = 0x83, UART[0] = 12, UART[1] = 1;
    int divisor = UART[0] | UART[1] << 8;
    UART[3] = 3, UART[7] = 0x5a, UART[2] = 1, UART[1] = 2;
    int first = UART[2], second = UART[2];
    UART[1] = 0;
    printf("uart %x %x %x %x %x %x\n", divisor, UART[3], UART[7], first, second, UART[5] & 0x61);
}

static void interrupts(void) {
    CHANGE(csrrc, mstatus, MIE);
    COMPARE = -1;
    printf("pending %lx", READ(mip) & TIMER);
    CHANGE(csrrs, mie, TIMER);
    cause = 0;
    COMPARE = TIME + 1000;
    while (!(READ(mip) & TIMER)) __asm__ volatile("wfi");
    printf(", after waiting %lx, taken %lx", READ(mip) & TIMER, cause);
    CHANGE(csrrs, mstatus, MIE);
    while (!cause) {}
    printf(", then %lx with status %lx\n", cause, status);
    CHANGE(csrrw, mtvec, vectors + 1);
    COMPARE = TIME + 1000;
    while (!vectored) {}
    printf("vectored %lx\n", vectored);
    RAISE("ecall", 1);
}

int main(void) {
    CHANGE(csrrw, mtvec, on_trap);
    exceptions();
    CHANGE(csrrs, mstatus, MIE);
    exceptions();
    registers();
    interrupts();
    CHANGE(csrrw, mtvec, spin);
    POWER = 0x5555;
    return 0;
}
