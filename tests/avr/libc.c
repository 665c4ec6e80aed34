/* avr-libc's macros, most of which are inline assembly. */
#define F_CPU 16000000
#include <avr/eeprom.h>
#include <avr/pgmspace.h>
#include <avr/wdt.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <util/atomic.h>
#include <util/crc16.h>
#include <util/delay.h>

#include "uart.h"

const uint8_t bytes[] PROGMEM = {1, 2, 3};
const uint16_t words[] PROGMEM = {1000, 2000};
const uint32_t longs[] PROGMEM = {100000, 200000};
const float floats[] PROGMEM = {0.5f, 6.25f};
volatile uint8_t one = 1;
static jmp_buf back;

static int compare(const void *x, const void *y) { return *(const int *)x - *(const int *)y; }

int main(void) {
    printf_P(PSTR("%u %u %lu\n"), pgm_read_byte(&bytes[one]), pgm_read_word(&words[one]), pgm_read_dword(&longs[one]));
    uint16_t crc = 0xffff;
    for (const char *at = "123456789"; *at; at++) crc = _crc16_update(crc, *at);
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE) { one++; }
    wdt_enable(WDTO_2S);
    wdt_reset();
    wdt_disable();
    _delay_us(3);
    _delay_ms(1);
    eeprom_write_word((uint16_t *)4, crc);
    int numbers[] = {3, one, 1};
    qsort(numbers, 3, sizeof(int), compare);
    if (!setjmp(back)) longjmp(back, 1);
    int root = 10 * sqrt(pgm_read_float(&floats[one - 1]));
    printf("%x %d%d%d %d\n", eeprom_read_word((uint16_t *)4), numbers[0], numbers[1], numbers[2], root);
#ifdef RAMPZ
    printf("%u\n", pgm_read_word_far((uint32_t)(uint16_t)words + one));
#else
    printf("%u\n", pgm_read_word(words + one - 1));
#endif
    return 0;
}
