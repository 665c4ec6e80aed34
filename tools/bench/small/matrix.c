/* Products of small matrices, a sieve, and a square root in floats. */
#include <stdint.h>

enum { ORDER = 4, LIMIT = 400 };
typedef int16_t matrix[ORDER][ORDER];

void multiply(matrix out, matrix left, matrix right) {
    for (uint8_t row = 0; row < ORDER; row++) {
        for (uint8_t column = 0; column < ORDER; column++) {
            int16_t sum = 0;
            for (uint8_t at = 0; at < ORDER; at++)
                sum += left[row][at] * right[at][column];
            out[row][column] = sum;
        }
    }
}

unsigned count_primes(unsigned limit) {
    uint8_t struck[LIMIT / 8] = {0};
    unsigned count = 0;
    for (unsigned number = 2; number < limit; number++) {
        if (struck[number / 8] >> number % 8 & 1)
            continue;
        count++;
        for (unsigned multiple = 2 * number; multiple < limit; multiple += number)
            struck[multiple / 8] |= 1 << multiple % 8;
    }
    return count;
}

float root(float square) {
    float guess = square;
    while (guess * guess - square > 0.01f)
        guess = (guess + square / guess) * 0.5f;
    return guess;
}

matrix steps = {{1, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, -2, 0}, {0, 0, 1, 3}}, twice, four_times;
volatile unsigned limit = LIMIT;

int main(void) {
    multiply(twice, steps, steps);
    multiply(four_times, twice, twice);
    return four_times[0][0] != 5 || four_times[2][2] != 16 || four_times[3][2] != 13 ||
           count_primes(limit) != 78 || (int)root(limit) != 20;
}
