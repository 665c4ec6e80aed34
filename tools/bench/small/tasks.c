/* Software timers in a sorted list, with callbacks. */
#include <stddef.h>
#include <stdint.h>

struct timer {
    struct timer *next;
    uint32_t due;
    uint16_t period;
    void (*expire)(struct timer *);
    uint8_t runs;
};

struct timer *pending;
uint32_t now;

void start(struct timer *timer) {
    struct timer **link = &pending;
    timer->due = now + timer->period;
    while (*link && (int32_t)((*link)->due - timer->due) <= 0)
        link = &(*link)->next;
    timer->next = *link;
    *link = timer;
}

void cancel(struct timer *timer) {
    for (struct timer **link = &pending; *link; link = &(*link)->next) {
        if (*link == timer) {
            *link = timer->next;
            return;
        }
    }
}

void tick(void) {
    now++;
    while (pending && pending->due == now) {
        struct timer *timer = pending;
        pending = timer->next;
        timer->runs++;
        timer->expire(timer);
    }
}

extern struct timer timers[3];

static void stop_first(struct timer *timer) {
    (void)timer;
    cancel(&timers[0]);
}

struct timer timers[3] = {
    {NULL, 0, 3, start, 0}, {NULL, 0, 7, start, 0}, {NULL, 0, 50, stop_first, 0}};

int main(void) {
    now = 0xffffffe0;
    for (uint8_t i = 0; i < 3; i++)
        start(&timers[i]);
    for (uint8_t i = 0; i < 100; i++)
        tick();
    return timers[0].runs != 16 || timers[1].runs != 14 || timers[2].runs != 1;
}
