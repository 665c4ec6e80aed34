/* A serial port's ring buffer, and frames with byte stuffing on top of it. */
#include <stdbool.h>
#include <stdint.h>

enum { SIZE = 32, END = 0xc0, ESCAPE = 0xdb };

struct ring {
    volatile uint8_t head, tail;
    uint16_t dropped;
    uint8_t bytes[SIZE];
} line;

bool put(struct ring *ring, uint8_t byte) {
    uint8_t next = (ring->head + 1) % SIZE;
    if (next == ring->tail) {
        ring->dropped++;
        return false;
    }
    ring->bytes[ring->head] = byte;
    ring->head = next;
    return true;
}

int get(struct ring *ring) {
    if (ring->head == ring->tail)
        return -1;
    uint8_t byte = ring->bytes[ring->tail];
    ring->tail = (ring->tail + 1) % SIZE;
    return byte;
}

void send(struct ring *ring, const uint8_t *frame, uint8_t length) {
    for (; length; length--, frame++) {
        if (*frame == END || *frame == ESCAPE) {
            put(ring, ESCAPE);
            put(ring, *frame ^ 0x20);
        } else {
            put(ring, *frame);
        }
    }
    put(ring, END);
}

uint8_t receive(struct ring *ring, uint8_t *frame) {
    uint8_t length = 0;
    for (int byte; (byte = get(ring)) >= 0 && byte != END;)
        frame[length++] = byte == ESCAPE ? get(ring) ^ 0x20 : byte;
    return length;
}

uint8_t message[] = {1, END, 2, ESCAPE, 255};

int main(void) {
    uint8_t copy[8];
    for (uint8_t round = 0; round < 20; round++) {
        send(&line, message, sizeof message);
        if (receive(&line, copy) != sizeof message)
            return 1;
        for (uint8_t i = 0; i < sizeof message; i++)
            if (copy[i] != message[i])
                return 2;
    }
    return line.dropped;
}
