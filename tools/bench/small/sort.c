/* Insertion sort, quicksort and binary search. */
#include <stdint.h>

enum { COUNT = 40 };
int16_t first[COUNT], second[COUNT];

void insertion_sort(int16_t *items, int count) {
    for (int i = 1; i < count; i++) {
        int16_t item = items[i];
        int at = i;
        for (; at > 0 && items[at - 1] > item; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

void quicksort(int16_t *low, int16_t *high) {
    while (low < high) {
        int16_t pivot = *high, *edge = low;
        for (int16_t *at = low; at < high; at++) {
            if (*at < pivot) {
                int16_t moved = *at;
                *at = *edge;
                *edge++ = moved;
            }
        }
        *high = *edge;
        *edge = pivot;
        if (edge > low)
            quicksort(low, edge - 1);
        low = edge + 1;
    }
}

int find(const int16_t *items, int count, int16_t wanted) {
    int low = 0;
    while (low < count) {
        int middle = (low + count) >> 1;
        if (items[middle] == wanted)
            return middle;
        if (items[middle] < wanted)
            low = middle + 1;
        else
            count = middle;
    }
    return -1;
}

int main(void) {
    uint16_t seed = 1;
    for (int i = 0; i < COUNT; i++)
        first[i] = second[i] = (int16_t)(seed = seed * 25173u + 13849u);
    insertion_sort(first, COUNT);
    quicksort(second, second + COUNT - 1);
    for (int i = 0; i < COUNT; i++)
        if (find(first, COUNT, second[i]) != i)
            return 1;
    return 0;
}
