/* A PID controller in fixed point, with a moving average in front of it. */
#include <stdint.h>

struct pid {
    int16_t proportional, integral, derivative, last;
    int32_t sum, limit;
} loop = {200, 20, 40, 0, 0, 60000};

struct average {
    int16_t samples[8];
    uint8_t next;
    int32_t total;
} sensor;

int16_t smooth(struct average *average, int16_t sample) {
    average->total += sample - average->samples[average->next];
    average->samples[average->next] = sample;
    average->next = (average->next + 1) & 7;
    return average->total >> 3;
}

static int32_t clamp(int32_t value, int32_t limit) {
    return value > limit ? limit : value < -limit ? -limit : value;
}

int16_t step(struct pid *pid, int16_t wanted, int16_t measured) {
    int16_t error = wanted - measured;
    pid->sum = clamp(pid->sum + error, pid->limit);
    int32_t output = (int32_t)pid->proportional * error + pid->integral * pid->sum +
                     (int32_t)pid->derivative * (pid->last - measured);
    pid->last = measured;
    return clamp(output >> 8, 2000);
}

int main(void) {
    int16_t heat = 0;
    for (int tick = 0; tick < 400; tick++)
        heat += (step(&loop, 700, smooth(&sensor, heat)) - heat) / 8;
    return heat < 680 || heat > 720;
}
