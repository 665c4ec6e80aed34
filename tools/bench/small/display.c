/* Lines, circles and a count of pixels, on a screen of one bit each. */
#include <stdint.h>

enum { WIDTH = 64, HEIGHT = 32 };
uint8_t screen[HEIGHT / 8][WIDTH];

void plot(int x, int y) {
    if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT)
        screen[y >> 3][x] |= 1 << (y & 7);
}

void line(int x, int y, int to_x, int to_y) {
    int across = x < to_x ? to_x - x : x - to_x, down = y < to_y ? y - to_y : to_y - y;
    int8_t step_x = x < to_x ? 1 : -1, step_y = y < to_y ? 1 : -1;
    for (int error = across + down; plot(x, y), x != to_x || y != to_y;) {
        int twice = 2 * error;
        if (twice >= down)
            error += down, x += step_x;
        if (twice <= across)
            error += across, y += step_y;
    }
}

void circle(int x, int y, int radius) {
    for (int a = -radius, b = 0, error = 2 - 2 * radius; a < 0;) {
        plot(x - a, y + b);
        plot(x - b, y - a);
        plot(x + a, y - b);
        plot(x + b, y + a);
        int before = error;
        if (before <= b)
            error += ++b * 2 + 1;
        if (before > a || error > b)
            error += ++a * 2 + 1;
    }
}

unsigned lit(void) {
    unsigned count = 0;
    for (uint8_t page = 0; page < HEIGHT / 8; page++)
        for (uint8_t x = 0; x < WIDTH; x++)
            for (uint8_t bits = screen[page][x]; bits; bits &= bits - 1)
                count++;
    return count;
}

int main(void) {
    line(0, 31, 20, 2);
    if (lit() != 30)
        return 1;
    circle(45, 16, 10);
    return lit() != 86;
}
