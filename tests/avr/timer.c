/* Two timers interrupt a computation often, and it must come out the same as without them. */
#include "uart.h"

static volatile uint16_t fast, slow;
static volatile uint32_t noise = 1;

__attribute__((noinline)) static uint32_t mix(uint32_t x) { return x * 1103515245 + 12345; }

ISR(TIMER0_OVF_vect) { fast += (uint8_t)noise * (uint8_t)(fast | 1) != 3 || fast == 0; }

/* The other can interrupt this one. */
ISR(TIMER1_COMPA_vect, ISR_NOBLOCK) {
    volatile char frame[70];
    frame[slow & 63] = SREG >> SREG_I;
    noise = mix(noise);
    slow += frame[slow & 63];
}

__attribute__((noinline)) static uint32_t work(void) {
    volatile uint32_t seed = 7;
    uint32_t x = seed;
    for (uint16_t turn = 0; turn < 600; turn++) x = mix(x) ^ x >> 3 ^ (x < 0x80000000 ? turn : x / 1000);
    return x;
}

int main(void) {
    uint32_t calm = work();
    TCCR0B = _BV(CS00);
    TIMSK0 = _BV(TOIE0);
    TCCR1B = _BV(WGM12) | _BV(CS10);
    OCR1A = 2001;
    TIMSK1 = _BV(OCIE1A);
    sei();
    uint32_t busy = work();
    cli();
    printf("%d %d %d\n", calm == busy, fast > 100, slow > 20);
    return 0;
}
