/* Sends avr-libc's stdout through the first UART, and ends a program so that simavr exits. */
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdio.h>

static int put(char character, FILE *stream) {
    (void)stream;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = character;
    return 0;
}

static FILE uart = FDEV_SETUP_STREAM(put, NULL, _FDEV_SETUP_WRITE);

__attribute__((constructor)) static void open_uart(void) {
    UCSR0B = _BV(TXEN0);
    stdout = &uart;
}

__attribute__((destructor)) static void stop(void) {
    cli();
    sleep_cpu();
}
